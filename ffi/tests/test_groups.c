// Group tables, fed by a scan and by the host.
#include "fixture.h"

enum { WORDS = 1024 };

static heapscan_aggregate *aggregate_of(heapscan_function function, heapscan_type type) {
    heapscan_aggregate *aggregate;
    size_t size = heapscan_aggregate_size();
    OK(heapscan_aggregate_init, allocate(size), size, function, type, &aggregate);
    return aggregate;
}

static heapscan_groups *table_of(const heapscan_type *keys, size_t count, size_t state_words, uint64_t *words) {
    heapscan_groups *table;
    size_t size = heapscan_groups_size(count);
    OK(heapscan_groups_init, allocate(size), size, keys, count, state_words, 7, words, WORDS, &table);
    return table;
}

TEST(a_scan_groups_and_counts_distinct_values) {
    heapscan_plan *plan = table_plan();
    heapscan_expr label = column(plan, LABEL), is_large = compare(plan, column(plan, ID), HEAPSCAN_GREATER, 9);
    heapscan_scan *scan = scan_of(plan);
    uint64_t *words = allocate(WORDS * 8), left;
    heapscan_groups *table = table_of((heapscan_type[]){HEAPSCAN_TYPE_TEXT}, 1, 1, words);
    heapscan_groups *seen =
        table_of((heapscan_type[]){HEAPSCAN_TYPE_OID, HEAPSCAN_TYPE_BOOL}, 2, 0, allocate(WORDS * 8));
    heapscan_placed placed, distinct;
    heapscan_outcome outcome;
    first_batch(scan, table_page(NULL));
    OK(heapscan_scan_unpack, scan, label, lines(1, 2), 3, &outcome);
    CHECK(outcome.undecided == lines(2, 2));
    OK(heapscan_scan_unpack, scan, label, lines(1, 10), UINT32_MAX, &outcome);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_scan_group, scan, table, NULL, &is_large, 1, lines(1, 10), &placed);
    OK(heapscan_scan_group, scan, table, NULL, &label, 1, lines(1, 10), &placed);
    CHECK(outcome.undecided == 0 && placed.first == lines(1, 2) && placed.missing == 0);
    OK(heapscan_scan_group, scan, seen, placed.groups, &is_large, 1, lines(1, 10), &distinct);
    OK(heapscan_scan_fold_rows, scan, aggregate_of(HEAPSCAN_FUNCTION_COUNT, HEAPSCAN_TYPE_OTHER), words, WORDS,
       placed.groups, is_large, distinct.first, &left);
    uint32_t odd = heapscan_groups_next(table, HEAPSCAN_NO_GROUP), even = heapscan_groups_next(table, odd);
    CHECK(left == 0 && words[odd] == 1 && words[even] == 2 && heapscan_groups_next(table, even) == HEAPSCAN_NO_GROUP);

    heapscan_aggregate *count = aggregate_of(HEAPSCAN_FUNCTION_COUNT, HEAPSCAN_TYPE_OTHER);
    const heapscan_aggregate *calls[] = {count};
    heapscan_groups *other = table_of((heapscan_type[]){HEAPSCAN_TYPE_TEXT}, 1, 1, allocate(WORDS * 8));
    heapscan_groups *other_seen =
        table_of((heapscan_type[]){HEAPSCAN_TYPE_OID, HEAPSCAN_TYPE_BOOL}, 2, 0, allocate(WORDS * 8));
    uint32_t from = odd, first_seen = heapscan_groups_next(seen, HEAPSCAN_NO_GROUP);
    size_t merged;
    OK(heapscan_aggregate_set_distinct, count);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_groups_merge, other, table, calls, 1, 9, &from, &merged);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_groups_merge, other_seen, seen, NULL, 0, 9, &first_seen, &merged);

    char buffer[4];
    heapscan_value key;
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_groups_key, table, even, 0, buffer, 3, &key);
    OK(heapscan_groups_key, table, even, 0, buffer, key.length, &key);
    CHECK(key.length == 4 && memcmp(key.bytes, "even", 4) == 0);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_groups_key, table, WORDS, 0, buffer, 4, &key);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_groups_move, table, words, heapscan_groups_words_used(table) - 1);
}

