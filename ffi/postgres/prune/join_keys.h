/* The keys of a hash join's inner side, gathered while the join builds its table. */
#ifndef HEAPSCAN_PRUNE_JOIN_KEYS_H
#define HEAPSCAN_PRUNE_JOIN_KEYS_H

#include "prune/pruning.h"

/* Whether the library finds the same partners by this one of a join's keys, counting from 0. */
extern bool can_filter_by_key(const HashJoin *join, int key);

/* Whether gathering these keys costs little beside the rest of the join, should the filter then drop nothing. */
extern bool is_worth_gathering(const HashJoin *join, List *keys, double outer_rows);

/* For those of the join's keys whose numbers are listed. */
extern Pruner *make_join_pruner(HashJoinState *join, List *keys);

#endif
