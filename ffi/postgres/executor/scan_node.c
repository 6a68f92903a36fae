/* The scan node's life: its start, rescans, parallel set-up and end. */
#include "executor/nodes.h"

#include "access/parallel.h"
#include "access/tableam.h"
#include "miscadmin.h"

#include "executor/explain.h"
#include "executor/recheck.h"
#include "prune/watch.h"
#include "settings.h"
#include "sink/rows.h"

/* A statement may stop at its first row, so this does little more than the server's scan. */
static void begin(CustomScanState *node, EState *estate, int flags pg_attribute_unused()) {
    BatchScan *scan = (BatchScan *)node;
    ScanChoices choices = scan_choices(node->ss.ps.plan);

    if (estate->es_epq_active != NULL) {
        begin_recheck(node);
        return;
    }
#if PG_VERSION_NUM < 160000
    /* This version gives every custom scan a virtual slot. */
    remake_scan_slot(node, &TTSOpsHeapTuple);
#endif
    node->ss.ps.ps_ExprContext->ecxt_scantuple = node->ss.ss_ScanTupleSlot;
    scan->slot.slot = node->ss.ss_ScanTupleSlot;
    scan->statement = join_statement(estate);
    scan->statement->needs_links |= choices.is_below_offset || choices.is_below_top_n || choices.is_below_hash_join;
    scan->user = GetUserId();
    scan->backend =
        setting_backend == HEAPSCAN_BACKEND_AUTO ? heapscan_backend_detect() : (heapscan_backend)setting_backend;
    filter_init(&scan->filter, &node->ss);
    /* The executor wraps this function when the node is ready, as attach_sink does later. */
    scan->sink = &row_sink;
    node->ss.ps.ExecProcNode = row_sink.run;
}

/* The executor calls the node's own function, set above. This serves whoever goes through the methods. */
static TupleTableSlot *execute(CustomScanState *node) {
    return node->ss.ps.ExecProcNodeReal(&node->ss.ps);
}

static void end(CustomScanState *node) {
    sequential_end(&((BatchScan *)node)->source);
}

static void rescan(CustomScanState *node) {
    restart_scan((BatchScan *)node);
    ExecScanReScan(&node->ss);
}

static Size estimate_shared(CustomScanState *node, ParallelContext *context pg_attribute_unused()) {
    return shared_pruners_size(((BatchScan *)node)->prunings) +
           table_parallelscan_estimate(node->ss.ss_currentRelation, node->ss.ps.state->es_snapshot);
}

/* Returns the server's part of the shared memory, which follows the pruners'. */
static ParallelTableScanDesc open_shared(CustomScanState *node, void *shared, Sharing how) {
    List *prunings = ((BatchScan *)node)->prunings;

    renew_watches(node->ss.ps.state);
    share_pruners(prunings, shared, how);
    return (ParallelTableScanDesc)((char *)shared + shared_pruners_size(prunings));
}

static void begin_parallel(CustomScanState *node, ParallelTableScanDesc parallel) {
    BatchScan *scan = (BatchScan *)node;
    MemoryContext caller = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);

    end(node);
    sequential_begin(&scan->source, node->ss.ss_currentRelation, NULL, parallel);
    MemoryContextSwitchTo(caller);
    /* The collector points into the snapshot, and a parallel scan has its own copy of that. */
    scan->visibility.is_ready = false;
    scan->has_started = false;
}

static void create_shared(CustomScanState *node, ParallelContext *context pg_attribute_unused(), void *shared) {
    ParallelTableScanDesc parallel = open_shared(node, shared, SHARING_CREATES);

    table_parallelscan_initialize(node->ss.ss_currentRelation, parallel, node->ss.ps.state->es_snapshot);
    begin_parallel(node, parallel);
}

static void join_shared(CustomScanState *node, shm_toc *toc pg_attribute_unused(), void *shared) {
    begin_parallel(node, open_shared(node, shared, SHARING_JOINS));
}

static void reset_shared(CustomScanState *node, ParallelContext *context pg_attribute_unused(), void *shared) {
    table_parallelscan_reinitialize(node->ss.ss_currentRelation, open_shared(node, shared, SHARING_RESETS));
}

static const CustomExecMethods exec_methods = {
    .CustomName = SCAN_NAME,
    .BeginCustomScan = begin,
    .ExecCustomScan = execute,
    .EndCustomScan = end,
    .ReScanCustomScan = rescan,
    .EstimateDSMCustomScan = estimate_shared,
    .InitializeDSMCustomScan = create_shared,
    .ReInitializeDSMCustomScan = reset_shared,
    .InitializeWorkerCustomScan = join_shared,
    .ExplainCustomScan = explain_scan,
};

static Node *create_state(CustomScan *plan pg_attribute_unused()) {
    CustomScanState *node = (CustomScanState *)newNode(sizeof(BatchScan), T_CustomScanState);

    node->methods = &exec_methods;
#if PG_VERSION_NUM >= 160000
    node->slotOps = &TTSOpsHeapTuple;
#endif
    return (Node *)node;
}

const CustomScanMethods scan_plan_methods = {.CustomName = SCAN_NAME, .CreateCustomScanState = create_state};
