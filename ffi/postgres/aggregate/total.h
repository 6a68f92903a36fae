/* One aggregate call's running state, and its result in the server's terms. */
#ifndef HEAPSCAN_TOTAL_H
#define HEAPSCAN_TOTAL_H

#include "glue/glue.h"

#include "nodes/execnodes.h"

typedef struct Total {
    heapscan_function function;
    heapscan_type type;
    void *memory;
    heapscan_accumulator *accumulator;

    /* Once a numeric is too long for the library, the server's own functions hold all that came before. */
    int64 spilled_count;
    Datum spilled; /* The server's transition state: a sum's private one, or the extreme so far. */
    AggState *pretended_caller;
} Total;

extern void total_init(Total *total, heapscan_function function, heapscan_type type, EState *estate);
extern void total_reset(Total *total);

/* Adds a value that is not NULL. Like the two below, it may leave garbage in the current memory context. */
extern void total_add(Total *total, Datum value);

extern NullableDatum total_result(Total *total);

/* What the server's Finalize Aggregate expects from a partial one. */
extern NullableDatum total_partial(Total *total);

#endif
