/* Which aggregates can be batched. */
#ifndef HEAPSCAN_PLANNER_AGGREGATES_H
#define HEAPSCAN_PLANNER_AGGREGATES_H

#include "aggregate/operands.h"
#include "planner/inputs.h"

/* An Aggregate that takes rows and not partial states, or a Unique or Group above a Sort or a batch index scan. */
extern bool is_grouping_node(const Plan *plan);

/* Why such a node must stay the server's, or else NULL. Its input has been rewritten. It completes `options`. */
extern const char *aggregate_refusal(const Surroundings *around, const Plan *parent, Plan *plan,
                                     AggregateOptions *options);

extern bool can_hash_keys(const Agg *aggregate, const Plan *input);

/* The keys that are no columns of the scan or join at the bottom, as it computes them. */
extern List *computed_keys(const Plan *input, Operands operands);

/* The planner does this for IN and EXISTS. Such a query groups nothing, and its rows keep the server's order. */
extern bool drives_join(const Plan *parent, const Plan *plan);

#endif
