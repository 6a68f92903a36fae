/*
 * One side of a join, read as *runs* and single rows, in the rows' order.
 *
 * A run is some rows of a batch that have passed everything below. The pipeline that has them gets a sink of ours,
 * which leaves them where they are and returns a stand-in. So the join asks its child for a row as any node does, and
 * an Append or a Result in between keeps its pruning, its parallelism and its rescans. All other rows come singly, in a
 * slot.
 */
#ifndef HEAPSCAN_JOIN_SIDE_H
#define HEAPSCAN_JOIN_SIDE_H

#include "output/rows.h"

typedef struct Side Side;

typedef struct SideSink {
    RowSink rows;
    Side *side;
    Pipeline *pipeline;
    List *passed_nodes;   /* Those between the pipeline's node and the join. */
    List *keys, *columns; /* The side's, over the pipeline's columns. */
    heapscan_expr *key_nodes;
    uint32 *column_numbers;
    TupleTableSlot *stand_in;
    uint64 given_back; /* Rows of a run that are to come singly after all. */
} SideSink;

typedef struct SideKey {
    AttrNumber column; /* Of the child's, unless it is an expression. */
    ExprState *state;
    int16 length;
    bool by_value;
} SideKey;

struct Side {
    PlanState *child;
    ExprContext *context;
    bool is_build;
    bool needs_all_keys; /* Otherwise those after a NULL are not evaluated. */

    List *key_expressions, *columns; /* Over the child's outputs. */
    int key_count, column_count;
    SideKey *keys;
    heapscan_type *key_types;
    int *slot_columns; /* Where the child has each of `columns`. */
    int depth;         /* How many of its columns that takes. */

    List *sinks;

    /* The join sets these. */
    bool takes_runs;
    bool is_drained;  /* It will read all rows. */
    bool reads_ahead; /* So the server may evaluate things for later rows before it has dealt with the earlier. */

    /* What has been read last: a run, a row, or neither. */
    SideSink *sink;
    uint64 run;
    TupleTableSlot *row;
    bool has_ended;             /* A scan that is asked again would start over. */
    heapscan_value *key_values; /* The row's, once they are evaluated. */
};

/* `keys` and `columns` are over the child's outputs, as Vars of the outer side. It takes `key_types` over. */
extern void side_init(Side *side, PlanState *node, PlanState *child, List *keys, heapscan_type *key_types,
                      List *columns);

/* A sink that offers this pipeline's rows to the side. `keys` and `columns` are the side's, over its columns. */
extern SideSink *make_side_sink(Side *side, Pipeline *pipeline, List *keys, List *columns);

/* Takes what the child or another pipeline with such a sink has just returned. False for the end. */
static inline bool side_take(Side *side, TupleTableSlot *returned) {
    side->row = side->sink == NULL && !TupIsNull(returned) ? returned : NULL;
    return !TupIsNull(returned);
}

/* False at the end. */
static inline bool side_read(Side *side) {
    side->sink = NULL;
    side->has_ended = !side_take(side, side->has_ended ? NULL : ExecProcNode(side->child));
    return !side->has_ended;
}

static inline void side_let_go(Side *side) {
    side->sink = NULL;
    side->row = NULL;
}

/* Fills `key_values`, with values that are neither compressed nor out of line. They last until the next call. */
extern void side_evaluate_keys(Side *side, TupleTableSlot *row);

/* For keys that the library has found too long: takes the trailing zeros off each numeric. */
extern void side_trim_keys(Side *side);

/* From now on all rows come singly, starting with those that it holds. */
extern void side_stop_runs(Side *side);

/* After that: the next row, or NULL. */
extern TupleTableSlot *side_next_row(Side *side);

extern void side_rescan(Side *side);

#endif
