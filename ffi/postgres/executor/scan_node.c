/* The scan node's life: its start, rescans, parallel set-up and end. */
#include "executor/nodes.h"

#include "access/parallel.h"
#include "miscadmin.h"

#include "executor/explain.h"
#include "executor/recheck.h"
#include "prune/watch.h"
#include "settings.h"
#include "sink/rows.h"

/* A statement may stop at its first row, so this does little more than the server's scan. */
static void begin(CustomScanState *node, EState *estate, int flags) {
    BatchScan *scan = (BatchScan *)node;
    ScanChoices choices = scan_choices(node->ss.ps.plan);

    if (estate->es_epq_active != NULL) {
        begin_recheck(node, flags);
        return;
    }
#if PG_VERSION_NUM < 160000
    /* This version gives every custom scan a virtual slot, and compiles the projection and its subplans for that. */
    ExecInitScanTupleSlot(estate, &node->ss, RelationGetDescr(node->ss.ss_currentRelation), &TTSOpsHeapTuple);
    node->ss.ps.subPlan = NIL;
    ExecAssignScanProjectionInfo(&node->ss);
#endif
    outerPlanState(node) = ExecInitNode(outerPlan(node->ss.ps.plan), estate, flags);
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
    source_end(&((BatchScan *)node)->source);
    ExecEndNode(outerPlanState(node));
}

static void rescan(CustomScanState *node) {
    PlanState *indexes = outerPlanState(node);

    restart_scan((BatchScan *)node);
    ExecScanReScan(&node->ss);
    /* Otherwise they are rescanned when they are next run. */
    if (indexes != NULL && indexes->chgParam == NULL)
        ExecReScan(indexes);
}

static int shared_count_total(const BatchScan *scan) {
    return OWN_COUNTS + list_length(scan->prunings);
}

/* The shared memory holds the pruners' part, the counts and the source's part. This is where the last begins. */
static Size source_offset(const BatchScan *scan) {
    return shared_pruners_size(scan->prunings) + BUFFERALIGN(shared_count_total(scan) * sizeof(pg_atomic_uint64));
}

static Size estimate_shared(CustomScanState *node, ParallelContext *context pg_attribute_unused()) {
    return source_offset((BatchScan *)node) + source_shared_size(&node->ss);
}

static void open_shared(CustomScanState *node, char *shared, Sharing how) {
    BatchScan *scan = (BatchScan *)node;

    renew_watches(node->ss.ps.state);
    share_pruners(scan->prunings, (SharedPruner *)shared, how);
    scan->shared_counts = (pg_atomic_uint64 *)(shared + shared_pruners_size(scan->prunings));
    for (int i = 0; how == SHARING_CREATES && i < shared_count_total(scan); i++)
        pg_atomic_init_u64(&scan->shared_counts[i], 0);
    if (how != SHARING_JOINS)
        source_share(&node->ss, shared + source_offset(scan), how == SHARING_RESETS);
    if (how == SHARING_RESETS)
        return;

    MemoryContext caller = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);

    source_end(&scan->source);
    source_begin(&scan->source, &node->ss, shared + source_offset(scan), &scan->counts[LEAF_PAGES]);
    MemoryContextSwitchTo(caller);
    /* The collector points into the snapshot, and a parallel scan has its own copy of that. */
    scan->visibility.is_ready = false;
    scan->has_started = false;
}

static void create_shared(CustomScanState *node, ParallelContext *context pg_attribute_unused(), void *shared) {
    open_shared(node, shared, SHARING_CREATES);
}

static void join_shared(CustomScanState *node, shm_toc *toc pg_attribute_unused(), void *shared) {
    open_shared(node, shared, SHARING_JOINS);
}

static void reset_shared(CustomScanState *node, ParallelContext *context pg_attribute_unused(), void *shared) {
    open_shared(node, shared, SHARING_RESETS);
}

/* A worker gets here before the leader sees the end of its rows. The leader's shared memory goes right afterwards. */
static void shut_down(CustomScanState *node) {
    BatchScan *scan = (BatchScan *)node;
    pg_atomic_uint64 *shared = scan->shared_counts;
    ListCell *cell;

    if (shared == NULL)
        return;
    for (int i = 0; i < OWN_COUNTS; i++)
        pool_count(&scan->counts[i], shared++, IsParallelWorker());
    foreach (cell, scan->prunings)
        pool_count(&((Pruning *)lfirst(cell))->total, shared++, IsParallelWorker());
    scan->shared_counts = NULL;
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
    .ShutdownCustomScan = shut_down,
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
