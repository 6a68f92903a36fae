/* Which of the server's functions the library has. They are known by OID, never by name. */
#ifndef HEAPSCAN_TRANSLATE_FUNCTIONS_H
#define HEAPSCAN_TRANSLATE_FUNCTIONS_H

#include "glue/glue.h"

enum {
    NATIVE_NEGATED = 1, /* The server's function is NOT of the library's. */
    NATIVE_ZONED = 2,   /* It compares a timestamptz with a local time. */
};

typedef struct NativeFunction {
    Oid function;
    uint8 scalar; /* A heapscan_scalar. */
    uint8 flags;
    uint8 arguments[3]; /* The heapscan_type of each. */
} NativeFunction;

/* False unless the library gives exactly what the function does under this collation. */
extern bool find_native_function(Oid function, Oid collation, NativeFunction *native);

/* The heapscan_comparison that a function is, or 0. */
extern heapscan_comparison comparison_of(const NativeFunction *native);

#endif
