// Statuses, backends, and what the init functions ask of their arguments.
#include "fixture.h"

TEST(each_status_has_its_own_message) {
    for (heapscan_status status = HEAPSCAN_OK; status <= HEAPSCAN_INTERRUPTED + 1; status++) {
        CHECK(*heapscan_status_message(status));
        for (heapscan_status earlier = HEAPSCAN_OK; earlier < status; earlier++)
            CHECK(strcmp(heapscan_status_message(status), heapscan_status_message(earlier)) != 0);
    }
}

TEST(the_error_argument_is_optional) {
    CHECK(heapscan_page_init(NULL, PAGE, NULL) == HEAPSCAN_NULL_POINTER);
    CHECK(heapscan_page_init(allocate(PAGE), PAGE, NULL) == HEAPSCAN_OK);
}

TEST(the_library_has_the_version_of_its_header) {
    CHECK(heapscan_version() == HEAPSCAN_VERSION);
}

TEST(backends_have_names) {
    CHECK(strcmp(heapscan_backend_name(HEAPSCAN_BACKEND_PORTABLE), "portable") == 0);
    CHECK(strcmp(heapscan_backend_name(HEAPSCAN_BACKEND_AVX2), "avx2") == 0);
    CHECK(strcmp(heapscan_backend_name(HEAPSCAN_BACKEND_NEON), "neon") == 0);
    CHECK(strcmp(heapscan_backend_name(99), "unknown") == 0);
}

// By the compiler's account of the CPU, and not by the library's.
static heapscan_backend fastest_backend(void) {
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx2") ? HEAPSCAN_BACKEND_AVX2 : HEAPSCAN_BACKEND_PORTABLE;
#elif defined(__aarch64__)
    return HEAPSCAN_BACKEND_NEON;
#else
    return HEAPSCAN_BACKEND_PORTABLE;
#endif
}

// No CPU has both vector backends, so at least one is refused.
TEST(a_backend_is_accepted_exactly_where_the_cpu_has_it) {
    CHECK(heapscan_backend_detect() == fastest_backend());
    heapscan_plan *plan = table_plan();
    heapscan_scan *scan;
    size_t size = heapscan_scan_size(plan);
    void *memory = allocate(size);
    for (heapscan_backend vector = HEAPSCAN_BACKEND_AVX2; vector <= HEAPSCAN_BACKEND_NEON; vector++)
        GIVES(vector == fastest_backend() ? HEAPSCAN_OK : HEAPSCAN_UNSUPPORTED_BACKEND, heapscan_scan_init, memory,
              size, plan, vector, &scan);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_init, memory, size, plan, 99, &scan);
    OK(heapscan_scan_init, memory, size, plan, HEAPSCAN_BACKEND_AUTO, &scan);
    CHECK(first_batch(scan, table_page(NULL)).rows == UINT64_MAX);
}

// The arguments after `size` are those between the memory's size and the object.
#define CHECK_INIT(type, size, ...)                                                                                    \
    do {                                                                                                               \
        type *object = NULL;                                                                                           \
        char *memory = allocate(size + 8);                                                                             \
        GIVES(HEAPSCAN_NULL_POINTER, type##_init, NULL, size, __VA_ARGS__, &object);                                   \
        GIVES(HEAPSCAN_MISALIGNED, type##_init, memory + 4, size, __VA_ARGS__, &object);                               \
        GIVES(HEAPSCAN_BUFFER_TOO_SMALL, type##_init, memory, 8, __VA_ARGS__, &object);                                \
        GIVES(HEAPSCAN_NULL_POINTER, type##_init, memory, size, __VA_ARGS__, NULL);                                    \
        OK(type##_init, memory + 8, size, __VA_ARGS__, &object);                                                       \
        CHECK((char *)object >= memory + 8 && (char *)object < memory + 8 + size);                                     \
    } while (0)

TEST(init_functions_check_their_memory) {
    heapscan_layout *layout = table_layout();
    heapscan_plan *plan = table_plan();
    heapscan_snapshot snapshot = {.flags = HEAPSCAN_SNAPSHOT_LATEST};
    CHECK_INIT(heapscan_layout, heapscan_layout_size(COLUMNS, COLUMN_COUNT), COLUMNS, COLUMN_COUNT);
    CHECK_INIT(heapscan_plan, heapscan_plan_size(layout, 4), layout, 4);
    CHECK_INIT(heapscan_scan, heapscan_scan_size(plan), plan, backend);
    CHECK_INIT(heapscan_collector, heapscan_collector_size(9), &snapshot, NULL, 9, backend);
    CHECK_INIT(heapscan_deformer, heapscan_deformer_size(layout, HEAPSCAN_ALL_COLUMNS), layout, NULL,
               HEAPSCAN_ALL_COLUMNS, backend);
    CHECK_INIT(heapscan_accumulator, heapscan_accumulator_size(), HEAPSCAN_FUNCTION_SUM, HEAPSCAN_TYPE_INT4);
}

TEST(size_queries_leave_bad_arguments_to_init) {
    void *memory = allocate(PAGE);
    heapscan_layout *layout;
    heapscan_plan *plan;
    heapscan_scan *scan;
    heapscan_deformer *deformer;
    heapscan_collector *collector;
    heapscan_layout_size(NULL, 3);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_layout_init, memory, PAGE, NULL, 3, &layout);
    heapscan_plan_size(NULL, SIZE_MAX);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_plan_init, memory, PAGE, NULL, 1, &plan);
    size_t size = heapscan_plan_size(table_layout(), 8193);
    GIVES(HEAPSCAN_LIMIT_EXCEEDED, heapscan_plan_init, allocate(size), size, table_layout(), 8193, &plan);
    GIVES(HEAPSCAN_LIMIT_EXCEEDED, heapscan_plan_init, memory, 1, table_layout(), 8193, &plan);
    heapscan_scan_size(NULL);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_scan_init, memory, PAGE, NULL, backend, &scan);
    heapscan_deformer_size(NULL, SIZE_MAX);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_deformer_init, memory, PAGE, NULL, NULL, 0, backend, &deformer);
    heapscan_collector_size(SIZE_MAX);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_collector_init, memory, PAGE, NULL, NULL, 1, backend, &collector);
}

static void check_layout(heapscan_status status, heapscan_column each, size_t count) {
    heapscan_column *columns = allocate(count * sizeof each);
    for (size_t i = 0; i < count; i++)
        columns[i] = each;
    heapscan_layout *layout;
    size_t size = heapscan_layout_size(columns, count);
    GIVES(status, heapscan_layout_init, allocate(size), size, columns, count, &layout);
}

TEST(impossible_columns_are_refused) {
    heapscan_column impossible[] = {
        {.length = 0, .alignment = 4},
        {.length = -3, .alignment = 4},
        {.length = 4, .alignment = 3},
        {.length = 16, .alignment = 8, .flags = HEAPSCAN_COLUMN_BY_VALUE},
        {.length = 4, .alignment = 4, .flags = 1 << 20},
        {.length = 4, .alignment = 4, .reserved = {1}},
        {.length = 4, .alignment = 4, .missing = {.kind = 99}},
    };
    for (size_t i = 0; i < COUNT_OF(impossible); i++)
        check_layout(HEAPSCAN_INVALID_ARGUMENT, impossible[i], 1);
    check_layout(HEAPSCAN_TYPE_MISMATCH, (heapscan_column){.length = -1, .alignment = 4, .missing = word(1)}, 1);
    check_layout(HEAPSCAN_OK, COLUMNS[ID], 1664);
    check_layout(HEAPSCAN_LIMIT_EXCEEDED, COLUMNS[ID], 1665);
}
