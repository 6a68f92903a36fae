// A host that forgets a duty gets an error. ffi/tests/server/test_readers.py shows the same on a real server's files.
#include "fixture.h"

TEST(an_undecided_row_fails_a_scan_that_was_not_told_to_hand_it_back) {
    heapscan_plan *plan = table_plan();
    heapscan_expr unbound;
    OK(heapscan_plan_parameter, plan, HEAPSCAN_TYPE_BOOL, &unbound);
    OK(heapscan_plan_filter, plan, compare(plan, column(plan, ID), HEAPSCAN_GREATER, 69));
    OK(heapscan_plan_filter, plan, unbound);
    size_t size = heapscan_scan_size(plan);
    heapscan_scan *scan;
    heapscan_found found;
    OK(heapscan_scan_init, allocate(size), size, plan, backend, &scan);
    OK(heapscan_scan_page, scan, latest_collector(NULL), table_page(NULL), PAGE);
    GIVES(HEAPSCAN_UNDECIDED, heapscan_scan_next, scan, &found);
    CHECK(error.line == 70);
}

TEST(a_constant_must_be_of_its_type) {
    enum { NUMERIC = 1700 };
    heapscan_plan *plan = table_plan();
    heapscan_value integer = word(50), narrow = heapscan_value_float4(50), wide = heapscan_value_float8(50);
    heapscan_value digits = text("50.5"), parsed;
    heapscan_expr expr;
    char buffer[96];
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_constant, plan, HEAPSCAN_TYPE_FLOAT8, &integer, &expr);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_constant, plan, HEAPSCAN_TYPE_FLOAT8, &narrow, &expr);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_constant, plan, HEAPSCAN_TYPE_INT8, &wide, &expr);
    GIVES(HEAPSCAN_DAMAGED, heapscan_plan_constant, plan, HEAPSCAN_TYPE_NUMERIC, &digits, &expr);
    OK(heapscan_plan_constant, plan, HEAPSCAN_TYPE_FLOAT4, &narrow, &expr);
    OK(heapscan_value_parse, NUMERIC, "50.50", 5, buffer, sizeof buffer, &parsed);
    CHECK(prints_as(parsed, "50.50"));
}

TEST(a_moment_is_parsed_only_with_its_offset) {
    enum { TIMESTAMPTZ = 1184 };
    char buffer[96];
    heapscan_value parsed;
    OK(heapscan_value_parse, TIMESTAMPTZ, "2000-01-01 01:00:02+01", 22, buffer, sizeof buffer, &parsed);
    CHECK(parsed.kind == HEAPSCAN_VALUE_WORD && parsed.word == 2000000);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_value_parse, TIMESTAMPTZ, "2000-01-01", 10, buffer, sizeof buffer, &parsed);
}

TEST(a_plan_heeds_what_a_column_says_of_itself) {
    const heapscan_column columns[] = {{.length = -1, .alignment = 4, .type_oid = 1042},
                                       {.length = -1, .alignment = 4, .flags = HEAPSCAN_COLUMN_VIRTUAL}};
    heapscan_plan *plan = plan_of(layout_of(columns, 2), 1);
    heapscan_expr expr;
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_column, plan, 0, HEAPSCAN_TYPE_TEXT, &expr);
    CHECK(heapscan_type_of_oid(1042) == HEAPSCAN_TYPE_BPCHAR);
    OK(heapscan_plan_column, plan, 0, HEAPSCAN_TYPE_BPCHAR, &expr);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_plan_select, plan, 1);
}

TEST(a_page_from_a_file_is_verified) {
    char *page = table_page(NULL);
    uint16_t checksum;
    OK(heapscan_page_checksum, page, PAGE, 3, &checksum);
    memcpy(page + 8, &checksum, sizeof checksum);
    OK(heapscan_page_from_file, page, PAGE, 3, HEAPSCAN_CHECKSUMS_ALWAYS);
    page[PAGE - 1] ^= 1;
    GIVES(HEAPSCAN_CHECKSUM_MISMATCH, heapscan_page_from_file, page, PAGE, 3, HEAPSCAN_CHECKSUMS_WHERE_STORED);
    OK(heapscan_page_from_file, page, PAGE, 3, HEAPSCAN_CHECKSUMS_NEVER);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_page_from_file, page, PAGE, 3, 99);
}
