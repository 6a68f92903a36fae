/* The plan nodes: how they are recognized, and what the planner tells their executors. */
#ifndef HEAPSCAN_PLAN_NODES_H
#define HEAPSCAN_PLAN_NODES_H

#include "glue/glue.h"

#include "nodes/extensible.h"

#define SCAN_NAME "HeapBatchScan"
#define INDEX_SCAN_NAME "HeapBatchIndexScan"
#define JOIN_NAME "HeapBatchJoin"
#define AGGREGATE_NAME "HeapBatchAggregate"
#define UNNEST_NAME "HeapBatchUnnest"

/* How far the nodes above a node will read it. */
typedef enum ReadExtent {
    EXTENT_END,
    EXTENT_AS_ASKED, /* To its end, unless the statement is run for so many rows only. */
    EXTENT_UNKNOWN,
} ReadExtent;

typedef enum ScanKind {
    SCAN_SEQUENTIAL,
    SCAN_BITMAP, /* It keeps its index nodes below it. */
    SCAN_INDEX,  /* It is another node, and keeps the server's index scan below it. */
} ScanKind;

/* For a scan of which only the first few rows of each key are wanted. */
typedef struct WinnerOptions {
    const Sort *sort; /* The one above, without its input. NULL for any other scan. */
    List *key_types;  /* The heapscan_type of each key. They are the Sort's first columns. */
    int count;
} WinnerOptions;

typedef struct BatchScanOptions {
    ScanKind kind;
    List *outputs; /* The positions in the target list, from 1, whose values the parent reads. */
    ReadExtent extent;
    bool is_below_offset;
    bool settings_hold;     /* Nothing in the statement can change what a stable function returns. */
    bool is_below_top_n;    /* However far. */
    List *fixed_parameters; /* The results of subqueries that run once in the statement. */
    const Plan *original;   /* The index scan or index-only scan that it stands for; or NULL. */
    WinnerOptions winners;
} BatchScanOptions;

extern Plan *make_scan_plan(const Scan *scan, BatchScanOptions options);
extern BatchScanOptions scan_options(const Plan *plan);
extern bool is_batch_scan(const Plan *plan);
extern void set_winners(Plan *scan, WinnerOptions winners);

extern bool is_batch_index_scan(const Plan *plan);

static inline List *scan_quals(const Plan *plan) {
    return ((const CustomScan *)plan)->custom_exprs;
}

/* Those of its outputs that anybody could miss. */
extern List *outputs_in_use(const Plan *plan);

/* The conditions of a bitmap scan's indexes, over its table. */
extern List *scan_rechecks(const Plan *plan);

static inline List *all_scan_quals(const Plan *plan) {
    return list_concat_copy(scan_rechecks(plan), scan_quals(plan));
}

/* For a join in place of a nested loop over an index. Its inner child is a scan of that whole table. */
typedef struct LoopOptions {
    Oid index; /* InvalidOid for any other join. */
    bool is_index_only;
    bool may_build;   /* Nobody could tell if it went on as a hash join. */
    List *conditions; /* For each leading column of the index: that it equals an outer column, or a fixed value. */
    List *columns;    /* For each output of the inner child: its place, from 0, in the table or the index. */
} LoopOptions;

typedef struct JoinOptions {
    const HashJoin *join; /* The replaced node and its Hash, without their inputs. */
    /* If that only stands for another kind of join: a merge join and its Sorts, or a loop and its inner side. */
    const Plan *original;
    LoopOptions loop;
    bool is_flipped; /* Its outer side is the inner one here. */
    ReadExtent extent, sure_extent;
    bool settings_hold;
    bool is_below_top_n;
    bool is_quiet; /* If its outer rows are made ahead of their turn, only which of two errors comes first can tell. */
    List *fixed_parameters;
} JoinOptions;

static inline bool is_loop(const JoinOptions *options) {
    return OidIsValid(options->loop.index);
}

/*
 * The node's children are the outer side and the Hash's input. Its scan tuple has the inner columns that its quals and
 * outputs read, and then the outer ones.
 */
extern Plan *make_join_plan(const HashJoin *join, JoinOptions options);
extern JoinOptions join_options(const Plan *plan);
extern bool is_batch_join(const Plan *plan);

/*
 * The server's join that takes over when the table is full, with these inputs. It returns the node's scan tuple. In
 * place of a merge join it is one too, since a hash join cannot spill the rows of a single key.
 */
extern Plan *server_join_above(const Plan *plan, Plan *outer, Plan *inner);

