/*
 * A prepared statement follows the settings at once. Throwing all plans away whenever one changes would do that,
 * but a function with a SET clause changes it twice for each call. So a plan is stamped with the settings that it
 * was rewritten for, and a run under others gets a copy that is rewritten again.
 */
#include "planner/hooks.h"

#include "executor/executor.h"
#include "optimizer/planner.h"
#include "utils/inval.h"
#include "utils/plancache.h"
#include "utils/syscache.h"

#include "planner/effects.h"
#include "planner/rewrite.h"
#include "settings.h"

/* A stamp is among the plan's invalidation items, which are copied with it. No real cache has these ids. */
#define STAMP_OF_QUIET_QUERY (-0x6870)
#define STAMP_OF_CHANGING_QUERY (-0x6871)

static planner_hook_type next_planner;
static ExecutorStart_hook_type next_start;

/* Copies that have been made, and at how many the plans are made anew. That doubles, so it stays rare. */
static uint64 copies;
static uint64 copies_before_replanning = 64;

/* heapscan.min_pages is never negative, so this stands for off. */
static uint32 current_settings(void) {
    return setting_enabled ? (uint32)setting_min_pages : PG_UINT32_MAX;
}

static PlannedStmt *plan_in_batches(Query *query, const char *text, int options, ParamListInfo parameters) {
    bool changes_settings = query_may_change_settings(query);
    PlannedStmt *statement = (next_planner ? next_planner : standard_planner)(query, text, options, parameters);

    if (rewrite_statement(statement, changes_settings, setting_report_choices)) {
        PlanInvalItem *stamp = makeNode(PlanInvalItem);

        stamp->cacheId = changes_settings ? STAMP_OF_CHANGING_QUERY : STAMP_OF_QUIET_QUERY;
        stamp->hashValue = current_settings();
        statement->invalItems = lappend(statement->invalItems, stamp);
    }
    return statement;
}

static const PlanInvalItem *stamp_of(const PlannedStmt *statement) {
    ListCell *cell;

    foreach (cell, statement->invalItems) {
        const PlanInvalItem *item = lfirst(cell);

        if (item->cacheId == STAMP_OF_QUIET_QUERY || item->cacheId == STAMP_OF_CHANGING_QUERY)
            return item;
    }
    return NULL;
}

static void start_with_current_settings(QueryDesc *query, int flags) {
    const PlanInvalItem *stamp = stamp_of(query->plannedstmt);

    if (unlikely(stamp != NULL && stamp->hashValue != current_settings())) {
        query->plannedstmt = (PlannedStmt *)copyObjectImpl(query->plannedstmt);
        rewrite_statement(query->plannedstmt, stamp->cacheId == STAMP_OF_CHANGING_QUERY, false);
        if (++copies == copies_before_replanning) {
            copies_before_replanning *= 2;
            ResetPlanCache();
        }
    }
    (next_start ? next_start : standard_ExecutorStart)(query, flags);
}

/* The server looks an aggregate up for each run, so its plans do not depend on one that is built in. Ours do. */
static void on_changed_aggregate(Datum argument pg_attribute_unused(), int cache pg_attribute_unused(),
                                 uint32 hash pg_attribute_unused()) {
    ResetPlanCache();
}

void install_planner_hooks(void) {
    next_planner = planner_hook;
    planner_hook = plan_in_batches;
    next_start = ExecutorStart_hook;
    ExecutorStart_hook = start_with_current_settings;
    CacheRegisterSyscacheCallback(AGGFNOID, on_changed_aggregate, 0);
}
