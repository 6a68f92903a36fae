/*
 * From batches to the rows that the executor expects.
 *
 * The slot holds the real tuple, so system columns, whole-row copies and WHERE CURRENT OF work as they
 * do above a sequential scan. Its values are filled in from the library's columns.
 */
#include "scan/state.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"

bool has_plain_outputs(const Plan *plan) {
    ListCell *cell;

    foreach (cell, plan->targetlist) {
        Expr *output = without_relabeling(lfirst_node(TargetEntry, cell)->expr);

        if (!IsA(output, Var) && !IsA(output, Const))
            return false;
    }
    return true;
}

Bitmapset *columns_of(const BatchScan *scan, List *expressions) {
    int count = RelationGetDescr(scan->node.ss.ss_currentRelation)->natts, member = -1;
    Bitmapset *attributes = NULL, *columns = NULL;

    pull_varattnos((Node *)expressions, ((Scan *)scan->node.ss.ps.plan)->scanrelid, &attributes);
    while ((member = bms_next_member(attributes, member)) >= 0) {
        AttrNumber attribute = member + FirstLowInvalidHeapAttributeNumber;

        if (attribute == InvalidAttrNumber)
            return bms_add_range(NULL, 0, count - 1);
        if (attribute > 0)
            columns = bms_add_member(columns, attribute - 1);
    }
    return columns;
}

void choose_columns(BatchScan *scan, bool folding) {
    CustomScan *plan = (CustomScan *)scan->node.ss.ps.plan;
    List *wanted = list_nth(plan->custom_private, PRIVATE_OUTPUTS), *outputs = NIL;
    ListCell *cell;

    foreach (cell, plan->scan.plan.targetlist) {
        TargetEntry *output = lfirst_node(TargetEntry, cell);

        if (!IsA(output->expr, Var) || ((Var *)output->expr)->varattno == 0 || list_member_int(wanted, output->resno))
            outputs = lappend(outputs, output->expr);
    }
    /* A sort copies whole tuples and reads its keys from the copies, unless there is only one column. */
    scan->returns_tuples =
        folding || (intVal(list_nth(plan->custom_private, PRIVATE_PARENT_KIND)) == T_Sort &&
                    scan->node.ss.ps.ps_ProjInfo == NULL && list_length(plan->scan.plan.targetlist) > 1);

    Bitmapset *filled = columns_of(scan, list_make2(scan->filter.row_quals, scan->returns_tuples ? NIL : outputs));
    int column = -1;

    scan->columns = palloc(bms_num_members(filled) * sizeof(OutputColumn));
    scan->column_count = 0;
    while ((column = bms_next_member(filled, column)) >= 0) {
        scan->columns[scan->column_count++].column = column;
        CALL(heapscan_plan_select, scan->filter.translator.plan, column);
    }
    scan->last_column = bms_prev_member(columns_of(scan, list_make2(plan->custom_exprs, outputs)), -1);
    if (scan->last_column >= 0)
        CALL(heapscan_plan_select, scan->filter.translator.plan, scan->last_column);
    scan->slot_has_more = true;
}

static pg_noinline void fetch_columns(BatchScan *scan) {
    for (OutputColumn *each = scan->columns; each < scan->columns + scan->column_count; each++)
        CALL_FOR(scan, heapscan_scan_column, each->column, &each->vector);
    scan->fetched = true;
}

/* The server trusts a tuple that it deforms. Reaching the last column makes the library check it first. */
static pg_noinline void check_tuples(BatchScan *scan) {
    heapscan_vector unused;

    if (scan->last_column >= 0)
        CALL_FOR(scan, heapscan_scan_column, scan->last_column, &unused);
    scan->checked = true;
}

static inline void leave_deforming_to_server(BatchScan *scan, TupleTableSlot *slot) {
    if (unlikely(!scan->checked))
        check_tuples(scan);
    slot->tts_nvalid = 0;
    scan->slot_has_more = true;
}

