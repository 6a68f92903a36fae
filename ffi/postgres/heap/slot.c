#include "heap/slot.h"

#include "settings.h"

/* While the library fills the slot, nothing shows how much of it is read. So now and then the server takes a batch. */
#define BATCHES_BETWEEN_PROBES 48
/* What the server's call of its deformer costs, however few the columns. */
#define SERVER_CALL_COST 30
/* What a row may cost to be checked for damage before the server deforms it, which would otherwise trust it. */
#define CHECK_COST_ALLOWED 50

void slot_prepare(ScanSlot *slot, ScanState *node, heapscan_plan *plan, Bitmapset *filled, Bitmapset *read) {
    int column = -1;

    slot->filled = filled;
    slot->columns = palloc(bms_num_members(filled) * sizeof(FilledColumn));
    while ((column = bms_next_member(filled, column)) >= 0) {
        slot->columns[slot->column_count++].column = column;
        CALL(heapscan_plan_select, plan, column);
    }
    slot->filled_depth = depth_of(node, filled);
    slot->whole_depth = depth_of(node, read);
    if (slot->whole_depth.columns > 0)
        CALL(heapscan_plan_select, plan, slot->whole_depth.columns - 1);
    slot->has_other_values = true;
}

static bool filling_pays(ScanSlot *slot, HeapTupleHeader sample, int rows) {
    /* With nothing to fetch, all that is left is to spare the server a look at the tuple. */
    if (slot->column_count == 0)
        return true;
    if (!slot->is_filled && slot->deformed_rows > 0)
        slot->usual_depth = slot->deformed_columns / slot->deformed_rows;

    int fetching = slot->column_count * (LIBRARY_STEP_COST + rows * LIBRARY_ROW_COST);
    int deforming = slot->usual_depth == 0 ? 0 : rows * (SERVER_CALL_COST + slot->usual_depth * SERVER_COLUMN_COST);

    return fetching + walk_cost(slot->filled_depth, sample, rows) < deforming &&
           slot->batches_filled < BATCHES_BETWEEN_PROBES;
}

void slot_start_batch(ScanSlot *slot, HeapTupleHeader sample, int rows) {
    bool is_cheap_to_check = walk_cost(slot->whole_depth, sample, rows) <= rows * CHECK_COST_ALLOWED;

    slot->is_filled = !setting_adaptive || filling_pays(slot, sample, rows);
    slot->batches_filled = slot->is_filled ? Min(slot->batches_filled + 1, BATCHES_BETWEEN_PROBES) : 0;
    slot->deformed_rows = 0;
    slot->deformed_columns = 0;
    slot->needs_fetch = true;
    slot->needs_check = slot->whole_depth.columns > 0 && (is_cheap_to_check || !setting_adaptive);
}

void slot_clear(ScanSlot *own) {
    if (TTS_EMPTY(own->slot))
        return;
    slot_observe(own);
    /* A slot that was made to own its tuple has been deformed anew. */
    own->has_other_values |= TTS_SHOULDFREE(own->slot);
    ExecClearTuple(own->slot);
}

void slot_fetch(ScanSlot *slot, heapscan_scan *library, const PinnedPage *page) {
    for (FilledColumn *each = slot->columns; each < slot->columns + slot->column_count; each++)
        CALL_ON_PAGE(page, heapscan_scan_column, library, each->column, &each->vector);
    slot->needs_fetch = false;
}

/* Reaching the last column makes the library check all before it. */
void slot_check(ScanSlot *slot, heapscan_scan *library, const PinnedPage *page) {
    heapscan_vector unused;

    CALL_ON_PAGE(page, heapscan_scan_column, library, slot->whole_depth.columns - 1, &unused);
    slot->needs_check = false;
}
