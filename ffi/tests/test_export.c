// Rows as the text of COPY. How each type is spelled is tested against a server, in ffi/tests/server.
#include "fixture.h"

enum { INT4_OID = 23, INT8_OID = 20, TEXT_OID = 25, POINT_OID = 600, INT4_ARRAY_OID = 1007, JSONB_OID = 3802 };

static bool is_text(const char *bytes, size_t length, const char *expected) {
    return length == strlen(expected) && memcmp(bytes, expected, length) == 0;
}

TEST(a_batch_is_printed_in_whole_rows) {
    heapscan_field fields[] = {{.column = LABEL, .type_oid = TEXT_OID}, {.column = AMOUNT, .type_oid = INT8_OID}};
    heapscan_exporter *exporter = exporter_of(fields, 2);
    heapscan_scan *scan = scan_of_all_columns(table_page(NULL));
    heapscan_printed printed;
    char *buffer = allocate(23);
    OK(heapscan_scan_print, scan, exporter, lines(9, 11), buffer, 23, &printed);
    CHECK(printed.rows == lines(9, 11) && is_text(buffer, printed.length, "odd\t90\neven\t\\N\nodd\t110\n"));
    OK(heapscan_scan_print, scan, exporter, lines(9, 11), buffer, 22, &printed);
    CHECK(printed.rows == lines(9, 10) && printed.undecided == 0 && printed.length == 15);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_scan_print, scan, exporter, bit(11), buffer, 7, &printed);
    CHECK(error.line == 11 && heapscan_exporter_failed_field(exporter) == HEAPSCAN_NO_FIELD);
}

TEST(a_host_prints_a_row_with_values_of_its_own) {
    heapscan_field fields[] = {{.column = ID, .type_oid = INT4_OID}, {.column = LABEL, .type_oid = TEXT_OID}};
    heapscan_exporter *exporter = exporter_of(fields, 2);
    heapscan_scan *scan = scan_of_all_columns(table_page(NULL));
    heapscan_value values[2];
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_row, scan, exporter, 6, values, 1);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_row, scan, exporter, 64, values, 2);
    OK(heapscan_scan_row, scan, exporter, 6, values, 2);
    CHECK(values[1].kind == HEAPSCAN_VALUE_VARLENA && holds_text((uintptr_t)values[1].bytes, "odd"));

    char buffer[16];
    size_t length;
    values[1] = text("a\\b\n");
    OK(heapscan_exporter_print_row, exporter, values, 2, buffer, sizeof buffer, &length);
    CHECK(is_text(buffer, length, "7\ta\\\\b\\n\n"));
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_exporter_print_row, exporter, values, 1, buffer, sizeof buffer, &length);
}

TEST(a_damaged_value_names_its_line_and_field) {
    heapscan_field fields[] = {{.column = ID, .type_oid = INT4_OID}, {.column = LABEL, .type_oid = JSONB_OID}};
    heapscan_exporter *exporter = exporter_of(fields, 2);
    heapscan_scan *scan = scan_of_all_columns(table_page(NULL));
    heapscan_printed printed;
    GIVES(HEAPSCAN_DAMAGED, heapscan_scan_print, scan, exporter, lines(3, 5), allocate(99), 99, &printed);
    CHECK(error.line == 3 && heapscan_exporter_failed_field(exporter) == 1);
}

TEST(enums_have_labels_and_other_types_hex) {
    heapscan_label labels[] = {{70, "sad"}, {72, "so\tso"}}, unsorted[] = {{72, "a"}, {70, "b"}};
    heapscan_field fields[] = {{.flags = HEAPSCAN_FIELD_ENUM, .labels = labels, .label_count = 2},
                               {.type_oid = POINT_OID, .flags = HEAPSCAN_FIELD_HEX, .length = 2}};
    heapscan_exporter *exporter = exporter_of(fields, 2);
    char buffer[16];
    size_t length;
    heapscan_value known[] = {word(72), word(72)}, unknown[] = {word(71), word(72)};
    OK(heapscan_exporter_print_row, exporter, known, 2, buffer, sizeof buffer, &length);
    CHECK(is_text(buffer, length, "so\\tso\t\\\\x4800\n"));
    GIVES(HEAPSCAN_DAMAGED, heapscan_exporter_print_row, exporter, unknown, 2, buffer, sizeof buffer, &length);

    OK(heapscan_field_check, &(heapscan_field){.type_oid = INT4_ARRAY_OID});
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_field_check, &(heapscan_field){.type_oid = POINT_OID});
    heapscan_field nested = {.type_oid = INT4_ARRAY_OID, .flags = HEAPSCAN_FIELD_ARRAY};
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_field_check, &nested);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_field_check, &(heapscan_field){.flags = 1 << 20});
    fields[0].labels = unsorted;
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_field_check, &fields[0]);
}
