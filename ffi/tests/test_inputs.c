// Scans of rows that lie in no page: the host's vectors, a chunk, and rows gathered from another scan.
#include "fixture.h"

enum { AREA = 4096 };

static heapscan_scan *scan_of_ids_above(int least) {
    heapscan_plan *plan = table_plan();
    OK(heapscan_plan_filter, plan, compare(plan, column(plan, ID), HEAPSCAN_GREATER, least));
    OK(heapscan_plan_select, plan, LABEL);
    return scan_of(plan);
}

TEST(a_scan_filters_the_hosts_vectors) {
    // One-byte headers, which count themselves.
    static const char odd[] = {4 << 1 | 1, 'o', 'd', 'd'}, in_memory[] = {1, 1, 0, 0, 0, 0, 0, 0, 0, 0};
    heapscan_datum ids[64] = {5, 1, 7, 9, 8}, labels[64] = {0};
    heapscan_vector vectors[] = {{ids, bit(4)}, {labels, ~bit(1)}}, found_labels;
    heapscan_scan *scan = scan_of_ids_above(4);
    heapscan_found found;
    labels[0] = (uintptr_t)odd;
    OK(heapscan_scan_vectors, scan, vectors, 2, lines(1, 4), allocate(AREA), AREA);
    OK(heapscan_scan_next, scan, &found);
    CHECK(found.rows == (bit(1) | bit(3)) && found.undecided == 0);
    OK(heapscan_scan_column, scan, LABEL, &found_labels);
    CHECK(holds_text(found_labels.datums[0], "odd") && found_labels.nulls == bit(3));
    OK(heapscan_scan_next, scan, &found);
    CHECK(found.end);

    labels[0] = (uintptr_t)in_memory;
    OK(heapscan_scan_batch, scan, 0, &found);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_column, scan, LABEL, &found_labels);
    OK(heapscan_scan_vectors, scan, NULL, 0, 1, allocate(AREA), AREA);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_next, scan, &found);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_scan_vectors, scan, vectors, 2, 1, allocate(AREA), 1000);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_batch, scan, 0, &found);
}

TEST(a_scan_filters_a_chunk) {
    const heapscan_type types[] = {HEAPSCAN_TYPE_INT4, HEAPSCAN_TYPE_TEXT};
    size_t size = heapscan_chunk_size(types, 2, ROWS, 1024);
    heapscan_chunk *chunk;
    heapscan_scan *scan = scan_of_ids_above(98);
    heapscan_found found;
    heapscan_vector labels;
    OK(heapscan_chunk_init, allocate(size), size, types, 2, ROWS, 1024, &chunk);
    for (int id = 1; id <= ROWS; id++)
        OK(heapscan_chunk_push, chunk, (heapscan_value[]){word(id), text(id % 2 ? "odd" : "even")}, 2);
    OK(heapscan_scan_chunk, scan, chunk, allocate(AREA), AREA);
    OK(heapscan_scan_next, scan, &found);
    CHECK(found.batch == 1 && found.rows == (bit(99) | bit(100)));
    OK(heapscan_scan_column, scan, LABEL, &labels);
    CHECK(holds_text(labels.datums[34], "odd") && holds_text(labels.datums[35], "even"));
}

TEST(a_scan_gathers_the_rows_of_another_while_that_stays_on_its_batch) {
    const uint8_t picks[] = {9, 2, 9, 8};
    heapscan_scan *from = scan_of_ids_above(0), *scan = scan_of_ids_above(4);
    heapscan_found found;
    heapscan_vector labels;
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_gather, scan, from, picks, 4, allocate(AREA), AREA);
    first_batch(from, table_page(NULL));
    OK(heapscan_scan_gather, scan, from, picks, 4, allocate(AREA), AREA);
    OK(heapscan_scan_batch, scan, 0, &found);
    OK(heapscan_scan_column, scan, LABEL, &labels);
    CHECK(found.rows == 0xd && holds_text(labels.datums[2], "even") && holds_text(labels.datums[3], "odd"));

    OK(heapscan_scan_batch, scan, 0, &found);
    OK(heapscan_scan_next, from, &found);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_column, scan, LABEL, &labels);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_gather, from, scan, picks, 0, allocate(AREA), AREA);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_gather, scan, scan, picks, 0, allocate(AREA), AREA);
}
