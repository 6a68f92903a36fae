/* Finds the nodes that only take an array column apart. */
#ifndef HEAPSCAN_PLANNER_UNNEST_H
#define HEAPSCAN_PLANNER_UNNEST_H

#include "planner/inputs.h"

/* For a NestLoop or a ProjectSet whose input has been rewritten. Returns our node, or else the same. */
extern Plan *rewrite_unnest(Plan *plan);

#endif
