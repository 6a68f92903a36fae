#include "check.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

heapscan_backend backend;
heapscan_error error;

static struct {
    const char *name;
    void (*run)(void);
} tests[256];
static size_t test_count;
static void *allocations[1024];
static size_t allocation_count;
static jmp_buf end_of_test;
static uint64_t provoked_statuses;

void register_test(const char *name, void (*run)(void)) {
    if (test_count == COUNT_OF(tests))
        abort();
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

void fail_test(const char *file, int line, const char *what) {
    printf("%s:%d: %s\n", file, line, what);
    longjmp(end_of_test, 1);
}

heapscan_error *fresh_error(void) {
    error = (heapscan_error){0};
    return &error;
}

void check_status(const char *file, int line, heapscan_status expected, heapscan_status actual) {
    if (actual != expected) {
        char what[256];
        snprintf(what, sizeof what, "expected status %u, got %u (%s)", expected, actual,
                 error.message ? error.message : "no message");
        fail_test(file, line, what);
    }
    bool has_message = error.message && *error.message;
    if (error.status != actual || has_message != (actual != HEAPSCAN_OK))
        fail_test(file, line, "the heapscan_error does not match the status");
    provoked_statuses |= UINT64_C(1) << actual;
}

void *allocate(size_t size) {
    void *memory = malloc(size);
    CHECK(memory && allocation_count < COUNT_OF(allocations));
    return allocations[allocation_count++] = memset(memory, 0xA5, size);
}

static bool passes(void (*run)(void)) {
    if (setjmp(end_of_test))
        return false;
    run();
    return true;
}

// The library has a message for each of its statuses, so a new one cannot go without a test.
static int count_unprovoked_statuses(void) {
    int count = 0;
    for (heapscan_status status = 0; status < 64; status++) {
        bool known = strcmp(heapscan_status_message(status), heapscan_status_message(UINT32_MAX)) != 0;
        if (known && !(provoked_statuses >> status & 1)) {
            printf("FAILED: no test provokes status %u (%s)\n", status, heapscan_status_message(status));
            count++;
        }
    }
    return count;
}

int main(void) {
    int passed = 0, failed = 0;
    for (backend = HEAPSCAN_BACKEND_PORTABLE; backend <= heapscan_backend_detect(); backend++) {
        if (backend != HEAPSCAN_BACKEND_PORTABLE && backend != heapscan_backend_detect())
            continue;
        for (size_t i = 0; i < test_count; i++) {
            if (passes(tests[i].run)) {
                passed++;
            } else {
                failed++;
                printf("FAILED %s on %s\n", tests[i].name, heapscan_backend_name(backend));
            }
            while (allocation_count > 0)
                free(allocations[--allocation_count]);
        }
    }
    failed += count_unprovoked_statuses();
    printf("%d passed, %d failed\n", passed, failed);
    return failed > 0 || passed == 0;
}
