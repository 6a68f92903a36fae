// Join tables through the C interface. core/tests/suite/joins.rs has the kinds of join and of keys.
#include <string.h>

#include "fixture.h"

enum { WORDS = 1024, AREA = 4096 };

static const heapscan_type INT8 = HEAPSCAN_TYPE_INT8;

static heapscan_join *join_of_labels(heapscan_join_rules rules) {
    heapscan_layout *columns = layout_of(&COLUMNS[LABEL], 1);
    size_t size = heapscan_join_size(1, columns);
    heapscan_join *join;
    OK(heapscan_join_init, allocate(size), size, &INT8, 1, columns, rules, 9, &join);
    return join;
}

static heapscan_join_contents contents_of(const heapscan_join *join) {
    heapscan_join_contents contents;
    OK(heapscan_join_info, join, &contents);
    return contents;
}

// The scan is on the table's first batch, and `amount` is its key.
static heapscan_scan *scan_by_amount(heapscan_expr *amount) {
    heapscan_plan *plan = table_plan();
    *amount = column(plan, AMOUNT);
    OK(heapscan_plan_select, plan, LABEL);
    heapscan_scan *scan = scan_of(plan);
    first_batch(scan, table_page(NULL));
    return scan;
}

static bool stop_at_once(void *context) {
    return context == NULL;
}

TEST(a_table_is_built_from_a_scan_and_probed_by_another) {
    heapscan_join *join = join_of_labels(HEAPSCAN_JOIN_NULL_KEYS);
    heapscan_expr amount;
    heapscan_scan *scan = scan_by_amount(&amount);
    uint64_t *words = allocate(WORDS * 8), *index = allocate(WORDS * 8), left, nulls;
    heapscan_probe probe;
    heapscan_pairs pairs;
    heapscan_datum labels[64];
    OK(heapscan_join_move, join, words, 20);
    OK(heapscan_scan_build, scan, join, &amount, 1, (uint32_t[]){LABEL}, 1, UINT64_MAX, &left);
    CHECK(left != 0 && left != UINT64_MAX && contents_of(join).row_words <= 20);
    OK(heapscan_join_move, join, words, WORDS);
    OK(heapscan_scan_build, scan, join, &amount, 1, (uint32_t[]){LABEL}, 1, left, &left);
    CHECK(left == 0 && contents_of(join).rows == 64);

    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_probe, scan, join, &amount, 1, 1, &probe);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_join_index, join, index, 8, NULL, NULL);
    GIVES(HEAPSCAN_INTERRUPTED, heapscan_join_index, join, index, WORDS, stop_at_once, NULL);
    OK(heapscan_join_index, join, index, WORDS, NULL, NULL);
    CHECK(contents_of(join).is_direct && !contents_of(join).has_repeats);

    OK(heapscan_scan_probe, scan, join, &amount, 1, lines(8, 11), &probe);
    OK(heapscan_join_pairs, join, &probe, HEAPSCAN_BATCH_ROWS, &pairs);
    CHECK(pairs.rows == (lines(8, 9) | bit(11)) && probe.ahead == 0);
    OK(heapscan_join_column, join, &pairs, pairs.rows, 0, labels, &nulls);
    CHECK(nulls == 0 && holds_text(labels[7], "even") && holds_text(labels[10], "odd"));
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_join_column, join, &pairs, bit(10), 0, labels, &nulls);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_join_column, join, &pairs, bit(9), 1, labels, &nulls);

    heapscan_join_contents contents = contents_of(join);
    uint8_t *marks = memset(allocate(contents.id_count), 0, contents.id_count);
    uint32_t after = HEAPSCAN_NO_ROW;
    bool is_end;
    marks[pairs.build[7] >> contents.id_shift] = 1;
    OK(heapscan_join_unmarked, join, marks, contents.id_count, &after, &pairs, &is_end);
    CHECK(pairs.rows == lines(1, 63) && !is_end);

    int64_t fingerprints[64];
    size_t count = 64;
    after = HEAPSCAN_NO_ROW;
    OK(heapscan_join_fingerprints, join, (uint32_t[]){0}, 1, &after, fingerprints, &count);
    CHECK(count == 58 && fingerprints[9] == 110);

    // A row that is added afterwards must not be missed in silence.
    bool is_added;
    OK(heapscan_join_add, join, (heapscan_value[]){word(5)}, 1, &SQL_NULL, 1, &is_added);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_join_probe, join, &INT8, (heapscan_value[]){word(5)}, 1, &probe);
}

