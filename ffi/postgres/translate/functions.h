/* Which of the server's functions the library has. They are known by OID, never by name. */
#ifndef HEAPSCAN_TRANSLATE_FUNCTIONS_H
#define HEAPSCAN_TRANSLATE_FUNCTIONS_H

#include "glue/glue.h"

enum {
    NATIVE_NEGATED = 1,         /* The server's function is NOT of the library's. */
    NATIVE_ZONED = 2,           /* It compares a timestamptz with a local time. */
    NATIVE_IN_SESSION_ZONE = 4, /* The library's function takes the session's zone after these arguments. */
    NATIVE_ZONE_FIRST = 8,      /* The server's first argument names a zone, which the library takes last. */
    NATIVE_ZONE_LAST = 16,      /* Its last argument does. */
    NATIVE_UNIT_FIRST = 32,     /* The first argument names a unit, and must be a run-time constant. */
    NATIVE_PATH_LAST = 64,      /* The last argument is an array of the steps into a jsonb. */
    NATIVE_PATTERN_LAST = 128,  /* It is a pattern of to_char's, and must be one that the library takes. */
};

typedef struct NativeFunction {
    Oid function;
    uint8 scalar; /* A heapscan_scalar. */
    uint8 flags;
    uint8 arguments[3]; /* The heapscan_type of each, in the order of the library's function. */
    uint8 rules;        /* The heapscan_text_rules of the database and the collation. */
} NativeFunction;

/* False unless the library gives exactly what the function does under this collation. */
extern bool find_native_function(Oid function, Oid collation, NativeFunction *native);

/* Likewise for an operator that is an equality of values which the library can take as keys. */
extern bool find_native_equality(Oid operator_id, Oid collation, NativeFunction *native);

/* The cast that reads a text as this type's input function does, if the library has one. */
extern bool find_native_input(Oid type, NativeFunction *native);

/* The heapscan_comparison that a function is, or 0. */
extern heapscan_comparison comparison_of(const NativeFunction *native);

#endif
