/* The server's own Aggregate node, started beside the plan and given its rows by a function. */
#ifndef HEAPSCAN_AGGREGATE_SERVER_PLAN_H
#define HEAPSCAN_AGGREGATE_SERVER_PLAN_H

#include "pipeline/feeder.h"
#include "plan/nodes.h"

#include "nodes/execnodes.h"

/*
 * The aggregate that `node` has replaced, above its Sort if it had one. Its rows are like `node`'s scan tuple, and its
 * Sort's like those of `node`'s input. Starting it checks the rights that the server would, and looks up the calls'
 * functions, so it is started with `node` even if it never runs.
 */
extern AggState *start_replaced_aggregate(CustomScanState *node, AggregateOptions options, Feed feed, int flags);

/* The columns of a batch aggregate's input that it or the replaced nodes read, from 0. */
extern Bitmapset *columns_read(const Plan *plan, AggregateOptions options);

#endif
