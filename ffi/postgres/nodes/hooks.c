#include "nodes/hooks.h"

#include "access/parallel.h"
#include "nodes/nodeFuncs.h"

#include "nodes/links.h"
#include "output/offset.h"

/* Version 18 has dropped the last argument. */
#if PG_VERSION_NUM >= 180000
#define AND_ONCE(once)
#else
#define AND_ONCE(once) , once
#endif

static ExecutorStart_hook_type next_start;
static ExecutorRun_hook_type next_run;
static ExecutorEnd_hook_type next_end;

/* A scan has no link to its parent, so the server's nodes get their sinks and pruners attached from here. */
static bool link_nodes(PlanState *node, void *context) {
    Pipeline *below = IsA(node, LimitState) ? pipeline_of(outerPlanState(node)) : NULL;

    if (below != NULL && is_batch_scan(below->node->plan) && scan_options(below->node->plan).is_below_offset)
        skip_offset_in(below, (LimitState *)node);
    link_pruners(node);
    return planstate_tree_walker(node, link_nodes, context);
}

static void start_noted(ExecutorStart_hook_type start, QueryDesc *query, int flags) {
    QueryDesc *outer = note_starting_query(query);

    PG_TRY();
    { start(query, flags); }
    PG_FINALLY();
    { note_starting_query(outer); }
    PG_END_TRY();
}

static void start_executor(QueryDesc *query, int flags) {
    ExecutorStart_hook_type start = next_start ? next_start : standard_ExecutorStart;

    if (query->plannedstmt->jitFlags != 0)
        start_noted(start, query, flags);
    else
        start(query, flags);

    const Statement *statement = find_statement(query->estate);

    if (statement != NULL && statement->needs_links) {
        MemoryContext caller = MemoryContextSwitchTo(query->estate->es_query_cxt);

        link_nodes(query->planstate, NULL);
        MemoryContextSwitchTo(caller);
    }
}

static void run_executor(QueryDesc *query, ScanDirection direction, uint64 count AND_ONCE(bool once)) {
    Statement *statement = find_statement(query->estate);

    if (statement != NULL) {
        statement->runs++;
        statement->is_counted = count != 0;
    }
    (next_run ? next_run : standard_ExecutorRun)(query, direction, count AND_ONCE(once));
}

/* A worker adds only its rows. Without a query id it cannot tell which statement of the leader's text they are of. */
static void end_executor(QueryDesc *query) {
    Statement *statement = find_statement(query->estate);

    if (statement != NULL && statement->runs > 0 && !(IsParallelWorker() && query->plannedstmt->queryId == 0)) {
        statement->totals[TOTAL_RUNS] = !IsParallelWorker();
        statement->totals[TOTAL_NODES] *= !IsParallelWorker();
        record_run(query->plannedstmt, query->sourceText, statement->author, statement->totals);
    }
    (next_end ? next_end : standard_ExecutorEnd)(query);
}

void install_executor_hooks(void) {
    next_end = ExecutorEnd_hook;
    ExecutorEnd_hook = end_executor;
    next_start = ExecutorStart_hook;
    ExecutorStart_hook = start_executor;
    next_run = ExecutorRun_hook;
    ExecutorRun_hook = run_executor;
}
