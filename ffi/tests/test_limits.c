// The table in docs/limits.md: work at each limit, and a refusal past it that names the limit.
// `make test-c` caps memory, stack and CPU time, far below what the refused sizes would take.
#define _DEFAULT_SOURCE
#include "fixture.h"

#include <sys/mman.h>

#define REFUSES(status, words, ...) (GIVES(status, __VA_ARGS__), CHECK(strstr(error.message, words)))

enum { GIGABYTE = 1 << 30 };

// Address space that takes no memory. It stays mapped until the tests end.
static void *reserve(size_t size, int protection) {
    void *start = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(start != MAP_FAILED);
    return start;
}

// A refusal that is given this has read none of it.
static void *unreadable(size_t size) {
    return reserve(size, PROT_NONE);
}

TEST(pages_have_1_to_32_kilobytes) {
    heapscan_page_info info;
    for (size_t size = 1024; size <= 32768; size *= 2) {
        char *page = allocate(size);
        OK(heapscan_page_init, page, size);
        OK(heapscan_page_inspect, page, size, &info);
    }
    const size_t refused[] = {512, 12288, 65536, GIGABYTE};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        REFUSES(HEAPSCAN_INVALID_ARGUMENT, "32 kB", heapscan_page_init, unreadable(refused[i]), refused[i]);
        REFUSES(HEAPSCAN_INVALID_ARGUMENT, "32 kB", heapscan_page_inspect, unreadable(refused[i]), refused[i], &info);
    }
}

TEST(a_header_may_not_claim_more_lines_than_fit) {
    char *page = empty_page();
    uint16_t *lower = (uint16_t *)(page + 12);
    heapscan_page_info info;
    *lower = 24 + 4 * 291;
    OK(heapscan_page_inspect, page, PAGE, &info);
    *lower += 4;
    REFUSES(HEAPSCAN_DAMAGED, "more lines", heapscan_page_inspect, page, PAGE, &info);
}

TEST(a_layout_has_1664_columns) {
    heapscan_column *columns = allocate(1664 * sizeof *columns);
    heapscan_value *values = allocate(1664 * sizeof *values);
    for (int i = 0; i < 1664; i++)
        columns[i] = COLUMNS[ID], values[i] = i % 2 ? word(i) : SQL_NULL;
    heapscan_layout *layout = layout_of(columns, 1664);
    char *page = empty_page();
    uint16_t line;
    OK(heapscan_page_insert, page, PAGE, 0, layout, values, 1664, NULL, &line);
    heapscan_plan *plan = plan_of(layout, 3);
    heapscan_expr last;
    OK(heapscan_plan_column, plan, 1663, HEAPSCAN_TYPE_INT4, &last);
    OK(heapscan_plan_filter, plan, compare(plan, last, HEAPSCAN_EQUAL, 1663));
    CHECK(first_batch(scan_of(plan), page).rows == bit(1));

    for (size_t count = 1665; count < 20000000; count *= 100) {
        columns = unreadable(count * sizeof *columns);
        size_t size = heapscan_layout_size(columns, count);
        REFUSES(HEAPSCAN_LIMIT_EXCEEDED, "1664", heapscan_layout_init, allocate(size), size, columns, count, &layout);
    }
}

// Each level uses the one below twice, so this ends only if a node is evaluated once.
TEST(an_expression_is_128_deep) {
    heapscan_plan *plan = plan_of(table_layout(), 200);
    heapscan_expr expr = compare(plan, column(plan, ID), HEAPSCAN_EQUAL, 5), deeper;
    for (size_t depth = 2; depth < HEAPSCAN_MAX_DEPTH; depth++)
        OK(heapscan_plan_and, plan, (heapscan_expr[]){expr, expr}, 2, &expr);
    REFUSES(HEAPSCAN_LIMIT_EXCEEDED, "128", heapscan_plan_not, plan, expr, &deeper);
    OK(heapscan_plan_filter, plan, expr);
    CHECK(first_batch(scan_of(plan), table_page(NULL)).rows == bit(5));
}

TEST(a_plan_has_8192_nodes) {
    heapscan_layout *layout = table_layout();
    heapscan_plan *plan = plan_of(layout, HEAPSCAN_MAX_NODES);
    heapscan_expr id = column(plan, ID), tests[4095], any;
    for (int i = 0; i < 4095; i++)
        tests[i] = compare(plan, id, HEAPSCAN_EQUAL, 4100 - i);
    OK(heapscan_plan_or, plan, tests, 4095, &any);
    REFUSES(HEAPSCAN_BUFFER_TOO_SMALL, "no room", heapscan_plan_not, plan, any, &id);
    OK(heapscan_plan_filter, plan, any);
    CHECK(first_batch(scan_of(plan), table_page(NULL)).rows == lines(6, 64));

    const size_t refused[] = {HEAPSCAN_MAX_NODES + 1, SIZE_MAX};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        size_t size = heapscan_plan_size(layout, refused[i]);
        REFUSES(HEAPSCAN_LIMIT_EXCEEDED, "8192", heapscan_plan_init, allocate(size), size, layout, refused[i], &plan);
    }
}

