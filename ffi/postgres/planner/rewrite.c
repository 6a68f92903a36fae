/* Walks a finished plan, and swaps in the batch nodes wherever nothing speaks against them. */
#include "planner/planner.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/catalog.h"
#include "miscadmin.h"
#include "optimizer/planner.h"
#include "parser/parsetree.h"
#include "storage/bufmgr.h"

#include "aggregate/aggregate.h"
#include "scan/scan.h"
#include "settings.h"

static planner_hook_type next_planner;

typedef struct Rewrite {
    PlannedStmt *statement;
    bool may_recheck;
} Rewrite;

static void report(const char *table, const char *refusal) {
    if (setting_report_choices)
        ereport(NOTICE, errmsg("heapscan: %s is %s%s", table ? psprintf("scan of \"%s\"", table) : "aggregate",
                               refusal ? "left to the server: " : "batched", refusal ? refusal : ""));
}

/* `share` is how much of the scan the nodes above are expected to read. */
static const char *scan_refusal(const Rewrite *rewrite, Relation relation, double share) {
    if (!setting_enabled)
        return "heapscan.enabled is off";
    /* After a concurrent update such a statement runs its scans again, on rows that they did not read. */
    if (rewrite->may_recheck)
        return "the statement updates, deletes or locks rows";
    if (relation->rd_tableam != GetHeapamTableAmRoutine() || relation->rd_rel->relkind == RELKIND_SEQUENCE)
        return "it is not a heap table";
    /* Some of their rows are overwritten in place, under a reader that holds only a pin. */
    if (IsCatalogRelation(relation))
        return "it is a system catalog";
    if (setting_min_pages == 0)
        return NULL;

    BlockNumber pages = RelationGetNumberOfBlocks(relation);

    if (pages < (BlockNumber)setting_min_pages)
        return "it is smaller than heapscan.min_pages";
    if (pages * share < setting_min_pages)
        return "a LIMIT is expected to stop it within heapscan.min_pages";
    return NULL;
}

static Plan *rewrite_scan(const Rewrite *rewrite, const Plan *parent, Scan *scan, double share) {
    Relation relation = table_open(rt_fetch(scan->scanrelid, rewrite->statement->rtable)->relid, NoLock);
    const char *refusal = scan_refusal(rewrite, relation, share);

    report(RelationGetRelationName(relation), refusal);
    table_close(relation, NoLock);
    return refusal ? &scan->plan : make_scan_plan(scan, parent, outputs_read(parent, &scan->plan));
}

static Plan *rewrite_aggregate(const Rewrite *rewrite, Agg *aggregate) {
    const char *refusal = aggregate_refusal(aggregate, rewrite->statement->rtable);

    report(NULL, refusal);
    return refusal ? &aggregate->plan : make_aggregate_plan(aggregate);
}

/* How much of its outer input a node is expected to read, if `share` of its own output is read. */
static double share_of_input(const Plan *plan, double share) {
    const Plan *input = plan->lefttree;

    switch (nodeTag(plan)) {
    case T_Limit:
        /* The planner has already worked the count and the offset into the node's cost. */
        return input->total_cost > input->startup_cost
                   ? (plan->total_cost - input->startup_cost) / (input->total_cost - input->startup_cost)
                   : 1;
    case T_Append:
    case T_HashJoin:
    case T_NestLoop:
    case T_Result:
    case T_SubqueryScan:
        return share;
    default:
        return 1;
    }
}

static Plan *rewrite_plan(const Rewrite *rewrite, const Plan *parent, Plan *plan, double share) {
    List *children = NIL;
    ListCell *cell;

    check_stack_depth();
    /* Another extension's node may rely on the kind of its children. */
    if (plan == NULL || IsA(plan, CustomScan) || IsA(plan, ForeignScan))
        return plan;
    if (IsA(plan, SeqScan))
        return rewrite_scan(rewrite, parent, (Scan *)plan, share);

    share = share_of_input(plan, share);
    if (IsA(plan, Append))
        children = ((Append *)plan)->appendplans;
    else if (IsA(plan, MergeAppend))
        children = ((MergeAppend *)plan)->mergeplans;
    else if (IsA(plan, SubqueryScan))
        ((SubqueryScan *)plan)->subplan = rewrite_plan(rewrite, plan, ((SubqueryScan *)plan)->subplan, share);
    foreach (cell, children)
        lfirst(cell) = rewrite_plan(rewrite, plan, lfirst(cell), share);
    plan->lefttree = rewrite_plan(rewrite, plan, plan->lefttree, share);
    plan->righttree = rewrite_plan(rewrite, plan, plan->righttree, 1);

    if (IsA(plan, Agg) && !DO_AGGSPLIT_COMBINE(((Agg *)plan)->aggsplit))
        return rewrite_aggregate(rewrite, (Agg *)plan);
    return plan;
}

static bool changes_rows(const Plan *plan) {
    return plan && IsA(plan, ModifyTable) && ((const ModifyTable *)plan)->operation != CMD_INSERT;
}

static PlannedStmt *plan_in_batches(Query *query, const char *text, int options, ParamListInfo parameters) {
    PlannedStmt *statement = (next_planner ? next_planner : standard_planner)(query, text, options, parameters);
    Rewrite rewrite = {statement, statement->rowMarks != NIL || changes_rows(statement->planTree)};
    ListCell *cell;

    if (!setting_enabled && !setting_report_choices)
        return statement;
    foreach (cell, statement->subplans)
        rewrite.may_recheck |= changes_rows(lfirst(cell));
    statement->planTree = rewrite_plan(&rewrite, NULL, statement->planTree, 1);
    foreach (cell, statement->subplans)
        lfirst(cell) = rewrite_plan(&rewrite, NULL, lfirst(cell), 1);
    return statement;
}

void install_planner_hook(void) {
    next_planner = planner_hook;
    planner_hook = plan_in_batches;
}
