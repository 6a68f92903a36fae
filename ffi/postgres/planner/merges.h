/* A merge join whose sides are sorted only for it, as a hash join. */
#ifndef HEAPSCAN_PLANNER_MERGES_H
#define HEAPSCAN_PLANNER_MERGES_H

#include "planner/inputs.h"

/*
 * A Hash Join that gives the same rows in another order, above the inputs of the Sorts; or NULL, with the reason. It
 * builds the smaller side, and says if that is the outer one.
 */
extern HashJoin *as_hash_join(const Surroundings *around, const MergeJoin *merge, bool *is_flipped,
                              const char **refusal);

#endif
