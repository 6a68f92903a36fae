// Writes a table in memory, and times an aggregate over it.
#include "dump.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

enum { ROW_COUNT = 1000000, PAGE_BYTES = 8192, MAX_PAGES = ROW_COUNT / 100, ID_COLUMN = 2, RUNS = 5 };

struct sample {
    char (*pages)[PAGE_BYTES];
    uint32_t page_count;
};

static heapscan_value word(int64_t number) {
    return (heapscan_value){.kind = HEAPSCAN_VALUE_WORD, .word = (uint64_t)number};
}

static void insert_row(struct sample *table, const heapscan_layout *layout, int64_t id) {
    static const char *const LABELS[] = {"click", "view", "purchase"};
    const char *label = LABELS[id % 3];
    heapscan_value values[] = {
        word(id % 200),
        {.kind = HEAPSCAN_VALUE_BYTES, .bytes = label, .length = strlen(label)},
        word(id),
        word(id % 2),
        word(id * 7919 % 997),
    };
    for (;;) {
        uint32_t block = table->page_count - 1;
        uint16_t line;
        // Without an origin, the row is visible to every snapshot.
        heapscan_status status = heapscan_page_insert(table->pages[block], PAGE_BYTES, block, layout, values,
                                                      COUNT_OF(values), NULL, &line, &cause);
        if (status != HEAPSCAN_PAGE_FULL || table->page_count == MAX_PAGES) {
            check(status);
            return;
        }
        check(heapscan_page_init(table->pages[table->page_count++], PAGE_BYTES, &cause));
    }
}

static struct sample write_table(const heapscan_layout *layout) {
    struct sample table = {allocate((size_t)MAX_PAGES * PAGE_BYTES), 1};
    check(heapscan_page_init(table.pages[0], PAGE_BYTES, &cause));
    for (int64_t id = 0; id < ROW_COUNT; id++)
        insert_row(&table, layout, id);
    for (uint32_t block = 0; block < table.page_count; block++)
        check(heapscan_page_set_all_visible(table.pages[block], PAGE_BYTES, &cause));
    return table;
}

struct aggregate {
    void *memory;
    heapscan_function function;
    heapscan_type type;
    heapscan_expr argument;
    heapscan_accumulator *accumulator;
};

static void fold_table(const struct sample *table, heapscan_scan *scan, heapscan_collector *collector,
                       struct aggregate *aggregates, size_t count) {
    for (struct aggregate *each = aggregates; each < aggregates + count; each++)
        check(heapscan_accumulator_init(each->memory, heapscan_accumulator_size(), each->function, each->type,
                                        &each->accumulator, &cause));
    for (uint32_t block = 0; block < table->page_count; block++) {
        check(heapscan_scan_page(scan, collector, table->pages[block], PAGE_BYTES, &cause));
        if (block + 1 < table->page_count)
            check(heapscan_scan_prefetch(scan, table->pages[block + 1], PAGE_BYTES, &cause));
        for (;;) {
            heapscan_found found; // Comparisons of integers leave no row undecided.
            check(heapscan_scan_next(scan, &found, &cause));
            if (found.end)
                break;
            for (struct aggregate *each = aggregates; each < aggregates + count; each++)
                check(heapscan_scan_fold(scan, each->accumulator, each->argument, found.rows, &cause));
        }
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void print_answer(heapscan_accumulator *counter, heapscan_accumulator *adder) {
    heapscan_value count, sum;
    check(heapscan_accumulator_result(counter, &count, &cause));
    check(heapscan_accumulator_result(adder, &sum, &cause));
    char digits[64]; // The sum of an int8 is a numeric.
    size_t length;
    check(heapscan_numeric_print(sum.bytes, sum.length, digits, sizeof digits, &length, &cause));
    printf("answer: count %" PRIu64 ", sum %s\n", count.word, digits);
}

void scan_sample(heapscan_backend backend) {
    struct query query = {0};
    query_set_columns(&query, "int2,text,int8,bool,int4");
    query_add_condition(&query, "5 >= 500");
    query_add_condition(&query, "1 < 100");
    heapscan_layout *layout = make_layout(&query);
    heapscan_plan *plan = make_plan(&query, layout, 1);
    heapscan_expr id;
    check(heapscan_plan_column(plan, ID_COLUMN, HEAPSCAN_TYPE_INT8, &id, &cause));
    heapscan_scan *scan = make_scan(plan, backend);
    heapscan_collector *collector = make_collector(NULL, backend);
    struct aggregate aggregates[] = {
        {allocate(heapscan_accumulator_size()), HEAPSCAN_FUNCTION_COUNT, HEAPSCAN_TYPE_OTHER, HEAPSCAN_NO_ARGUMENT,
         NULL},
        {allocate(heapscan_accumulator_size()), HEAPSCAN_FUNCTION_SUM, HEAPSCAN_TYPE_INT8, id, NULL},
    };

    struct sample table = write_table(layout);
    double start = now();
    for (int run = 0; run < RUNS; run++)
        fold_table(&table, scan, collector, aggregates, COUNT_OF(aggregates));
    double seconds = (now() - start) / RUNS;

    printf("table: %d rows of (kind int2, label text, id int8, flag bool, amount int4) in %" PRIu32 " pages\n",
           ROW_COUNT, table.page_count);
    printf("query: SELECT count(*), sum(id) WHERE amount >= 500 AND kind < 100\n");
    print_answer(aggregates[0].accumulator, aggregates[1].accumulator);
    printf("backend: %s\n", heapscan_backend_name(backend));
    printf("rows per second: %.0f\n", ROW_COUNT / seconds);
}
