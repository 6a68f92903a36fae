/*
 * Custom Scan (HeapBatchJoin), in place of a Hash Join and its Hash, a Merge Join and its Sorts, or a Nested Loop.
 *
 * A rescan keeps the table if the inner side has not changed, and clears its marks. A shared table is built again. Once
 * the join has been handed over it stays so, and the server's node decides.
 */
#include "nodes/join_node.h"

#include "access/parallel.h"
#include "executor/nodeHashjoin.h"
#include "storage/spin.h"

#include "internals/hash_join.h"
#include "nodes/explain.h"
#include "nodes/methods.h"
#include "nodes/recheck.h"
#include "settings.h"

struct SharedJoin {
    dsm_handle segment;
    int processes;
    bool is_handed_over; /* From the start of this run. */
    SharedTable table;
    SharedKeys keys;
    slock_t report_lock;
    struct JoinReport report;
};

static TupleTableSlot *next_row(PlanState *node) {
    return run_pipeline(&((PipelineNode *)node)->pipeline);
}

static void begin_pipeline(BatchJoin *join, JoinOptions options) {
    PlanState *node = &join->base.node.ss.ps;
    Pipeline *pipeline = &join->base.pipeline;

    row_sink_init(&join->rows);
    pipeline_init(pipeline, node,
                  (PipelineOptions){.extent = options.extent,
                                    .sure_extent = options.sure_extent,
                                    .is_below_top_n = options.is_below_top_n,
                                    .settings_hold = options.settings_hold,
                                    .fixed_parameters = options.fixed_parameters,
                                    .is_output = true},
                  &join->joining.source, &join->rows.sink);
    match_init(&join->match, &join->joining, node, join_quals(node->plan));
    if (has_matching_work(&join->joining, join_quals(node->plan)))
        append_stage(pipeline, &join->match.stage);
    filter_init(&join->output_filter, node, join_output_quals(node->plan), NIL);
    join->output_filter.is_after_join = true;
    if (join_output_quals(node->plan) != NIL)
        append_stage(pipeline, &join->output_filter.stage);
    pipeline->statement->needs_links = true;
}

static void begin(CustomScanState *node, EState *estate, int flags) {
    BatchJoin *join = (BatchJoin *)node;
    PlanState *own = &node->ss.ps;
    JoinOptions options = join_options(own->plan);

    if (estate->es_epq_active != NULL || (is_loop(&options) && may_see_several_versions(estate))) {
        begin_recheck(node, flags);
        return;
    }
    outerPlanState(own) = ExecInitNode(outerPlan(own->plan), estate, flags);
    innerPlanState(own) = ExecInitNode(innerPlan(own->plan), estate, flags);
    /* The keys of both sides are over an outer tuple, which comes in any kind of slot. */
    own->outeropsset = true;
    join->joining.handover.jit = start_late_jit(estate, !setting_adaptive);

    int jit_flags = suspend_jit(estate);

    join_init(&join->joining, &join->base.pipeline, own, options, flags);
    begin_pipeline(join, options);
    estate->es_jit_flags = jit_flags;
    join->base.pipeline.jit = join->joining.handover.jit;
    own->ExecProcNode = next_row;
}

/* The executor calls the node's own function, set above. This serves whoever goes through the methods. */
static TupleTableSlot *execute(CustomScanState *node) {
    return next_row(&node->ss.ps);
}

/* NULL for a loop. */
static PlanState *server_of(CustomScanState *node) {
    return (PlanState *)((BatchJoin *)node)->joining.handover.server;
}

/* Only a hash join shares anything. */
static HashJoinState *sharing_server_of(CustomScanState *node) {
    return castNode(HashJoinState, server_of(node));
}

static void end(CustomScanState *node) {
    lookups_end(&((BatchJoin *)node)->joining.lookups);
    ExecEndNode(server_of(node));
    ExecEndNode(outerPlanState(node));
    ExecEndNode(innerPlanState(node));
}

static void merge_reports(struct JoinReport *report, struct JoinReport other) {
    if (other.has_built && other.rows >= report->rows) {
        report->rows = other.rows;
        report->is_direct = other.is_direct;
    }
    report->has_built |= other.has_built;
    report->is_handed_over |= other.is_handed_over;
    report->memory = Max(report->memory, other.memory);
    report->server_batches = Max(report->server_batches, other.server_batches);
}

