// Ends the program with a message: status 1 if the scan fails, 2 if the arguments are wrong.
#include "demo.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

heapscan_error cause;

static _Noreturn void leave(int status, const char *where, const char *format, va_list values) {
    fflush(stdout); // On a terminal, the message should follow the rows.
    fprintf(stderr, "demo: %s", where);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    exit(status);
}

void fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    leave(1, "", format, values);
}

void fail_at(struct place place, const char *format, ...) {
    char where[48];
    if (place.line)
        snprintf(where, sizeof where, "block %" PRIu32 ", line %" PRIu32 ": ", place.block, place.line);
    else
        snprintf(where, sizeof where, "block %" PRIu32 ": ", place.block);
    va_list values;
    va_start(values, format);
    leave(1, where, format, values);
}

void fail_usage(const char *format, ...) {
    va_list values;
    va_start(values, format);
    leave(2, "", format, values);
}

void check(heapscan_status status) {
    if (status != HEAPSCAN_OK)
        fail("%s", cause.message);
}

void check_at(struct place place, heapscan_status status) {
    if (status == HEAPSCAN_OK)
        return;
    if (cause.line)
        place.line = cause.line;
    fail_at(place, "%s%s", status == HEAPSCAN_DAMAGED ? "damaged: " : "", cause.message);
}

void *allocate(size_t size) {
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        fail("out of memory");
    return memory;
}

void flush_output(void) {
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write the output: %s", strerror(errno));
}
