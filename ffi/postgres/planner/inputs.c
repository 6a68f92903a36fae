#include "planner/inputs.h"

#include "access/transam.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "settings.h"
#include "translate/harmless.h"

/* A node counts as one of heapscan.min_pages for so many of its rows, or so much of its cost. */
#define ROWS_PER_PAGE 256
#define COST_PER_PAGE 64

bool is_small(double rows, Cost cost) {
    return rows < (double)setting_min_pages * ROWS_PER_PAGE && cost < (double)setting_min_pages * COST_PER_PAGE;
}

static bool hides_calls(Node *node, void *context) {
    if (node == NULL)
        return false;
    if (IsA(node, SubPlan) || IsA(node, CoerceToDomain))
        return true;
    if (IsA(node, Aggref) && ((Aggref *)node)->aggfnoid >= FirstGenbkiObjectId)
        return true;
    if (IsA(node, WindowFunc) && ((WindowFunc *)node)->winfnoid >= FirstGenbkiObjectId)
        return true;
    return expression_tree_walker(node, hides_calls, context);
}

bool may_be_volatile(Node *expression) {
    return contain_volatile_functions(expression) || hides_calls(expression, NULL);
}

/* Those beside its quals and its target list. False for a node that is not known here. */
static bool find_own_expressions(const Plan *plan, void **expressions) {
    switch (nodeTag(plan)) {
    case T_BitmapHeapScan:
        *expressions = ((const BitmapHeapScan *)plan)->bitmapqualorig;
        return true;
    case T_CustomScan:
        if (is_batch_scan(plan) || is_batch_index_scan(plan))
            *expressions = all_scan_quals(plan);
        else if (is_batch_join(plan))
            *expressions = list_make2(((const CustomScan *)plan)->custom_exprs, join_options(plan).join->hashclauses);
        else
            *expressions = ((const CustomScan *)plan)->custom_scan_tlist;
        return has_pipeline(plan) || is_batch_aggregate(plan) || is_batch_unnest(plan);
    case T_FunctionScan:
        *expressions = ((const FunctionScan *)plan)->functions;
        return true;
    case T_HashJoin:
        *expressions = list_make2(((const Join *)plan)->joinqual, ((const HashJoin *)plan)->hashclauses);
        return true;
    case T_IndexOnlyScan:
        *expressions = ((const IndexOnlyScan *)plan)->indexqual;
        return true;
    case T_IndexScan:
        *expressions = ((const IndexScan *)plan)->indexqualorig;
        return true;
    case T_Limit:
        *expressions = list_make2(((const Limit *)plan)->limitOffset, ((const Limit *)plan)->limitCount);
        return true;
    case T_MergeJoin:
        *expressions = list_make2(((const Join *)plan)->joinqual, ((const MergeJoin *)plan)->mergeclauses);
        return true;
    case T_NestLoop:
        *expressions = ((const Join *)plan)->joinqual;
        return true;
    case T_Result:
        *expressions = ((const Result *)plan)->resconstantqual;
        return true;
    case T_ValuesScan:
        *expressions = ((const ValuesScan *)plan)->values_lists;
        return true;
    case T_WindowAgg:
        *expressions = list_make2(((const WindowAgg *)plan)->startOffset, ((const WindowAgg *)plan)->endOffset);
        return true;
    case T_Agg:
    case T_Append:
    case T_BitmapAnd:
    case T_BitmapIndexScan:
    case T_BitmapOr:
    case T_CteScan:
    case T_Gather:
    case T_GatherMerge:
    case T_Group:
    case T_Hash:
    case T_IncrementalSort:
    case T_Material:
    case T_Memoize:
    case T_MergeAppend:
    case T_ProjectSet:
    case T_SeqScan:
    case T_SetOp:
    case T_Sort:
    case T_SubqueryScan:
    case T_Unique:
        return true;
    default:
        return false;
    }
}

bool has_parameters(Node *node, void *context) {
    if (node == NULL)
        return false;
    if (IsA(node, SubPlan) || (IsA(node, Param) && ((Param *)node)->paramkind == PARAM_EXEC))
        return true;
    return expression_tree_walker(node, has_parameters, context);
}

static List *children_of(const Plan *plan) {
    if (IsA(plan, SubqueryScan))
        return list_make1(((const SubqueryScan *)plan)->subplan);
    if (IsA(plan, MergeAppend))
        return ((const MergeAppend *)plan)->mergeplans;
    return plan->righttree != NULL ? list_make2(plan->lefttree, plan->righttree) : inputs_of(plan);
}

static bool any_calls(List *plans, bool (*test)(Node *), bool *runs_subqueries) {
    ListCell *cell;

    check_stack_depth();
    foreach (cell, plans) {
        const Plan *plan = lfirst(cell);
        void *own = NULL;

        /* The planner leaves a gap for a subquery that it has dropped. */
        if (plan == NULL)
            continue;
        if (!find_own_expressions(plan, &own))
            return true;

        Node *expressions = (Node *)list_make3(plan->qual, plan->targetlist, own);

        *runs_subqueries = *runs_subqueries || IsA(plan, CteScan) || has_parameters(expressions, NULL);
        if (test(expressions) || any_calls(children_of(plan), test, runs_subqueries))
            return true;
    }
    return false;
}

/* A node that runs one of the statement's subqueries is taken to run them all. */
bool input_calls(const Surroundings *around, const Plan *plan, bool (*test)(Node *)) {
    bool runs_subqueries = false;

    return any_calls(list_make1(unconstify(Plan *, plan)), test, &runs_subqueries) ||
           (runs_subqueries && any_calls(around->statement->subplans, test, &runs_subqueries));
}

static bool may_harm(Node *expression) {
    return !is_harmless(expression);
}

bool input_may_fail(const Surroundings *around, const Plan *plan) {
    return input_calls(around, plan, may_harm);
}
