#include "plan/nodes.h"

#include "nodes/makefuncs.h"

#include "plan/building.h"

Plan *make_unnest_plan(const Plan *replaced, Expr *call, List *conditions, UnnestOptions options) {
    CustomScan *plan = make_custom_plan(replaced, UNNEST_NAME);
    List *quals = list_concat_copy(conditions, replaced->qual);
    List *outputs = copyObjectImpl(replaced->targetlist);
    Results columns = {0};
    ListCell *cell;

    /* The call stands for the element, as the inner side's column does in a loop. */
    foreach (cell, call != NULL ? outputs : NIL)
        if (equal(lfirst_node(TargetEntry, cell)->expr, call))
            lfirst_node(TargetEntry, cell)->expr = (Expr *)makeVarFromTargetEntry(INNER_VAR, lfirst(cell));
    gather_columns((Node *)list_make2(outputs, quals), &columns);
    plan->scan.plan.targetlist = (List *)refer_to_results((Node *)outputs, &columns);
    plan->scan.plan.qual = (List *)refer_to_results((Node *)quals, &columns);
    foreach (cell, call != NULL ? columns.entries : NIL)
        if (((Var *)lfirst_node(TargetEntry, cell)->expr)->varno == INNER_VAR)
            lfirst_node(TargetEntry, cell)->expr = call;
    plan->custom_scan_tlist = columns.entries;
    plan->custom_private =
        list_make2(without_input(replaced), list_make2_int(options.array_column, options.fills_outer));
    stand_in_for_inputs(plan, replaced);
    return &plan->scan.plan;
}

UnnestOptions unnest_options(const Plan *plan) {
    List *packed = lsecond(((const CustomScan *)plan)->custom_private);

    return (UnnestOptions){.array_column = linitial_int(packed), .fills_outer = lsecond_int(packed)};
}

Plan *replaced_unnest(const Plan *plan) {
    Plan *replaced = linitial(((const CustomScan *)plan)->custom_private);

    replaced->lefttree = plan->lefttree;
    replaced->righttree = plan->righttree;
    return replaced;
}
