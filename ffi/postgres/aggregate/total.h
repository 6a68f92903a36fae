/* One aggregate call's running state, and its result in the server's terms. */
#ifndef HEAPSCAN_AGGREGATE_TOTAL_H
#define HEAPSCAN_AGGREGATE_TOTAL_H

#include "aggregate/functions.h"

typedef struct Total {
    const NativeAggregate *native;
    int16 length; /* Of the argument's type. */
    bool by_value;
    void *memory;
    heapscan_accumulator *accumulator;

    /* The values that the library has not seen: rows counted one by one, and numerics from the first long one on. */
    int64 server_count;
    Datum server_state; /* A sum's private transition state, or the extreme so far. */
    AggState *pretended_caller;
} Total;

/* `argument` is NULL for count(*). */
extern void total_init(Total *total, const NativeAggregate *native, const Expr *argument, EState *estate);
extern void total_reset(Total *total);

/* Adds a value that is not NULL. Like the two below, it may leave garbage in the current memory context. */
extern void total_add(Total *total, Datum value);

extern NullableDatum total_result(Total *total);
extern NullableDatum total_partial(Total *total);

#endif
