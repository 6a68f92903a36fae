/* What the nodes below an aggregate evaluate while they make its rows. */
#ifndef HEAPSCAN_PLANNER_INPUTS_H
#define HEAPSCAN_PLANNER_INPUTS_H

#include "plan/nodes.h"

/* Whether `test` holds for some expression of a node or of any below it. It does for a node that is not known here. */
extern bool input_calls(const Plan *plan, bool (*test)(Node *));

/* In a statement that has volatile calls, any subquery may be the one that makes them. */
extern bool may_be_volatile(Node *expression);

static inline bool input_may_be_volatile(const Plan *plan) {
    return input_calls(plan, may_be_volatile);
}

#endif
