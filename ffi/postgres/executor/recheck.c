/*
 * That instance is mostly given one row for each table, so it is a plain sequential scan. The server's ExecScan finds
 * the row, and applies all quals to it.
 */
#include "executor/recheck.h"

#include "access/tableam.h"
#include "executor/executor.h"

void remake_scan_slot(CustomScanState *node, const TupleTableSlotOps *kind) {
    ExecInitScanTupleSlot(node->ss.ps.state, &node->ss, RelationGetDescr(node->ss.ss_currentRelation), kind);
    /* The projection has been compiled for the old slot, and its subplans with it. */
    node->ss.ps.subPlan = NIL;
    ExecAssignScanProjectionInfo(&node->ss);
}

/* For a table that the row in question does not come from, as in a subquery. */
static TupleTableSlot *next_tuple(ScanState *node) {
    EState *estate = node->ps.state;

    if (node->ss_currentScanDesc == NULL)
        node->ss_currentScanDesc = table_beginscan(node->ss_currentRelation, estate->es_snapshot, 0, NULL);
    table_scan_getnextslot(node->ss_currentScanDesc, estate->es_direction, node->ss_ScanTupleSlot);
    return node->ss_ScanTupleSlot;
}

/* There is no condition but the quals. */
static bool accept_tuple(ScanState *node pg_attribute_unused(), TupleTableSlot *slot pg_attribute_unused()) {
    return true;
}

static TupleTableSlot *execute(CustomScanState *node) {
    return ExecScan(&node->ss, next_tuple, accept_tuple);
}

static void end(CustomScanState *node) {
    if (node->ss.ss_currentScanDesc != NULL)
        table_endscan(node->ss.ss_currentScanDesc);
}

static void rescan(CustomScanState *node) {
    if (node->ss.ss_currentScanDesc != NULL)
        table_rescan(node->ss.ss_currentScanDesc, NULL);
    ExecScanReScan(&node->ss);
}

static const CustomExecMethods methods = {
    .CustomName = SCAN_NAME,
    .ExecCustomScan = execute,
    .EndCustomScan = end,
    .ReScanCustomScan = rescan,
};

void begin_recheck(CustomScanState *node) {
    remake_scan_slot(node, table_slot_callbacks(node->ss.ss_currentRelation));
    node->ss.ps.qual = ExecInitQual(scan_quals(node->ss.ps.plan), &node->ss.ps);
    node->methods = &methods;
}
