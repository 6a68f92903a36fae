/* The scan node's life: its plan, start, rescans, parallel set-up and end. */
#include "scan/state.h"

#include "access/parallel.h"
#include "access/tableam.h"
#include "executor/executor.h"

#include "settings.h"

static void begin(CustomScanState *node, EState *estate pg_attribute_unused(), int flags pg_attribute_unused()) {
    BatchScan *scan = (BatchScan *)node;
    CustomScan *plan = (CustomScan *)node->ss.ps.plan;

#if PG_VERSION_NUM < 160000
    /* This version gives every custom scan a virtual slot, and has compiled the projection for that. */
    ExecInitScanTupleSlot(estate, &node->ss, RelationGetDescr(node->ss.ss_currentRelation), &TTSOpsHeapTuple);
    node->ss.ps.subPlan = NIL;
    ExecAssignScanProjectionInfo(&node->ss);
#endif
    node->ss.ps.ps_ExprContext->ecxt_scantuple = node->ss.ss_ScanTupleSlot;
    node->ss.ps.ExecProcNode = next_row;
    scan->backend =
        setting_backend == HEAPSCAN_BACKEND_AUTO ? heapscan_backend_detect() : (heapscan_backend)setting_backend;
    filter_init(&scan->filter, &node->ss, plan->custom_exprs,
                intVal(list_nth(plan->custom_private, PRIVATE_FOLD_NODES)));
    choose_columns(scan, false);
    if (intVal(list_nth(plan->custom_private, PRIVATE_PARENT_KIND)) == T_Limit)
        expect_offset();
}

/* The executor calls the node's own function, set above. This serves whoever goes through the methods. */
static TupleTableSlot *execute(CustomScanState *node) {
    return node->ss.ps.ExecProcNodeReal(&node->ss.ps);
}

static void end(CustomScanState *node) {
    BatchScan *scan = (BatchScan *)node;

    if (scan->pages.scan)
        pages_end(&scan->pages);
}

static void rescan(CustomScanState *node) {
    BatchScan *scan = (BatchScan *)node;

    ExecScanReScan(&node->ss);
    if (scan->pages.scan)
        pages_restart(&scan->pages);
    unbind_operands(&scan->filter);
    scan->passed = scan->undecided = scan->ahead = 0;
    scan->viewer.batch_count = scan->batch = 0;
    scan->slot_has_more = true;
}

static Size estimate_shared(CustomScanState *node, ParallelContext *context pg_attribute_unused()) {
    return table_parallelscan_estimate(node->ss.ss_currentRelation, node->ss.ps.state->es_snapshot);
}

static void join_shared(CustomScanState *node, shm_toc *toc pg_attribute_unused(), void *shared) {
    BatchScan *scan = (BatchScan *)node;

    end(node);
    pages_begin(&scan->pages, node->ss.ss_currentRelation, NULL, shared);
    /* The collector points into the snapshot, and a parallel scan has its own copy of that. */
    scan->viewer.ready = false;
}

static void create_shared(CustomScanState *node, ParallelContext *context, void *shared) {
    table_parallelscan_initialize(node->ss.ss_currentRelation, shared, node->ss.ps.state->es_snapshot);
    join_shared(node, context->toc, shared);
}

static void reset_shared(CustomScanState *node, ParallelContext *context pg_attribute_unused(), void *shared) {
    table_parallelscan_reinitialize(node->ss.ss_currentRelation, shared);
}

static const CustomExecMethods exec_methods = {
    .CustomName = "HeapBatchScan",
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

const CustomScanMethods scan_plan_methods = {.CustomName = "HeapBatchScan", .CreateCustomScanState = create_state};

Plan *make_scan_plan(const Scan *scan, const Plan *parent, List *outputs) {
    CustomScan *plan = makeNode(CustomScan);

    plan->scan = *scan;
    NodeSetTag(plan, T_CustomScan);
    plan->scan.plan.qual = NIL;
    plan->custom_exprs = scan->plan.qual;
    plan->custom_private = list_make3(outputs, makeInteger(parent ? nodeTag(parent) : T_Invalid), makeInteger(0));
    plan->custom_relids = bms_make_singleton(scan->scanrelid);
    plan->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN;
    plan->methods = &scan_plan_methods;
    return &plan->scan.plan;
}
