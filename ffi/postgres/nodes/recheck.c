/*
 * That instance is mostly given one row for each table, so there is nothing to batch. The node starts the node that it
 * has replaced, and passes on what that returns.
 */
#include "nodes/recheck.h"

#include "executor/executor.h"

static TupleTableSlot *execute(CustomScanState *node) {
    return ExecProcNode(outerPlanState(node));
}

static void end(CustomScanState *node) {
    ExecEndNode(outerPlanState(node));
}

static void rescan(CustomScanState *node) {
    if (outerPlanState(node)->chgParam == NULL)
        ExecReScan(outerPlanState(node));
}

static const CustomExecMethods methods = {
    .CustomName = "HeapBatchRecheck",
    .ExecCustomScan = execute,
    .EndCustomScan = end,
    .ReScanCustomScan = rescan,
};

void begin_recheck(CustomScanState *node, int flags) {
    PlanState *own = &node->ss.ps;
    Plan *replaced = replaced_plan(own->plan);

    /* The server starts these for our node. The subplans of our projection are never run. */
    replaced->initPlan = NIL;
    own->subPlan = NIL;
    outerPlanState(node) = ExecInitNode(replaced, own->state, flags);
    own->resultops = ExecGetResultSlotOps(outerPlanState(node), &own->resultopsfixed);
    own->resultopsset = true;
    node->methods = &methods;
}
