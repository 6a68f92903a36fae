/* The scan node's life: its start, rescans, parallel set-up and end. */
#include "executor/nodes.h"

#include "access/parallel.h"
#include "miscadmin.h"

#include "executor/explain.h"
#include "executor/recheck.h"
#include "prune/observer.h"
#include "settings.h"
#include "sink/rows.h"

/* A statement may stop at its first row, so this does little more than the server's scan. */
static void begin(CustomScanState *node, EState *estate, int flags) {
    BatchScan *scan = (BatchScan *)node;
    BatchScanOptions options = scan_options(node->ss.ps.plan);

    if (estate->es_epq_active != NULL) {
        begin_recheck(node, flags);
        return;
    }

    int jit_flags = suspend_jit(estate);

#if PG_VERSION_NUM < 160000
    /* This version gives every custom scan a virtual slot, and compiles the projection and its subplans for that. */
    ExecInitScanTupleSlot(estate, &node->ss, RelationGetDescr(node->ss.ss_currentRelation), &TTSOpsHeapTuple);
    node->ss.ps.subPlan = NIL;
    ExecAssignScanProjectionInfo(&node->ss);
#endif
    outerPlanState(node) = ExecInitNode(outerPlan(node->ss.ps.plan), estate, flags);
    filter_init(&scan->filter, &node->ss);
    estate->es_jit_flags = jit_flags;
    scan->jit = start_late_jit(estate, !setting_adaptive);
    node->ss.ps.ps_ExprContext->ecxt_scantuple = node->ss.ss_ScanTupleSlot;
    source_init(&scan->source, options.kind);
    scan->slot.slot = node->ss.ss_ScanTupleSlot;
    scan->statement = join_statement(estate);
    scan->statement->needs_links |= options.is_below_offset || options.is_below_top_n || options.is_below_hash_join;
    scan->user = GetUserId();
    scan->backend =
        setting_backend == HEAPSCAN_BACKEND_AUTO ? heapscan_backend_detect() : (heapscan_backend)setting_backend;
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

/* Only the leader works this layout out. A worker may have other settings, and so other pruners. */
typedef struct SharedScan {
    Size source_offset;
    pg_atomic_uint64 counts[OWN_COUNTS];
    int pruner_count;
    SharedPruner pruners[FLEXIBLE_ARRAY_MEMBER];
} SharedScan;

static Size shared_head_size(const BatchScan *scan) {
    return BUFFERALIGN(offsetof(SharedScan, pruners) + list_length(scan->prunings) * sizeof(SharedPruner));
}

static void *shared_source(SharedScan *shared) {
    return (char *)shared + shared->source_offset;
}

static Size estimate_shared(CustomScanState *node, ParallelContext *context pg_attribute_unused()) {
    const BatchScan *scan = (BatchScan *)node;

    return shared_head_size(scan) + scan->source.methods->shared_size(&node->ss);
}

static void begin_sharing(BatchScan *scan, SharedScan *shared) {
    ScanState *node = &scan->node.ss;
    MemoryContext caller = MemoryContextSwitchTo(node->ps.state->es_query_cxt);

    renew_observers(node->ps.state);
    scan->shared_counts = shared->counts;
    source_end(&scan->source);
    source_begin(&scan->source, node, shared_source(shared), &scan->counts[LEAF_PAGES]);
    MemoryContextSwitchTo(caller);
    /* The collector points into the snapshot, and a parallel scan has its own copy of that. */
    scan->visibility.is_ready = false;
    scan->has_started = false;
}

static void create_shared(CustomScanState *node, ParallelContext *context pg_attribute_unused(), void *memory) {
    BatchScan *scan = (BatchScan *)node;
    SharedScan *shared = memory;

    shared->source_offset = shared_head_size(scan);
    shared->pruner_count = list_length(scan->prunings);
    for (int i = 0; i < OWN_COUNTS; i++)
        pg_atomic_init_u64(&shared->counts[i], 0);
    create_shared_pruners(scan->prunings, shared->pruners);
    scan->source.methods->share(&node->ss, shared_source(shared), false);
    begin_sharing(scan, shared);
}

static void join_shared(CustomScanState *node, shm_toc *toc pg_attribute_unused(), void *memory) {
    BatchScan *scan = (BatchScan *)node;
    SharedScan *shared = memory;

    join_shared_pruners(scan->prunings, shared->pruners, shared->pruner_count);
    begin_sharing(scan, shared);
}

static void reset_shared(CustomScanState *node, ParallelContext *context pg_attribute_unused(), void *memory) {
    BatchScan *scan = (BatchScan *)node;
    SharedScan *shared = memory;

    scan->shared_counts = shared->counts;
    reset_shared_pruners(scan->prunings);
    scan->source.methods->share(&node->ss, shared_source(shared), true);
}

/* A worker gets here before the leader sees the end of its rows. The leader's shared memory goes right afterwards. */
static void shut_down(CustomScanState *node) {
    BatchScan *scan = (BatchScan *)node;
    ListCell *cell;

    if (scan->shared_counts == NULL)
        return;
    for (int i = 0; i < OWN_COUNTS; i++)
        pool_count(&scan->counts[i], &scan->shared_counts[i], IsParallelWorker());
    foreach (cell, scan->prunings) {
        Pruning *pruning = lfirst(cell);

        if (pruning->shared != NULL)
            pool_count(&pruning->total, &pruning->shared->total, IsParallelWorker());
    }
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