/* About what a join's table of a node's rows takes. */
static inline double table_bytes(const Plan *input) {
    const int overhead_of_row = 24;

    return input->plan_rows * (input->plan_width + overhead_of_row);
}

/* A mutator that makes outer columns inner ones, and inner ones outer. */
extern Node *swap_sides(Node *node, void *context);

/* Over the scan tuple: those that decide a match, and those that only filter the output. */
static inline List *join_quals(const Plan *plan) {
    return linitial(((const CustomScan *)plan)->custom_exprs);
}

static inline List *join_output_quals(const Plan *plan) {
    return lsecond(((const CustomScan *)plan)->custom_exprs);
}

/* Whether the nodes above it can take its batches. */
static inline bool has_pipeline(const Plan *plan) {
    return is_batch_scan(plan) || is_batch_index_scan(plan) || is_batch_join(plan);
}

/* How an aggregate gets its rows. */
typedef enum AggregateInput {
    INPUT_SCANS,         /* The batch scans or joins below it fold them. */
    INPUT_CHILD,         /* It packs its child's rows into batches. */
    INPUT_CHILD_IN_TURN, /* Likewise, but its error for a row must come before the child's for a later one. */
} AggregateInput;

typedef struct AggregateOptions {
    const Agg *aggregate;     /* The replaced node, or the Aggregate that does the same. */
    const Sort *sort;         /* The one below it, if that is replaced too. */
    List *native_transitions; /* The `aggtransno` of each state that the library keeps. */
    AggregateInput input;
    bool settings_hold;
    bool is_below_top_n;
    bool streams;      /* Its input comes sorted by its keys, so it returns its groups a few at a time. */
    List *split_nodes; /* If it gives partial states for grouping sets: that node as it was planned, and its Sort. */

    /* The rest matters only if a Sort is replaced, as the server then computes a group when it is read. */
    ReadExtent extent; /* How far a group's error is sure to be met. EXTENT_END if no call can fail. */
    bool calls_are_stable, calls_have_parameters;
    bool calls_round; /* Then the order of a group's rows shows, unless parallel workers leave it to chance. */
} AggregateOptions;

/* Whether there can be several groups. A sorted aggregate above an unsorted scan has keys that the quals fix. */
static inline bool has_groups(AggregateOptions options) {
    return options.aggregate->aggstrategy == AGG_HASHED || options.streams ||
           (options.sort != NULL && options.aggregate->numCols > 0);
}

/* An Aggregate as it is, or one that does what a Unique or a Group does. */
extern const Agg *as_aggregate(const Plan *plan);

/* Its different calls, in the order in which the server evaluates them. */
extern List *calls_of(const Agg *aggregate);

/* The node's scan tuple has the keys, then the other columns that it reads of a group's first row, then the calls. */
extern Plan *make_aggregate_plan(const Plan *replaced, AggregateOptions options);
extern AggregateOptions aggregate_options(const Plan *plan);
extern bool is_batch_aggregate(const Plan *plan);

typedef struct UnnestOptions {
    AttrNumber array_column; /* Of the outer child. */
    bool fills_outer;        /* A row without elements is returned with a NULL. */
} UnnestOptions;

/* For a ProjectSet with this `call`, or for a NestLoop whose inner side gives the element, with these `conditions`. */
extern Plan *make_unnest_plan(const Plan *replaced, Expr *call, List *conditions, UnnestOptions options);
extern UnnestOptions unnest_options(const Plan *plan);
extern bool is_batch_unnest(const Plan *plan);

/* A copy of one node alone. */
extern Plan *without_input(const Plan *plan);

/* Turns a copy of a node into a new child of that node, without outputs or quals. */
extern void make_child(Plan *plan);

/* The node that one of these has replaced, with the same children. Any other is returned as it is. */
extern Plan *replaced_plan(Plan *plan);

/* Restates an expression over a node's outputs in terms of what that node itself reads. */
extern Node *substitute_outputs(Node *expression, const Plan *input);

/* Whether no one can tell if a node's target list was evaluated for a row. */
extern bool has_plain_outputs(const Plan *plan);

/* The input of a side's Sort, or else the side itself. */
extern Plan *without_sorting(const Plan *side);

/* The target list of a node that returns its input's rows as they are. */
extern List *outputs_passed_on(const Plan *input);

/* An Append's children, or any other node's outer one. */
extern List *inputs_of(const Plan *plan);

/* Whether every row of a node's children comes out of it, once and in order, with nothing computed. */
extern bool passes_rows_through(const Plan *plan);

#endif
