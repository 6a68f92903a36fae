#include "planner/inputs.h"

#include "miscadmin.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"

bool may_be_volatile(Node *expression) {
    return contain_volatile_functions(expression) || contain_subplans(expression);
}

/* Those beside its quals and its target list. False for a node that may run what is not below it, as a CTE's scan does.
 */
static bool find_own_expressions(const Plan *plan, void **expressions) {
    switch (nodeTag(plan)) {
    case T_BitmapHeapScan:
        *expressions = ((const BitmapHeapScan *)plan)->bitmapqualorig;
        return true;
    case T_CustomScan:
        if (is_batch_scan(plan))
            *expressions = all_scan_quals(plan);
        else
            *expressions = ((const CustomScan *)plan)->custom_scan_tlist;
        return is_batch_scan(plan) || is_batch_aggregate(plan);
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
    case T_Agg:
    case T_Append:
    case T_BitmapAnd:
    case T_BitmapIndexScan:
    case T_BitmapOr:
    case T_Gather:
    case T_GatherMerge:
    case T_Group:
    case T_Hash:
    case T_IncrementalSort:
    case T_Material:
    case T_Memoize:
    case T_ProjectSet:
    case T_SeqScan:
    case T_Sort:
    case T_SubqueryScan:
    case T_Unique:
        return true;
    default:
        return false;
    }
}

bool input_calls(const Plan *plan, bool (*test)(Node *)) {
    void *own = NULL;
    ListCell *cell;

    check_stack_depth();
    if (!find_own_expressions(plan, &own) || test((Node *)list_make3(plan->qual, plan->targetlist, own)))
        return true;
    foreach (cell, inputs_of(plan))
        if (input_calls(lfirst(cell), test))
            return true;
    if (IsA(plan, SubqueryScan))
        return input_calls(((const SubqueryScan *)plan)->subplan, test);
    return plan->righttree != NULL && input_calls(plan->righttree, test);
}
