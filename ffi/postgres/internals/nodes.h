/* The states of the server's nodes that a batch node works with: a Limit, a Sort, an InitPlan. */
#ifndef HEAPSCAN_INTERNALS_NODES_H
#define HEAPSCAN_INTERNALS_NODES_H

#include "glue/server.h"

#include "nodes/execnodes.h"

/* The function that returns a node's rows, below any instrumentation. */
static inline ExecProcNodeMtd function_of_node(const PlanState *node) {
    return node->ExecProcNodeReal;
}

/* How many more of its input's rows a Limit is about to throw away. */
static inline int64 rows_to_skip(const LimitState *limit) {
    return limit->lstate == LIMIT_RESCAN ? Max(limit->offset - limit->position, 0) : 0;
}

/* As if it had been given so many of those. */
static inline void skip_rows(LimitState *limit, int count) {
    limit->position += count;
}

/* How many rows a Limit above needs of a Sort in its current run; 0 if it needs all. */
static inline int64 bound_of_sort(const SortState *sort) {
    return sort->bounded ? sort->bound : 0;
}

/* Whether the subquery that sets a parameter has yet to run. */
static inline bool is_parameter_pending(const EState *estate, int number) {
    return estate->es_param_exec_vals[number].execPlan != NULL;
}

#endif
