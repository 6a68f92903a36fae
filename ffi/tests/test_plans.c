// Each kind of expression, and what a plan refuses.
#include "fixture.h"

#define EVEN_LINES UINT64_C(0xAAAAAAAAAAAAAAAA)
#define NULL_AMOUNTS (bit(10) | bit(20) | bit(30) | bit(40) | bit(50) | bit(60))

// Evaluates an expression for lines 1 to 64.
static bool gives(const heapscan_plan *plan, heapscan_expr expr, uint64_t truth, uint64_t nulls, uint64_t undecided) {
    heapscan_scan *scan = scan_of(plan);
    uint64_t rows = first_batch(scan, table_page(NULL)).rows;
    heapscan_outcome outcome;
    OK(heapscan_scan_evaluate, scan, expr, rows, &outcome);
    return outcome.truth == truth && outcome.nulls == nulls && outcome.undecided == undecided;
}

TEST(the_six_comparisons) {
    heapscan_plan *plan = table_plan();
    heapscan_expr id = column(plan, ID);
    CHECK(gives(plan, compare(plan, id, HEAPSCAN_EQUAL, 5), bit(5), 0, 0));
    CHECK(gives(plan, compare(plan, id, HEAPSCAN_NOT_EQUAL, 5), ~bit(5), 0, 0));
    CHECK(gives(plan, compare(plan, id, HEAPSCAN_LESS, 5), lines(1, 4), 0, 0));
    CHECK(gives(plan, compare(plan, id, HEAPSCAN_LESS_OR_EQUAL, 5), lines(1, 5), 0, 0));
    CHECK(gives(plan, compare(plan, id, HEAPSCAN_GREATER, 5), lines(6, 64), 0, 0));
    CHECK(gives(plan, compare(plan, id, HEAPSCAN_GREATER_OR_EQUAL, 5), lines(5, 64), 0, 0));
}

TEST(logic_has_three_values) {
    heapscan_plan *plan = table_plan();
    heapscan_expr amount = column(plan, AMOUNT), expr;
    heapscan_expr both[] = {compare(plan, amount, HEAPSCAN_LESS, 50),
                            compare(plan, column(plan, ID), HEAPSCAN_LESS, 11)};
    OK(heapscan_plan_and, plan, both, 2, &expr);
    CHECK(gives(plan, expr, lines(1, 4), bit(10), 0));
    OK(heapscan_plan_or, plan, both, 2, &expr);
    CHECK(gives(plan, expr, lines(1, 10), NULL_AMOUNTS & ~bit(10), 0));
    OK(heapscan_plan_not, plan, both[0], &expr);
    CHECK(gives(plan, expr, lines(5, 64) & ~NULL_AMOUNTS, NULL_AMOUNTS, 0));
    OK(heapscan_plan_is, plan, both[0], HEAPSCAN_IS_FALSE, &expr);
    CHECK(gives(plan, expr, lines(5, 64) & ~NULL_AMOUNTS, 0, 0));
    OK(heapscan_plan_is, plan, amount, HEAPSCAN_IS_NULL, &expr);
    CHECK(gives(plan, expr, NULL_AMOUNTS, 0, 0));
    OK(heapscan_plan_distinct, plan, amount, constant(plan, HEAPSCAN_TYPE_INT8, word(30)), &expr);
    CHECK(gives(plan, expr, ~bit(3), 0, 0));
}

TEST(like_matches_text) {
    heapscan_plan *plan = table_plan();
    heapscan_expr label = column(plan, LABEL), pattern = constant(plan, HEAPSCAN_TYPE_TEXT, text("_v%")), expr;
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_plan_like, plan, label, pattern, 0, &expr);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_like, plan, column(plan, ID), pattern, HEAPSCAN_ENCODING_UTF8, &expr);
    OK(heapscan_plan_like, plan, label, pattern, HEAPSCAN_ENCODING_UTF8, &expr);
    CHECK(gives(plan, expr, EVEN_LINES, 0, 0));
}

TEST(arithmetic_that_overflows_is_undecided_until_it_is_cast) {
    heapscan_plan *plan = table_plan();
    heapscan_expr id = column(plan, ID), factor = constant(plan, HEAPSCAN_TYPE_INT4, word(1 << 28)), product;
    OK(heapscan_plan_arithmetic, plan, id, HEAPSCAN_MULTIPLY, factor, &product);
    CHECK(gives(plan, compare(plan, product, HEAPSCAN_GREATER, 1 << 29), lines(3, 7), 0, lines(8, 64)));
    OK(heapscan_plan_cast, plan, id, HEAPSCAN_TYPE_INT8, &id);
    OK(heapscan_plan_arithmetic, plan, id, HEAPSCAN_MULTIPLY, factor, &product);
    CHECK(gives(plan, compare(plan, product, HEAPSCAN_GREATER, 1 << 29), lines(3, 64), 0, 0));
}

TEST(a_plan_refuses_what_does_not_fit) {
    heapscan_plan *plan = table_plan();
    heapscan_expr id = column(plan, ID), label = column(plan, LABEL), expr;
    heapscan_value string = text("5");
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_column, plan, ID, HEAPSCAN_TYPE_INT8, &expr);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_column, plan, AMOUNT, HEAPSCAN_TYPE_TEXT, &expr);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_constant, plan, HEAPSCAN_TYPE_INT4, &string, &expr);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_constant, plan, HEAPSCAN_TYPE_UUID, &string, &expr);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_compare, plan, id, HEAPSCAN_EQUAL, label, &expr);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_arithmetic, plan, label, HEAPSCAN_ADD, label, &expr);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_cast, plan, id, HEAPSCAN_TYPE_INT2, &expr);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_not, plan, id, &expr);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_filter, plan, id);
    CHECK(gives(plan, compare(plan, id, HEAPSCAN_EQUAL, 5), bit(5), 0, 0));
}

TEST(a_plan_refuses_unknown_numbers_and_null_pointers) {
    heapscan_plan *plan = table_plan();
    heapscan_expr id = column(plan, ID), expr;
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_plan_column, plan, COLUMN_COUNT, HEAPSCAN_TYPE_INT4, &expr);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_plan_select, plan, COLUMN_COUNT);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_plan_parameter, plan, 99, &expr);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_plan_compare, plan, id, 0, id, &expr);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_plan_compare, plan, id, HEAPSCAN_EQUAL, id + 65536, &expr);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_plan_is, plan, id, 99, &expr);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_plan_arithmetic, plan, id, 99, id, &expr);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_plan_quantified, plan, id, HEAPSCAN_EQUAL, 0, HEAPSCAN_TYPE_INT4, &expr);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_plan_select, NULL, ID);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_plan_constant, plan, HEAPSCAN_TYPE_INT4, NULL, &expr);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_plan_and, plan, NULL, 2, &expr);
    CHECK(gives(plan, compare(plan, id, HEAPSCAN_EQUAL, 5), bit(5), 0, 0));
}

TEST(a_failed_call_takes_no_room_in_a_plan) {
    heapscan_plan *plan = plan_of(table_layout(), 3);
    heapscan_expr expr;
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_plan_column, plan, ID, HEAPSCAN_TYPE_INT4, NULL);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_column, plan, ID, HEAPSCAN_TYPE_TEXT, &expr);
    heapscan_expr qual = compare(plan, column(plan, ID), HEAPSCAN_EQUAL, 5);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_plan_not, plan, qual, &expr);
    CHECK(gives(plan, qual, bit(5), 0, 0));
}
