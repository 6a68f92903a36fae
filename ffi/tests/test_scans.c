// Running a plan: batches, bound constants, and calls out of order.
#include "fixture.h"

TEST(a_scan_passes_over_batches_without_rows) {
    heapscan_plan *plan = table_plan();
    OK(heapscan_plan_filter, plan, compare(plan, column(plan, ID), HEAPSCAN_GREATER, 97));
    OK(heapscan_plan_select, plan, LABEL);
    heapscan_scan *scan = scan_of(plan);
    heapscan_found found;
    heapscan_vector labels;
    OK(heapscan_scan_page, scan, latest_collector(NULL), table_page(NULL), PAGE);
    OK(heapscan_scan_prefetch, scan, allocate(PAGE), PAGE); // Junk, which must not matter.
    OK(heapscan_scan_next, scan, &found);
    CHECK(!found.end && found.batch == 1 && found.rows == lines(98, 100) && !found.undecided);
    OK(heapscan_scan_column, scan, LABEL, &labels);
    CHECK(!labels.nulls && holds_text(labels.datums[98 - 65], "even") && holds_text(labels.datums[99 - 65], "odd"));
    for (int again = 0; again < 2; again++) {
        OK(heapscan_scan_next, scan, &found);
        CHECK(found.end && !found.rows);
    }
}

TEST(the_host_may_choose_rows_and_batches) {
    heapscan_plan *plan = table_plan();
    OK(heapscan_plan_select, plan, AMOUNT);
    heapscan_scan *scan = scan_of(plan);
    heapscan_found found;
    heapscan_vector amounts;
    OK(heapscan_scan_rows, scan, table_page(NULL), PAGE, &(heapscan_rows){{bit(10) | bit(20), bit(66)}});
    OK(heapscan_scan_batch, scan, 1, &found);
    CHECK(found.rows == bit(66));
    OK(heapscan_scan_batch, scan, 0, &found);
    CHECK(found.rows == (bit(10) | bit(20)));
    OK(heapscan_scan_retain, scan, bit(20));
    OK(heapscan_scan_column, scan, AMOUNT, &amounts);
    CHECK(amounts.nulls == bit(20));
}

TEST(a_parameter_is_awaited_bound_and_unbound) {
    heapscan_plan *plan = table_plan();
    heapscan_expr id = column(plan, ID), limit, qual;
    OK(heapscan_plan_parameter, plan, HEAPSCAN_TYPE_INT4, &limit);
    OK(heapscan_plan_compare, plan, limit, HEAPSCAN_GREATER, id, &qual);
    OK(heapscan_plan_filter, plan, qual);
    heapscan_scan *scan = scan_of(plan);
    char *page = table_page(NULL);
    bool awaited;
    OK(heapscan_scan_awaits, scan, limit, &awaited);
    CHECK(!awaited && first_batch(scan, page).undecided == UINT64_MAX);
    OK(heapscan_scan_awaits, scan, limit, &awaited);
    CHECK(awaited);
    heapscan_value four = word(4), string = text("4");
    OK(heapscan_scan_bind, scan, limit, &four);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_scan_bind, scan, limit, &string);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_bind, scan, id, &four);
    CHECK(first_batch(scan, page).rows == lines(1, 3));
    OK(heapscan_scan_bind, scan, limit, &SQL_NULL);
    heapscan_found found = first_batch(scan, page);
    CHECK(!found.rows && !found.undecided);
    OK(heapscan_scan_unbind, scan, limit);
    CHECK(first_batch(scan, page).undecided == UINT64_MAX);
}

TEST(a_list_is_bound_for_each_scan) {
    heapscan_plan *plan = table_plan();
    heapscan_expr in;
    OK(heapscan_plan_quantified, plan, column(plan, ID), HEAPSCAN_EQUAL, HEAPSCAN_QUANTIFIER_ANY, HEAPSCAN_TYPE_INT8,
       &in);
    OK(heapscan_plan_filter, plan, in);
    heapscan_scan *scan = scan_of(plan);
    heapscan_value items[] = {word(40), SQL_NULL, word(-1), word(2)};
    size_t size = heapscan_scan_list_size(4);
    char *memory = allocate(size);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_scan_bind_list, scan, in, items, 4, memory, 8);
    GIVES(HEAPSCAN_MISALIGNED, heapscan_scan_bind_list, scan, in, items, 4, memory + 1, size - 1);
    OK(heapscan_scan_bind_list, scan, in, items, 4, memory, size);
    CHECK(first_batch(scan, table_page(NULL)).rows == (bit(2) | bit(40)));
    OK(heapscan_scan_unbind, scan, in);
    OK(heapscan_scan_bind_list, scan, in, items, 1, memory, size);
    CHECK(first_batch(scan, table_page(NULL)).rows == bit(40));
}