static inline void fill_slot(BatchScan *scan, TupleTableSlot *slot, int row) {
    int count = slot->tts_tupleDescriptor->natts;
    Datum *values = slot->tts_values;
    bool *nulls = slot->tts_isnull;

    if (unlikely(!scan->fetched))
        fetch_columns(scan);
    if (unlikely(scan->slot_has_more)) {
        memset(nulls, true, count);
        scan->slot_has_more = false;
    }
    for (const OutputColumn *each = scan->columns, *end = each + scan->column_count; each < end; each++) {
        values[each->column] = each->vector.datums[row];
        nulls[each->column] = each->vector.nulls >> row & 1;
    }
    slot->tts_nvalid = count;
}

/* ExecStoreHeapTuple, without its two indirect calls. */
static inline void store_tuple(BatchScan *scan, TupleTableSlot *slot, int row) {
    if (unlikely(TTS_SHOULDFREE(slot))) {
        ExecClearTuple(slot);
        scan->slot_has_more = true;
    }
    glue_tuple(&scan->tuple, scan->node.ss.ss_currentRelation, scan->page, scan->pages.block,
               line_of(scan->batch, row));
    ((HeapTupleTableSlot *)slot)->tuple = &scan->tuple;
    ItemPointerSet(&slot->tts_tid, scan->pages.block, line_of(scan->batch, row));
    slot->tts_tableOid = RelationGetRelid(scan->node.ss.ss_currentRelation);
    slot->tts_flags &= ~TTS_FLAG_EMPTY;
}

static pg_attribute_always_inline bool qualifies(BatchScan *scan, int row) {
    TupleTableSlot *slot = scan->node.ss.ss_ScanTupleSlot;
    ExprContext *context = scan->node.ss.ps.ps_ExprContext;
    bool passed = true;

    if (!context->ecxt_per_tuple_memory->isReset)
        ResetExprContext(context);
    store_tuple(scan, slot, row);
    if (unlikely(scan->undecided & ROW_BIT(row))) {
        /* A row that only a fold left undecided counts once it qualifies: row security may yet hide it. */
        COUNT(scan, ROWS_HANDED_BACK, (scan->passed & ROW_BIT(row)) == 0);
        leave_deforming_to_server(scan, slot);
        passed = ExecQual(scan->filter.batched, context);
    } else if (scan->column_count > 0 || !scan->returns_tuples) {
        fill_slot(scan, slot, row);
    }
    if (passed && ExecQual(scan->filter.by_row, context))
        return true;
    COUNT(scan, ROWS_REMOVED, 1);
    return false;
}

bool row_qualifies(BatchScan *scan, int row) {
    return qualifies(scan, row);
}

static inline TupleTableSlot *project(BatchScan *scan) {
    if (scan->returns_tuples)
        leave_deforming_to_server(scan, scan->node.ss.ss_ScanTupleSlot);
    return scan->node.ss.ps.ps_ProjInfo ? ExecProject(scan->node.ss.ps.ps_ProjInfo) : scan->node.ss.ss_ScanTupleSlot;
}

TupleTableSlot *project_row(BatchScan *scan) {
    return project(scan);
}

static pg_noinline bool step_backward(BatchScan *scan) {
    uint64 behind = (scan->passed | scan->undecided) & (ROW_BIT(scan->row) - 1);

    if (behind == 0) {
        if (!next_batch(scan, false))
            return false;
        behind = scan->passed | scan->undecided;
    }
    scan->row = pg_leftmost_one_pos64(behind);
    scan->ahead = (scan->passed | scan->undecided) & (PG_UINT64_MAX << scan->row << 1);
    return true;
}

TupleTableSlot *next_row(PlanState *node) {
    BatchScan *scan = (BatchScan *)node;

    if (unlikely(scan->limit != NULL) && !skip_offset(scan))
        return NULL;
    do {
        CHECK_FOR_INTERRUPTS();
        if (unlikely(ScanDirectionIsBackward(node->state->es_direction))) {
            if (!step_backward(scan))
                return NULL;
            continue;
        }
        if (scan->ahead == 0 && !next_batch(scan, true))
            return NULL;
        scan->row = pg_rightmost_one_pos64(scan->ahead);
        scan->ahead &= scan->ahead - 1;
    } while (!qualifies(scan, scan->row));
    return project(scan);
}
