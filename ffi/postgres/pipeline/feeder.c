#include "pipeline/feeder.h"

#include "executor/executor.h"
#include "nodes/extensible.h"
#include "nodes/makefuncs.h"

#include "internals/slots.h"

#define FEEDER_NAME "HeapBatchFeeder"

typedef struct Feeder {
    CustomScanState node;
    Feed feed;
    int *columns; /* Of the input: ascending, from 0. */
    int column_count;
} Feeder;

static TupleTableSlot *next_row(PlanState *node) {
    const Feeder *feeder = (Feeder *)node;

    return feeder->feed.next_row(feeder->feed.context);
}

static TupleTableSlot *next_narrow_row(PlanState *node) {
    const Feeder *feeder = (Feeder *)node;
    TupleTableSlot *row = next_row(node);
    TupleTableSlot *slot = node->ps_ResultTupleSlot;

    if (row == NULL)
        return NULL;
    if (feeder->column_count > 0)
        slot_getsomeattrs(row, feeder->columns[feeder->column_count - 1] + 1);
    reuse_virtual_slot(slot);
    for (int i = 0; i < feeder->column_count; i++) {
        slot->tts_values[i] = row->tts_values[feeder->columns[i]];
        slot->tts_isnull[i] = row->tts_isnull[feeder->columns[i]];
    }
    return slot;
}

static void begin(CustomScanState *node, EState *estate pg_attribute_unused(), int flags pg_attribute_unused()) {
    Feeder *feeder = (Feeder *)node;
    List *packed = ((CustomScan *)node->ss.ps.plan)->custom_private;
    bool narrows = linitial_int(packed);
    ListCell *cell;

    feeder->columns = palloc(list_length(packed) * sizeof(int));
    for_each_from (cell, packed, 1)
        feeder->columns[feeder->column_count++] = lfirst_int(cell);
    node->ss.ps.ExecProcNode = narrows ? next_narrow_row : next_row;
    node->ss.ps.resultopsfixed = narrows;
}

static void end(CustomScanState *node pg_attribute_unused()) {
}

static void rescan(CustomScanState *node) {
    const Feed *feed = &((Feeder *)node)->feed;

    if (feed->rescan != NULL)
        feed->rescan(feed->context);
}

static Node *create_state(CustomScan *plan pg_attribute_unused()) {
    static const CustomExecMethods methods = {
        .CustomName = FEEDER_NAME, .BeginCustomScan = begin, .EndCustomScan = end, .ReScanCustomScan = rescan};
    CustomScanState *node = (CustomScanState *)newNode(sizeof(Feeder), T_CustomScanState);

    node->methods = &methods;
    return (Node *)node;
}

Plan *make_feeder(const Plan *input, const Bitmapset *columns, bool narrows) {
    static const CustomScanMethods methods = {.CustomName = FEEDER_NAME, .CreateCustomScanState = create_state};
    CustomScan *feeder = makeNode(CustomScan);
    Plan *plan = &feeder->scan.plan;

    feeder->methods = &methods;
    feeder->custom_private = list_make1_int(narrows);
    for (int column = -1; (column = bms_next_member(columns, column)) >= 0;) {
        Var *passed = makeVarFromTargetEntry(INDEX_VAR, list_nth(input->targetlist, column));

        passed->varattno = list_length(plan->targetlist) + 1;
        plan->targetlist = lappend(plan->targetlist, makeTargetEntry((Expr *)passed, passed->varattno, NULL, false));
        feeder->custom_private = lappend_int(feeder->custom_private, column);
    }
    feeder->custom_scan_tlist = plan->targetlist;
    plan->startup_cost = input->startup_cost;
    plan->total_cost = input->total_cost;
    plan->plan_rows = input->plan_rows;
    plan->plan_width = input->plan_width;
    plan->allParam = input->allParam;
    return plan;
}

void connect_feeder(PlanState *feeder, Feed feed) {
    ((Feeder *)feeder)->feed = feed;
}