TEST(tables_merge_until_one_is_closed) {
    const heapscan_aggregate *variance = aggregate_of(HEAPSCAN_FUNCTION_POPULATION_VARIANCE, HEAPSCAN_TYPE_INT4);
    uint64_t *words[] = {allocate(WORDS * 8), allocate(WORDS * 8)};
    heapscan_groups *tables[2];
    uint32_t group;
    bool is_first;
    for (int i = 0; i < 2; i++) {
        heapscan_value value = word(1 + 4 * i);
        tables[i] =
            table_of((heapscan_type[]){HEAPSCAN_TYPE_INT8}, 1, heapscan_aggregate_state_words(variance), words[i]);
        OK(heapscan_groups_place, tables[i], &SQL_NULL, 1, &group, &is_first);
        OK(heapscan_aggregate_add, variance, &words[i][group], &value);
    }
    heapscan_value other = word(0);
    uint32_t from = group, second;
    size_t merged;
    OK(heapscan_groups_place, tables[1], &other, 1, &second, &is_first);
    OK(heapscan_groups_close, tables[0]);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_groups_merge, tables[0], tables[0], &variance, 1, 9, &from, &merged);
    OK(heapscan_groups_merge, tables[0], tables[1], &variance, 1, 9, &from, &merged);
    CHECK(is_first && merged == 1 && from == second);

    char buffer[2 * HEAPSCAN_NUMERIC_SIZE];
    heapscan_sums sums;
    OK(heapscan_aggregate_partial, variance, &words[0][group], buffer, sizeof buffer, &sums);
    CHECK(prints_as(sums.value, "6") && prints_as(sums.squares, "26"));
    OK(heapscan_groups_clear, tables[0]);
    CHECK(heapscan_groups_count(tables[0]) == 0);
}

TEST(a_fold_of_a_chunk_stops_at_a_value_that_its_state_cannot_hold) {
    const heapscan_type types[] = {HEAPSCAN_TYPE_BOOL, HEAPSCAN_TYPE_TEXT};
    char longest[100] = {0};
    const char *texts[] = {"a", "b", memset(longest, 'z', 97), "c"};
    size_t size = heapscan_chunk_size(types, 2, 4, 200);
    heapscan_chunk *chunk;
    OK(heapscan_chunk_init, allocate(size), size, types, 2, 4, 200, &chunk);
    for (int row = 0; row < 4; row++) {
        heapscan_value values[] = {word(row % 2), text(texts[row])};
        OK(heapscan_chunk_push, chunk, values, 2);
    }
    GIVES(HEAPSCAN_BATCH_FULL, heapscan_chunk_push, chunk, (heapscan_value[]){word(0), text("d")}, 2);
    heapscan_aggregate *max = aggregate_of(HEAPSCAN_FUNCTION_MAX, HEAPSCAN_TYPE_TEXT);
    uint64_t *words = allocate(WORDS * 8), left;
    heapscan_groups *table = table_of(types, 1, heapscan_aggregate_state_words(max), words);
    heapscan_placed placed;
    heapscan_value result;
    uint32_t key = 0;
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_chunk_group, chunk, 0, table, NULL, &key, 0, lines(1, 4), &placed);
    OK(heapscan_chunk_group, chunk, 0, table, NULL, &key, 1, lines(1, 4), &placed);
    GIVES(HEAPSCAN_UNDECIDED, heapscan_chunk_fold_rows, chunk, 0, max, words, WORDS, placed.groups, 1, lines(1, 4),
          &left);
    OK(heapscan_aggregate_result, max, &words[placed.groups[3]], NULL, 0, &result);
    CHECK(left == lines(3, 4) && result.length == 1 && *(const char *)result.bytes == 'b');
}
