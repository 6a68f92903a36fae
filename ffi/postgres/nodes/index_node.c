/* The index scan node's life. Its child is the server's node, which the executor itself shares among workers. */
#include "nodes/index_node.h"

#include "nodes/explain.h"
#include "nodes/methods.h"
#include "nodes/recheck.h"

static TupleTableSlot *next_row(PlanState *node) {
    return run_pipeline(&((PipelineNode *)node)->pipeline);
}

static void begin(CustomScanState *node, EState *estate, int flags) {
    BatchIndexScan *scan = (BatchIndexScan *)node;
    Pipeline *pipeline = &scan->base.pipeline;
    const Plan *plan = node->ss.ps.plan;
    BatchScanOptions options = scan_options(plan);

    estate->es_jit_flags |= scan->base.jit_flags;
    Assert(!(flags & (EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)));
    if (estate->es_epq_active != NULL || may_see_several_versions(estate)) {
        begin_recheck(node, flags);
        return;
    }

    int jit_flags = suspend_jit(estate);

    outerPlanState(node) = ExecInitNode(outerPlan(plan), estate, flags);
    index_source_init(&scan->index, &node->ss);
    row_sink_init(&scan->rows);
    pipeline_init(pipeline, &node->ss.ps, options_of_scan_pipeline(options), &scan->index.source, &scan->rows.sink);
    filter_init(&scan->filter, &node->ss.ps, scan_quals(plan), NIL);
    if (scan_quals(plan) != NIL)
        append_stage(pipeline, &scan->filter.stage);
    estate->es_jit_flags = jit_flags;
    pipeline->statement->needs_links |= options.is_below_top_n;
    node->ss.ps.ExecProcNode = next_row;
}

/* The executor calls the node's own function, set above. This serves whoever goes through the methods. */
static TupleTableSlot *execute(CustomScanState *node) {
    return next_row(&node->ss.ps);
}

static void end(CustomScanState *node) {
    entries_release(&((BatchIndexScan *)node)->index.leaves.entries);
    ExecEndNode(outerPlanState(node));
}

static void rescan(CustomScanState *node) {
    restart_pipeline(&((PipelineNode *)node)->pipeline);
    /* Otherwise it is rescanned when it is next run. */
    if (outerPlanState(node)->chgParam == NULL)
        ExecReScan(outerPlanState(node));
}

static const CustomExecMethods exec_methods = {
    .CustomName = INDEX_SCAN_NAME,
    .BeginCustomScan = begin,
    .ExecCustomScan = execute,
    .EndCustomScan = end,
    .ReScanCustomScan = rescan,
    .ExplainCustomScan = explain_index_scan,
};

static Node *create_state(CustomScan *plan pg_attribute_unused()) {
    CustomScanState *node = (CustomScanState *)newNode(sizeof(BatchIndexScan), T_CustomScanState);

    ((PipelineNode *)node)->jit_flags = suspend_starting_jit();
    node->methods = &exec_methods;
    return (Node *)node;
}

const CustomScanMethods index_scan_plan_methods = {.CustomName = INDEX_SCAN_NAME,
                                                   .CreateCustomScanState = create_state};
