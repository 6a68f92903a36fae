#include "planner/winners.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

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

static List *outputs_below(const Sort *sort) {
    return get_tlist_exprs(outputs_passed_on(sort->plan.lefttree), true);
}

static List *keys_of(const Sort *sort) {
    List *outputs = outputs_below(sort), *keys = NIL;

    for (int i = 0; i < sort->numCols; i++)
        keys = append_sort_key(keys, list_nth(outputs, sort->sortColIdx[i] - 1), sort->sortOperators[i]);
    return keys;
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

/* For DISTINCT ON, or a window with a run condition. */
static WinnerOptions first_rows_of_keys(const Surroundings *around, const Plan *plan, const Sort *sort) {
    const Unique *unique = (const Unique *)plan;
    const WindowAgg *window = (const WindowAgg *)plan;
    int64 count = IsA(plan, Unique) ? 1 : rows_of_partition(window);
    List *types = IsA(plan, Unique) ? types_of_keys(sort, unique->numCols, unique->uniqColIdx, unique->uniqOperators,
                                                    unique->uniqCollations)
                                    : types_of_keys(sort, window->partNumCols, window->partColIdx,
                                                    window->partOperators, window->partCollations);

    /* The Sort's choice among rows that tie depends on all of its rows. */
    if (count < 1 || count > MOST_WINNERS ||
        !are_ties_alike(around, sort->plan.lefttree, keys_of(sort), outputs_below(sort)))
        return (WinnerOptions){0};
    return (WinnerOptions){.key_types = types, .count = count};
}

/* All that an aggregate computes from its rows, over the outputs of the scan below its Gather Merge and its Sort. */
static Node *expressions_of_aggregate(const Agg *aggregate, const Sort *sort) {
    const Plan *gather = aggregate->plan.lefttree;
    List *inputs = outputs_passed_on(gather);
    List *expressions = list_make2(aggregate->plan.targetlist, aggregate->plan.qual);

    for (int i = 0; i < aggregate->numCols; i++)
        expressions = lappend(expressions, list_nth(inputs, aggregate->grpColIdx[i] - 1));
    return substitute_outputs(substitute_outputs((Node *)expressions, gather), &sort->plan);
}

typedef struct SortedRows {
    const Plan *scan;
    List *keys;
    /* The same over the scan's own columns. A call computes its argument again, though the rows are sorted by it. */
    List *computed_keys;
} SortedRows;

static bool reads_more_than_keys(Node *node, void *context) {
    const SortedRows *rows = context;

    if (node == NULL)
        return false;
    if (IsA(node, Var))
        return !list_member(rows->keys, node);
    if (list_member(rows->computed_keys, substitute_outputs(node, rows->scan)) && !contain_mutable_functions(node))
        return false;
    return expression_tree_walker(node, reads_more_than_keys, context);
}

static bool sees_only_keys(const Surroundings *around, const Agg *aggregate, const Sort *sort) {
    SortedRows rows = {.scan = sort->plan.lefttree, .keys = keys_of(sort)};

    rows.computed_keys = (List *)substitute_outputs((Node *)rows.keys, rows.scan);
    return are_ties_alike(around, rows.scan, rows.keys, rows.keys) &&
           !reads_more_than_keys(expressions_of_aggregate(aggregate, sort), &rows);
}

/*
 * The server cannot split a DISTINCT call among workers, so they sort all rows for the leader. If a repeated row makes
 * no difference to any call, each worker need only send it once.
 */
static WinnerOptions different_rows(const Surroundings *around, const Agg *aggregate, const Sort *sort) {
    WinnerOptions winners = {.count = 1};
    ListCell *cell;

    if (around->has_effects || aggregate->groupingSets != NIL)
        return (WinnerOptions){0};
    foreach (cell, calls_of(aggregate)) {
        const Aggref *call = lfirst(cell);

        if (!ignores_repeats(call) ||
            (has_own_order(call) && call_shows_ties(around, call, aggregate->plan.lefttree, false)))
            return (WinnerOptions){0};
    }
    for (int i = 0; i < sort->numCols; i++) {
        Oid equality = get_equality_op_for_ordering_op(sort->sortOperators[i], NULL);

        winners.key_types = lappend_int(winners.key_types, key_type_of(equality, sort->collations[i]));
    }
    if (list_member_int(winners.key_types, HEAPSCAN_TYPE_OTHER) || !sees_only_keys(around, aggregate, sort))
        return (WinnerOptions){0};
    return winners;
}

void choose_winners(const Surroundings *around, const Plan *plan) {
    const Plan *below = plan->lefttree;

    if (IsA(below, GatherMerge) && (IsA(plan, Agg) || has_same_outputs(below)))
        below = below->lefttree;
    if (!IsA(below, Sort) || !is_batch_scan(below->lefttree))
        return;

    const Sort *sort = (const Sort *)below;
    WinnerOptions winners =
        IsA(plan, Agg) ? different_rows(around, (const Agg *)plan, sort) : first_rows_of_keys(around, plan, sort);

    if (winners.key_types == NIL)
        return;
    winners.sort = (Sort *)without_input(below);
    set_winners(below->lefttree, winners);
}
