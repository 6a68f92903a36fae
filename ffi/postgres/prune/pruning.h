/*
 * The stage that drops the rows that a node above would drop. It comes after the quals, so it skips none of them, and
 * sees no row that row security hides.
 */
#ifndef HEAPSCAN_PRUNE_PRUNING_H
#define HEAPSCAN_PRUNE_PRUNING_H

#include "pipeline/pipeline.h"

/* What the processes of a parallel scan share for one of the leader's pruners. */
typedef struct SharedPruner {
    uint64 id;
    pg_atomic_uint64 total;
} SharedPruner;

/* What a node above knows of the rows that it wants. Several scans may share one. */
typedef struct Pruner Pruner;

struct Pruner {
    const char *label; /* For EXPLAIN. */
    uint64 id;         /* The same in each process. */
    const heapscan_type *key_types;
    bool (*is_ready)(Pruner *pruner);
    uint64 (*keep)(Pruner *pruner, const Evaluation *evaluation, const heapscan_expr *keys, uint64 rows);

    /* Optional. The scan stops or resumes asking it, or is about to start again from its first page. */
    void (*set_idle)(Pruner *pruner, bool is_idle);
    void (*restart)(Pruner *pruner);
};

/* A pruner at one pipeline. */
typedef struct Pruning {
    Pruner *pruner;
    List *keys;              /* Over the pipeline's columns. */
    List *guards;            /* What the server would evaluate for a dropped row, and might fail on. */
    List *joins;             /* For each join in between, a `const bool *` that says whether it has built its table. */
    const bool *is_needless; /* Unless NULL: whether the node itself drops rows as early, at the moment. */
    SharedPruner *shared;    /* NULL outside a parallel scan, and if the leader has no such pruner. */

    /* From the stage's preparation on. */
    bool works;
    heapscan_expr *key_nodes;
    List *guard_nodes;

    Backoff backoff;
    int offered, dropped; /* Since the backoff was last told. */
    uint64 asked, rows;   /* Of the current batch: those that it was asked about, and those that it has dropped. */
    uint64 total;
} Pruning;

static inline bool is_pruning(const Pruning *pruning) {
    return pruning->works && !(pruning->is_needless != NULL && *pruning->is_needless);
}

/* Gives a pipeline one more, before its first row. It is tried before those that the pipeline has. */
extern void add_pruning(Pipeline *pipeline, Pruning *pruning);

/* Those of a pipeline, in their order. */
extern List *prunings_of(const Pipeline *pipeline);

/* For a pruner that serves this node with those of its keys. */
extern uint64 pruner_id(const Plan *plan, List *key_numbers);

/* The leader describes its pruners, one to an element. A worker makes its own, and uses only those that match. */
extern void create_shared_pruners(List *prunings, SharedPruner *shared);
extern void join_shared_pruners(List *prunings, SharedPruner *shared, int count);

#endif
