/*
 * The scan node's life: its start, rescans, parallel set-up and end.
 *
 * A rescan keeps only what no parameter can change: the library's plan, fixed lists, and what the policy has learnt.
 */
#include "nodes/scan_node.h"

#include "access/parallel.h"

#include "nodes/explain.h"
#include "nodes/methods.h"
#include "nodes/recheck.h"
#include "prune/pruning.h"
#include "prune/winners.h"

static TupleTableSlot *next_row(PlanState *node) {
    return run_pipeline(&((PipelineNode *)node)->pipeline);
}

/* A statement may stop at its first row, so this does little more than the server's scan. */
static void begin(CustomScanState *node, EState *estate, int flags) {
    BatchScan *scan = (BatchScan *)node;
    Pipeline *pipeline = &scan->base.pipeline;
    const Plan *plan = node->ss.ps.plan;
    BatchScanOptions options = scan_options(plan);

    estate->es_jit_flags |= scan->base.jit_flags;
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
    heap_source_init(&scan->heap, &node->ss, options.kind);
    row_sink_init(&scan->rows);
    pipeline_init(pipeline, &node->ss.ps, options_of_scan_pipeline(options), &scan->heap.source, &scan->rows.sink);
    filter_init(&scan->filter, &node->ss.ps, scan_quals(plan), scan_rechecks(plan));
    /* Even a bitmap without conditions may ask for a recheck. */
    if (scan_quals(plan) != NIL || options.kind == SCAN_BITMAP)
        append_stage(pipeline, &scan->filter.stage);
    if (options.winners.sort != NULL)
        attach_sink(pipeline, make_winner_sink(options.winners));
    estate->es_jit_flags = jit_flags;
    pipeline->statement->needs_links |= options.is_below_offset || options.is_below_top_n;
    node->ss.ps.ExecProcNode = next_row;
}

/* The executor calls the node's own function, set above. This serves whoever goes through the methods. */
static TupleTableSlot *execute(CustomScanState *node) {
    return next_row(&node->ss.ps);
}

static void end(CustomScanState *node) {
    pages_end(&((BatchScan *)node)->heap.pages);
    ExecEndNode(outerPlanState(node));
}

static void rescan(CustomScanState *node) {
    PlanState *indexes = outerPlanState(node);

    restart_pipeline(&((PipelineNode *)node)->pipeline);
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
    return BUFFERALIGN(offsetof(SharedScan, pruners) +
                       list_length(prunings_of(&scan->base.pipeline)) * sizeof(SharedPruner));
}

static void *shared_source(SharedScan *shared) {
    return (char *)shared + shared->source_offset;
}

static Size estimate_shared(CustomScanState *node, ParallelContext *context pg_attribute_unused()) {
    const BatchScan *scan = (BatchScan *)node;

    return shared_head_size(scan) + scan->heap.pages.methods->shared_size(&node->ss);
}

static void begin_sharing(BatchScan *scan, SharedScan *shared) {
    scan->shared_counts = shared->counts;
    heap_source_share(&scan->base.pipeline, shared_source(shared));
}

static void create_shared(CustomScanState *node, ParallelContext *context pg_attribute_unused(), void *memory) {
    BatchScan *scan = (BatchScan *)node;
    SharedScan *shared = memory;

    shared->source_offset = shared_head_size(scan);
    shared->pruner_count = list_length(prunings_of(&scan->base.pipeline));
    for (int i = 0; i < OWN_COUNTS; i++)
        pg_atomic_init_u64(&shared->counts[i], 0);
    create_shared_pruners(prunings_of(&scan->base.pipeline), shared->pruners);
    scan->heap.pages.methods->share(&node->ss, shared_source(shared), false);
    begin_sharing(scan, shared);
}

static void join_shared(CustomScanState *node, shm_toc *toc pg_attribute_unused(), void *memory) {
    BatchScan *scan = (BatchScan *)node;
    SharedScan *shared = memory;

    join_shared_pruners(prunings_of(&scan->base.pipeline), shared->pruners, shared->pruner_count);
    begin_sharing(scan, shared);
}

static void reset_shared(CustomScanState *node, ParallelContext *context pg_attribute_unused(), void *memory) {
    BatchScan *scan = (BatchScan *)node;
    SharedScan *shared = memory;

    scan->shared_counts = shared->counts;
    scan->heap.pages.methods->share(&node->ss, shared_source(shared), true);
}

/* When its part is done, a worker adds its count to the shared one. The leader takes the sum. */
static void pool_count(uint64 *own, pg_atomic_uint64 *shared) {
    if (IsParallelWorker()) {
        pg_atomic_fetch_add_u64(shared, *own);
        *own = 0;
    } else {
        *own += pg_atomic_exchange_u64(shared, 0);
    }
}

/* A worker gets here before the leader sees the end of its rows. The leader's shared memory goes right afterwards. */
static void shut_down(CustomScanState *node) {
    BatchScan *scan = (BatchScan *)node;
    ListCell *cell;

    report_counts(&scan->base.pipeline);
    if (scan->shared_counts == NULL)
        return;
    for (int i = 0; i < OWN_COUNTS; i++)
        pool_count(&scan->base.pipeline.counts[i], &scan->shared_counts[i]);
    foreach (cell, prunings_of(&scan->base.pipeline)) {
        Pruning *pruning = lfirst(cell);

        if (pruning->shared != NULL)
            pool_count(&pruning->total, &pruning->shared->total);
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

    ((PipelineNode *)node)->jit_flags = suspend_starting_jit();
    node->methods = &exec_methods;
#if PG_VERSION_NUM >= 160000
    node->slotOps = &TTSOpsHeapTuple;
#endif
    return (Node *)node;
}

const CustomScanMethods scan_plan_methods = {.CustomName = SCAN_NAME, .CreateCustomScanState = create_state};
