/* Serving interrupts during a long call of the library's. */
#ifndef HEAPSCAN_GLUE_POLL_H
#define HEAPSCAN_GLUE_POLL_H

#include "glue/errors.h"

/*
 * The library's poll. Not every interrupt ends the query, so they are served here and the call goes on. But an error
 * must not jump over the library's frames: it is caught, stays the current error, and `raise_polled` throws it again.
 */
extern bool serve_interrupts(void *context);

extern void raise_polled(const heapscan_error *failure) __attribute__((noreturn));

#define CALL_POLLED(function, ...) CALL_OR(raise_polled(&failure_), function, __VA_ARGS__)

#endif
