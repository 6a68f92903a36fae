// Values that leave the library: of any expression, as scaled integers, and in chunks.
#include "fixture.h"

static heapscan_expr call(heapscan_plan *plan, heapscan_scalar function, heapscan_expr argument) {
    heapscan_expr expr;
    OK(heapscan_plan_call, plan, function, &argument, 1, &expr);
    return expr;
}

static bool has_bytes(heapscan_bytes found, const char *expected) {
    return found.length == strlen(expected) && memcmp(found.bytes, expected, found.length) == 0;
}

TEST(each_function_has_its_number) {
    heapscan_plan *plan = plan_of(table_layout(), 64);
    heapscan_expr id = column(plan, ID), small = constant(plan, HEAPSCAN_TYPE_INT2, word(2));
    heapscan_expr pairs[][2] = {{id, small}, {constant(plan, HEAPSCAN_TYPE_TEXT, text("é")), 0}};
    pairs[1][1] = constant(plan, HEAPSCAN_TYPE_TEXT, text("_"));
    const uint64_t truths[] = {0x2, 0x5, 0x1, 0x3, 0x4, 0x6}, words[] = {5, 1, 6};
    heapscan_expr compared[6], computed[3], likes[2], cast[5];
    for (int i = 0; i < 6; i++)
        OK(heapscan_plan_call, plan, HEAPSCAN_SCALAR_EQUAL + i, pairs[0], 2, &compared[i]);
    for (int i = 0; i < 3; i++)
        OK(heapscan_plan_call, plan, HEAPSCAN_SCALAR_ADD + i, pairs[0], 2, &computed[i]);
    for (int i = 0; i < 2; i++)
        OK(heapscan_plan_call_with, plan, HEAPSCAN_SCALAR_LIKE, i * HEAPSCAN_TEXT_SINGLE_BYTE, pairs[1], 2, &likes[i]);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_plan_call_with, plan, HEAPSCAN_SCALAR_LIKE, 4, pairs[1], 2, &id);
    CHECK(heapscan_to_char_takes("YYYY-MM", 7) && !heapscan_to_char_takes("Mon", 3) &&
          !heapscan_to_char_takes(NULL, 1));
    for (int i = 0; i < 5; i++)
        cast[i] = call(plan, HEAPSCAN_SCALAR_TO_INT4 + i, small);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_plan_call, plan, 0, pairs[0], 2, &id);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_call, plan, HEAPSCAN_SCALAR_NEGATE, pairs[0], 2, &id);

    heapscan_scan *scan = scan_of(plan);
    heapscan_values *values = allocate(sizeof *values);
    const heapscan_type types[] = {HEAPSCAN_TYPE_INT4, HEAPSCAN_TYPE_INT8, HEAPSCAN_TYPE_FLOAT4, HEAPSCAN_TYPE_FLOAT8,
                                   HEAPSCAN_TYPE_NUMERIC};
    first_batch(scan, table_page(NULL));
    for (int i = 0; i < 6; i++) {
        OK(heapscan_scan_values, scan, compared[i], lines(1, 3), values);
        CHECK(values->truth == truths[i]);
    }
    for (int i = 0; i < 3; i++) {
        OK(heapscan_scan_values, scan, computed[i], bit(3), values);
        CHECK(values->words[2] == words[i]);
    }
    for (int i = 0; i < 2; i++) {
        OK(heapscan_scan_values, scan, likes[i], 1, values);
        CHECK(values->truth == (i == 0));
    }
    for (int i = 0; i < 5; i++) {
        OK(heapscan_scan_values, scan, cast[i], 1, values);
        CHECK(values->value_type == types[i]);
    }
}

TEST(any_expression_gives_its_values) {
    heapscan_plan *plan = table_plan();
    heapscan_expr label = column(plan, LABEL), negated = call(plan, HEAPSCAN_SCALAR_NEGATE, column(plan, AMOUNT));
    heapscan_expr exact = call(plan, HEAPSCAN_SCALAR_TO_NUMERIC, negated);
    heapscan_expr stripped = call(plan, HEAPSCAN_SCALAR_TO_TEXT, constant(plan, HEAPSCAN_TYPE_BPCHAR, text("ab  ")));
    heapscan_scan *scan = scan_of(plan);
    heapscan_values *values = allocate(sizeof *values);
    OK(heapscan_scan_set_decompression_buffer, scan, allocate(4), 4);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_values, scan, label, 1, values);
    first_batch(scan, table_page(NULL));
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_scan_values, scan, label, 1, NULL);

    OK(heapscan_scan_values, scan, label, lines(1, 64), values);
    CHECK(values->rows == lines(1, 64) && has_bytes(values->bytes[0], "odd") && has_bytes(values->bytes[63], "even"));
    OK(heapscan_scan_values, scan, exact, lines(9, 10), values);
    CHECK(values->rows == bit(9) && values->nulls == bit(10) && values->undecided == 0);
    CHECK(values->numerics[8].high == -1 && (int64_t)values->numerics[8].low == -90 && values->numerics[8].scale == 0);
    OK(heapscan_scan_values, scan, stripped, lines(1, 3), values);
    CHECK(values->rows == lines(1, 2) && values->undecided == bit(3) && has_bytes(values->bytes[1], "ab"));
}

