// A data logger without a heap. It writes readings to 1 kB pages, then filters and aggregates them:
//
//   SELECT count(*), sum(millivolts), max(taken_at) FROM readings WHERE place = 'boiler' AND celsius > 60
//
// If the host has a file `readings`, the table of a PostgreSQL server, it then asks the same of that.
#include "board.h"
#include "heapscan.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { READING_COUNT = 200, LOG_PAGE_BYTES = 1024, LOG_PAGES = 16, SERVER_PAGE_BYTES = 8192, PLAN_NODES = 8 };
enum { MILLIVOLTS, PLACE, TAKEN_AT, CELSIUS, COLUMN_COUNT };

// readings (millivolts int2, place text, taken_at int8, celsius float4)
static const heapscan_column COLUMNS[COLUMN_COUNT] = {
    [MILLIVOLTS] = {.length = 2, .alignment = 2, .flags = HEAPSCAN_COLUMN_BY_VALUE},
    [PLACE] = {.length = -1, .alignment = 4},
    [TAKEN_AT] = {.length = 8, .alignment = 8, .flags = HEAPSCAN_COLUMN_BY_VALUE},
    [CELSIUS] = {.length = 4, .alignment = 4, .flags = HEAPSCAN_COLUMN_BY_VALUE},
};

static _Alignas(8) char log_pages[LOG_PAGES][LOG_PAGE_BYTES], server_page[SERVER_PAGE_BYTES], objects[12 * 1024];
static size_t object_bytes;
static heapscan_error cause;

static heapscan_layout *layout;
static heapscan_collector *collector;
static heapscan_scan *scan;

static struct aggregate {
    const char *name;
    heapscan_function function;
    heapscan_type type;
    heapscan_expr argument;
    void *memory;
    heapscan_accumulator *accumulator;
} aggregates[3];

static _Noreturn void fail(const char *message) {
    print("error: ");
    print(message);
    print("\n");
    halt(false);
}

static void check(heapscan_status status) {
    if (status != HEAPSCAN_OK)
        fail(cause.message);
}

static void *reserve(size_t size) {
    if (size > sizeof objects - object_bytes)
        fail("the objects need more memory");
    void *memory = objects + object_bytes;
    object_bytes += (size + 7) / 8 * 8;
    return memory;
}

static heapscan_value integer(int64_t number) {
    return (heapscan_value){.kind = HEAPSCAN_VALUE_WORD, .word = (uint64_t)number};
}

#define TEXT(literal)                                                                                                  \
    { .kind = HEAPSCAN_VALUE_BYTES, .bytes = literal, .length = sizeof literal - 1 }

static const heapscan_value PLACES[] = {TEXT("boiler"), TEXT("attic"), TEXT("cold store")};

// Stands in for the sensors. Every seventh time the thermometer does not answer.
static void take_reading(int tick, heapscan_value row[COLUMN_COUNT]) {
    row[MILLIVOLTS] = integer(tick * 389 % 3300 - 1200);
    row[PLACE] = PLACES[tick % 3];
    row[TAKEN_AT] = integer(1700000000000 + 250 * tick);
    row[CELSIUS] =
        tick % 7 ? heapscan_value_float4((float)(tick * 37 % 400) / 4) : (heapscan_value){.kind = HEAPSCAN_VALUE_NULL};
}

// Gives the number of pages written.
static uint32_t write_log(void) {
    int tick = 0;
    for (uint32_t block = 0; block < LOG_PAGES; block++) {
        check(heapscan_page_init(log_pages[block], LOG_PAGE_BYTES, &cause));
        for (; tick < READING_COUNT; tick++) {
            heapscan_value row[COLUMN_COUNT];
            uint16_t line;
            take_reading(tick, row);
            // Without an origin, the row is visible to every snapshot.
            heapscan_status status = heapscan_page_insert(log_pages[block], LOG_PAGE_BYTES, block, layout, row,
                                                          COLUMN_COUNT, NULL, &line, &cause);
            if (status == HEAPSCAN_PAGE_FULL)
                break;
            check(status);
        }
        if (tick == READING_COUNT)
            return block + 1;
    }
    fail("the log is full");
}

static heapscan_expr column(heapscan_plan *plan, uint32_t number, heapscan_type type) {
    heapscan_expr expr;
    check(heapscan_plan_column(plan, number, type, &expr, &cause));
    return expr;
}

static void filter(heapscan_plan *plan, uint32_t number, heapscan_type type, heapscan_comparison comparison,
                   heapscan_value value) {
    heapscan_expr constant, qual;
    check(heapscan_plan_constant(plan, type, &value, &constant, &cause));
    check(heapscan_plan_compare(plan, column(plan, number, type), comparison, constant, &qual, &cause));
    check(heapscan_plan_filter(plan, qual, &cause));
}

static struct aggregate aggregate(const char *name, heapscan_function function, heapscan_type type,
                                  heapscan_expr argument) {
    return (struct aggregate){name, function, type, argument, reserve(heapscan_accumulator_size()), NULL};
}

