#include "planner/winners.h"

#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"

#include "aggregate/functions.h"
#include "glue/column_index.h"
#include "planner/order.h"
#include "translate/functions.h"

/* A row that gets in is compared with all that its key has. */
#define MOST_WINNERS 16

static bool is_row_number(const Expr *expression) {
    return IsA(expression, WindowFunc) && ((const WindowFunc *)expression)->winfnoid == F_ROW_NUMBER;
}

/* How many rows of a partition pass a condition; or 0 if it is not known. */
static int64 rows_passing(const Expr *condition) {
    const OpExpr *test = (const OpExpr *)condition;
    NativeFunction native;

    if (!IsA(test, OpExpr) || !find_native_function(test->opfuncid, InvalidOid, &native) || !comparison_of(&native))
        return 0;

    bool is_mirrored = is_row_number(lsecond(test->args));
    const Const *limit = list_nth(test->args, is_mirrored ? 0 : 1);
    bool is_strict = native.scalar == (is_mirrored ? HEAPSCAN_SCALAR_GREATER : HEAPSCAN_SCALAR_LESS);

    if (!is_row_number(list_nth(test->args, is_mirrored ? 1 : 0)) || !IsA(limit, Const) || limit->constisnull ||
        (!is_strict &&
         native.scalar != (is_mirrored ? HEAPSCAN_SCALAR_GREATER_OR_EQUAL : HEAPSCAN_SCALAR_LESS_OR_EQUAL)))
        return 0;
    return Max(glue_word(limit->constvalue, limit->constlen), 0) - is_strict;
}

/* The topmost window drops the rest of a partition at the first row that fails its run condition. */
static int64 rows_of_partition(const WindowAgg *window) {
    ListCell *cell;

    if (!window->topWindow || window->runConditionOrig == NIL)
        return 0;
    /* It computes its outputs for that row too. */
    foreach (cell, window->plan.targetlist) {
        Expr *output = without_relabeling(lfirst_node(TargetEntry, cell)->expr);

        if (!IsA(output, Var) && !IsA(output, Const) && !is_row_number(output))
            return 0;
    }
    return rows_passing(linitial(window->runConditionOrig));
}

/* The types of the keys, which must be the Sort's first columns. NIL unless the library can compare them all. */
static List *types_of_keys(const Sort *sort, int count, const AttrNumber *columns, const Oid *operators,
                           const Oid *collations) {
    List *types = NIL;

    for (int i = 0; i < count; i++) {
        heapscan_type type = key_type_of(operators[i], collations[i]);

        if (count >= sort->numCols || sort->sortColIdx[i] != columns[i] || type == HEAPSCAN_TYPE_OTHER)
            return NIL;
        types = lappend_int(types, type);
    }
    return types;
}

/* The Sort's choice among rows that tie depends on all of its rows. */
static bool has_sure_order(const Surroundings *around, const Sort *sort, const Plan *scan) {
    List *keys = NIL, *outputs = NIL;
    ListCell *cell;

    foreach (cell, outputs_passed_on(scan))
        outputs = lappend(outputs, lfirst_node(TargetEntry, cell)->expr);
    for (int i = 0; i < sort->numCols; i++)
        keys = append_sort_key(keys, list_nth(outputs, sort->sortColIdx[i] - 1), sort->sortOperators[i]);
    return are_ties_alike(around, scan, keys, outputs);
}

static bool has_same_outputs(const Plan *plan) {
    ListCell *cell;

    foreach (cell, plan->targetlist) {
        const Var *output = (Var *)lfirst_node(TargetEntry, cell)->expr;

        if (!IsA(output, Var) || output->varattno != foreach_current_index(cell) + 1)
            return false;
    }
    return true;
}

void choose_winners(const Surroundings *around, const Plan *plan) {
    const Unique *unique = (const Unique *)plan;
    const WindowAgg *window = (const WindowAgg *)plan;
    const Plan *below = plan->lefttree;

    if (IsA(below, GatherMerge) && has_same_outputs(below))
        below = below->lefttree;
    if (!IsA(below, Sort) || !is_batch_scan(below->lefttree))
        return;

    const Sort *sort = (const Sort *)below;
    int64 count = IsA(plan, Unique) ? 1 : rows_of_partition(window);
    List *types = IsA(plan, Unique) ? types_of_keys(sort, unique->numCols, unique->uniqColIdx, unique->uniqOperators,
                                                    unique->uniqCollations)
                                    : types_of_keys(sort, window->partNumCols, window->partColIdx,
                                                    window->partOperators, window->partCollations);

    if (count >= 1 && count <= MOST_WINNERS && types != NIL && has_sure_order(around, sort, below->lefttree))
        set_winners(below->lefttree,
                    (WinnerOptions){.sort = (Sort *)without_input(below), .key_types = types, .count = count});
}
