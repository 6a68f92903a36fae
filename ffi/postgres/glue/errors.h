/* The library's failures as the server's errors. */
#ifndef HEAPSCAN_GLUE_ERRORS_H
#define HEAPSCAN_GLUE_ERRORS_H

#include "glue/server.h"

/* Calls a library function, without its last argument, and raises its failure as an error. */
#define CALL(function, ...) CALL_ON_PAGE(NULL, InvalidBlockNumber, function, __VA_ARGS__)

/* Likewise for a function that reads a page, so that damage is reported with its place. */
#define CALL_ON_PAGE(relation, block, function, ...)                                                                   \
    do {                                                                                                               \
        heapscan_error failure_;                                                                                       \
        if (unlikely(function(__VA_ARGS__, &failure_) != HEAPSCAN_OK))                                                 \
            glue_raise(&failure_, relation, block);                                                                    \
    } while (0)

extern void glue_raise(const heapscan_error *failure, Relation relation, BlockNumber block) __attribute__((noreturn));

#endif
