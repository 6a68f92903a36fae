/*
 * The stage that drops the rows that a node above would drop. It comes after the quals, so it skips none of them, and
 * sees no row that row security hides.
 */
#ifndef HEAPSCAN_PRUNE_PRUNING_H
#define HEAPSCAN_PRUNE_PRUNING_H

#include "glue/glue.h"

#include "utils/dsa.h"

#include "pipeline/pipeline.h"

/* What the processes of a parallel scan share for one of the leader's pruners. */
typedef struct SharedPruner {
    uint64 id;
    bool is_host;
    pg_atomic_uint64 total;
    dsa_pointer_atomic pieces;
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

    /* Optional, for one with a single key, idle or not. Fetches what its node will look up, and says how much. */
    int (*prefetch)(Pruner *pruner, const Evaluation *evaluation, heapscan_expr key, uint64 rows);

    /* Only for one that needs to share. It lives in the memory of one of its parallel scans. */
    void (*start_sharing)(Pruner *pruner, bool is_again);
    SharedPruner *shared;
    bool has_host;
};

/* A pruner at one scan. */
typedef struct Pruning {
    Pruner *pruner;
    List *keys;   /* Over the scan's table. */
    List *guards; /* What the server would evaluate for a dropped row, and might fail on. */
    List *joins;  /* The hash joins in between. */
    bool hosts_shared;
    SharedPruner *shared; /* NULL outside a parallel scan, and if the leader has no such pruner. */

    /* From the stage's preparation on. */
    bool works;
    heapscan_expr *key_nodes;
    List *guard_nodes;

    Backoff backoff;
    int offered, dropped; /* Since the backoff was last told. */
    uint64 asked, rows;   /* Of the current batch: those that it was asked about, and those that it has dropped. */
    uint64 total;
} Pruning;

/* Gives a pipeline one more, before its first row. It is tried before those that the pipeline has. */
extern void add_pruning(Pipeline *pipeline, Pruning *pruning);

/* Those of a pipeline, in their order. */
extern List *prunings_of(const Pipeline *pipeline);

/* For a pruner that serves this node with those of its keys. */
extern uint64 pruner_id(const Plan *plan, List *key_numbers);

/* The leader describes its pruners, one to an element. A worker makes its own, and uses only those that match. */
extern void create_shared_pruners(List *prunings, SharedPruner *shared);
extern void join_shared_pruners(List *prunings, SharedPruner *shared, int count);
extern void reset_shared_pruners(List *prunings);

#endif
