/* Whether the order of a node's rows can show in a result. */
#ifndef HEAPSCAN_PLANNER_ORDER_H
#define HEAPSCAN_PLANNER_ORDER_H

#include "planner/inputs.h"

typedef enum OrderUse {
    ORDER_SHOWS,
    ORDER_OF_KEYS, /* The rows must stay sorted, but equal keys may come in any order. */
    ORDER_FREE,    /* An aggregate above reads them all, and comes to the same results in any order. */
} OrderUse;

/* What becomes of the order of a node's outer or only input, given what becomes of its own. */
extern OrderUse use_of_outer_order(const Surroundings *around, const Plan *plan, OrderUse own);
extern OrderUse use_of_inner_order(const Plan *plan, OrderUse own);

/* Whether an aggregate, or anything below it, may fail for a row. Its error could then show which came first. */
extern bool may_fail_for_a_row(const Surroundings *around, const Plan *aggregate);

/* Whether a call gives one result for its rows in any order, apart from rounding and ties. */
extern bool ignores_order(const Aggref *call);
extern bool rounds(const Aggref *call);

/* Whether an aggregate's outputs show which of two equal values came first, or last. */
extern bool shows_ties(const Plan *aggregate);

/* Leaves out a key that is sorted USING another operator than its type's own, by which any two values may tie. */
extern List *append_sort_key(List *keys, Expr *key, Oid sort_operator);

/* Whether rows of a node that tie in all of `keys` are sure to be alike in `shown`. Both are over its outputs. */
extern bool are_ties_alike(const Surroundings *around, const Plan *plan, List *keys, List *shown);

/* For a call with ORDER BY or DISTINCT: whether its result could show the order of rows that tie. */
extern bool call_shows_ties(const Surroundings *around, const Aggref *call, const Plan *input, bool loses_sort);

/* A walker that has each call sort its own rows, if it needs them sorted. */
extern bool forget_presorting(Node *node, void *context);

#endif
