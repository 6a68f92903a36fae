// CASE and its kin, and functions that the host computes.
#include "fixture.h"

static const heapscan_values *values_of(heapscan_scan *scan, heapscan_expr expr, uint64_t rows) {
    heapscan_values *values = allocate(sizeof *values);
    OK(heapscan_scan_values, scan, expr, rows, values);
    return values;
}

TEST(each_choice_takes_its_operand) {
    heapscan_plan *plan = plan_of(table_layout(), 32);
    heapscan_expr amount = column(plan, AMOUNT);
    heapscan_expr fifty = constant(plan, HEAPSCAN_TYPE_INT8, word(50)),
                  is_low = compare(plan, amount, HEAPSCAN_LESS, 30);
    heapscan_expr arms[] = {is_low, fifty, amount}, pair[] = {amount, fifty};
    heapscan_expr with_else, without_else, some, unless, greatest, least;
    OK(heapscan_plan_case, plan, arms, 3, &with_else);
    OK(heapscan_plan_case, plan, arms, 2, &without_else);
    OK(heapscan_plan_coalesce, plan, pair, 2, &some);
    OK(heapscan_plan_null_if, plan, amount, fifty, &unless);
    OK(heapscan_plan_greatest, plan, amount, fifty, &greatest);
    OK(heapscan_plan_least, plan, amount, fifty, &least);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_case, plan, pair, 2, &some);

    heapscan_scan *scan = scan_of(plan);
    uint64_t rows = lines(1, 10);
    first_batch(scan, table_page(NULL));
    CHECK(values_of(scan, with_else, rows)->words[1] == 50 && values_of(scan, with_else, rows)->words[2] == 30);
    CHECK(values_of(scan, without_else, rows)->nulls == lines(3, 10));
    CHECK(values_of(scan, some, rows)->words[8] == 90 && values_of(scan, some, rows)->words[9] == 50);
    CHECK(values_of(scan, unless, rows)->nulls == (bit(5) | bit(10)));
    CHECK(values_of(scan, greatest, rows)->words[0] == 50 && values_of(scan, least, rows)->words[0] == 10);
}

TEST(the_host_supplies_its_own_function) {
    heapscan_plan *plan = table_plan();
    heapscan_expr amount = column(plan, AMOUNT), own;
    OK(heapscan_plan_host_call, plan, HEAPSCAN_TYPE_INT8, &amount, 1, &own);
    heapscan_expr is_large = compare(plan, own, HEAPSCAN_GREATER, 5);
    heapscan_scan *scan = scan_of(plan);
    heapscan_outcome outcome;
    uint64_t wanted;
    first_batch(scan, table_page(NULL));
    OK(heapscan_scan_evaluate, scan, is_large, lines(8, 11), &outcome);
    OK(heapscan_scan_wanted, scan, own, &wanted);
    CHECK(wanted == (lines(8, 9) | bit(11)) && outcome.undecided == wanted);

    const heapscan_value results[] = {word(9), SQL_NULL, word(1)};
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_supply, scan, own, bit(10), results);
    OK(heapscan_scan_supply, scan, own, wanted, results);
    OK(heapscan_scan_evaluate, scan, is_large, lines(8, 11), &outcome);
    CHECK(outcome.truth == bit(8) && outcome.nulls == lines(9, 10) && outcome.undecided == 0);
}
