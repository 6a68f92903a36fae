/*
 * The sink below an aggregate, which adds rows straight to its accumulators. It returns only the rows that the
 * server must evaluate, after it has folded all before them, so the order of rows is kept.
 */
#ifndef HEAPSCAN_SINK_FOLD_H
#define HEAPSCAN_SINK_FOLD_H

#include "scan/scan.h"

#define FOLD_SINK_LABEL "Folds into Aggregate"

/* One aggregate call. */
typedef struct Fold {
    Expr *argument, *condition; /* NULL for count(*), and without FILTER. */
    heapscan_type type;
    heapscan_accumulator *accumulator;
    bool may_overflow;

    /* Each scan has a copy, and fills in the rest. */
    heapscan_expr argument_node, condition_node; /* Each may be HEAPSCAN_NO_ARGUMENT. */
    bool may_be_undecided;
    uint64 rows; /* Those of the current batch that pass the condition. */
} Fold;

/* Copies folds over `input`'s output, and restates them in terms of what `input` itself reads. */
extern List *folds_below(List *folds, const Plan *input);

/* For the planner: whether a scan could take these folds over its table. */
extern bool can_fold(const Plan *scan, Relation relation, List *folds);

extern Sink *make_fold_sink(List *folds);

#endif