TEST(a_page_lasts_until_it_is_ended) {
    heapscan_plan *plan = table_plan();
    heapscan_expr unbound, qual;
    OK(heapscan_plan_parameter, plan, HEAPSCAN_TYPE_INT4, &unbound);
    OK(heapscan_plan_compare, plan, column(plan, ID), HEAPSCAN_LESS, unbound, &qual);
    OK(heapscan_plan_filter, plan, qual);
    heapscan_scan *scan = scan_of(plan);
    heapscan_vector ids;
    bool awaited;
    first_batch(scan, table_page(NULL));
    OK(heapscan_scan_prefetch, scan, table_page(NULL), PAGE);
    OK(heapscan_scan_awaits, scan, unbound, &awaited);
    OK(heapscan_scan_prefetch_step, scan);
    OK(heapscan_scan_column, scan, ID, &ids);
    CHECK(awaited && ids.datums[4] == 5);
    OK(heapscan_scan_end_page, scan);
    OK(heapscan_scan_prefetch_step, scan);
    OK(heapscan_scan_awaits, scan, unbound, &awaited);
    CHECK(awaited);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_column, scan, ID, &ids);
}

TEST(compressed_text_needs_a_buffer_that_holds_it) {
    _Alignas(4) static const uint8_t COMPRESSED[] = {13 << 2 | 2, 0, 0, 0, 10, 0, 0, 0, 4, 'a', 'b', 5, 2};
    heapscan_value values[] = {word(1), {HEAPSCAN_VALUE_VARLENA, 0, COMPRESSED, sizeof COMPRESSED}, word(1)};
    char *page = empty_page();
    uint16_t line;
    OK(heapscan_page_insert, page, PAGE, 0, table_layout(), values, 3, NULL, &line);
    heapscan_plan *plan = table_plan();
    heapscan_expr qual, wanted = constant(plan, HEAPSCAN_TYPE_TEXT, text("ababababab"));
    OK(heapscan_plan_compare, plan, column(plan, LABEL), HEAPSCAN_EQUAL, wanted, &qual);
    OK(heapscan_plan_filter, plan, qual);
    heapscan_scan *scan = scan_of(plan);
    CHECK(first_batch(scan, page).undecided == bit(1));
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_scan_set_decompression_buffer, scan, NULL, 10);
    OK(heapscan_scan_set_decompression_buffer, scan, allocate(9), 9);
    CHECK(first_batch(scan, page).undecided == bit(1));
    OK(heapscan_scan_set_decompression_buffer, scan, allocate(10), 10);
    CHECK(first_batch(scan, page).rows == bit(1));
}

TEST(calls_out_of_order_are_refused) {
    heapscan_plan *plan = table_plan();
    heapscan_expr five = constant(plan, HEAPSCAN_TYPE_INT4, word(5));
    OK(heapscan_plan_select, plan, ID);
    heapscan_scan *scan = scan_of(plan);
    char *page = table_page(NULL);
    heapscan_found found;
    heapscan_vector vector;
    heapscan_outcome outcome;
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_next, scan, &found);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_column, scan, ID, &vector);
    OK(heapscan_scan_page, scan, latest_collector(NULL), page, PAGE);
    // Until the first heapscan_scan_next the batch is empty, so there is no row to ask about.
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_evaluate, scan, five, 1, &outcome);
    OK(heapscan_scan_next, scan, &found);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_column, scan, LABEL, &vector);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_evaluate, scan, five + 1, 1, &outcome);
    OK(heapscan_scan_bind, scan, five, &SQL_NULL);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_next, scan, &found);
    CHECK(first_batch(scan, page).rows == UINT64_MAX);
}

