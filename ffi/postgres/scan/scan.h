/* A batch scan at work: pages from a source, through visibility and the filter, to a sink. */
#ifndef HEAPSCAN_SCAN_SCAN_H
#define HEAPSCAN_SCAN_SCAN_H

#include "glue/glue.h"

#include "executor/executor.h"

#include "glue/jit.h"
#include "plan/nodes.h"
#include "scan/counts.h"
#include "scan/filter.h"
#include "scan/runtime_constants.h"
#include "scan/policy.h"
#include "scan/projection.h"
#include "scan/pruning.h"
#include "scan/slot.h"
#include "scan/statement.h"
#include "scan/visibility.h"
#include "source/source.h"

typedef struct BatchScan BatchScan;

/* What a scan does with the rows that pass. A sink with a state of its own starts with this. */
typedef struct Sink {
    ExecProcNodeMtd run; /* The node's function. It draws on `next_batch`. */
    const char *label;   /* For EXPLAIN. */

    /* All of the rest is optional. */
    List *expressions; /* Over the scan's table. The library's plan gets room for them. */
    bool takes_rows;   /* Few rows leave the scan, so their columns are not worth fetching. */
    /* Runs when the plan is made, after the quals. False if the sink cannot do its work, and only returns rows. */
    bool (*prepare)(BatchScan *scan, Translator *translator);
    /* Runs for the rows that pass in each batch, and returns those that it must leave to the server. */
    uint64 (*evaluate)(BatchScan *scan, uint64 rows);
} Sink;

/* Up to 64 rows of the current page. */
typedef struct Batch {
    int number;
    bool is_unbatched; /* It has not gone through the library, so all of its rows are undecided. */
    bool has_slot_filling;
    bool is_direct; /* The rows of `passed` need nothing of the server's on their way out. */
    uint64 visible;
    uint64 passed, undecided;
    uint64 awaits_pruning, pruned; /* With row-by-row quals: those that passed, and those to drop after the quals. */
    uint64 ahead;                  /* Those of `passed` and `undecided` that a forward scan has not come to. */
    int row;                       /* The last one returned. */
} Batch;

struct BatchScan {
    CustomScanState node;
    Statement *statement;
    uint64 last_run; /* Of the statement. */
    Oid user;        /* Whose rights were checked when it started. */
    heapscan_backend backend;
    LateJit jit;

    Source source;
    Visibility visibility;
    Filter filter;
    List *prunings;
    const Sink *sink;

    bool has_started; /* Since the last rescan. */
    Page contents;
    Batch batch;
    BatchingPolicy policy;
    ScanSlot slot;
    uint64 counts[OWN_COUNTS];
    pg_atomic_uint64 *shared_counts; /* While workers may add to them. */

    /* The rest is made for the first batch that goes through the library. */
    List *expressions; /* All that its plan needs room for. */
    heapscan_scan *library;
    Evaluation evaluation;
    bool is_on_page; /* The library has been given the current page. */
    bool has_bound_since_resuming;
    bool sink_works;
    bool reads_varlenas;
    bool has_direct_rows; /* Neither a qual nor the projection is left to the server. */
    Depth batched_depth;
    Projection projection;
    RuntimeConstants constants;
    void *decompression_buffer;
};

/* Calls the library for the scan's current page. */
#define CALL_FOR(scan, function, ...) CALL_ON(&(scan)->source.page, function, (scan)->library, __VA_ARGS__)

/* prepare.c */

/* Gives a scan another sink, before its first row. */
extern void attach_sink(BatchScan *scan, const Sink *sink);

/* Makes the library's plan and scan, unless that has been done. False if the scan must do without for now. */
extern bool prepare_scan(BatchScan *scan);

/* batches.c */

/* Moves to the next batch that has a row left; false at the end. */
extern bool next_batch(BatchScan *scan, bool forward);

/* Waits for the first row that goes in the slot, as a sink may need none. */
extern void choose_slot_filling(BatchScan *scan, int row);

/* For a statement that has been run again since the last row: nothing stable can be relied on. */
extern void resume_scan(BatchScan *scan);

extern void restart_scan(BatchScan *scan);

static inline void note_hand_back(BatchScan *scan) {
    scan->policy.handed_back++;
    COUNT(scan, ROWS_HANDED_BACK, 1);
}

/* For a row that has passed all quals. Only now may it count: row security might have hidden it. */
static inline bool survives_pruning(BatchScan *scan, int row) {
    if (likely(!(scan->batch.awaits_pruning & ROW_BIT(row))))
        return true;
    count_pruned(scan->prunings, ROW_BIT(row));
    return !(scan->batch.pruned & ROW_BIT(row));
}

/* `slot_store` for a row of the current batch. */
static inline void store_row(BatchScan *scan, int row) {
    const PinnedPage *page = &scan->source.page;

    slot_store(&scan->slot, page, scan->contents, line_of_row(page, scan->batch.number, row));
}

/* Puts a row of the batch in the scan slot, and applies the quals that it has not passed yet. */
static pg_attribute_always_inline bool row_qualifies(BatchScan *scan, int row) {
    ExprContext *context = scan->node.ss.ps.ps_ExprContext;
    const PinnedPage *page = &scan->source.page;
    bool has_passed = scan->batch.passed & ROW_BIT(row);

    if (!context->ecxt_per_tuple_memory->isReset)
        ResetExprContext(context);
    if (unlikely(!scan->batch.has_slot_filling))
        choose_slot_filling(scan, row);
    store_row(scan, row);
    if (has_passed && scan->slot.is_filled)
        slot_fill(&scan->slot, scan->library, page, row);
    else
        slot_leave_to_server(&scan->slot, scan->library, page);
    if (!has_passed && !scan->batch.is_unbatched)
        note_hand_back(scan);
    if (!has_passed && needs_recheck(page) && !ExecQual(scan->filter.recheck, context)) {
        scan->counts[ROWS_FAILING_RECHECK]++;
        return false;
    }

    bool is_left = has_passed && (scan->filter.left & ROW_BIT(row));

    if ((likely(!is_left) || passes_left_steps(&scan->filter, row, context)) &&
        ExecQual(has_passed ? scan->filter.rest_of_head : scan->filter.head, context) &&
        ExecQual(scan->filter.tail, context))
        return survives_pruning(scan, row);
    COUNT(scan, ROWS_REMOVED, 1);
    return false;
}

static inline TupleTableSlot *project_row(BatchScan *scan) {
    return scan->node.ss.ps.ps_ProjInfo ? ExecProject(scan->node.ss.ps.ps_ProjInfo) : scan->slot.slot;
}

#endif
