/* Finds the scans of which the nodes above want only the first few rows for each key. */
#ifndef HEAPSCAN_PLANNER_WINNERS_H
#define HEAPSCAN_PLANNER_WINNERS_H

#include "planner/inputs.h"

static inline bool aggregates_sorted_workers(const Plan *plan) {
    return IsA(plan, Agg) && IsA(plan->lefttree, GatherMerge);
}

/* For such a node, a Unique or a WindowAgg, whose input has been rewritten. It tells the scan below the Sort, if any.
 */
extern void choose_winners(const Surroundings *around, const Plan *plan);

#endif
