#include "sink/fold.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

/* Folds are evaluated ahead of row-by-row quals. That is in vain if those pass less than one row in so many. */
#define ROWS_PER_PASSING_ROW 16

typedef struct FoldSink {
    Sink sink;
    List *folds;
    bool may_overflow;
    bool is_folding;        /* In the current batch. Otherwise its rows are returned. */
    int offered, qualified; /* Rows of the last batch, before and after the row-by-row quals. */
} FoldSink;

static Node *substitute_outputs(Node *node, void *input) {
    if (node && IsA(node, Var) && ((Var *)node)->varno == OUTER_VAR)
        return (Node *)list_nth_node(TargetEntry, ((Plan *)input)->targetlist, ((Var *)node)->varattno - 1)->expr;
    return expression_tree_mutator(node, substitute_outputs, input);
}

List *folds_below(List *folds, const Plan *input) {
    List *restated = NIL;
    ListCell *cell;

    foreach (cell, folds) {
        Fold *fold = palloc(sizeof(Fold));

        *fold = *(Fold *)lfirst(cell);
        fold->argument = (Expr *)substitute_outputs((Node *)fold->argument, (void *)input);
        fold->condition = (Expr *)substitute_outputs((Node *)fold->condition, (void *)input);
        restated = lappend(restated, fold);
    }
    return restated;
}

static List *expressions_of(List *folds) {
    List *expressions = NIL;
    ListCell *cell;

    foreach (cell, folds) {
        const Fold *fold = lfirst(cell);

        expressions = lappend(expressions, fold->argument);
        expressions = lappend(expressions, fold->condition);
    }
    return expressions;
}

static bool translate_folds(Translator *translator, List *folds) {
    ListCell *cell;

    foreach (cell, folds) {
        Fold *fold = lfirst(cell);

        fold->condition_node = HEAPSCAN_NO_ARGUMENT;
        fold->argument_node = HEAPSCAN_NO_ARGUMENT;
        if (fold->condition && !translate_expr(translator, fold->condition, HEAPSCAN_TYPE_BOOL, &fold->condition_node))
            return false;
        if (fold->argument == NULL)
            continue;
        if (!translate_expr(translator, fold->argument, fold->type, &fold->argument_node))
            return false;

        /* Only a column's NULLs and its by-value datums are sure to be there. */
        bool is_plain = fold->type == HEAPSCAN_TYPE_OTHER || get_typbyval(exprType((Node *)fold->argument));

        fold->may_be_undecided = column_of(fold->argument) < 0 || !is_plain;
    }
    return true;
}

bool can_fold(const Plan *scan, Relation relation, List *folds) {
    Translator translator =
        start_translation(RelationGetDescr(relation), expressions_of(folds), scan_choices(scan).settings_hold);

    return has_plain_outputs(scan) && translate_folds(&translator, folds);
}

static bool prepare_folds(BatchScan *scan, Translator *translator) {
    int first_own = list_length(translator->invariants);

    if (!has_plain_outputs(scan->node.ss.ps.plan) || !translate_folds(translator, ((FoldSink *)scan->sink)->folds))
        return false;
    /* They are evaluated for rows that a row-by-row qual may keep the server from bringing to them. */
    for (int i = first_own; i < list_length(translator->invariants); i++)
        ((Invariant *)list_nth(translator->invariants, i))->runs_ahead = scan->filter.row_quals != NIL;
    return true;
}

static uint64 evaluate_folds(BatchScan *scan, uint64 rows) {
    FoldSink *sink = (FoldSink *)scan->sink;
    uint64 undecided = 0;
    ListCell *cell;

    sink->is_folding = sink->qualified * ROWS_PER_PASSING_ROW >= sink->offered || !setting_adaptive;
    if (!sink->is_folding)
        return 0;
    foreach (cell, sink->folds) {
        Fold *fold = lfirst(cell);
        heapscan_outcome outcome;

        CHECK_FOR_INTERRUPTS();
        fold->rows = rows & ~undecided;
        if (fold->condition_node != HEAPSCAN_NO_ARGUMENT) {
            outcome = evaluate_in_batch(scan, fold->condition_node, fold->rows);
            fold->rows = outcome.truth;
            undecided |= outcome.undecided;
        }
        if (fold->may_be_undecided) {
            outcome = evaluate_in_batch(scan, fold->argument_node, fold->rows);
            undecided |= outcome.undecided;
        }
    }
    return undecided;
}

