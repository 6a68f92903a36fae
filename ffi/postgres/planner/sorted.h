/* Whether the Sort below an aggregate can go, and what its going must not change. */
#ifndef HEAPSCAN_PLANNER_SORTED_H
#define HEAPSCAN_PLANNER_SORTED_H

#include "plan/nodes.h"

/* NULL if it can. `options` has the nodes, the extent and `settings_hold`, and gets the rest of what is for a Sort. */
extern const char *sort_refusal(const Plan *plan, List *calls, bool has_effects, AggregateOptions *options);

/* In a statement that has volatile calls, any subquery may be the one that makes them. */
extern bool may_be_volatile(Node *expression);

/* Likewise for the quals and outputs of a node, and of those on its outer side. */
extern bool input_may_be_volatile(const Plan *plan);

/* Version 15 does not sort by a key that the quals fix, but still compares it. Whether that could find a difference. */
extern bool fixed_keys_may_differ(const Agg *aggregate, const Sort *sort, const Plan *input);

#endif
