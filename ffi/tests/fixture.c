#include "fixture.h"

const heapscan_column COLUMNS[COLUMN_COUNT] = {
    {.length = 4, .alignment = 4, .flags = HEAPSCAN_COLUMN_BY_VALUE},
    {.length = -1, .alignment = 4},
    {.length = 8, .alignment = 8, .flags = HEAPSCAN_COLUMN_BY_VALUE},
};
const heapscan_value SQL_NULL = {0};

heapscan_value word(int64_t number) {
    return (heapscan_value){.kind = HEAPSCAN_VALUE_WORD, .word = (uint64_t)number};
}

heapscan_value text(const char *string) {
    return (heapscan_value){.kind = HEAPSCAN_VALUE_BYTES, .bytes = string, .length = strlen(string)};
}

uint64_t bit(unsigned line) {
    return UINT64_C(1) << (line - 1) % HEAPSCAN_BATCH_ROWS;
}

uint64_t lines(unsigned first, unsigned last) {
    return (bit(last) - bit(first)) | bit(last);
}

bool holds_text(heapscan_datum datum, const char *expected) {
    heapscan_varlena_info info;
    OK(heapscan_varlena_inspect, datum, &info);
    return info.length == strlen(expected) && memcmp(info.bytes, expected, info.length) == 0;
}

bool prints_as(heapscan_value numeric, const char *expected) {
    char printed[64];
    size_t length;
    OK(heapscan_numeric_print, numeric.bytes, numeric.length, printed, sizeof printed, &length);
    return length == strlen(expected) && strcmp(printed, expected) == 0;
}

heapscan_layout *layout_of(const heapscan_column *columns, size_t count) {
    heapscan_layout *layout;
    size_t size = heapscan_layout_size(columns, count);
    OK(heapscan_layout_init, allocate(size), size, columns, count, &layout);
    return layout;
}

heapscan_layout *table_layout(void) {
    return layout_of(COLUMNS, COLUMN_COUNT);
}

char *empty_page(void) {
    char *page = allocate(PAGE);
    OK(heapscan_page_init, page, PAGE);
    return page;
}

void insert_row(char *page, const heapscan_layout *layout, int id, const heapscan_origin *origin) {
    heapscan_value values[] = {word(id), text(id % 2 ? "odd" : "even"), id % 10 ? word(10 * id) : SQL_NULL};
    uint16_t line;
    OK(heapscan_page_insert, page, PAGE, 0, layout, values, COLUMN_COUNT, origin, &line);
    CHECK(line == id);
}

char *table_page(const heapscan_origin *origin) {
    char *page = empty_page();
    heapscan_layout *layout = table_layout();
    for (int id = 1; id <= ROWS; id++)
        insert_row(page, layout, id, origin);
    return page;
}

char *tuple_at(char *page, uint16_t line) {
    heapscan_line info;
    OK(heapscan_page_line, page, PAGE, line, &info);
    return page + info.position;
}

// Makes the line's tuple reach past the end of the page.
void damage_line(char *page, uint16_t line) {
    uint32_t pointer = (PAGE - 8) | HEAPSCAN_LINE_NORMAL << 15 | 40 << 17;
    memcpy(page + 24 + 4 * (line - 1), &pointer, sizeof pointer);
}

heapscan_collector *collector_of(const heapscan_snapshot *snapshot, const heapscan_host *host) {
    heapscan_collector *collector;
    size_t size = heapscan_collector_size(64);
    OK(heapscan_collector_init, allocate(size), size, snapshot, host, 64, backend, &collector);
    return collector;
}

heapscan_collector *latest_collector(const heapscan_host *host) {
    return collector_of(&(heapscan_snapshot){.flags = HEAPSCAN_SNAPSHOT_LATEST}, host);
}

heapscan_plan *plan_of(const heapscan_layout *layout, size_t nodes) {
    heapscan_plan *plan;
    size_t size = heapscan_plan_size(layout, nodes);
    OK(heapscan_plan_init, allocate(size), size, layout, nodes, &plan);
    return plan;
}

heapscan_plan *table_plan(void) {
    return plan_of(table_layout(), 32);
}

heapscan_expr column(heapscan_plan *plan, uint32_t number) {
    static const heapscan_type TYPES[] = {HEAPSCAN_TYPE_INT4, HEAPSCAN_TYPE_TEXT, HEAPSCAN_TYPE_INT8};
    heapscan_expr expr;
    OK(heapscan_plan_column, plan, number, TYPES[number], &expr);
    return expr;
}

heapscan_expr constant(heapscan_plan *plan, heapscan_type type, heapscan_value value) {
    heapscan_expr expr;
    OK(heapscan_plan_constant, plan, type, &value, &expr);
    return expr;
}

heapscan_expr compare(heapscan_plan *plan, heapscan_expr left, heapscan_comparison comparison, int64_t right) {
    heapscan_expr expr, number = constant(plan, HEAPSCAN_TYPE_INT8, word(right));
    OK(heapscan_plan_compare, plan, left, comparison, number, &expr);
    return expr;
}

heapscan_scan *scan_of(const heapscan_plan *plan) {
    heapscan_scan *scan;
    size_t size = heapscan_scan_size(plan);
    OK(heapscan_scan_init, allocate(size), size, plan, backend, &scan);
    OK(heapscan_scan_hand_back_undecided, scan);
    return scan;
}

heapscan_found first_batch(heapscan_scan *scan, const char *page) {
    heapscan_found found;
    OK(heapscan_scan_page, scan, latest_collector(NULL), page, PAGE);
    OK(heapscan_scan_batch, scan, 0, &found);
    return found;
}

heapscan_exporter *exporter_of(const heapscan_field *fields, size_t count) {
    heapscan_exporter *exporter;
    size_t size = heapscan_exporter_size(count, 0);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_exporter_init, allocate(size), size - 1, fields, count, 0, &exporter);
    OK(heapscan_exporter_init, allocate(size), size, fields, count, 0, &exporter);
    return exporter;
}

heapscan_scan *scan_of_all_columns(const char *page) {
    heapscan_plan *plan = table_plan();
    for (uint32_t number = 0; number < COLUMN_COUNT; number++)
        OK(heapscan_plan_select, plan, number);
    heapscan_scan *scan = scan_of(plan);
    first_batch(scan, page);
    return scan;
}