static void fold_rows(BatchScan *scan, uint64 rows) {
    ListCell *cell;

    foreach (cell, ((FoldSink *)scan->sink)->folds) {
        const Fold *fold = lfirst(cell);

        if ((rows & fold->rows) != 0)
            CALL_FOR(scan, heapscan_scan_fold, fold->accumulator, fold->argument_node, rows & fold->rows);
    }
    COUNT(scan, tuplecount, pg_popcount64(rows));
}

static void filter_and_fold(BatchScan *scan, uint64 rows) {
    FoldSink *sink = (FoldSink *)scan->sink;
    uint64 passed = 0;

    for_each_row (row, rows) {
        CHECK_FOR_INTERRUPTS();
        if (!row_qualifies(scan, row))
            continue;
        sink->qualified++;
        passed |= ROW_BIT(row);
        /* An overflow must be raised before the quals of the next row have any effect. */
        if (sink->may_overflow) {
            fold_rows(scan, passed);
            passed = 0;
        }
    }
    fold_rows(scan, passed);
}

/* Returns the row if it qualifies. The slot has been filled for the quals at most, and not for the aggregate. */
static TupleTableSlot *hand_over(BatchScan *scan, int row) {
    CHECK_FOR_INTERRUPTS();
    scan->batch.ahead &= ~ROW_BIT(row);
    if (!row_qualifies(scan, row))
        return NULL;
    ((FoldSink *)scan->sink)->qualified++;
    /* A row that only a fold left undecided counts once it qualifies: row security may yet hide it. */
    if (scan->batch.passed & scan->batch.undecided & ROW_BIT(row))
        note_hand_back(scan);
    if (!scan->slot.has_other_values && scan->sink_works)
        slot_leave_to_server(&scan->slot, scan->library, &scan->source.page);
    return project_row(scan);
}

static TupleTableSlot *fold_until_undecided(PlanState *node) {
    BatchScan *scan = (BatchScan *)node;
    FoldSink *sink = (FoldSink *)scan->sink;
    Batch *batch = &scan->batch;

    for (;;) {
        if (batch->ahead == 0) {
            if (!next_batch(scan, true))
                return NULL;
            sink->offered = scan->filter.row_quals != NIL ? pg_popcount64(batch->ahead) : 0;
            sink->qualified = 0;
        }

        uint64 returned = batch->ahead & (sink->is_folding ? batch->undecided : PG_UINT64_MAX);
        uint64 folded = rows_before_first(batch->ahead, returned);

        if (folded != 0 && scan->filter.row_quals != NIL)
            filter_and_fold(scan, folded);
        else if (folded != 0)
            fold_rows(scan, folded);
        batch->ahead &= ~folded;

        TupleTableSlot *slot = returned != 0 ? hand_over(scan, pg_rightmost_one_pos64(returned)) : NULL;

        if (slot != NULL)
            return slot;
    }
}

Sink *make_fold_sink(List *folds) {
    FoldSink *sink = palloc0(sizeof(FoldSink));
    ListCell *cell;

    sink->sink = (Sink){.run = fold_until_undecided,
                        .label = FOLD_SINK_LABEL,
                        .expressions = expressions_of(folds),
                        .takes_rows = true,
                        .prepare = prepare_folds,
                        .evaluate = evaluate_folds};
    sink->folds = folds;
    foreach (cell, folds)
        sink->may_overflow |= ((Fold *)lfirst(cell))->may_overflow;
    return &sink->sink;
}
