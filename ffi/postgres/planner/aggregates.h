/* Which aggregates can be batched. */
#ifndef HEAPSCAN_PLANNER_AGGREGATES_H
#define HEAPSCAN_PLANNER_AGGREGATES_H

#include "plan/nodes.h"

/* An Aggregate that takes rows and not partial states, or a Unique or Group above a Sort. */
extern bool is_grouping_node(const Plan *plan);

/*
 * Why such a node must stay the server's, or else NULL. Its input has been rewritten. `options` comes with the extent
 * and `settings_hold`, and gets the rest. `has_effects` says that the statement may have volatile calls somewhere.
 */
extern const char *aggregate_refusal(const Plan *parent, Plan *plan, bool has_effects, List *range_table,
                                     AggregateOptions *options);

#endif
