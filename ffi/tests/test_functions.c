// The strict functions through heapscan_plan_call: a number of each family, and the layout of a zone.
#include "fixture.h"

#define HOUR INT64_C(3600000000)

static heapscan_plan *plan;

static heapscan_expr call(heapscan_scalar function, size_t count, const heapscan_expr *arguments) {
    heapscan_expr expr;
    OK(heapscan_plan_call, plan, function, arguments, count, &expr);
    return expr;
}

#define CALL(function, ...)                                                                                            \
    call(HEAPSCAN_SCALAR_##function, COUNT_OF(((heapscan_expr[]){__VA_ARGS__})), (heapscan_expr[]){__VA_ARGS__})

static heapscan_expr integer(int value) {
    return constant(plan, HEAPSCAN_TYPE_INT4, word(value));
}

static heapscan_expr string(const char *value) {
    return constant(plan, HEAPSCAN_TYPE_TEXT, text(value));
}

static heapscan_expr stored(heapscan_type type, const void *bytes, size_t length) {
    return constant(plan, type, (heapscan_value){.kind = HEAPSCAN_VALUE_BYTES, .bytes = bytes, .length = length});
}

// For lines 1 to 4.
static heapscan_values *values_of(heapscan_expr expr) {
    heapscan_scan *scan = scan_of(plan);
    heapscan_values *values = allocate(sizeof *values);
    OK(heapscan_scan_set_decompression_buffer, scan, allocate(PAGE), PAGE);
    first_batch(scan, table_page(NULL));
    OK(heapscan_scan_values, scan, expr, lines(1, 4), values);
    return values;
}

static uint64_t truth_of(heapscan_expr expr) {
    return values_of(expr)->truth;
}

TEST(numbers_are_divided_and_cast) {
    plan = plan_of(table_layout(), 64);
    heapscan_expr id = column(plan, ID), divisor = CALL(SUBTRACT, id, integer(3));
    heapscan_values *quotients = values_of(CALL(DIVIDE, integer(12), divisor));
    CHECK(quotients->undecided == bit(3) && (int64_t)quotients->words[0] == -6 && quotients->words[3] == 12);
    CHECK(truth_of(CALL(TO_BOOL, CALL(MODULO, id, integer(2)))) == (bit(1) | bit(3)));
    CHECK(truth_of(CALL(TO_BOOL, CALL(BIT_AND, CALL(ABS, divisor), integer(2)))) == bit(1));
    CHECK(values_of(CALL(TO_INT2, CALL(FLOOR, CALL(TO_NUMERIC, string("7.9")))))->words[0] == 7);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_cast, plan, id, HEAPSCAN_TYPE_INT2, &id);
}

TEST(a_zone_is_an_array_of_spans) {
    static const heapscan_zone_span spans[] = {{INT64_MIN, -5 * HOUR}, {60 * HOUR, 2 * HOUR}, {90 * HOUR, INT64_MIN}};
    plan = plan_of(table_layout(), 64);
    heapscan_expr day = CALL(ADD_TO_MOMENT, constant(plan, HEAPSCAN_TYPE_DATE, word(0)), column(plan, ID));
    heapscan_expr zone = stored(HEAPSCAN_TYPE_BYTEA, spans, sizeof spans);
    heapscan_values *hours = values_of(CALL(TO_INT4, CALL(EXTRACT, string("hour"), CALL(TO_TIMESTAMP, day), zone)));
    CHECK(hours->words[1] == 19 && hours->words[2] == 2 && hours->undecided == bit(4));
}

TEST(text_is_cut_and_folded) {
    plan = plan_of(table_layout(), 64);
    heapscan_expr label = column(plan, LABEL), even = CALL(ILIKE, label, string("%VE%"));
    heapscan_expr part = CALL(UPPER, CALL(SUBSTRING, label, column(plan, ID)));
    CHECK(truth_of(even) == (bit(2) | bit(4)));
    CHECK(truth_of(CALL(STARTS_WITH, part, string("VE"))) == bit(2));
    CHECK(values_of(CALL(LENGTH, part))->words[2] == 1);
}

TEST(jsonb_is_searched_and_not_compared) {
    // {"odd": true}: an object of one pair, where its key ends, its value's kind, and the key.
    static const char object[] = "\1\0\0\x20"
                                 "\3\0\0\x80"
                                 "\0\0\0\x30"
                                 "odd";
    plan = plan_of(table_layout(), 64);
    heapscan_expr document = stored(HEAPSCAN_TYPE_JSONB, object, sizeof object - 1), label = column(plan, LABEL);
    heapscan_values *flags = values_of(CALL(TO_BOOL, CALL(JSONB_GET, document, label)));
    CHECK(flags->truth == (bit(1) | bit(3)) && flags->nulls == (bit(2) | bit(4)));
    CHECK(truth_of(CALL(JSONB_EXISTS, document, label)) == (bit(1) | bit(3)));
    CHECK(truth_of(CALL(JSONB_CONTAINS, document, document)) == lines(1, 4));
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_compare, plan, document, HEAPSCAN_EQUAL, document, &label);
}
