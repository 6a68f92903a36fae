/* The library's failures as the server's errors. */
#ifndef HEAPSCAN_GLUE_ERRORS_H
#define HEAPSCAN_GLUE_ERRORS_H

#include "glue/server.h"

/* Calls a library function, without its last argument, and raises its failure as an error. */
#define CALL(function, ...) CALL_OR(glue_raise(&failure_, NULL, InvalidBlockNumber), function, __VA_ARGS__)

/* Likewise with another statement for a failure, which finds it in `failure_`. */
#define CALL_OR(on_failure, function, ...)                                                                             \
    do {                                                                                                               \
        heapscan_error failure_;                                                                                       \
        if (unlikely(function(__VA_ARGS__, &failure_) != HEAPSCAN_OK))                                                 \
            on_failure;                                                                                                \
    } while (0)

extern void glue_raise(const heapscan_error *failure, Relation relation, BlockNumber block) __attribute__((noreturn));

#endif
