/* What the nodes above a node will ask of it. */
#ifndef HEAPSCAN_PLANNER_DEMAND_H
#define HEAPSCAN_PLANNER_DEMAND_H

#include "planner/order.h"

/* How much of a node's output the nodes above will read. */
typedef struct Demand {
    double share;              /* By the planner's estimate. */
    ReadExtent extent;         /* A guess that only costs time if it is wrong. */
    ReadExtent sure_extent;    /* What the node's errors can rely on. */
    bool is_limited, is_top_n; /* Some node above is a Limit, or a Sort below one. */
    OrderUse order;
    const Plan *aggregate; /* The nearest above. There is one wherever the order is free. */
    bool needs_place;      /* A cursor or a merge join may go back in its rows, or they may be locked or written. */
} Demand;

static inline bool groups_rows(const Plan *plan) {
    return IsA(plan, Agg) || IsA(plan, Group) || IsA(plan, Unique);
}

/* What a node asks of its outer or only input, and of its inner one, given what is asked of itself. */
extern Demand demand_on_outer(const Plan *plan, Demand demand, OrderUse order_of_input);
extern Demand demand_on_inner(const Plan *plan, Demand demand);

#endif
