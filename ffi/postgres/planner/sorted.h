/* Whether the Sort below an aggregate can go, and what its going must not change. */
#ifndef HEAPSCAN_PLANNER_SORTED_H
#define HEAPSCAN_PLANNER_SORTED_H

#include "planner/inputs.h"

/* NULL if it can. `options` has the nodes, the extent and `settings_hold`, and gets the rest of what is for a Sort. */
extern const char *sort_refusal(const Surroundings *around, const Plan *plan, List *calls, AggregateOptions *options);

/* Version 15 does not sort by a key that the quals fix, but still compares it. Whether that could find a difference. */
extern bool fixed_keys_may_differ(const Surroundings *around, const Agg *aggregate, const Sort *sort,
                                  const Plan *input);

#endif