TEST(a_scan_outlives_bad_pages) {
    heapscan_scan *scan = scan_of(table_plan());
    heapscan_collector *collector = latest_collector(NULL);
    char *page = table_page(NULL);
    heapscan_found found;
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_scan_page, scan, NULL, page, PAGE);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_scan_rows, scan, page, PAGE, NULL);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_scan_next, NULL, &found);
    GIVES(HEAPSCAN_MISALIGNED, heapscan_scan_page, scan, collector, page + 4, 1024);
    insert_row(page, table_layout(), ROWS + 1, &(heapscan_origin){.xid = 500});
    GIVES(HEAPSCAN_UNDECIDED, heapscan_scan_page, scan, collector, page, PAGE);
    CHECK(error.line == ROWS + 1);
    damage_line(page, 3);
    GIVES(HEAPSCAN_DAMAGED, heapscan_scan_page, scan, collector, page, PAGE);
    CHECK(error.line == 3);
    OK(heapscan_scan_page, scan, collector, table_page(NULL), PAGE);
    OK(heapscan_scan_next, scan, &found);
    CHECK(found.rows == UINT64_MAX);
}

TEST(a_scan_outlives_damage_in_the_middle_of_a_qual) {
    heapscan_plan *plan = table_plan();
    OK(heapscan_plan_filter, plan, compare(plan, column(plan, AMOUNT), HEAPSCAN_LESS, 700));
    heapscan_scan *scan = scan_of(plan);
    char *page = table_page(NULL), *label = tuple_at(page, 5) + 28, intact = *label;
    heapscan_found found;
    heapscan_vector amounts;
    *label = (char)0xFF;
    OK(heapscan_scan_page, scan, latest_collector(NULL), page, PAGE);
    GIVES(HEAPSCAN_DAMAGED, heapscan_scan_next, scan, &found);
    GIVES(HEAPSCAN_DAMAGED, heapscan_scan_column, scan, AMOUNT, &amounts);
    CHECK(error.line == 5);
    OK(heapscan_scan_next, scan, &found);
    CHECK(found.batch == 1 && found.rows == lines(65, 69));
    *label = intact;
    CHECK((first_batch(scan, page).rows & lines(1, 10)) == lines(1, 9));
}

TEST(a_list_is_filled_in_pieces) {
    heapscan_plan *plan = table_plan();
    heapscan_expr member;
    OK(heapscan_plan_quantified, plan, column(plan, ID), HEAPSCAN_EQUAL, HEAPSCAN_QUANTIFIER_ANY, HEAPSCAN_TYPE_INT8,
       &member);
    OK(heapscan_plan_filter, plan, member);
    heapscan_scan *scan = scan_of(plan);
    heapscan_list *list;
    size_t size = heapscan_list_size(3);
    GIVES(HEAPSCAN_LIMIT_EXCEEDED, heapscan_list_init, allocate(size), size, HEAPSCAN_TYPE_INT4, HEAPSCAN_TYPE_INT8,
          HEAPSCAN_MAX_LIST_LENGTH + 1, &list);
    OK(heapscan_list_init, allocate(size), size, HEAPSCAN_TYPE_INT4, HEAPSCAN_TYPE_INT8, 3, &list);
    heapscan_value items[] = {word(3), word(64), word(5), word(6)};
    OK(heapscan_list_add, list, items, 2);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_list_add, list, items + 2, 2);
    OK(heapscan_scan_use_list, scan, member, list);
    CHECK(first_batch(scan, table_page(NULL)).rows == (bit(3) | bit(5) | bit(64)));
}

TEST(rows_beyond_the_work_limit_are_undecided) {
    heapscan_plan *plan = table_plan();
    heapscan_expr like, pattern = constant(plan, HEAPSCAN_TYPE_TEXT, text("___"));
    OK(heapscan_plan_like, plan, column(plan, LABEL), pattern, HEAPSCAN_ENCODING_UTF8, &like);
    OK(heapscan_plan_filter, plan, like);
    heapscan_scan *scan = scan_of(plan);
    // A row costs its text's length and the pattern's.
    OK(heapscan_scan_set_work_limit, scan, 6 + 7 + 6);
    heapscan_found found = first_batch(scan, table_page(NULL));
    CHECK(found.rows == (bit(1) | bit(3)) && found.undecided == lines(4, 64));
}
