/* Which of the server's aggregates the library has. */
#ifndef HEAPSCAN_AGGREGATE_FUNCTIONS_H
#define HEAPSCAN_AGGREGATE_FUNCTIONS_H

#include "sink/fold.h"

/* What the server's Finalize Aggregate expects from a partial one. */
typedef enum PartialForm {
    PARTIAL_RESULT,
    PARTIAL_INTEGER_PAIR,   /* int8[]: the count and the sum. */
    PARTIAL_FLOAT_TRIPLE,   /* float8[]: the count, the sum and the squared deviations. */
    PARTIAL_SERIAL_INT8,    /* The serial state of sum(int8). */
    PARTIAL_SERIAL_NUMERIC, /* That of sum(numeric). */
} PartialForm;

typedef struct NativeAggregate {
    Oid aggregate;
    heapscan_function function;
    heapscan_type type;
    PartialForm partial;
    bool may_overflow;
} NativeAggregate;

/* NULL unless the library has it. */
extern const NativeAggregate *find_native_aggregate(Oid aggregate);

/* Whether a built-in aggregate is still as it came. One that a superuser has replaced keeps its OID. */
extern bool is_original_aggregate(Oid aggregate);

/* Describes a call as a Fold over its node's input. */
extern Fold *fold_of(const Aggref *call, const NativeAggregate *native);

#endif
