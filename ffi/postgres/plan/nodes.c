#include "plan/nodes.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

static CustomScan *make_custom_plan(const Plan *replaced, const char *name) {
    CustomScan *plan = makeNode(CustomScan);

    plan->scan.plan = *replaced;
    NodeSetTag(plan, T_CustomScan);
    plan->methods = GetCustomScanMethods(name, false);
    return plan;
}

static bool is_named(const Plan *plan, const char *name) {
    return IsA(plan, CustomScan) && strcmp(((const CustomScan *)plan)->methods->CustomName, name) == 0;
}

bool is_batch_scan(const Plan *plan) {
    return is_named(plan, SCAN_NAME);
}

/* A plan is copied, and sent to workers, so its choices must be nodes. These two alone know their order. */
static List *pack_choices(ScanChoices choices) {
    return list_make2(choices.outputs, list_make3_int(choices.reach, choices.is_below_offset, choices.settings_hold));
}

ScanChoices scan_choices(const Plan *plan) {
    List *packed = ((const CustomScan *)plan)->custom_private;
    List *numbers = lsecond(packed);

    return (ScanChoices){linitial(packed), linitial_int(numbers), lsecond_int(numbers), lthird_int(numbers)};
}

Plan *make_scan_plan(const Scan *scan, ScanChoices choices) {
    CustomScan *plan = make_custom_plan(&scan->plan, SCAN_NAME);

    plan->scan.scanrelid = scan->scanrelid;
    plan->scan.plan.qual = NIL;
    plan->custom_exprs = scan->plan.qual;
    plan->custom_private = pack_choices(choices);
    plan->custom_relids = bms_make_singleton(scan->scanrelid);
    plan->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN;
    return &plan->scan.plan;
}

/* The target list and HAVING are evaluated over the calls' results. */
static Node *refer_to_results(Node *node, void *results) {
    ListCell *cell;

    if (node == NULL || !IsA(node, Aggref))
        return expression_tree_mutator(node, refer_to_results, results);
    foreach (cell, (List *)results)
        if (((Aggref *)lfirst_node(TargetEntry, cell)->expr)->aggno == ((Aggref *)node)->aggno)
            return (Node *)makeVarFromTargetEntry(INDEX_VAR, lfirst(cell));
    elog(ERROR, "heapscan: an aggregate call was not gathered");
}

Plan *make_aggregate_plan(const Agg *aggregate, List *calls) {
    CustomScan *plan = make_custom_plan(&aggregate->plan, AGGREGATE_NAME);
    Agg *replaced = makeNode(Agg);
    List *results = NIL;
    ListCell *cell;

    foreach (cell, calls)
        results = lappend(results, makeTargetEntry(lfirst(cell), list_length(results) + 1, NULL, false));
    plan->scan.plan.targetlist = (List *)refer_to_results((Node *)aggregate->plan.targetlist, results);
    plan->scan.plan.qual = (List *)refer_to_results((Node *)aggregate->plan.qual, results);
    plan->custom_scan_tlist = results;
    *replaced = *aggregate;
    replaced->plan.lefttree = NULL;
    plan->custom_private = list_make1(replaced);
#if PG_VERSION_NUM >= 180000
    /* EXPLAIN calls a custom node disabled if it counts more disabled nodes than its custom plans do. */
    Result *stand_in = makeNode(Result);

    stand_in->plan.disabled_nodes = aggregate->plan.lefttree->disabled_nodes;
    plan->custom_plans = list_make1(stand_in);
#endif
    return &plan->scan.plan;
}

Plan *replaced_plan(Plan *plan) {
    if (is_named(plan, AGGREGATE_NAME)) {
        Plan *aggregate = linitial(((CustomScan *)plan)->custom_private);

        aggregate->lefttree = plan->lefttree;
        return aggregate;
    }
    if (!is_batch_scan(plan))
        return plan;

    SeqScan *scan = makeNode(SeqScan);

    scan->scan = ((CustomScan *)plan)->scan;
    NodeSetTag(scan, T_SeqScan);
    scan->scan.plan.qual = scan_quals(plan);
    return &scan->scan.plan;
}

bool has_plain_outputs(const Plan *plan) {
    ListCell *cell;

    foreach (cell, plan->targetlist) {
        Expr *output = lfirst_node(TargetEntry, cell)->expr;

        while (IsA(output, RelabelType))
            output = ((RelabelType *)output)->arg;
        if (!IsA(output, Var) && !IsA(output, Const))
            return false;
    }
    return true;
}

bool passes_rows_through(const Plan *plan) {
    /* An asynchronous Append interleaves its children by timing, which folding would change. */
    if (IsA(plan, Append))
        return ((const Append *)plan)->nasyncplans == 0;
    return IsA(plan, Result) && plan->lefttree && plan->qual == NIL && has_plain_outputs(plan);
}
