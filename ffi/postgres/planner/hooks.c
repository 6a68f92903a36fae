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

#include "operation/statistics.h"
#include "planner/effects.h"
#include "planner/rewrite.h"
#include "settings.h"

/* Notes are among the plan's invalidation items, which are copied with it. No real cache has these ids. */
#define NOTE_OF_STAMP (-0x6870)
#define NOTE_OF_EFFECTS (-0x6871)

static create_upper_paths_hook_type next_upper_paths;
static planner_hook_type next_planner;
static ExecutorStart_hook_type next_start;
static StringInfo refusal_lines;

/* Copies that have been made, and at how many the plans are made anew. That doubles, so it stays rare. */
static uint64 copies;
static uint64 copies_before_replanning = 64;

/* heapscan.min_pages is never negative, so this stands for off. */
static uint32 current_settings(void) {
    return setting_enabled ? (uint32)setting_min_pages : PG_UINT32_MAX;
}

static List *add_note(List *items, int kind, uint32 value) {
    PlanInvalItem *note = makeNode(PlanInvalItem);

    note->cacheId = kind;
    note->hashValue = value;
    return lappend(items, note);
}

static const PlanInvalItem *find_note(const PlannedStmt *statement, int kind) {
    ListCell *cell;

    foreach (cell, statement->invalItems)
        if (lfirst_node(PlanInvalItem, cell)->cacheId == kind)
            return lfirst(cell);
    return NULL;
}

/* The planner comes to the final stage once for each level of a query. */
static void note_effects(PlannerInfo *level, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
                         void *extra) {
    Effects effects = stage == UPPERREL_FINAL ? effects_of_query(level) : EFFECTS_NONE;

    if (effects != EFFECTS_NONE)
        level->glob->invalItems = add_note(level->glob->invalItems, NOTE_OF_EFFECTS, effects);
    if (next_upper_paths)
        next_upper_paths(level, stage, input, output, extra);
}

static bool rewrite(PlannedStmt *statement, List **refusals) {
    Effects effects = EFFECTS_NONE;
    ListCell *cell;

    foreach (cell, statement->invalItems)
        if (lfirst_node(PlanInvalItem, cell)->cacheId == NOTE_OF_EFFECTS)
            effects = Max(effects, lfirst_node(PlanInvalItem, cell)->hashValue);
    return rewrite_statement(statement, effects, refusals);
}

StringInfo list_refusals_in(StringInfo lines) {
    StringInfo earlier = refusal_lines;

    refusal_lines = lines;
    return earlier;
}

static void list_refusal(const Refusal *refusal) {
    appendStringInfo(refusal_lines, "%s%s", refusal_lines->len > 0 ? "\n" : "", refusal->node);
    if (refusal->table != NULL)
        appendStringInfo(refusal_lines, " of \"%s\"", refusal->table);
    appendStringInfo(refusal_lines, ": %s", refusal->reason);
}

static PlannedStmt *plan_in_batches(Query *query, const char *text, int options, ParamListInfo parameters) {
    PlannedStmt *statement = (next_planner ? next_planner : standard_planner)(query, text, options, parameters);
    List *refusals = NIL;
    ListCell *cell;

    if (rewrite(statement, &refusals))
        statement->invalItems = add_note(statement->invalItems, NOTE_OF_STAMP, current_settings());
    foreach (cell, refusals) {
        record_refusal(statement, text, lfirst(cell));
        if (refusal_lines != NULL)
            list_refusal(lfirst(cell));
    }
    return statement;
}

static void start_with_current_settings(QueryDesc *query, int flags) {
    const PlanInvalItem *stamp = find_note(query->plannedstmt, NOTE_OF_STAMP);

    if (unlikely(stamp != NULL && stamp->hashValue != current_settings())) {
        query->plannedstmt = (PlannedStmt *)copyObjectImpl(query->plannedstmt);
        rewrite(query->plannedstmt, NULL);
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
    next_upper_paths = create_upper_paths_hook;
    create_upper_paths_hook = note_effects;
    next_planner = planner_hook;
    planner_hook = plan_in_batches;
    next_start = ExecutorStart_hook;
    ExecutorStart_hook = start_with_current_settings;
    CacheRegisterSyscacheCallback(AGGFNOID, on_changed_aggregate, 0);
}
