// Prints a table of a stopped cluster as COPY would: read_file PG_XACT FILE [FILE.1 ...]
//
// The table is orders (id int8, placed timestamptz, note text). A row that needs pg_multixact or TOAST is an error
// here; ffi/dump/ reads those too, and finds a table's files and columns by its name.
#include <stdio.h>
#include <stdlib.h>

#include "heapscan.h"

enum { PAGE_BYTES = 8192, LARGEST_VALUE = 1 << 20, COUNT = 3 };
static const heapscan_column COLUMNS[COUNT] = {{.length = 8, .alignment = 8, .flags = HEAPSCAN_COLUMN_BY_VALUE},
                                               {.length = 8, .alignment = 8, .flags = HEAPSCAN_COLUMN_BY_VALUE},
                                               {.length = -1, .alignment = 4}};
static const heapscan_field FIELDS[COUNT] = {
    {.column = 0, .type_oid = 20}, {.column = 1, .type_oid = 1184}, {.column = 2, .type_oid = 25}};
static heapscan_error cause;

static void require(bool condition, const char *problem) {
    if (!condition) {
        fprintf(stderr, "%s\n", problem);
        exit(1);
    }
}

static void check(heapscan_status status) {
    require(status == HEAPSCAN_OK, cause.message);
}

// The collector asks about transactions that have left no hint bits, and remembers the answers.
static bool did_commit(void *folder, uint32_t xid, bool *answer) {
    char path[4096], page[PAGE_BYTES];
    uint32_t segment, offset;
    heapscan_xact_state state;
    check(heapscan_xact_locate(xid, PAGE_BYTES, &segment, &offset, &cause));
    snprintf(path, sizeof path, "%s/%04X", (const char *)folder, segment);
    FILE *file = fopen(path, "rb");
    require(file && !fseek(file, offset, SEEK_SET) && fread(page, PAGE_BYTES, 1, file), "cannot read pg_xact");
    fclose(file);
    check(heapscan_xact_read(page, PAGE_BYTES, xid, &state, &cause));
    *answer = state == HEAPSCAN_XACT_COMMITTED;
    return state != HEAPSCAN_XACT_SUB_COMMITTED;
}

static void print_page(heapscan_scan *scan, heapscan_exporter *exporter) {
    static char text[3 * LARGEST_VALUE]; // Escapes may double a value.
    heapscan_found found;
    heapscan_printed printed;
    while (check(heapscan_scan_next(scan, &found, &cause)), !found.end) {
        for (uint64_t rows = found.rows; rows; rows &= ~printed.rows) {
            check(heapscan_scan_print(scan, exporter, rows, text, sizeof text, &printed, &cause));
            require(fwrite(text, 1, printed.length, stdout) == printed.length, "cannot write");
            require(!printed.undecided, "a value is stored out of line");
        }
    }
}

static bool has_segment(const char *first, int segment) {
    char path[4096];
    snprintf(path, sizeof path, "%s.%d", first, segment);
    FILE *file = fopen(path, "rb");
    bool has_pages = file && fgetc(file) != EOF;
    if (file)
        fclose(file);
    return has_pages;
}

int main(int count, char **words) {
    require(count > 2, "usage: read_file PG_XACT FILE [FILE.1 ...]");
    require(!has_segment(words[2], count - 2), "the table has a further segment; name them all");
    heapscan_snapshot snapshot = {.flags = HEAPSCAN_SNAPSHOT_LATEST};
    heapscan_host host = {.context = words[1], .did_commit = did_commit};
    heapscan_layout *layout;
    heapscan_plan *plan;
    heapscan_scan *scan;
    heapscan_collector *collector;
    heapscan_exporter *exporter;
    // The objects live in static memory that is ample for each. heapscan_X_size would say how much they need.
    static uint64_t memory[4][4096], room[LARGEST_VALUE / 8 + 4096], page[PAGE_BYTES / 8];
    size_t size = sizeof *memory;
    check(heapscan_layout_init(memory[0], size, COLUMNS, COUNT, &layout, &cause));
    check(heapscan_plan_init(memory[1], size, layout, 0, &plan, &cause));
    for (uint32_t column = 0; column < COUNT; column++)
        check(heapscan_plan_select(plan, column, &cause));
    check(heapscan_scan_init(memory[2], size, plan, HEAPSCAN_BACKEND_AUTO, &scan, &cause));
    check(heapscan_collector_init(memory[3], size, &snapshot, &host, 256, HEAPSCAN_BACKEND_AUTO, &collector, &cause));
    check(heapscan_exporter_init(room, sizeof room, FIELDS, COUNT, LARGEST_VALUE, &exporter, &cause));

    uint32_t block = 0; // A checksum covers this number, which counts on through all the files.
    for (char **path = words + 2; *path; path++) {
        FILE *file = fopen(*path, "rb");
        require(file, "cannot open the table's file");
        while ((size = fread(page, 1, PAGE_BYTES, file)) == PAGE_BYTES) {
            check(heapscan_page_from_file(page, PAGE_BYTES, block++, HEAPSCAN_CHECKSUMS_WHERE_STORED, &cause));
            check(heapscan_scan_page(scan, collector, page, PAGE_BYTES, &cause));
            print_page(scan, exporter);
        }
        require(size == 0 && feof(file), "cannot read a whole page");
        fclose(file);
    }
    require(fflush(stdout) == 0, "cannot write");
}
