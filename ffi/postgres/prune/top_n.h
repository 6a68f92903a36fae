/* The bound of a Sort below a LIMIT, from the rows that the Sort has been given. */
#ifndef HEAPSCAN_PRUNE_TOP_N_H
#define HEAPSCAN_PRUNE_TOP_N_H

#include "prune/pruning.h"

/* Whether the library orders the first key as the Sort does. */
extern bool can_bound_sort(const Sort *sort);

extern Pruner *make_top_n_pruner(SortState *sort);

#endif
