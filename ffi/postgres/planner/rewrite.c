/* Walks a finished plan, and swaps in the batch nodes wherever nothing speaks against them. */
#include "planner/rewrite.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/catalog.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "internals/buffers.h"
#include "operation/statistics.h"
#include "planner/aggregates.h"
#include "planner/demand.h"
#include "planner/effects.h"
#include "planner/joins.h"
#include "planner/loops.h"
#include "planner/merges.h"
#include "planner/order.h"
#include "planner/outputs.h"
#include "planner/sets.h"
#include "planner/unnest.h"
#include "planner/winners.h"
#include "settings.h"

/* So many rows of a bitmap count as one of heapscan.min_pages. */
#define BITMAP_ROWS_PER_PAGE 16

typedef struct Rewrite {
    PlannedStmt *statement;
    bool reports;
    List **refusals;
    Effects effects;
    List *unchecked_writes; /* They too may have effects, which is found out only if a node needs to know. */
    bool follows_settings;
    List *fixed_parameters;
} Rewrite;

static Oid table_of(const Rewrite *rewrite, const Scan *scan) {
    return rt_fetch(scan->scanrelid, rewrite->statement->rtable)->relid;
}

static bool scans_table(const Plan *plan) {
    return IsA(plan, SeqScan) || IsA(plan, BitmapHeapScan) || is_index_scan(plan) || is_batch_scan(plan) ||
           is_batch_index_scan(plan);
}

/* NULL if it reads none. */
static const char *first_table(const Rewrite *rewrite, const Plan *plan) {
    while (plan != NULL && !scans_table(plan))
        plan = inputs_of(plan) != NIL ? linitial(inputs_of(plan)) : NULL;
    return plan != NULL ? get_rel_name(table_of(rewrite, (const Scan *)plan)) : NULL;
}

/* A small node has no time to gain, and most statements have only such. So they cost the statistics nothing. */
static void report(const Rewrite *rewrite, const char *node, const Plan *plan, const char *reason) {
    double rows = Max(plan->plan_rows, plan->lefttree != NULL ? plan->lefttree->plan_rows : 0);
    bool matters = reason != NULL && setting_enabled && !is_small(rows, plan->total_cost);

    if (rewrite->refusals == NULL || (!matters && !rewrite->reports))
        return;

    Refusal refusal = {node, first_table(rewrite, plan), reason};

    if (matters)
        *rewrite->refusals = lappend(*rewrite->refusals, memcpy(palloc(sizeof(Refusal)), &refusal, sizeof(Refusal)));
    if (rewrite->reports)
        ereport(NOTICE,
                errmsg("heapscan: %s is %s%s", scans_table(plan) ? psprintf("%s of \"%s\"", node, refusal.table) : node,
                       reason ? "left to the server: " : "batched", reason ? reason : ""),
                !scans_table(plan) && reason && refusal.table ? errdetail("Its first table is \"%s\".", refusal.table)
                                                              : 0);
}

/* One that depends on a parameter is likely to run many times, and to pay for its start only once. */
static bool is_small_bitmap(const Plan *scan, double share) {
    const Plan *indexes = scan->lefttree;

    return IsA(scan, BitmapHeapScan) && bms_is_empty(indexes->extParam) &&
           indexes->plan_rows * share < (double)setting_min_pages * BITMAP_ROWS_PER_PAGE;
}

/* `share` is how much of the scan the nodes above are expected to read. */
static const char *scan_refusal(Relation relation, const Plan *scan, double share) {
    if (!setting_enabled)
        return "heapscan.enabled is off";
    if (relation->rd_tableam != GetHeapamTableAmRoutine() || relation->rd_rel->relkind == RELKIND_SEQUENCE)
        return "it is not a heap table";
    /* Some of their rows are overwritten in place, under a reader that holds only a pin. */
    if (IsCatalogRelation(relation))
        return "it is a system catalog";
#if PG_VERSION_NUM < 170000
    /* A page may then be all-visible with rows that are too new. A sequential scan fails, but this one goes on. */
    if (IsA(scan, BitmapHeapScan) && OldSnapshotThresholdActive())
        return "old_snapshot_threshold is set";
#endif
    if (setting_min_pages == 0)
        return NULL;

    BlockNumber pages = planned_pages(relation);

    if (pages < (BlockNumber)setting_min_pages)
        return "it is smaller than heapscan.min_pages";
    if (pages * share < setting_min_pages)
        return "a LIMIT is expected to stop it within heapscan.min_pages";
    if (is_small_bitmap(scan, share))
        return "its bitmap is expected to have too few rows for heapscan.min_pages";
    return NULL;
}

