/* The server's own Aggregate node, started beside the plan and given its rows by a function. */
#ifndef HEAPSCAN_AGGREGATE_SERVER_PLAN_H
#define HEAPSCAN_AGGREGATE_SERVER_PLAN_H

#include "plan/nodes.h"

#include "nodes/execnodes.h"

typedef struct Feed {
    TupleTableSlot *(*next_row)(void *context); /* A row of the batch node's input, or NULL. */
    void *context;
} Feed;

/* The aggregate that `node` has replaced, above its Sort if it had one. Its rows are like `node`'s scan tuple. */
extern AggState *start_replaced_aggregate(CustomScanState *node, Feed feed, int flags);

/* One that is never run. It has looked up the functions of `node`'s calls, and checked the right to call them. */
extern AggState *start_idle_aggregate(CustomScanState *node);

/* Makes the next run of a replaced aggregate take new rows. Without this, a rescan may return the same groups. */
extern void note_new_input(AggState *aggregate);

#endif
