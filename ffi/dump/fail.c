// Messages, and the ends that they bring: status 1 if the scan fails, 2 if the arguments are wrong.
#include "dump.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

heapscan_error cause;
const char *program_name = "heapscan-dump";
const char *partition_name;
struct rescue *rescue;
bool is_strict;

static void say(const char *opening, const char *format, va_list values) {
    fflush(stdout); // On a terminal, the message should follow the rows.
    progress_clear();
    fprintf(stderr, "%s: %s%s%s", program_name, partition_name ? partition_name : "", partition_name ? ": " : "",
            opening);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
}

void warn(const char *format, ...) {
    va_list values;
    va_start(values, format);
    say("warning: ", format, values);
    va_end(values);
}

void fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    say("", format, values);
    exit(1);
}

void doubt(const char *format, ...) {
    va_list values;
    va_start(values, format);
    say(is_strict ? "" : "warning: ", format, values);
    va_end(values);
    if (is_strict)
        exit(1);
}

static void say_at(const char *opening, struct place place, const char *format, va_list values) {
    char where[64];
    if (place.line)
        snprintf(where, sizeof where, "%sblock %" PRIu32 ", line %" PRIu32 ": ", opening, place.block, place.line);
    else
        snprintf(where, sizeof where, "%sblock %" PRIu32 ": ", opening, place.block);
    say(where, format, values);
}

static _Noreturn void give_up(struct place place) {
    if (!rescue)
        exit(1);
    rescue->line = place.line;
    longjmp(rescue->landing, 1);
}

void fail_at(struct place place, const char *format, ...) {
    va_list values;
    va_start(values, format);
    say_at("", place, format, values);
    va_end(values);
    give_up(place);
}

void doubt_at(struct place place, const char *format, ...) {
    va_list values;
    va_start(values, format);
    say_at(is_strict ? "" : "warning: ", place, format, values);
    va_end(values);
    if (is_strict)
        give_up(place);
}

void fail_usage(const char *format, ...) {
    va_list values;
    va_start(values, format);
    say("", format, values);
    exit(2);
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

void flush_output(void) {
    if (fflush(stdout) != 0 || ferror(stdout))
        fail("cannot write the output: %s", strerror(errno));
}