static Surroundings surroundings(Rewrite *rewrite) {
    ListCell *cell;

    foreach (cell, rewrite->unchecked_writes) {
        Effects effects = effects_of_write(lfirst(cell), rewrite->statement->rtable);

        rewrite->effects = Max(rewrite->effects, effects);
    }
    rewrite->unchecked_writes = NIL;
    return (Surroundings){.statement = rewrite->statement,
                          .has_effects = rewrite->effects != EFFECTS_NONE,
                          .settings_hold = rewrite->effects != EFFECTS_ON_SETTINGS};
}

static BatchScanOptions options_of_scan(Rewrite *rewrite, const Plan *parent, const Plan *scan, ScanKind kind,
                                        Demand demand) {
    return (BatchScanOptions){.kind = kind,
                              .outputs = outputs_read(parent, scan),
                              .extent = demand.extent,
                              .is_below_offset = parent && IsA(parent, Limit) && ((const Limit *)parent)->limitOffset,
                              .settings_hold = surroundings(rewrite).settings_hold,
                              .is_below_top_n = demand.is_top_n,
                              .fixed_parameters = list_copy(rewrite->fixed_parameters),
                              .original = is_index_scan(scan) ? scan : NULL};
}

static Plan *rewrite_scan(Rewrite *rewrite, const Plan *parent, Scan *scan, Demand demand) {
    rewrite->follows_settings = true;
    if (!setting_enabled && !rewrite->reports)
        return &scan->plan;

    Relation relation = table_open(table_of(rewrite, scan), NoLock);
    const char *refusal = scan_refusal(relation, &scan->plan, demand.share);
    ScanKind kind = IsA(scan, BitmapHeapScan) ? SCAN_BITMAP : SCAN_SEQUENTIAL;

    report(rewrite, "scan", &scan->plan, refusal);
    table_close(relation, NoLock);
    return refusal ? &scan->plan : make_scan_plan(scan, options_of_scan(rewrite, parent, &scan->plan, kind, demand));
}

/* As in a correlated subquery, which reads all of its rows each time. A cheap statement has too few such runs. */
static bool repeats_whole_runs(const Rewrite *rewrite, const Plan *scan, Demand demand) {
    bool is_repeated = false;

    if (demand.extent != EXTENT_END || is_small(0, rewrite->statement->planTree->total_cost))
        return false;
    for (int parameter = -1; (parameter = bms_next_member(scan->extParam, parameter)) >= 0;)
        is_repeated |= !list_member_int(rewrite->fixed_parameters, parameter);
    return is_repeated;
}

/* The first tests are cheap, as most index scans find a few rows. */
static const char *index_scan_refusal(Rewrite *rewrite, const Plan *plan, Demand demand, IndexFacts *facts) {
    const char *too_small = "it is expected to be too small for heapscan.min_pages";

    if (demand.needs_place)
        return "a cursor, a merge join or a write may need its place in the index";
    rewrite->follows_settings = true;
    if (!setting_enabled)
        return "heapscan.enabled is off";

    bool is_short = is_small(plan->plan_rows * demand.share, plan->total_cost * demand.share);

    if (is_short && !repeats_whole_runs(rewrite, plan, demand))
        return too_small;

    Surroundings around = surroundings(rewrite);
    IndexScanView view = view_of_index_scan(plan);
    const char *refusal = fetching_refusal(&around, view, facts);

    /* Prefetching a few scattered rows repays what each run costs more. */
    return refusal == NULL && is_short && !may_have_scattered_rows(view, *facts) ? too_small : refusal;
}

static Plan *rewrite_index_scan(Rewrite *rewrite, const Plan *parent, Plan *plan, Demand demand) {
    IndexFacts facts;
    IndexScanView view = view_of_index_scan(plan);
    const char *refusal = index_scan_refusal(rewrite, plan, demand, &facts);

    report(rewrite, "index scan", plan, refusal);
    if (refusal != NULL)
        return plan;

    Surroundings around = surroundings(rewrite);

    if (demand.order == ORDER_FREE && !is_small(plan->plan_rows, plan->total_cost) &&
        prefers_table_order(view, facts) && !may_fail_for_a_row(&around, demand.aggregate))
        return make_scan_plan(&as_bitmap_scan(view)->scan, options_of_scan(rewrite, parent, plan, SCAN_BITMAP, demand));
    return make_index_scan_plan(view, options_of_scan(rewrite, parent, plan, SCAN_INDEX, demand));
}

static Plan *rewrite_aggregate(Rewrite *rewrite, const Plan *parent, Plan *plan, Demand demand) {
    rewrite->follows_settings = true;
    if (!setting_enabled && !rewrite->reports)
        return plan;

    Surroundings around = surroundings(rewrite);
    AggregateOptions options = {
        .extent = demand.sure_extent, .settings_hold = around.settings_hold, .is_below_top_n = demand.is_top_n};
    const char *refusal = NULL;
    Plan *split = has_grouping_sets(plan) && setting_enabled
                      ? split_grouping_sets(&around, (Agg *)plan, options.extent, &refusal)
                      : NULL;

    if (split == NULL && refusal == NULL)
        refusal = aggregate_refusal(&around, parent, plan, &options);
    report(rewrite, "aggregate", plan, refusal);
    if (refusal != NULL)
        return plan;
    return split != NULL ? split : make_aggregate_plan(plan, options);
}