void report_join(BatchJoin *join) {
    const Joining *joining = &join->joining;
    const JoinState *server = joining->handover.server;
    Instrumentation *server_counts = server != NULL ? server->ps.instrument : NULL;

    merge_reports(&join->report, (struct JoinReport){.has_built = joining->peak_memory > 0,
                                                     .is_handed_over = joining->phase == JOIN_HANDED_OVER,
                                                     .is_direct = joining->built.is_direct,
                                                     .rows = joining->built.rows,
                                                     .memory = joining->peak_memory,
                                                     .server_batches = server != NULL ? hash_batch_count(server) : 0});
    if (server_counts == NULL)
        return;
    COUNT(&join->base.pipeline, ROWS_REMOVED, server_counts->ROWS_REMOVED);
    server_counts->ROWS_REMOVED = 0;
}

static void rescan(CustomScanState *node) {
    BatchJoin *join = (BatchJoin *)node;

    if (node->ss.ps.instrument != NULL)
        report_join(join);
    restart_pipeline(&join->base.pipeline);
    join_rescan(&join->joining);
}

static Size estimate_shared(CustomScanState *node, ParallelContext *context) {
    ExecHashJoinEstimate(sharing_server_of(node), context);
    return sizeof(SharedJoin);
}

static void begin_sharing(BatchJoin *join, SharedJoin *shared) {
    join->shared = shared;
    join->joining.sharing.shared = &shared->table;
    join->joining.key_filter.shared = &shared->keys;
    join->joining.is_for_server = shared->is_handed_over;
}

/* Without a segment there are no workers, and both joins run as if they were not parallel. */
static void create_shared(CustomScanState *node, ParallelContext *context, void *memory) {
    BatchJoin *join = (BatchJoin *)node;
    SharedJoin *shared = memory;

    if (context->seg == NULL)
        return;
    *shared = (SharedJoin){.segment = dsm_segment_handle(context->seg),
                           .processes = context->nworkers + 1,
                           .is_handed_over = join->joining.phase == JOIN_HANDED_OVER};
    shared_table_init(&shared->table, shared->processes);
    shared_keys_init(&shared->keys, NULL);
    SpinLockInit(&shared->report_lock);
    join->area = node->ss.ps.state->es_query_dsa;
    ExecHashJoinInitializeDSM(sharing_server_of(node), context);
    begin_sharing(join, shared);
}

static void join_shared(CustomScanState *node, shm_toc *toc, void *memory) {
    SharedJoin *shared = memory;

    ExecHashJoinInitializeWorker(sharing_server_of(node),
                                 &(ParallelWorkerContext){dsm_find_mapping(shared->segment), toc});
    begin_sharing((BatchJoin *)node, shared);
}

static void reset_shared(CustomScanState *node, ParallelContext *context, void *memory) {
    BatchJoin *join = (BatchJoin *)node;
    SharedJoin *shared = memory;

    if (context->seg == NULL)
        return;
    join_leave(&join->joining);
    shared->is_handed_over |= pg_atomic_read_u32(&shared->table.handover_phase) != 0;
    shared_table_init(&shared->table, shared->processes);
    shared_keys_init(&shared->keys, join->area);
    ExecHashJoinReInitializeDSM(sharing_server_of(node), context);
    begin_sharing(join, shared);
}

/* The leader's shared memory goes right after this. It also runs after each fetch of a cursor, which has none. */
static void shut_down(CustomScanState *node) {
    BatchJoin *join = (BatchJoin *)node;
    SharedJoin *shared = join->shared;

    report_join(join);
    if (node->ss.ps.plan->parallel_aware)
        ExecShutdownHashJoin(sharing_server_of(node));
    if (shared == NULL)
        return;
    join_leave(&join->joining);
    SpinLockAcquire(&shared->report_lock);
    merge_reports(&shared->report, join->report);
    join->report = shared->report;
    SpinLockRelease(&shared->report_lock);
    join->shared = NULL;
    join->joining.sharing.shared = NULL;
    join->joining.key_filter.shared = NULL;
}

static const CustomExecMethods exec_methods = {
    .CustomName = JOIN_NAME,
    .BeginCustomScan = begin,
    .ExecCustomScan = execute,
    .EndCustomScan = end,
    .ReScanCustomScan = rescan,
    .EstimateDSMCustomScan = estimate_shared,
    .InitializeDSMCustomScan = create_shared,
    .ReInitializeDSMCustomScan = reset_shared,
    .InitializeWorkerCustomScan = join_shared,
    .ShutdownCustomScan = shut_down,
    .ExplainCustomScan = explain_join,
};

static Node *create_state(CustomScan *plan pg_attribute_unused()) {
    CustomScanState *node = (CustomScanState *)newNode(sizeof(BatchJoin), T_CustomScanState);

    node->methods = &exec_methods;
    return (Node *)node;
}

const CustomScanMethods join_plan_methods = {.CustomName = JOIN_NAME, .CreateCustomScanState = create_state};
