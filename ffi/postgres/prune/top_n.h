/* The bound of a Sort below a LIMIT, from the rows that the Sort has been given. */
#ifndef HEAPSCAN_PRUNE_TOP_N_H
#define HEAPSCAN_PRUNE_TOP_N_H

#include "prune/pruning.h"

/* Whether rows can be compared with a bound of its first key. */
extern bool can_bound_sort(const Sort *sort);

extern Pruner *make_top_n_pruner(SortState *sort);

#endif
