// Accumulators, fed by a scan and by the host.
#include "fixture.h"

#include <float.h>

static heapscan_accumulator *accumulator_of(heapscan_function function, heapscan_type type) {
    heapscan_accumulator *accumulator;
    size_t size = heapscan_accumulator_size();
    OK(heapscan_accumulator_init, allocate(size), size, function, type, &accumulator);
    return accumulator;
}

static heapscan_value result_of(heapscan_accumulator *accumulator) {
    heapscan_value value;
    OK(heapscan_accumulator_result, accumulator, &value);
    return value;
}

static heapscan_value float8(double number) {
    heapscan_value value = word(0);
    memcpy(&value.word, &number, sizeof number);
    return value;
}

static heapscan_value fold(heapscan_scan *scan, heapscan_function function, heapscan_type type,
                           heapscan_expr argument) {
    heapscan_accumulator *accumulator = accumulator_of(function, type);
    OK(heapscan_scan_fold, scan, accumulator, argument, lines(2, 10));
    return result_of(accumulator);
}

TEST(a_scan_folds_each_function) {
    heapscan_plan *plan = table_plan();
    heapscan_expr id = column(plan, ID), amount = column(plan, AMOUNT);
    heapscan_scan *scan = scan_of(plan);
    first_batch(scan, table_page(NULL));
    CHECK(fold(scan, HEAPSCAN_FUNCTION_COUNT, HEAPSCAN_TYPE_OTHER, HEAPSCAN_NO_ARGUMENT).word == 9);
    CHECK(fold(scan, HEAPSCAN_FUNCTION_COUNT, HEAPSCAN_TYPE_INT8, amount).word == 8);
    CHECK(fold(scan, HEAPSCAN_FUNCTION_SUM, HEAPSCAN_TYPE_INT4, id).word == 54);
    CHECK(prints_as(fold(scan, HEAPSCAN_FUNCTION_SUM, HEAPSCAN_TYPE_INT8, amount), "440"));
    CHECK(prints_as(fold(scan, HEAPSCAN_FUNCTION_AVERAGE, HEAPSCAN_TYPE_INT4, id), "6.0000000000000000"));
    CHECK(fold(scan, HEAPSCAN_FUNCTION_MIN, HEAPSCAN_TYPE_INT8, amount).word == 20);
    CHECK(fold(scan, HEAPSCAN_FUNCTION_MAX, HEAPSCAN_TYPE_INT8, amount).word == 90);
}

TEST(a_failed_fold_changes_nothing) {
    heapscan_plan *plan = table_plan();
    heapscan_expr amount = column(plan, AMOUNT), id = column(plan, ID), sum;
    OK(heapscan_plan_arithmetic, plan, id, HEAPSCAN_ADD, constant(plan, HEAPSCAN_TYPE_INT4, word(INT32_MAX - 2)), &sum);
    heapscan_scan *scan = scan_of(plan);
    heapscan_accumulator *max = accumulator_of(HEAPSCAN_FUNCTION_MAX, HEAPSCAN_TYPE_INT4);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_fold, scan, max, id, 1);
    first_batch(scan, table_page(NULL));
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_scan_fold, scan, NULL, id, 1);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_scan_fold, scan, max, amount, 1);
    GIVES(HEAPSCAN_UNDECIDED, heapscan_scan_fold, scan, max, sum, lines(1, 3));
    CHECK(error.line == 3 && result_of(max).kind == HEAPSCAN_VALUE_NULL);
    OK(heapscan_scan_fold, scan, max, sum, lines(1, 2));
    CHECK(result_of(max).word == INT32_MAX);
}

TEST(an_overflow_leaves_the_sum_as_it_was) {
    heapscan_accumulator *sum = accumulator_of(HEAPSCAN_FUNCTION_SUM, HEAPSCAN_TYPE_FLOAT8);
    heapscan_value largest = float8(DBL_MAX), string = text("1");
    OK(heapscan_accumulator_add, sum, &largest);
    GIVES(HEAPSCAN_OVERFLOW, heapscan_accumulator_add, sum, &largest);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_accumulator_add, sum, &string);
    CHECK(result_of(sum).word == largest.word);
}

TEST(unknown_aggregates_are_refused) {
    heapscan_accumulator *accumulator;
    size_t size = heapscan_accumulator_size();
    void *memory = allocate(size);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_accumulator_init, memory, size, 0, HEAPSCAN_TYPE_INT4, &accumulator);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_accumulator_init, memory, size, HEAPSCAN_FUNCTION_SUM, HEAPSCAN_TYPE_TEXT,
          &accumulator);
}

TEST(states_and_accumulators_merge) {
    heapscan_plan *plan = table_plan();
    heapscan_expr id = column(plan, ID);
    heapscan_scan *scan = scan_of(plan);
    heapscan_aggregate *average;
    size_t size = heapscan_aggregate_size();
    OK(heapscan_aggregate_init, allocate(size), size, HEAPSCAN_FUNCTION_COUNT, HEAPSCAN_TYPE_OTHER, &average);
    CHECK(heapscan_aggregate_state_words(average) == 1);
    OK(heapscan_aggregate_init, allocate(size), size, HEAPSCAN_FUNCTION_AVERAGE, HEAPSCAN_TYPE_INT4, &average);
    uint64_t folded[3] = {0}, added[3] = {0};
    heapscan_value value = word(-7);
    char buffer[HEAPSCAN_NUMERIC_SIZE];
    first_batch(scan, table_page(NULL));
    OK(heapscan_scan_fold_state, scan, average, folded, id, lines(1, 2));
    OK(heapscan_aggregate_add, average, added, &value);
    OK(heapscan_aggregate_merge, average, folded, added);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_aggregate_result, average, folded, buffer, 2, &value);
    OK(heapscan_aggregate_result, average, folded, buffer, sizeof buffer, &value);
    CHECK(folded[0] == 3 && prints_as(value, "-1.3333333333333333"));

    heapscan_accumulator *sum = accumulator_of(HEAPSCAN_FUNCTION_SUM, HEAPSCAN_TYPE_INT4);
    OK(heapscan_scan_fold, scan, sum, id, lines(1, 3));
    OK(heapscan_accumulator_merge, sum, sum);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_accumulator_merge, sum,
          accumulator_of(HEAPSCAN_FUNCTION_MAX, HEAPSCAN_TYPE_INT4));
    CHECK(result_of(sum).word == 12);
}