TEST(a_list_has_4194304_items) {
    heapscan_plan *plan = table_plan();
    heapscan_expr in;
    OK(heapscan_plan_quantified, plan, column(plan, ID), HEAPSCAN_EQUAL, HEAPSCAN_QUANTIFIER_ANY, HEAPSCAN_TYPE_INT4,
       &in);
    OK(heapscan_plan_filter, plan, in);
    heapscan_scan *scan = scan_of(plan);
    // All items but the last are zeros, and so NULLs.
    size_t count = HEAPSCAN_MAX_LIST_LENGTH, size = heapscan_scan_list_size(count), tail = 65536;
    heapscan_value *items = reserve(count * sizeof *items, PROT_READ);
    CHECK(mprotect((char *)(items + count) - tail, tail, PROT_READ | PROT_WRITE) == 0);
    items[count - 1] = word(7);
    OK(heapscan_scan_bind_list, scan, in, items, count, allocate(size), size);

    for (count++; count < 50000000; count *= 10) {
        size = heapscan_scan_list_size(count);
        CHECK(size < PAGE);
        REFUSES(HEAPSCAN_LIMIT_EXCEEDED, "4194304", heapscan_scan_bind_list, scan, in,
                unreadable(count * sizeof *items), count, allocate(size), size);
    }
    CHECK(first_batch(scan, table_page(NULL)).rows == bit(7));
}

TEST(a_tuple_is_below_a_gigabyte_and_fits_its_page) {
    heapscan_layout *layout = layout_of((heapscan_column[]){COLUMNS[LABEL], COLUMNS[LABEL]}, 2);
    heapscan_value huge = {.kind = HEAPSCAN_VALUE_BYTES, .bytes = unreadable(GIGABYTE), .length = GIGABYTE - 4};
    heapscan_value values[] = {huge, SQL_NULL};
    char *page = empty_page();
    size_t length;
    REFUSES(HEAPSCAN_LIMIT_EXCEEDED, "value is below 1 GB", heapscan_tuple_form, layout, values, 2, NULL, NULL, 0,
            &length);
    values[0].length = GIGABYTE / 2, values[1] = values[0];
    REFUSES(HEAPSCAN_LIMIT_EXCEEDED, "tuple is below 1 GB", heapscan_tuple_form, layout, values, 2, NULL, NULL, 0,
            &length);

    // The headers of the tuple and of the value take 28 of the 8160 bytes.
    uint16_t line;
    values[0].length = 8133, values[1] = SQL_NULL;
    REFUSES(HEAPSCAN_LIMIT_EXCEEDED, "empty page", heapscan_page_insert, page, PAGE, 0, layout, values, 2, NULL, &line);
    values[0].bytes = allocate(--values[0].length);
    OK(heapscan_page_insert, page, PAGE, 0, layout, values, 2, NULL, &line);
}

// A host allocates what heapscan_varlena_inspect reports, so a few damaged bytes must not ask for a gigabyte.
TEST(a_value_decompresses_to_255_times_its_stream) {
    uint32_t compressed[] = {12 << 2 | 2, 4 * 255, 0};
    heapscan_varlena_info info;
    OK(heapscan_varlena_inspect, (uintptr_t)compressed, &info);
    for (compressed[1]++; compressed[1] < GIGABYTE; compressed[1] *= 1000)
        REFUSES(HEAPSCAN_DAMAGED, "impossible size", heapscan_varlena_inspect, (uintptr_t)compressed, &info);

    // A TOAST pointer: the size with a header, and the stored size.
    uint8_t pointer[18] = {1, 18};
    memcpy(pointer + 2, (uint32_t[]){GIGABYTE - 1, GIGABYTE / 2}, 8);
    OK(heapscan_varlena_inspect, (uintptr_t)pointer, &info);
    memcpy(pointer + 2, (uint32_t[]){GIGABYTE, GIGABYTE / 2}, 8);
    REFUSES(HEAPSCAN_DAMAGED, "impossible size", heapscan_varlena_inspect, (uintptr_t)pointer, &info);
    memcpy(pointer + 2, (uint32_t[]){GIGABYTE - 1, 2000}, 8);
    REFUSES(HEAPSCAN_DAMAGED, "impossible size", heapscan_varlena_inspect, (uintptr_t)pointer, &info);
}

TEST(a_numeric_has_36_decimals) {
    char buffer[HEAPSCAN_NUMERIC_SIZE];
    heapscan_value value;
    REFUSES(HEAPSCAN_LIMIT_EXCEEDED, "36", heapscan_numeric_make, 1, 37, buffer, sizeof buffer, &value);
    OK(heapscan_numeric_make, 1, 36, buffer, sizeof buffer, &value);
    CHECK(prints_as(value, "0.000000000000000000000000000000000001"));
}

// A matcher that tried each `%` at each place would never finish this.
TEST(like_has_no_limit_on_wildcards) {
    char *many = memset(allocate(4001), 'a', 4000), *pattern = allocate(402), *page = empty_page();
    many[4000] = '\0';
    for (int i = 0; i < 400; i++)
        pattern[i] = "%a"[i % 2];
    strcpy(pattern + 400, "b");
    uint16_t line;
    OK(heapscan_page_insert, page, PAGE, 0, table_layout(), (heapscan_value[]){word(1), text(many), word(1)}, 3, NULL,
       &line);
    heapscan_plan *plan = table_plan();
    heapscan_expr like, wanted = constant(plan, HEAPSCAN_TYPE_TEXT, text(pattern));
    OK(heapscan_plan_like, plan, column(plan, LABEL), wanted, HEAPSCAN_ENCODING_UTF8, &like);
    OK(heapscan_plan_not, plan, like, &like);
    OK(heapscan_plan_filter, plan, like);
    CHECK(first_batch(scan_of(plan), page).rows == bit(1));
}
