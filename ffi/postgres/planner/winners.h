/* Finds the scans of which the nodes above want only the first few rows for each key. */
#ifndef HEAPSCAN_PLANNER_WINNERS_H
#define HEAPSCAN_PLANNER_WINNERS_H

#include "planner/inputs.h"

/* For a Unique or a WindowAgg whose input has been rewritten. It tells the scan below the Sort, if there is one. */
extern void choose_winners(const Surroundings *around, const Plan *plan);

#endif
