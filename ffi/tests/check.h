// Assertions, and the runner that counts them. A failed assertion ends its test, and the others still run.
#ifndef CHECK_H
#define CHECK_H

#include <string.h>

#include "heapscan.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// Defines a test and registers it. It runs once for each backend that this CPU has.
#define TEST(name)                                                                                                     \
    static void name(void);                                                                                            \
    __attribute__((constructor)) static void register_##name(void) {                                                   \
        register_test(#name, name);                                                                                    \
    }                                                                                                                  \
    static void name(void)

#define CHECK(condition) ((condition) ? (void)0 : fail_test(__FILE__, __LINE__, #condition))

// Calls a function of the library with `&error` as its last argument.
#define GIVES(status, function, ...) check_status(__FILE__, __LINE__, status, function(__VA_ARGS__, fresh_error()))
#define OK(...) GIVES(HEAPSCAN_OK, __VA_ARGS__)

extern heapscan_backend backend;
extern heapscan_error error;

void register_test(const char *name, void (*run)(void));
_Noreturn void fail_test(const char *file, int line, const char *what);
heapscan_error *fresh_error(void);
void check_status(const char *file, int line, heapscan_status expected, heapscan_status actual);

// Memory of exactly this size, filled with junk, and freed when the test ends.
void *allocate(size_t size);

#endif
