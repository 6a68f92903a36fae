/* Whether the Sort below an aggregate can go, and what its going must not change. */
#ifndef HEAPSCAN_PLANNER_SORTED_H
#define HEAPSCAN_PLANNER_SORTED_H

#include "plan/nodes.h"

/* NULL if it can. `choices` has the nodes, the reach and `settings_hold`, and gets the rest of what is for a Sort. */
extern const char *sort_refusal(const Plan *plan, List *calls, AggregateChoices *choices);

/* Whether `test` holds for a qual or an output of a node, or of one on its outer side. */
extern bool input_calls(const Plan *plan, bool (*test)(Node *));

#endif
