#include "planner/aggregates.h"

#include "access/table.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"

#include "aggregate/functions.h"

static bool some_scan_can_fold(Plan *plan, List *folds, List *range_table) {
    ListCell *cell;

    if (is_batch_scan(plan)) {
        Relation relation = table_open(rt_fetch(((Scan *)plan)->scanrelid, range_table)->relid, NoLock);
        bool can = can_fold(plan, relation, folds_below(folds, plan));

        table_close(relation, NoLock);
        return can;
    }
    if (!passes_rows_through(plan))
        return false;
    folds = folds_below(folds, plan);
    foreach (cell, IsA(plan, Append) ? ((Append *)plan)->appendplans : list_make1(plan->lefttree))
        if (some_scan_can_fold(lfirst(cell), folds, range_table))
            return true;
    return false;
}

/* Gathers the different calls in the order of their numbers. */
static bool gather_calls(Node *node, void *context) {
    List **calls = context;
    int place = 0;

    if (node == NULL)
        return false;
    if (!IsA(node, Aggref))
        return expression_tree_walker(node, gather_calls, calls);
    while (place < list_length(*calls) && list_nth_node(Aggref, *calls, place)->aggno < ((Aggref *)node)->aggno)
        place++;
    if (place == list_length(*calls) || list_nth_node(Aggref, *calls, place)->aggno != ((Aggref *)node)->aggno)
        *calls = list_insert_nth(*calls, place, node);
    return false;
}

List *calls_of(const Agg *aggregate) {
    List *calls = NIL;

    gather_calls((Node *)list_make2(aggregate->plan.targetlist, aggregate->plan.qual), &calls);
    return calls;
}

static bool reads_input_row(Node *node, void *context) {
    if (node == NULL || IsA(node, Aggref))
        return false;
    return IsA(node, Var) || IsA(node, GroupingFunc) || expression_tree_walker(node, reads_input_row, context);
}

const char *aggregate_refusal(const Agg *aggregate, List *range_table) {
    List *folds = NIL;
    ListCell *cell;

    if (aggregate->aggstrategy != AGG_PLAIN || aggregate->groupingSets != NIL ||
        reads_input_row((Node *)list_make2(aggregate->plan.targetlist, aggregate->plan.qual), NULL))
        return "it has groups";
    foreach (cell, calls_of(aggregate)) {
        const Aggref *call = lfirst(cell);
        const NativeAggregate *native = find_native_aggregate(call->aggfnoid);

        if (call->aggdistinct != NIL || call->aggorder != NIL)
            return "a call has DISTINCT or ORDER BY";
        if (native == NULL || !is_original_aggregate(call->aggfnoid))
            return "a function has no kernel";
        folds = lappend(folds, fold_of(call, native));
    }
    if (folds == NIL || !some_scan_can_fold(aggregate->plan.lefttree, folds, range_table))
        return "no batched scan directly below it can compute its arguments";
    return NULL;
}
