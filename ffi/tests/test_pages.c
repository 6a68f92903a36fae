// Writing and inspecting pages, tuples and single values.
#include "fixture.h"

TEST(a_written_page_reads_back) {
    char *page = table_page(&(heapscan_origin){.xid = 700, .command = 3});
    heapscan_page_info info;
    OK(heapscan_page_set_all_visible, page, PAGE);
    OK(heapscan_page_inspect, page, PAGE, &info);
    CHECK(info.line_count == ROWS && info.all_visible);
    insert_row(page, table_layout(), ROWS + 1, NULL);
    OK(heapscan_page_inspect, page, PAGE, &info);
    CHECK(info.line_count == ROWS + 1 && !info.all_visible);

    heapscan_line line;
    OK(heapscan_page_line, page, PAGE, 1, &line);
    CHECK(line.state == HEAPSCAN_LINE_NORMAL && line.length == 40 && line.position == PAGE - 40);
    heapscan_tuple_info tuple;
    OK(heapscan_tuple_inspect, page + line.position, line.length, &tuple);
    CHECK(tuple.xmin == 700 && tuple.xmax == 0 && tuple.command == 3 && tuple.column_count == COLUMN_COUNT);
    GIVES(HEAPSCAN_DAMAGED, heapscan_tuple_inspect, page + line.position, 10, &tuple);
    GIVES(HEAPSCAN_MISALIGNED, heapscan_tuple_inspect, page + 4, 40, &tuple);
}

TEST(bad_pages_are_refused) {
    char *page = table_page(NULL);
    heapscan_page_info info;
    heapscan_line line;
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_page_inspect, NULL, PAGE, &info);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_page_inspect, page, PAGE, NULL);
    GIVES(HEAPSCAN_MISALIGNED, heapscan_page_inspect, page + 1, 1024, &info);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_page_inspect, page, PAGE - 8, &info);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_page_line, page, PAGE, 0, &line);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_page_line, page, PAGE, ROWS + 1, &line);
    damage_line(page, 7);
    GIVES(HEAPSCAN_DAMAGED, heapscan_page_line, page, PAGE, 7, &line);
    CHECK(error.line == 7);
    GIVES(HEAPSCAN_DAMAGED, heapscan_page_inspect, memset(page, 0xFF, PAGE), PAGE, &info);
    OK(heapscan_page_inspect, memset(page, 0, PAGE), PAGE, &info);
    CHECK(info.line_count == 0);
}

TEST(a_checksum_covers_the_bytes_and_the_block) {
    char *page = table_page(NULL);
    uint16_t checksum;
    OK(heapscan_page_checksum, page, PAGE, 5, &checksum);
    OK(heapscan_page_set_checksum, page, PAGE, 5);
    CHECK(memcmp(page + 8, &checksum, sizeof checksum) == 0);
    OK(heapscan_page_verify_checksum, page, PAGE, 5);
    GIVES(HEAPSCAN_CHECKSUM_MISMATCH, heapscan_page_verify_checksum, page, PAGE, 6);
    page[PAGE - 1] ^= 1;
    GIVES(HEAPSCAN_CHECKSUM_MISMATCH, heapscan_page_verify_checksum, page, PAGE, 5);
    OK(heapscan_page_verify_checksum, memset(page, 0, PAGE), PAGE, 5);
}

TEST(a_full_page_stays_as_it_was) {
    CHECK(heapscan_page_max_lines(PAGE) == 291 && heapscan_page_max_lines(32768) == 1169);
    heapscan_layout *no_columns = layout_of(NULL, 0);
    char *page = empty_page();
    uint16_t line;
    for (size_t i = 0; i < heapscan_page_max_lines(PAGE); i++)
        OK(heapscan_page_insert, page, PAGE, 0, no_columns, NULL, 0, NULL, &line);
    char *before = memcpy(allocate(PAGE), page, PAGE);
    GIVES(HEAPSCAN_PAGE_FULL, heapscan_page_insert, page, PAGE, 0, no_columns, NULL, 0, NULL, &line);
    heapscan_value huge[] = {word(1), {.kind = HEAPSCAN_VALUE_BYTES, .bytes = before, .length = PAGE}, word(1)};
    GIVES(HEAPSCAN_LIMIT_EXCEEDED, heapscan_page_insert, page, PAGE, 0, table_layout(), huge, 3, NULL, &line);
    CHECK(memcmp(page, before, PAGE) == 0);
}