/* For a node whose inputs have been rewritten. */
static Plan *rewrite_node(Rewrite *rewrite, const Plan *parent, Plan *plan, Demand demand) {
    Plan *planned = plan;

    if (is_grouping_node(plan))
        plan = rewrite_aggregate(rewrite, parent, plan, demand);
    if (setting_enabled && (IsA(plan, Unique) || IsA(plan, WindowAgg) || aggregates_sorted_workers(planned))) {
        Surroundings around = surroundings(rewrite);

        choose_winners(&around, planned);
    }
    if ((IsA(plan, NestLoop) || IsA(plan, ProjectSet)) && demand.aggregate != NULL && plan->lefttree != NULL) {
        rewrite->follows_settings = true;
        if (setting_enabled && !is_small(plan->lefttree->plan_rows, plan->lefttree->total_cost))
            return rewrite_unnest(plan);
    }
    return plan;
}

/* Decides before the inputs are rewritten, which a merge join's Sorts are not among. NULL leaves it to the server. */
static HashJoin *choose_join(Rewrite *rewrite, Plan *plan, Demand demand, JoinOptions *options) {
    rewrite->follows_settings = true;
    if (!setting_enabled && !rewrite->reports)
        return NULL;

    Surroundings around = surroundings(rewrite);
    HashJoin *join = IsA(plan, HashJoin) ? (HashJoin *)plan : NULL;
    const char *refusal = "the order of its rows may show";

    *options = (JoinOptions){.original = join == NULL ? plan : NULL,
                             .extent = demand.extent,
                             .sure_extent = demand.sure_extent,
                             .settings_hold = around.settings_hold,
                             .is_below_top_n = demand.is_top_n,
                             .fixed_parameters = list_copy(rewrite->fixed_parameters)};
    if (IsA(plan, MergeJoin) && demand.order == ORDER_FREE)
        join = as_hash_join(&around, (MergeJoin *)plan, &options->is_flipped, &refusal);
    if (IsA(plan, NestLoop))
        refusal = size_refusal(plan, outerPlan(plan)->plan_rows, 0, demand.share);
    if (IsA(plan, NestLoop) && refusal == NULL)
        join = loop_as_join(&around, (NestLoop *)plan, demand.order == ORDER_FREE, &options->loop, &refusal);
    if (join != NULL)
        refusal = join_refusal(&around, join, demand.share, options);
    report(rewrite,
           IsA(plan, HashJoin)    ? "hash join"
           : IsA(plan, MergeJoin) ? "merge join"
                                  : "nested loop",
           plan, refusal);
    return refusal == NULL ? join : NULL;
}

/* A subquery that reads nothing from outside is run once, however often the nodes that use it are. */
static void note_fixed_parameters(Rewrite *rewrite, const Plan *plan) {
    ListCell *cell;

    foreach (cell, plan->initPlan) {
        const SubPlan *subquery = lfirst(cell);
        const Plan *its_plan = list_nth(rewrite->statement->subplans, subquery->plan_id - 1);

        if (its_plan != NULL && bms_is_empty(its_plan->extParam))
            rewrite->fixed_parameters = list_concat(rewrite->fixed_parameters, subquery->setParam);
    }
}

/* Most statements have no aggregate, and need not be looked at for this. */
static OrderUse use_of_order(Rewrite *rewrite, const Plan *plan, OrderUse own) {
    if (!setting_enabled || (own == ORDER_SHOWS && !groups_rows(plan)))
        return ORDER_SHOWS;

    Surroundings around = surroundings(rewrite);

    return use_of_outer_order(&around, plan, own);
}

/*
 * The planner scans an index to spare a DISTINCT call its sort. A batch aggregate hashes the values instead, so the
 * scan may as well go in the table's order.
 */
static void release_index_order(Rewrite *rewrite, const Plan *parent, Plan *plan, Demand demand) {
    IndexFacts facts;

    if (((Agg *)plan)->aggstrategy != AGG_PLAIN || has_grouping_sets(plan) ||
        use_of_order(rewrite, plan, demand.order) != ORDER_OF_KEYS ||
        index_scan_refusal(rewrite, plan->lefttree, (Demand){.share = 1}, &facts) != NULL ||
        !prefers_table_order(view_of_index_scan(plan->lefttree), facts))
        return;

    Surroundings around = surroundings(rewrite);
    AggregateOptions options = {.extent = demand.sure_extent, .settings_hold = around.settings_hold};

    if (is_grouping_node(plan) && !may_fail_for_a_row(&around, plan) &&
        aggregate_refusal(&around, parent, plan, &options) == NULL)
        forget_presorting((Node *)list_make2(plan->targetlist, plan->qual), NULL);
}

