// The optional filters.
#include "fixture.h"

TEST(a_key_set_keeps_the_rows_with_a_partner) {
    const heapscan_type types[] = {HEAPSCAN_TYPE_INT2, HEAPSCAN_TYPE_TEXT};
    const heapscan_value partner[] = {word(3), text("odd")}, with_null[] = {word(3), SQL_NULL};
    int64_t fingerprint;
    bool has_null;
    OK(heapscan_fingerprint, types, with_null, 2, &fingerprint, &has_null);
    CHECK(has_null);
    OK(heapscan_fingerprint, types, partner, 1, &fingerprint, &has_null);
    CHECK(fingerprint == 3 && !has_null);
    OK(heapscan_fingerprint, types, partner, 2, &fingerprint, &has_null);

    size_t size = heapscan_key_set_size(1, fingerprint, fingerprint);
    heapscan_key_set *set;
    OK(heapscan_key_set_init, allocate(size), size, 1, fingerprint, fingerprint, &set);
    OK(heapscan_key_set_add, set, &fingerprint, 1);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_key_set_add, set, &(int64_t){3}, 1);

    heapscan_plan *plan = table_plan();
    const heapscan_expr keys[] = {column(plan, ID), column(plan, LABEL)};
    heapscan_scan *scan = scan_of(plan);
    uint64_t kept, rows = first_batch(scan, table_page(NULL)).rows;
    OK(heapscan_scan_keep_members, scan, set, keys, 2, rows, &kept);
    CHECK(kept == bit(3));
}

TEST(the_best_values_bound_the_rows) {
    size_t size = heapscan_best_size(2);
    heapscan_best *best;
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_best_init, allocate(size), size, HEAPSCAN_TYPE_INT8, 8, 2, &best);
    OK(heapscan_best_init, allocate(size), size, HEAPSCAN_TYPE_INT8,
       HEAPSCAN_ORDER_DESCENDING | HEAPSCAN_ORDER_NULLS_FIRST | HEAPSCAN_ORDER_KEEPS_TIES, 2, &best);
    const heapscan_value seen[] = {word(900), word(10), word(170)};
    for (size_t i = 0; i < COUNT_OF(seen); i++)
        OK(heapscan_best_add, best, &seen[i]);

    heapscan_plan *plan = table_plan();
    heapscan_expr amount = column(plan, AMOUNT);
    heapscan_scan *scan = scan_of(plan);
    uint64_t kept;
    first_batch(scan, table_page(NULL));
    OK(heapscan_scan_keep_best, scan, best, amount, lines(1, 19), &kept);
    CHECK(kept == (bit(10) | lines(17, 19)));
}
