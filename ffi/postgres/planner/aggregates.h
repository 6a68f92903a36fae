/* Which aggregates can be batched. */
#ifndef HEAPSCAN_PLANNER_AGGREGATES_H
#define HEAPSCAN_PLANNER_AGGREGATES_H

#include "plan/nodes.h"

/* Why the node must stay the server's, or NULL. Its input has been rewritten already. */
extern const char *aggregate_refusal(const Agg *aggregate, List *range_table);

/* Its different calls, in the order in which the server evaluates them. */
extern List *calls_of(const Agg *aggregate);

#endif
