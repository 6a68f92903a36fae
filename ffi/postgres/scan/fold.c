/* Adding a scan's rows straight to the accumulators of an aggregate above it. */
#include "scan/state.h"

#include "executor/executor.h"
#include "miscadmin.h"

typedef struct BatchFold {
    heapscan_accumulator *accumulator;
    heapscan_expr argument, condition; /* Each may be HEAPSCAN_NO_ARGUMENT. */
    bool may_be_undecided;
    uint64 rows; /* Those of the current batch that pass the condition. */
} BatchFold;

static List *expressions_of(List *folds) {
    List *expressions = NIL;
    ListCell *cell;

    foreach (cell, folds)
        expressions =
            lappend(lappend(expressions, ((Fold *)lfirst(cell))->argument), ((Fold *)lfirst(cell))->condition);
    return expressions;
}

/* A list of BatchFold, or NIL if one of them has no kernel. */
static List *translate_folds(Translator *translator, List *folds) {
    List *translated = NIL;
    ListCell *cell;

    foreach (cell, folds) {
        const Fold *fold = lfirst(cell);
        BatchFold *each = palloc(sizeof(BatchFold));

        *each = (BatchFold){fold->accumulator, HEAPSCAN_NO_ARGUMENT, HEAPSCAN_NO_ARGUMENT, false, 0};
        if ((fold->condition && !translate_expr(translator, fold->condition, HEAPSCAN_TYPE_BOOL, &each->condition)) ||
            (fold->argument && !translate_expr(translator, fold->argument, fold->type, &each->argument)))
            return NIL;
        each->may_be_undecided =
            fold->argument && (column_of(fold->argument) < 0 || fold->type == HEAPSCAN_TYPE_NUMERIC);
        translated = lappend(translated, each);
    }
    return translated;
}

bool scan_plan_folds(Plan *plan, Relation relation, List *folds) {
    CustomScan *scan = (CustomScan *)plan;
    int nodes = nodes_needed(expressions_of(folds));
    Translator translator = start_translation(RelationGetDescr(relation), nodes);

    if (!has_plain_outputs(plan) || translate_folds(&translator, folds) == NIL)
        return false;
    intVal(list_nth(scan->custom_private, PRIVATE_FOLD_NODES)) = nodes;
    return true;
}

/* Evaluates the conditions and arguments for `rows`, and returns those that only the server can. */
static uint64 evaluate_folds(BatchScan *scan, uint64 rows) {
    uint64 undecided = 0;
    ListCell *cell;

    foreach (cell, scan->folds) {
        BatchFold *fold = lfirst(cell);
        heapscan_outcome outcome;

        fold->rows = rows & ~undecided;
        if (fold->condition != HEAPSCAN_NO_ARGUMENT) {
            CALL_FOR(scan, heapscan_scan_evaluate, fold->condition, fold->rows, &outcome);
            fold->rows = outcome.truth;
            undecided |= outcome.undecided;
        }
        if (fold->may_be_undecided) {
            CALL_FOR(scan, heapscan_scan_evaluate, fold->argument, fold->rows, &outcome);
            undecided |= outcome.undecided;
        }
    }
    return undecided;
}

static void fold_rows(BatchScan *scan, uint64 rows) {
    ListCell *cell;

    foreach (cell, scan->folds) {
        const BatchFold *fold = lfirst(cell);

        if ((rows & fold->rows) != 0)
            CALL_FOR(scan, heapscan_scan_fold, fold->accumulator, fold->argument, rows & fold->rows);
    }
    COUNT(scan, tuplecount, pg_popcount64(rows));
}

static void filter_and_fold(BatchScan *scan, uint64 rows) {
    uint64 passed = 0;

    for_each_row (row, rows) {
        CHECK_FOR_INTERRUPTS();
        passed |= (uint64)row_qualifies(scan, row) << row;
        /* An overflow must be raised before the quals of the next row have any effect. */
        if (scan->folds_may_overflow && passed != 0) {
            fold_rows(scan, passed);
            passed = 0;
        }
    }
    fold_rows(scan, passed);
}

/* Takes the place of `next_row`. */
static TupleTableSlot *fold_until_undecided(PlanState *node) {
    BatchScan *scan = (BatchScan *)node;

    for (;;) {
        if (scan->ahead == 0) {
            if (!next_batch(scan, true))
                return NULL;
            scan->undecided |= evaluate_folds(scan, scan->passed);
        }

        uint64 undecided = scan->ahead & scan->undecided;
        uint64 run = scan->ahead & (undecided - 1) & ~undecided;

        if (scan->filter.by_row)
            filter_and_fold(scan, run);
        else
            fold_rows(scan, run);
        scan->ahead &= ~run;
        if (undecided != 0) {
            CHECK_FOR_INTERRUPTS();
            scan->ahead &= scan->ahead - 1;
            if (row_qualifies(scan, pg_rightmost_one_pos64(undecided))) {
                COUNT(scan, ROWS_HANDED_BACK, (scan->passed & undecided & -undecided) != 0);
                return project_row(scan);
            }
        }
    }
}

void scan_offer_folds(PlanState *node, List *folds) {
    BatchScan *scan = (BatchScan *)node;
    Filter *filter = &scan->filter;
    ListCell *cell;

    if (!has_plain_outputs(node->plan))
        return;

    int qual_operands = list_length(filter->translator.operands);

    scan->folds = translate_folds(&filter->translator, folds);
    /* Folds are evaluated ahead of row-by-row quals, for rows that the server may never bring to them. */
    for_each_from(cell, filter->translator.operands, qual_operands)((Operand *)lfirst(cell))->runs_ahead =
        filter->by_row != NULL;
    if (scan->folds == NIL) {
        filter->translator.operands = list_truncate(filter->translator.operands, qual_operands);
        return;
    }
    foreach (cell, folds)
        scan->folds_may_overflow |= ((Fold *)lfirst(cell))->may_overflow;
    scan->folded_columns = columns_of(scan, expressions_of(folds));
    choose_columns(scan, true);
    ExecSetExecProcNode(node, fold_until_undecided);
}
