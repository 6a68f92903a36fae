/* What the nodes below a batch node evaluate while they make its rows. */
#ifndef HEAPSCAN_PLANNER_INPUTS_H
#define HEAPSCAN_PLANNER_INPUTS_H

#include "plan/nodes.h"

/* What is known of the statement that a node is part of. */
typedef struct Surroundings {
    const PlannedStmt *statement;
    bool has_effects;   /* It may have volatile calls somewhere. */
    bool settings_hold; /* Nothing in it can change what a stable function returns. */
} Surroundings;

/* Whether a node of so many rows and this cost is too small for heapscan.min_pages. */
extern bool is_small(double rows, Cost cost);

/*
 * Whether `test` holds for some expression of a node, of any below it, or of a subquery that those may run. It does
 * for a node that is not known here, and so for one that locks, writes or recurses.
 */
extern bool input_calls(const Surroundings *around, const Plan *plan, bool (*test)(Node *));

/* In a statement that has volatile calls, any subquery, domain or aggregate of a user's may be what makes them. */
extern bool may_be_volatile(Node *expression);

/* A walker that finds what a rescan can change: a subquery, or a parameter from another node. */
extern bool has_parameters(Node *node, void *context);

/* Whether a node, or anything that it runs, can fail or have an effect. */
extern bool input_may_fail(const Surroundings *around, const Plan *plan);

static inline bool input_may_be_volatile(const Surroundings *around, const Plan *plan) {
    return around->has_effects && input_calls(around, plan, may_be_volatile);
}

#endif
