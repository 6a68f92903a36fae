/* Which joins can be batched. */
#ifndef HEAPSCAN_PLANNER_JOINS_H
#define HEAPSCAN_PLANNER_JOINS_H

#include "planner/inputs.h"

/*
 * Why a Hash Join must stay the server's, or else NULL. `share` is how much of it the nodes above are expected to read.
 * It completes `options`.
 */
extern const char *join_refusal(const Surroundings *around, const HashJoin *join, double share, JoinOptions *options);

/* The first of those reasons, which are cheap to find. */
extern const char *size_refusal(const Plan *join, double outer_rows, double inner_rows, double share);

/* For another kind of join that is to run as one. Its clauses are equalities, each with the outer side on its left. */
extern bool can_hash(List *clauses);
extern HashJoin *hash_join_for(Join other, List *clauses, Plan *outer, Plan *inner);

/* Changes them in place. */
extern List *commute(List *clauses);

#endif
