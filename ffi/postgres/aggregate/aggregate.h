/*
 * Custom Scan (HeapBatchAggregate), which takes the place of an Aggregate without GROUP BY.
 *
 * Its input stays as planned: a scan, or an Append of partitions with all its pruning and parallelism.
 * The batch scans in there fold their rows straight into this node's accumulators. Rows that they
 * cannot, and those of any other kind of scan, arrive as usual and are added one by one.
 */
#ifndef HEAPSCAN_AGGREGATE_H
#define HEAPSCAN_AGGREGATE_H

#include "glue/glue.h"

#include "nodes/extensible.h"

extern const CustomScanMethods aggregate_plan_methods;

/* Why the node must stay the server's, or NULL. Its input has been rewritten already. */
extern const char *aggregate_refusal(const Agg *aggregate, List *range_table);

extern Plan *make_aggregate_plan(const Agg *aggregate);

/* The rest is for this folder. */

/* Describes an aggregate call as a Fold over the node's input; NULL if it has no kernel. */
extern struct Fold *fold_of(const Aggref *call, heapscan_function *function);

/* Restates folds over `input`'s output in terms of what `input` itself reads. */
extern List *folds_below(List *folds, const Plan *input);

/* Whether every row of a node's children comes out of it, once and in order, with nothing computed. */
extern bool passes_rows_through(const Plan *plan);

#endif
