/*
 * From a row of a batch to the scan's slot.
 *
 * The slot holds the real tuple, so system columns, whole-row copies and WHERE CURRENT OF work as they do above
 * a sequential scan. Its values come in one of two ways. The library can fetch every column that anyone reads
 * for the whole batch. Or the server deforms each row when it is asked, and only as far as it is asked, which
 * for a row that a join drops may be one column of a hundred. How far that has been decides the next batch.
 * A projection that reads the fetched columns itself leaves the slot without values.
 */
#ifndef HEAPSCAN_HEAP_SLOT_H
#define HEAPSCAN_HEAP_SLOT_H

#include "glue/glue.h"

#include "executor/tuptable.h"

#include "heap/columns.h"
#include "heap/page.h"
#include "internals/slots.h"

typedef struct FilledColumn {
    int column;
    heapscan_vector vector;
} FilledColumn;

typedef struct ScanSlot {
    TupleTableSlot *slot;
    HeapTupleData tuple;

    /* The columns that the library fills in. The others are then NULL, and nothing reads them. */
    Bitmapset *filled;
    FilledColumn *columns; /* In the same order. */
    int column_count;
    Depth filled_depth;
    Depth whole_depth; /* To the last column that anything may read. */

    /* The current batch. */
    bool is_filled;
    bool needs_fetch, needs_check;

    bool has_other_values;                 /* The server has deformed columns into the slot. */
    int64 deformed_rows, deformed_columns; /* What it has done since the last choice. */
    int usual_depth;
    int batches_filled; /* In a row. */
} ScanSlot;

extern void slot_prepare(ScanSlot *slot, ScanState *node, heapscan_plan *plan, Bitmapset *filled, Bitmapset *read);

/* Chooses the way for a batch that has gone through the library. `sample` is one of its tuples. */
extern void slot_start_batch(ScanSlot *slot, HeapTupleHeader sample, int rows);

static inline void slot_start_unbatched(ScanSlot *slot) {
    slot->is_filled = false;
    slot->needs_check = false;
}

/* The slot points into its page, so this must come before the page is released. */
extern void slot_clear(ScanSlot *slot);

extern void slot_fetch(ScanSlot *slot, heapscan_scan *library, const PinnedPage *page);

/* Where `needs_check` says so, this comes before the server deforms a row. */
extern void slot_check(ScanSlot *slot, heapscan_scan *library, const PinnedPage *page);

/* Notes how far the server has deformed the row that is about to go. */
static inline void slot_observe(ScanSlot *own) {
    if (own->has_other_values && !TTS_EMPTY(own->slot)) {
        own->deformed_rows++;
        own->deformed_columns += own->slot->tts_nvalid;
    }
}

/* One of the three below must follow. */
static inline void slot_store(ScanSlot *own, const PinnedPage *page, Page contents, OffsetNumber line) {
    TupleTableSlot *slot = own->slot;

    if (unlikely(TTS_SHOULDFREE(slot)))
        slot_clear(own);
    slot_observe(own);
    glue_tuple(&own->tuple, page->relation, contents, page->block, line);
    store_heap_tuple(slot, &own->tuple, page->block, line);
}

static inline void slot_leave_to_server(ScanSlot *own) {
    own->slot->tts_nvalid = 0;
    own->has_other_values = true;
}

static inline void slot_leave_unfilled(ScanSlot *own) {
    own->slot->tts_nvalid = 0;
}

static inline void slot_fill(ScanSlot *own, heapscan_scan *library, const PinnedPage *page, int row) {
    int count = own->slot->tts_tupleDescriptor->natts;
    Datum *values = own->slot->tts_values;
    bool *nulls = own->slot->tts_isnull;

    if (unlikely(own->needs_fetch))
        slot_fetch(own, library, page);
    if (unlikely(own->has_other_values)) {
        memset(nulls, true, count);
        own->has_other_values = false;
    }
    for (const FilledColumn *each = own->columns, *end = each + own->column_count; each < end; each++) {
        int column = each->column;

        nulls[column] = (each->vector.nulls & ROW_BIT(row)) != 0;
        values[column] = each->vector.datums[row];
    }
    own->slot->tts_nvalid = count;
}

#endif