TEST(a_numeric_is_a_scaled_integer_and_back) {
    const struct {
        heapscan_numeric numeric;
        const char *text;
    } cases[] = {{{.low = 5, .high = 1, .scale = 3}, "18446744073709551.621"},
                 {{.low = (uint64_t)-150, .high = -1, .scale = 2}, "-1.50"},
                 {{.kind = HEAPSCAN_NUMERIC_NAN}, "NaN"},
                 {{.kind = HEAPSCAN_NUMERIC_INFINITY}, "Infinity"},
                 {{.kind = HEAPSCAN_NUMERIC_NEGATIVE_INFINITY}, "-Infinity"}};
    char buffer[HEAPSCAN_NUMERIC_SIZE];
    heapscan_value value;
    heapscan_numeric back;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        OK(heapscan_numeric_write, &cases[i].numeric, buffer, sizeof buffer, &value);
        OK(heapscan_numeric_read, value.bytes, value.length, &back);
        CHECK(prints_as(value, cases[i].text) && memcmp(&back, &cases[i].numeric, sizeof back) == 0);
    }
    const uint16_t googol[] = {0x8000 | 25, 1};
    GIVES(HEAPSCAN_UNDECIDED, heapscan_numeric_read, googol, sizeof googol, &back);
    GIVES(HEAPSCAN_DAMAGED, heapscan_numeric_read, googol, 3, &back);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_numeric_write, &(heapscan_numeric){.kind = 9}, buffer, 80, &value);
}

TEST(a_chunk_gathers_batches_and_is_folded_by_group) {
    heapscan_plan *plan = table_plan();
    heapscan_expr exprs[] = {column(plan, LABEL), column(plan, AMOUNT)};
    heapscan_type types[] = {HEAPSCAN_TYPE_TEXT, HEAPSCAN_TYPE_INT8};
    heapscan_scan *scan = scan_of(plan);
    heapscan_chunk *chunk;
    heapscan_appended appended;
    size_t size = heapscan_chunk_size(types, 2, 70, 1000);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_chunk_init, allocate(size), size - 1, types, 2, 70, 1000, &chunk);
    OK(heapscan_chunk_init, allocate(size), size, types, 2, 70, 1000, &chunk);
    OK(heapscan_chunk_push, chunk, (heapscan_value[]){text("own"), word(7)}, 2);
    char *page = table_page(NULL);
    heapscan_found found = first_batch(scan, page);
    OK(heapscan_scan_append, scan, chunk, exprs, 2, found.rows, &appended);
    OK(heapscan_scan_next, scan, &found);
    OK(heapscan_scan_append, scan, chunk, exprs, 2, found.rows, &appended);
    CHECK(appended.rows == lines(65, 69) && appended.undecided == 0 && heapscan_chunk_length(chunk) == 70);
    memset(page, 0, PAGE);

    heapscan_values *values = allocate(sizeof *values);
    OK(heapscan_chunk_values, chunk, 0, 1, values);
    CHECK(values->rows == 0x3f && has_bytes(values->bytes[0], "even") && has_bytes(values->bytes[5], "odd"));
    heapscan_aggregate *max;
    size = heapscan_aggregate_size();
    OK(heapscan_aggregate_init, allocate(size), size, HEAPSCAN_FUNCTION_MAX, HEAPSCAN_TYPE_INT8, &max);
    uint32_t groups[HEAPSCAN_BATCH_ROWS] = {[0] = 2, [10] = 2};
    uint64_t states[2][2] = {0}, left;
    OK(heapscan_chunk_fold_rows, chunk, 0, max, states[0], 4, groups, 1, UINT64_MAX, &left);
    CHECK(states[0][0] == 57 && states[1][0] == 1 && left == 0);
    heapscan_value result;
    OK(heapscan_aggregate_result, max, states[1], NULL, 0, &result);
    CHECK(result.word == 7);
    OK(heapscan_chunk_fold_rows, chunk, 1, max, states[1], 2, NULL, 1, 0x3f, &left);
    OK(heapscan_aggregate_result, max, states[1], NULL, 0, &result);
    CHECK(result.word == 690);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_chunk_fold_rows, chunk, 0, max, states[0], 3, groups, 1, 1, &left);
    OK(heapscan_chunk_clear, chunk);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_chunk_values, chunk, 0, 0, values);
}