TEST(forming_and_adding_equals_inserting) {
    heapscan_layout *layout = table_layout();
    heapscan_value values[] = {word(1), text("odd"), word(10)};
    char *tuple = allocate(40), *added = empty_page(), *inserted = empty_page();
    size_t length = 0;
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_tuple_form, layout, values, 3, NULL, tuple, 39, &length);
    CHECK(length == 40);
    OK(heapscan_tuple_form, layout, values, 3, NULL, tuple, 40, &length);
    uint16_t line;
    OK(heapscan_page_add_tuple, added, PAGE, 70000, tuple, length, &line);
    OK(heapscan_page_insert, inserted, PAGE, 70000, layout, values, 3, NULL, &line);
    CHECK(memcmp(added, inserted, PAGE) == 0);
    heapscan_tuple_info info;
    OK(heapscan_tuple_inspect, tuple_at(added, 1), length, &info);
    CHECK(info.ctid_block == 70000 && info.ctid_line == 1);
}

TEST(forming_checks_values_and_origin) {
    heapscan_layout *layout = table_layout();
    heapscan_value values[] = {word(1), text("odd"), word(10)};
    heapscan_origin reserved = {.xid = 9, .reserved = {1}}, flagged = {.xid = 9, .flags = 64};
    char *tuple = allocate(64);
    size_t length;
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_tuple_form, layout, values, 3, &reserved, tuple, 64, &length);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_tuple_form, layout, values, 3, &flagged, tuple, 64, &length);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_tuple_form, layout, values, 2, NULL, tuple, 64, &length);
    values[LABEL].bytes = NULL;
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_tuple_form, layout, values, 3, NULL, tuple, 64, &length);
    values[LABEL] = word(1);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_tuple_form, layout, values, 3, NULL, tuple, 64, &length);
}

TEST(varlenas_say_where_their_contents_are) {
    // Tag 18, raw size with header, stored size, chunk id, relation.
    static const uint8_t POINTER[] = {1, 18, 104, 0, 0, 0, 100, 0, 0, 0, 7, 0, 0, 0, 9, 0, 0, 0};
    heapscan_varlena_info info;
    OK(heapscan_varlena_inspect, (uintptr_t)POINTER, &info);
    CHECK(info.stored_length == 18);
    CHECK(!info.bytes && info.size == 100 && info.toast_value == 7 && info.toast_relation == 9);
    CHECK(holds_text((uintptr_t) "\x07hi", "hi"));
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_varlena_inspect, 0, &info);
}

TEST(streams_decompress_to_exactly_their_size) {
    static const uint8_t PGLZ[] = {4, 'a', 'b', 5, 2}, LZ4[] = {0x21, 'a', 'b', 2, 0, 0x30, 'b', 'a', 'b'};
    char contents[11];
    OK(heapscan_decompress, HEAPSCAN_COMPRESSION_PGLZ, PGLZ, sizeof PGLZ, contents, 10);
    CHECK(memcmp(contents, "ababababab", 10) == 0);
    OK(heapscan_decompress, HEAPSCAN_COMPRESSION_LZ4, LZ4, sizeof LZ4, memset(contents, 0, 10), 10);
    CHECK(memcmp(contents, "ababababab", 10) == 0);
    GIVES(HEAPSCAN_DAMAGED, heapscan_decompress, HEAPSCAN_COMPRESSION_PGLZ, PGLZ, sizeof PGLZ, contents, 11);
    GIVES(HEAPSCAN_DAMAGED, heapscan_decompress, HEAPSCAN_COMPRESSION_LZ4, LZ4, sizeof LZ4, contents, 9);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_decompress, 99, LZ4, sizeof LZ4, contents, 10);
}

TEST(numerics_print_as_they_were_made) {
    char buffer[HEAPSCAN_NUMERIC_SIZE], printed[8];
    heapscan_value value;
    size_t length = 0;
    GIVES(HEAPSCAN_LIMIT_EXCEEDED, heapscan_numeric_make, 1, 37, buffer, sizeof buffer, &value);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_numeric_make, -123450, 3, buffer, 2, &value);
    OK(heapscan_numeric_make, -123450, 3, buffer, sizeof buffer, &value);
    CHECK(prints_as(value, "-123.450"));
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_numeric_print, value.bytes, value.length, printed, 8, &length);
    CHECK(length == 8);
    GIVES(HEAPSCAN_DAMAGED, heapscan_numeric_print, value.bytes, 1, printed, 8, &length);
}