static bool may_be_batched_join(const Plan *plan) {
    return IsA(plan, HashJoin) || IsA(plan, MergeJoin) ||
           (IsA(plan, NestLoop) && index_scan_of_loop((const NestLoop *)plan));
}

/* In a plan that has been rewritten before. A loop is judged by the server's index scan, with or without Memoize. */
static void restore_inner_scan(Plan *loop) {
    Plan **scan = IsA(loop->righttree, Memoize) ? &loop->righttree->lefttree : &loop->righttree;

    *scan = replaced_plan(*scan);
}

static Plan *rewrite_plan(Rewrite *rewrite, const Plan *parent, Plan *plan, Demand demand) {
    List *children = NIL;
    ListCell *cell;

    check_stack_depth();
    if (plan == NULL)
        return NULL;
    plan = replaced_plan(plan);
    note_fixed_parameters(rewrite, plan);
    /* Another extension's node may rely on the kind of its children. */
    if (IsA(plan, CustomScan) || IsA(plan, ForeignScan))
        return plan;
    if (IsA(plan, SeqScan) || IsA(plan, BitmapHeapScan))
        return rewrite_scan(rewrite, parent, (Scan *)plan, demand);
    if (is_index_scan(plan))
        return rewrite_index_scan(rewrite, parent, plan, demand);
    if (IsA(plan, Agg) && is_index_scan(plan->lefttree))
        release_index_order(rewrite, parent, plan, demand);
    if (IsA(plan, NestLoop))
        restore_inner_scan(plan);

    JoinOptions options;
    HashJoin *join = may_be_batched_join(plan) ? choose_join(rewrite, plan, demand, &options) : NULL;
    /* A loop reads its outer side as it did. */
    const Plan *reader = join != NULL && !IsA(plan, NestLoop) ? &join->join.plan : plan;

    if (join != NULL)
        plan = &join->join.plan;

    Demand of_outer = demand_on_outer(reader, demand, use_of_order(rewrite, reader, demand.order));
    Demand of_inner = demand_on_inner(plan, demand);

    if (demand.order != ORDER_FREE && drives_join(parent, plan))
        of_outer.order = ORDER_SHOWS;
    if (IsA(plan, Append))
        children = ((Append *)plan)->appendplans;
    else if (IsA(plan, MergeAppend))
        children = ((MergeAppend *)plan)->mergeplans;
    else if (IsA(plan, SubqueryScan))
        ((SubqueryScan *)plan)->subplan = rewrite_plan(rewrite, plan, ((SubqueryScan *)plan)->subplan, of_outer);
    foreach (cell, children)
        lfirst(cell) = rewrite_plan(rewrite, plan, lfirst(cell), of_outer);
    plan->lefttree = rewrite_plan(rewrite, plan, plan->lefttree, of_outer);
    /* A scan finds out which input it is by its address, so the parent must hold the restored node. */
    if (plan->righttree != NULL)
        plan->righttree = replaced_plan(plan->righttree);
    plan->righttree = rewrite_plan(rewrite, plan, plan->righttree, of_inner);
    if (join != NULL)
        return make_join_plan(join, options);
    return rewrite_node(rewrite, parent, plan, demand);
}

static void note_write(Rewrite *rewrite, Plan *plan) {
    if (plan != NULL && IsA(plan, ModifyTable))
        rewrite->unchecked_writes = lappend(rewrite->unchecked_writes, plan);
}

bool rewrite_statement(PlannedStmt *statement, Effects effects, List **refusals) {
    Rewrite rewrite = {.statement = statement,
                       .reports = refusals != NULL && setting_report_choices,
                       .refusals = refusals,
                       .effects = effects};
    Demand of_client = {.share = 1, .extent = EXTENT_AS_ASKED, .sure_extent = EXTENT_AS_ASKED, .needs_place = true};
    /* EXISTS stops at its first row, and a CTE is read only as far as it is needed. */
    Demand of_subquery = {.share = 1, .extent = EXTENT_UNKNOWN, .sure_extent = EXTENT_UNKNOWN};
    ListCell *cell;

    note_write(&rewrite, statement->planTree);
    foreach (cell, statement->subplans)
        note_write(&rewrite, lfirst(cell));
    statement->planTree = rewrite_plan(&rewrite, NULL, statement->planTree, of_client);
    foreach (cell, statement->subplans)
        lfirst(cell) = rewrite_plan(&rewrite, NULL, lfirst(cell), of_subquery);
    return rewrite.follows_settings;
}
