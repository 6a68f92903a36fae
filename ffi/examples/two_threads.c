// SELECT avg(amount) WHERE amount >= 0.50, by two threads. Each folds half of the pages into a state of its own,
// and the merged states give the exact average.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "heapscan.h"

enum { PAGE_BYTES = 8192, PAGES = 20, ROWS_PER_PAGE = 150, THREADS = 2 };

// Calls the library, and ends the program with the cause if that fails.
#define CALL(function, ...)                                                                                            \
    do {                                                                                                               \
        heapscan_error error;                                                                                          \
        if (function(__VA_ARGS__, &error) != HEAPSCAN_OK) {                                                            \
            fprintf(stderr, "%s\n", error.message);                                                                    \
            exit(1);                                                                                                   \
        }                                                                                                              \
    } while (0)

// The threads share these, and only read them.
static uint64_t table[PAGES][PAGE_BYTES / sizeof(uint64_t)];
static heapscan_plan *plan;
static heapscan_expr amount;
static heapscan_aggregate *average;

typedef struct Share {
    int first_page;
    uint64_t *state;
} Share;

static void write_table(const heapscan_layout *layout) {
    int cents = 0;
    for (uint32_t block = 0; block < PAGES; block++) {
        CALL(heapscan_page_init, table[block], PAGE_BYTES);
        for (int row = 0; row < ROWS_PER_PAGE; row++) {
            char digits[HEAPSCAN_NUMERIC_SIZE];
            heapscan_value value;
            uint16_t line;
            CALL(heapscan_numeric_make, cents++, 2, digits, sizeof digits, &value);
            CALL(heapscan_page_insert, table[block], PAGE_BYTES, block, layout, &value, 1, NULL, &line);
        }
    }
}

static void make_plan(const heapscan_layout *layout) {
    static char digits[HEAPSCAN_NUMERIC_SIZE]; // The plan keeps a constant's bytes.
    heapscan_value half;
    heapscan_expr sides[2], qual;
    size_t size = heapscan_plan_size(layout, 3);
    CALL(heapscan_plan_init, malloc(size), size, layout, 3, &plan);
    CALL(heapscan_plan_column, plan, 0, HEAPSCAN_TYPE_NUMERIC, &amount);
    CALL(heapscan_numeric_make, 50, 2, digits, sizeof digits, &half);
    sides[0] = amount;
    CALL(heapscan_plan_constant, plan, HEAPSCAN_TYPE_NUMERIC, &half, &sides[1]);
    CALL(heapscan_plan_call, plan, HEAPSCAN_SCALAR_GREATER_OR_EQUAL, sides, 2, &qual);
    CALL(heapscan_plan_filter, plan, qual);
}

static void *fold_share(void *argument) {
    const Share *share = argument;
    heapscan_snapshot latest = {.flags = HEAPSCAN_SNAPSHOT_LATEST};
    heapscan_collector *collector;
    heapscan_scan *scan;
    size_t size = heapscan_collector_size(16);
    CALL(heapscan_collector_init, malloc(size), size, &latest, NULL, 16, HEAPSCAN_BACKEND_AUTO, &collector);
    size = heapscan_scan_size(plan);
    CALL(heapscan_scan_init, malloc(size), size, plan, HEAPSCAN_BACKEND_AUTO, &scan);

    for (int block = share->first_page; block < PAGES; block += THREADS) {
        CALL(heapscan_scan_page, scan, collector, table[block], PAGE_BYTES);
        for (;;) {
            heapscan_found found;
            CALL(heapscan_scan_next, scan, &found);
            if (found.end)
                break;
            // These numerics are short, so no row is undecided.
            CALL(heapscan_scan_fold_state, scan, average, share->state, amount, found.rows);
        }
    }
    return NULL;
}

int main(void) {
    heapscan_column numeric = {.length = -1, .alignment = 4};
    heapscan_layout *layout;
    size_t size = heapscan_layout_size(&numeric, 1);
    CALL(heapscan_layout_init, malloc(size), size, &numeric, 1, &layout);
    write_table(layout);
    make_plan(layout);
    size = heapscan_aggregate_size();
    CALL(heapscan_aggregate_init, malloc(size), size, HEAPSCAN_FUNCTION_AVERAGE, HEAPSCAN_TYPE_NUMERIC, &average);

    Share shares[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        shares[i] = (Share){i, calloc(heapscan_aggregate_state_words(average), sizeof(uint64_t))};
        if (pthread_create(&threads[i], NULL, fold_share, &shares[i]) != 0)
            return 1;
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 1; i < THREADS; i++)
        CALL(heapscan_aggregate_merge, average, shares[0].state, shares[i].state);

    char digits[HEAPSCAN_NUMERIC_SIZE], text[64];
    heapscan_value result;
    CALL(heapscan_aggregate_result, average, shares[0].state, digits, sizeof digits, &result);
    CALL(heapscan_numeric_print, result.bytes, result.length, text, sizeof text, &size);
    printf("the average is %s\n", text);
    return strcmp(text, "15.2450000000000000") != 0;
}
