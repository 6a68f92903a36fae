/*
 * The sink below an aggregate, which adds rows straight to its groups. It returns only the rows that the server has
 * work for, after it has folded all before them, so the order of rows is kept.
 */
#ifndef HEAPSCAN_AGGREGATE_FOLD_H
#define HEAPSCAN_AGGREGATE_FOLD_H

#include "aggregate/grouping.h"
#include "aggregate/operands.h"

/*
 * `operands` are over the pipeline's columns, and their calls are numbered as the grouping's transitions.
 * `passed_nodes` are the PlanStates between the pipeline's node and the aggregate.
 */
extern Sink *make_fold_sink(Grouping *grouping, Operands operands, List *passed_nodes);

/* For EXPLAIN, once the pipeline is prepared. */
extern bool folds_rows(const Pipeline *pipeline);

#endif
