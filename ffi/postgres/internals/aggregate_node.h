/* Steering the server's Aggregate node, and the Sort below it, when a batch aggregate runs them beside the plan. */
#ifndef HEAPSCAN_INTERNALS_AGGREGATE_NODE_H
#define HEAPSCAN_INTERNALS_AGGREGATE_NODE_H

#include "glue/server.h"

#include "executor/executor.h"
#include "executor/nodeAgg.h"

/* Has the Sort compare only the first so many of its columns in its next run. Its plan must be a copy. */
static inline void set_sorted_columns(AggState *aggregate, int count) {
    /* The node reads its plan whenever it starts to sort. */
    castNode(Sort, outerPlanState(aggregate)->plan)->numCols = count;
}

/* Rescans it so that it takes new rows. An ordinary rescan may return the same groups. */
static inline void rescan_for_new_input(AggState *aggregate) {
    /* A node takes new rows if a parameter of its input has changed. Which one does not matter. */
    for (PlanState *below = outerPlanState(aggregate); below != NULL; below = outerPlanState(below))
        below->chgParam = bms_add_member(below->chgParam, 0);
    ExecReScan(&aggregate->ss.ps);
}

/* This holds for its first pass over the rows. It sets the whole limit for the later ones. */
static inline void limit_hash_memory(AggState *aggregate, Size limit) {
    aggregate->hash_mem_limit = limit;
}

static inline TupleTableSlot *next_server_group(AggState *aggregate) {
    /* Its functions may have been told of other memory. A sorted aggregate sets this for each group. */
    aggregate->curaggcontext = aggregate->hashcontext;
    return ExecProcNode(&aggregate->ss.ps);
}

static inline bool has_spilled(const AggState *aggregate) {
    return aggregate->hash_ever_spilled;
}

static inline uint64 spilled_kilobytes(const AggState *aggregate) {
    return aggregate->hash_disk_used;
}

/* What it evaluates for each row. */
static inline ExprState *transitions_of(const AggState *aggregate) {
    return aggregate->phase->evaltrans;
}

#endif
