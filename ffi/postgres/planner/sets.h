/*
 * Grouping sets. A batch aggregate groups by all of their keys at once, and gives partial states. The server's node
 * then combines those for each set, as it would the states of parallel workers.
 */
#ifndef HEAPSCAN_PLANNER_SETS_H
#define HEAPSCAN_PLANNER_SETS_H

#include "planner/inputs.h"

static inline bool has_grouping_sets(const Plan *plan) {
    return IsA(plan, Agg) && ((const Agg *)plan)->groupingSets != NIL;
}

/* Its input has been rewritten. Returns the new nodes, or else NULL and why. */
extern Plan *split_grouping_sets(const Surroundings *around, const Agg *sets, ReadExtent extent, const char **refusal);

#endif
