// A bitmap heap scan: SELECT sum(number) WHERE number % 3 = 0 AND number < 1000, from two indexes' TIDs.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "heapscan.h"

enum { PAGE_BYTES = 8192, PAGES = 20, ROWS_PER_PAGE = 100, BOUND = 1000 };

static heapscan_error cause;
static uint64_t table[PAGES][PAGE_BYTES / sizeof(uint64_t)];

static void check(heapscan_status status) {
    if (status != HEAPSCAN_OK) {
        fprintf(stderr, "%s\n", cause.message);
        exit(1);
    }
}

// Nothing is ever freed here, so a static block does.
static void *allocate(size_t size) {
    static uint64_t memory[8192], *next = memory;
    next += (size + 7) / 8;
    return next <= memory + sizeof memory / 8 ? next - (size + 7) / 8 : NULL;
}

static heapscan_bitmap *make_bitmap(void) {
    heapscan_bitmap *bitmap;
    size_t size = heapscan_bitmap_size(PAGE_BYTES, PAGES); // With less, pages would turn lossy.
    check(heapscan_bitmap_init(allocate(size), size, PAGE_BYTES, &bitmap, &cause));
    return bitmap;
}

// Writes the table, and returns what two indexes on it would find together.
static heapscan_bitmap *write_and_search(const heapscan_layout *layout) {
    heapscan_bitmap *thirds = make_bitmap(), *low = make_bitmap();
    for (uint32_t block = 0, number = 0; block < PAGES; block++) {
        check(heapscan_page_init(table[block], PAGE_BYTES, &cause));
        if (number <= BOUND) // Like BRIN, this index knows only which pages may match.
            check(heapscan_bitmap_add_page(low, block, &cause));
        for (int row = 0; row < ROWS_PER_PAGE; row++, number++) {
            heapscan_value value = {.kind = HEAPSCAN_VALUE_WORD, .word = number};
            uint16_t line;
            check(heapscan_page_insert(table[block], PAGE_BYTES, block, layout, &value, 1, NULL, &line, &cause));
            if (number % 3 == 0)
                check(heapscan_bitmap_push(thirds, block, line, false, &cause));
        }
    }
    check(heapscan_bitmap_intersect(thirds, low, &cause));
    return thirds;
}

// The lossy index's condition must be tested again on the pages that it found.
static heapscan_scan *make_scan(const heapscan_layout *layout) {
    heapscan_value bound = {.kind = HEAPSCAN_VALUE_WORD, .word = BOUND};
    heapscan_expr column, constant, qual;
    heapscan_plan *plan;
    heapscan_scan *scan;
    size_t size = heapscan_plan_size(layout, 3);
    check(heapscan_plan_init(allocate(size), size, layout, 3, &plan, &cause));
    check(heapscan_plan_column(plan, 0, HEAPSCAN_TYPE_INT4, &column, &cause));
    check(heapscan_plan_constant(plan, HEAPSCAN_TYPE_INT4, &bound, &constant, &cause));
    check(heapscan_plan_compare(plan, column, HEAPSCAN_LESS, constant, &qual, &cause));
    check(heapscan_plan_recheck(plan, qual, &cause));
    size = heapscan_scan_size(plan);
    check(heapscan_scan_init(allocate(size), size, plan, HEAPSCAN_BACKEND_AUTO, &scan, &cause));
    return scan;
}

int main(void) {
    heapscan_column column = {.length = 4, .alignment = 4, .flags = HEAPSCAN_COLUMN_BY_VALUE};
    heapscan_snapshot snapshot = {.flags = HEAPSCAN_SNAPSHOT_LATEST};
    heapscan_layout *layout;
    heapscan_collector *collector;
    size_t size = heapscan_layout_size(&column, 1);
    check(heapscan_layout_init(allocate(size), size, &column, 1, &layout, &cause));
    size = heapscan_collector_size(1);
    check(heapscan_collector_init(allocate(size), size, &snapshot, NULL, 1, HEAPSCAN_BACKEND_AUTO, &collector, &cause));
    heapscan_bitmap *bitmap = write_and_search(layout);
    heapscan_scan *scan = make_scan(layout);

    uint64_t cursor = 0, sum = 0;
    heapscan_bitmap_page entry;
    while (check(heapscan_bitmap_next(bitmap, &cursor, &entry, &cause)), !entry.end) {
        heapscan_found found;
        check(heapscan_scan_bitmap_page(scan, collector, table[entry.block], PAGE_BYTES, &entry, &cause));
        while (check(heapscan_scan_next(scan, &found, &cause)), !found.end) {
            heapscan_vector numbers;
            check(heapscan_scan_column(scan, 0, &numbers, &cause));
            for (size_t row = 0; row < HEAPSCAN_BATCH_ROWS; row++)
                sum += found.rows >> row & 1 ? numbers.datums[row] : 0;
        }
    }
    printf("sum: %" PRIu64 "\n", sum);
    return sum == 3 * (333 * 334 / 2) ? 0 : 1;
}