static void prepare_query(void) {
    heapscan_plan *plan;
    size_t size = heapscan_plan_size(layout, PLAN_NODES);
    check(heapscan_plan_init(reserve(size), size, layout, PLAN_NODES, &plan, &cause));
    filter(plan, PLACE, HEAPSCAN_TYPE_TEXT, HEAPSCAN_EQUAL, PLACES[0]);
    filter(plan, CELSIUS, HEAPSCAN_TYPE_FLOAT4, HEAPSCAN_GREATER, heapscan_value_float4(60));
    aggregates[0] = aggregate("count", HEAPSCAN_FUNCTION_COUNT, HEAPSCAN_TYPE_OTHER, HEAPSCAN_NO_ARGUMENT);
    aggregates[1] =
        aggregate("sum", HEAPSCAN_FUNCTION_SUM, HEAPSCAN_TYPE_INT2, column(plan, MILLIVOLTS, HEAPSCAN_TYPE_INT2));
    aggregates[2] =
        aggregate("max", HEAPSCAN_FUNCTION_MAX, HEAPSCAN_TYPE_INT8, column(plan, TAKEN_AT, HEAPSCAN_TYPE_INT8));

    size = heapscan_scan_size(plan);
    check(heapscan_scan_init(reserve(size), size, plan, HEAPSCAN_BACKEND_AUTO, &scan, &cause));
    // With no host to ask, a server's rows must be frozen or carry their hint bits.
    static const heapscan_snapshot LATEST = {.flags = HEAPSCAN_SNAPSHOT_LATEST};
    size = heapscan_collector_size(0);
    check(heapscan_collector_init(reserve(size), size, &LATEST, NULL, 0, HEAPSCAN_BACKEND_AUTO, &collector, &cause));
}

static void start_query(const char *source) {
    print(source);
    print(":\n");
    for (struct aggregate *each = aggregates; each < aggregates + COUNT_OF(aggregates); each++)
        check(heapscan_accumulator_init(each->memory, heapscan_accumulator_size(), each->function, each->type,
                                        &each->accumulator, &cause));
}

// Prints each row's numbers, the temperature in hundredths of a degree.
static void print_rows(uint64_t rows) {
    heapscan_vector vectors[COLUMN_COUNT];
    for (uint32_t number = 0; number < COLUMN_COUNT; number++)
        check(heapscan_scan_column(scan, number, &vectors[number], &cause));
    for (int row = 0; row < HEAPSCAN_BATCH_ROWS; row++) {
        if (!(rows >> row & 1))
            continue;
        union {
            uint32_t bits;
            float number;
        } celsius = {(uint32_t)vectors[CELSIUS].datums[row]};
        const int64_t numbers[] = {(int64_t)vectors[MILLIVOLTS].datums[row], (int64_t)vectors[TAKEN_AT].datums[row],
                                   (int32_t)(celsius.number * 100)};
        const uint64_t nulls[] = {vectors[MILLIVOLTS].nulls, vectors[TAKEN_AT].nulls, vectors[CELSIUS].nulls};
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            nulls[i] >> row & 1 ? print("NULL") : print_number(numbers[i]);
            print(i + 1 < COUNT_OF(numbers) ? " " : "\n");
        }
    }
}

static void query_page(const void *page, size_t size) {
    check(heapscan_scan_page(scan, collector, page, size, &cause));
    for (;;) {
        heapscan_found found;
        check(heapscan_scan_next(scan, &found, &cause));
        if (found.end)
            return;
        print_rows(found.rows);
        for (struct aggregate *each = aggregates; each < aggregates + COUNT_OF(aggregates); each++)
            check(heapscan_scan_fold(scan, each->accumulator, each->argument, found.rows, &cause));
    }
}

static void print_figure(const char *name, heapscan_value value) {
    print(name);
    print(" ");
    value.kind == HEAPSCAN_VALUE_NULL ? print("NULL") : print_number((int64_t)value.word);
    print("\n");
}

static void finish_query(void) {
    for (struct aggregate *each = aggregates; each < aggregates + COUNT_OF(aggregates); each++) {
        heapscan_value result;
        check(heapscan_accumulator_result(each->accumulator, &result, &cause));
        print_figure(each->name, result);
    }
}

static void query_server_file(int file) {
    start_query("server");
    for (size_t size; (size = read_file(file, server_page, SERVER_PAGE_BYTES)) > 0;) {
        if (size != SERVER_PAGE_BYTES)
            fail("the file ends within a page");
        query_page(server_page, size);
    }
    finish_query();
}

int main(void) {
    size_t size = heapscan_layout_size(COLUMNS, COLUMN_COUNT);
    check(heapscan_layout_init(reserve(size), size, COLUMNS, COLUMN_COUNT, &layout, &cause));
    uint32_t page_count = write_log();
    prepare_query();

    start_query("log");
    for (uint32_t block = 0; block < page_count; block++)
        query_page(log_pages[block], LOG_PAGE_BYTES);
    finish_query();

    int file = open_file("readings");
    if (file >= 0)
        query_server_file(file);

    print("bytes:\n");
    print_figure("objects", integer(object_bytes));
    print_figure("stack", integer(stack_used()));
    return 0;
}
