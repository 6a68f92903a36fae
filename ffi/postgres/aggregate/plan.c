/* Which aggregates can be batched, and the plan node for them. */
#include "aggregate/aggregate.h"

#include "access/table.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"

#include "scan/scan.h"

/* clang-format off */
#define EXTREMES(name, type) {F_MIN_##name, HEAPSCAN_FUNCTION_MIN, HEAPSCAN_TYPE_##type}, {F_MAX_##name, HEAPSCAN_FUNCTION_MAX, HEAPSCAN_TYPE_##type}
#define NUMBERS(type) \
    EXTREMES(type, type), {F_SUM_##type, HEAPSCAN_FUNCTION_SUM, HEAPSCAN_TYPE_##type}, {F_AVG_##type, HEAPSCAN_FUNCTION_AVERAGE, HEAPSCAN_TYPE_##type}

static const struct {
    Oid aggregate;
    heapscan_function function;
    heapscan_type type;
} kernels[] = {
    {F_COUNT_, HEAPSCAN_FUNCTION_COUNT, HEAPSCAN_TYPE_OTHER}, {F_COUNT_ANY, HEAPSCAN_FUNCTION_COUNT, HEAPSCAN_TYPE_OTHER},
    NUMBERS(INT2), NUMBERS(INT4), NUMBERS(INT8), NUMBERS(FLOAT4), NUMBERS(FLOAT8), NUMBERS(NUMERIC),
    EXTREMES(OID, OID), EXTREMES(DATE, DATE), EXTREMES(TIME, TIME),
    EXTREMES(TIMESTAMP, TIMESTAMP), EXTREMES(TIMESTAMPTZ, TIMESTAMP),
};
/* clang-format on */

Fold *fold_of(const Aggref *call, heapscan_function *function) {
    for (size_t i = 0; i < lengthof(kernels); i++) {
        if (kernels[i].aggregate != call->aggfnoid)
            continue;

        Fold *fold = palloc0(sizeof(Fold));

        *function = kernels[i].function;
        fold->argument = call->args ? linitial_node(TargetEntry, call->args)->expr : NULL;
        fold->condition = call->aggfilter;
        fold->type = kernels[i].type;
        fold->may_overflow = (fold->type == HEAPSCAN_TYPE_FLOAT4 || fold->type == HEAPSCAN_TYPE_FLOAT8) &&
                             (*function == HEAPSCAN_FUNCTION_SUM || *function == HEAPSCAN_FUNCTION_AVERAGE);
        return fold;
    }
    return NULL;
}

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

bool passes_rows_through(const Plan *plan) {
    /* An asynchronous Append interleaves its children by timing, which folding would change. */
    if (IsA(plan, Append))
        return ((const Append *)plan)->nasyncplans == 0;
    return IsA(plan, Result) && plan->lefttree && plan->qual == NIL && has_plain_outputs(plan);
}

static bool plan_folds(Plan *plan, List *folds, List *range_table) {
    bool any_folds = false;
    ListCell *cell;

    if (is_batch_scan(plan)) {
        Relation relation = table_open(rt_fetch(((Scan *)plan)->scanrelid, range_table)->relid, NoLock);

        any_folds = scan_plan_folds(plan, relation, folds_below(folds, plan));
        table_close(relation, NoLock);
    } else if (passes_rows_through(plan)) {
        folds = folds_below(folds, plan);
        foreach (cell, IsA(plan, Append) ? ((Append *)plan)->appendplans : list_make1(plan->lefttree))
            any_folds |= plan_folds(lfirst(cell), folds, range_table);
    }
    return any_folds;
}

/* Gathers the different calls in the order of their numbers, in which the server evaluates them. */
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

static List *calls_of(const Agg *aggregate) {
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
        heapscan_function function;

        if (call->aggdistinct != NIL || call->aggorder != NIL)
            return "a call has DISTINCT or ORDER BY";
        folds = lappend(folds, fold_of(call, &function));
        if (llast(folds) == NULL)
            return "a function has no kernel";
    }
    if (folds == NIL || !plan_folds(aggregate->plan.lefttree, folds, range_table))
        return "no batched scan directly below it can compute its arguments";
    return NULL;
}

/* The node's scan tuple is its calls' results. The target list and HAVING are evaluated over that. */
static Node *refer_to_results(Node *node, void *results) {
    ListCell *cell;

    if (node == NULL || !IsA(node, Aggref))
        return expression_tree_mutator(node, refer_to_results, results);
    foreach (cell, (List *)results)
        if (((Aggref *)lfirst_node(TargetEntry, cell)->expr)->aggno == ((Aggref *)node)->aggno)
            return (Node *)makeVarFromTargetEntry(INDEX_VAR, lfirst(cell));
    elog(ERROR, "heapscan: an aggregate call was not gathered");
}

Plan *make_aggregate_plan(const Agg *aggregate) {
    CustomScan *plan = makeNode(CustomScan);
    List *results = NIL;
    ListCell *cell;

    foreach (cell, calls_of(aggregate))
        results = lappend(results, makeTargetEntry(lfirst(cell), list_length(results) + 1, NULL, false));
    plan->scan.plan = aggregate->plan;
    NodeSetTag(plan, T_CustomScan);
    plan->scan.plan.targetlist = (List *)refer_to_results((Node *)aggregate->plan.targetlist, results);
    plan->scan.plan.qual = (List *)refer_to_results((Node *)aggregate->plan.qual, results);
    plan->custom_scan_tlist = results;
    plan->methods = &aggregate_plan_methods;
    return &plan->scan.plan;
}