TEST(another_handle_reads_a_finished_table) {
    heapscan_join *maker = join_of_labels(0), *all = join_of_labels(0), *reader = join_of_labels(0);
    uint64_t *words = allocate(WORDS * 8), *index = allocate(WORDS * 8);
    heapscan_probe probe;
    heapscan_pairs pairs;
    heapscan_datum label;
    bool is_added, is_null;
    OK(heapscan_join_move, maker, words, WORDS);
    for (int row = 0; row < 100; row++)
        OK(heapscan_join_add, maker, (heapscan_value[]){word(7)}, 1, (heapscan_value[]){text(row ? "late" : "first")},
           1, &is_added);
    OK(heapscan_join_adopt, all, words, contents_of(maker).row_words, NULL, NULL);
    OK(heapscan_join_index, all, index, WORDS, NULL, NULL);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_join_open, reader, words, 1, index, WORDS);
    OK(heapscan_join_open, reader, words, contents_of(all).row_words, index, contents_of(all).index_words);

    OK(heapscan_join_row, reader, heapscan_join_next(reader, HEAPSCAN_NO_ROW), &label, &is_null, 1);
    CHECK(!is_null && holds_text(label, "first"));
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_join_row, reader, UINT32_MAX, &label, &is_null, 1);
    OK(heapscan_join_probe, reader, &INT8, (heapscan_value[]){word(7)}, 1, &probe);
    OK(heapscan_join_pairs, reader, &probe, HEAPSCAN_BATCH_ROWS, &pairs);
    CHECK(pairs.rows == UINT64_MAX && pairs.starts == 1 && probe.ahead == 1);
    OK(heapscan_probe_skip, &probe, 0);
    CHECK(probe.ahead == 0);
}

TEST(rules_that_contradict_each_other_are_refused) {
    heapscan_layout *columns = layout_of(&COLUMNS[LABEL], 1);
    size_t size = heapscan_join_size(1, columns);
    heapscan_join *join;
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_join_init, allocate(size), size, &INT8, 1, columns,
          HEAPSCAN_JOIN_FIRST_MATCH | HEAPSCAN_JOIN_NO_MATCH, 0, &join);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_join_init, allocate(size), size, &INT8, 0, columns, 0, 0, &join);
}

// It has only the ids, and notes the rows that it was asked for.
static bool give_ids(void *asked, uint32_t column, uint64_t rows, heapscan_vector *vector) {
    static const heapscan_datum ids[64] = {5, 1, 7};
    *(uint64_t *)asked = rows;
    *vector = (heapscan_vector){.datums = ids};
    return column == ID;
}

TEST(a_lazy_vector_is_asked_for_the_rows_that_are_left) {
    heapscan_plan *plan = table_plan();
    OK(heapscan_plan_filter, plan, compare(plan, column(plan, ID), HEAPSCAN_GREATER, 4));
    OK(heapscan_plan_select, plan, LABEL);
    heapscan_scan *scan = scan_of(plan);
    heapscan_found found;
    heapscan_vector labels;
    uint64_t asked = 0;
    OK(heapscan_scan_lazy_vectors, scan, give_ids, &asked, 7, allocate(AREA), AREA);
    OK(heapscan_scan_next, scan, &found);
    CHECK(found.rows == 5 && asked == 7);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_column, scan, LABEL, &labels);
    CHECK(asked == 5);
}
