/* Which joins can be batched. */
#ifndef HEAPSCAN_PLANNER_JOINS_H
#define HEAPSCAN_PLANNER_JOINS_H

#include "planner/inputs.h"

/*
 * Why a Hash Join must stay the server's, or else NULL. `share` is how much of it the
 * nodes above are expected to read. It completes `options`.
 */
extern const char *join_refusal(const Surroundings *around, const HashJoin *join, double share, JoinOptions *options);

#endif
