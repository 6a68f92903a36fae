/*
 * The sink below an aggregate, which adds rows straight to its groups. It returns only the rows that the server has
 * work for, after it has folded all before them, so the order of rows is kept.
 */
#ifndef HEAPSCAN_SINK_FOLD_H
#define HEAPSCAN_SINK_FOLD_H

#include "aggregate/grouping.h"
#include "sink/operands.h"

#define FOLD_SINK_LABEL "Folds into Aggregate"

/*
 * `operands` are over the scan's table, and their calls are numbered as the grouping's transitions. `passed_nodes` are
 * the PlanStates between the scan and the aggregate.
 */
extern Sink *make_fold_sink(Grouping *grouping, Operands operands, List *passed_nodes);

#endif
