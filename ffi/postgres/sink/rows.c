#include "sink/rows.h"

#include "miscadmin.h"

static pg_noinline bool step_backward(BatchScan *scan) {
    Batch *batch = &scan->batch;
    uint64 behind = rows_before_first(batch->passed | batch->undecided, ROW_BIT(batch->row));

    if (behind == 0) {
        if (!next_batch(scan, false))
            return false;
        behind = batch->passed | batch->undecided;
    }
    batch->row = pg_leftmost_one_pos64(behind);
    batch->ahead = rows_after(batch->passed | batch->undecided, batch->row);
    return true;
}

static inline bool step_forward(BatchScan *scan) {
    if (scan->batch.ahead == 0 && !next_batch(scan, true))
        return false;
    scan->batch.row = pg_rightmost_one_pos64(scan->batch.ahead);
    scan->batch.ahead &= ~ROW_BIT(scan->batch.row);
    return true;
}

/* Nothing is allocated here. The first row of a batch never comes this way, and frees what is left of the last. */
static inline TupleTableSlot *direct_row(BatchScan *scan, int row) {
    const PinnedPage *page = &scan->source.page;

    /* Below a projection too, for WHERE CURRENT OF. */
    store_row(scan, row);
    if (scan->projection.result == NULL) {
        slot_fill(&scan->slot, scan->library, page, row);
        return scan->slot.slot;
    }
    slot_leave_unfilled(&scan->slot);
    if (unlikely(scan->slot.needs_fetch))
        slot_fetch(&scan->slot, scan->library, page);
    return project_from_vectors(&scan->projection, row);
}

static TupleTableSlot *next_row(PlanState *node) {
    BatchScan *scan = (BatchScan *)node;
    bool is_backward = ScanDirectionIsBackward(node->state->es_direction);

    if (unlikely(scan->last_run != scan->statement->runs))
        resume_scan(scan);
    do {
        CHECK_FOR_INTERRUPTS();
        if (!(unlikely(is_backward) ? step_backward(scan) : step_forward(scan)))
            return NULL;
        if (scan->batch.is_direct && (scan->batch.passed & ROW_BIT(scan->batch.row)))
            return direct_row(scan, scan->batch.row);
    } while (!row_qualifies(scan, scan->batch.row));
    return project_row(scan);
}

const Sink row_sink = {.run = next_row};
