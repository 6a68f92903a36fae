/* From page to page and from batch to batch. */
#include "scan/scan.h"

#include "miscadmin.h"

#include "source/prefetch.h"

/* All that a page's compressed values can expand to, so each is decompressed once a batch. */
#define DECOMPRESSION_BUFFER_SIZE (255 * BLCKSZ)
/* Below this, a batch of by-value columns costs more than its rows do one by one. */
#define FEWEST_ROWS 4

static void start(BatchScan *scan) {
    ScanState *node = &scan->node.ss;
    MemoryContext caller = MemoryContextSwitchTo(node->ps.state->es_query_cxt);
    ReadExtent extent = scan_options(node->ps.plan).extent;
    bool may_stop = extent == EXTENT_UNKNOWN || (extent == EXTENT_AS_ASKED && scan->statement->is_counted);
    bool is_first = !source_has_begun(&scan->source);

    /* A parallel-aware node runs alone when it got no shared state. */
    if (is_first)
        source_begin(&scan->source, node, NULL, &scan->counts[LEAF_PAGES]);
    if (!scan->visibility.is_ready)
        visibility_init(&scan->visibility, scan->source.page.snapshot, scan->backend);
    MemoryContextSwitchTo(caller);
    /* However large its table, a bitmap may turn out to have too few rows to pay for the library's plan. */
    if (may_stop || (is_first && !scan->source.methods->is_sequential))
        policy_warm_up(&scan->policy);
    else
        source_expect_end(&scan->source);
    scan->has_started = true;
}

static void unbind(BatchScan *scan, bool parameters_too) {
    unbind_constants(&scan->constants, parameters_too);
    scan->is_on_page = false;
}

/* A finished scan lives on to the end of the query, and a table may have many partitions. */
static void release_memory(BatchScan *scan) {
    if (scan->decompression_buffer) {
        CALL(heapscan_scan_set_decompression_buffer, scan->library, NULL, 0);
        pfree(scan->decompression_buffer);
        scan->decompression_buffer = NULL;
    }
    unbind(scan, true);
    ResetExprContext(scan->node.ss.ps.ps_ExprContext);
}

/* Memory would otherwise stand idle while the server pins and locks. */
static void prefetch_step(BatchScan *scan) {
    if (scan->is_on_page)
        CALL(heapscan_scan_prefetch_step, scan->library);
}

static void count_page(BatchScan *scan) {
    COUNT(scan, PAGES_READ, 1);
    COUNT(scan, ROWS_HANDED_BACK, scan->visibility.handed_back);
    if (scan->source.page.entry != NULL)
        scan->counts[LOSSY_PAGES] += scan->source.page.entry->lossy;
}

static bool next_page(BatchScan *scan, bool forward) {
    if (unlikely(!scan->has_started))
        start(scan);
    slot_clear(&scan->slot);
    scan->visibility.batch_count = 0;
    scan->batch.number = 0;
    /* A cursor that turns may have left a row that awaits a run-time constant, and the server never evaluated it. */
    if (unlikely(!forward) && !scan->constants.are_settled)
        unbind(scan, false);
    prefetch_step(scan);
    if (!source_advance(&scan->source, forward)) {
        release_memory(scan);
        return false;
    }
    prefetch_step(scan);
    scan->is_on_page = false;
    find_visible_rows(&scan->visibility, &scan->source.page);
    if (unlikely(scan->node.ss.ps.instrument != NULL))
        count_page(scan);
    scan->contents = BufferGetPage(scan->source.page.buffer);
    scan->batch.number = forward ? -1 : scan->visibility.batch_count;
    return true;
}

static HeapTupleHeader tuple_of(const BatchScan *scan, int row) {
    OffsetNumber line = line_of_row(&scan->source.page, scan->batch.number, row);

    return (HeapTupleHeader)PageGetItem(scan->contents, PageGetItemId(scan->contents, line));
}

/* Kernels for text and numerics gain on a single row. A long walk to a column needs many to gain anything. */
static bool is_sparse(const BatchScan *scan, int rows) {
    if (rows * (SERVER_COLUMN_COST - LIBRARY_ROW_COST) >= LIBRARY_STEP_COST)
        return false;

    Depth depth = scan->batched_depth;
    int walk = walk_cost(depth, tuple_of(scan, pg_rightmost_one_pos64(scan->batch.visible)), rows);
    int spare = scan->reads_varlenas ? FEWEST_ROWS : 0;

    return walk + FEWEST_ROWS * LIBRARY_STEP_COST >
           rows * depth.columns * SERVER_COLUMN_COST + (rows + spare) * LIBRARY_STEP_COST;
}

static bool is_worth_batching(BatchScan *scan) {
    int rows = pg_popcount64(scan->batch.visible);

    if (policy_is_warming_up(&scan->policy, rows))
        return false;
    if (unlikely(scan->library == NULL) && !prepare_scan(scan))
        return false;
    return policy_allows_batch(&scan->policy, rows, is_sparse(scan, rows));
}

static void give_page(BatchScan *scan) {
    Page following = scan->source.page.following;
    const OffsetNumber *lines = scan->source.page.lines;

    if (lines != NULL)
        CALL_FOR(scan, heapscan_scan_lines, scan->contents, BLCKSZ, lines, scan->visibility.visible_count);
    else
        CALL_FOR(scan, heapscan_scan_rows, scan->contents, BLCKSZ, scan->visibility.visible);
    if (following)
        CALL(heapscan_scan_prefetch, scan->library, following, BLCKSZ);
    scan->is_on_page = true;
}

/* Gives the library what it is given only once rows have needed it. True if there was anything. */
static bool supply_library(BatchScan *scan) {
    if (bind_awaited_lists(&scan->constants, pg_popcount64(scan->batch.undecided | scan->filter.left)))
        return true;
    if (scan->decompression_buffer != NULL || !scan->reads_varlenas)
        return false;
    scan->decompression_buffer = MemoryContextAlloc(scan->node.ss.ps.state->es_query_cxt, DECOMPRESSION_BUFFER_SIZE);
    CALL(heapscan_scan_set_decompression_buffer, scan->library, scan->decompression_buffer, DECOMPRESSION_BUFFER_SIZE);
    return true;
}

static void prune(BatchScan *scan) {
    Batch *batch = &scan->batch;
    uint64 dropped = prune_batch(scan->prunings, &scan->evaluation, batch->passed);

    if (scan->filter.row_quals != NIL) {
        batch->awaits_pruning = batch->passed;
        batch->pruned = dropped;
    } else {
        count_pruned(scan->prunings, batch->passed);
        batch->passed &= ~dropped;
        batch->ahead &= ~dropped;
        CALL(heapscan_scan_retain, scan->library, batch->ahead);
        if (batch->passed != 0)
            scan->counts[BUCKETS_PREFETCHED] += prefetch_for_pruners(scan->prunings, &scan->evaluation, batch->passed);
    }
}

static void run_batch(BatchScan *scan) {
    Batch *batch = &scan->batch;

    if (!scan->is_on_page) {
        if (unlikely(!scan->constants.are_settled))
            bind_constants(&scan->constants,
                           needs_recheck(&scan->source.page) ? 0 : scan->filter.constants_of_first_row);
        scan->has_bound_since_resuming = true;
        give_page(scan);
    }
    for (;;) {
        CHECK_FOR_INTERRUPTS();

        heapscan_found found = filter_batch(&scan->filter, &scan->evaluation, batch->number);

        batch->passed = found.rows;
        batch->undecided = found.undecided;
        if (found.rows != 0 && scan->sink_works && scan->sink->evaluate)
            batch->undecided |= scan->sink->evaluate(scan, found.rows);
        if (likely((batch->undecided | scan->filter.left) == 0) || !supply_library(scan))
            break;
        give_page(scan);
    }
    batch->is_unbatched = false;
    batch->ahead = batch->passed | batch->undecided;
    COUNT(scan, ROWS_REMOVED, pg_popcount64(batch->visible & ~batch->ahead & ~scan->filter.failed_recheck));
    if (scan->filter.failed_recheck != 0)
        scan->counts[ROWS_FAILING_RECHECK] += pg_popcount64(scan->filter.failed_recheck);
    if (scan->prunings != NIL && batch->passed != 0)
        prune(scan);
}

static void leave_batch_to_server(BatchScan *scan) {
    scan->batch.is_unbatched = true;
    scan->batch.passed = 0;
    scan->batch.awaits_pruning = 0;
    scan->batch.undecided = scan->batch.visible;
    scan->batch.ahead = scan->batch.visible;
    scan->batch.has_slot_filling = true;
    slot_start_unbatched(&scan->slot);
}

/* The server would wait for memory at each row. This way the waits overlap. */
static void prefetch_tuples(const BatchScan *scan) {
    for_each_row (row, scan->batch.ahead)
        prefetch((char *)tuple_of(scan, row) + SizeofHeapTupleHeader);
}

void choose_slot_filling(BatchScan *scan, int row) {
    slot_start_batch(&scan->slot, tuple_of(scan, row), pg_popcount64(scan->batch.passed | scan->batch.undecided));
    if (!scan->slot.is_filled && !scan->slot.needs_check)
        prefetch_tuples(scan);
    scan->batch.is_direct = scan->slot.is_filled && scan->has_direct_rows;
    scan->batch.has_slot_filling = true;
}

/* Of the current batch, those that the server will run a qual or the projection for. */
static uint64 rows_for_server(const BatchScan *scan) {
    bool is_projected =
        scan->node.ss.ps.ps_ProjInfo != NULL && !scan->has_direct_rows && !(scan->sink_works && scan->sink->takes_rows);

    return scan->filter.row_quals != NIL || is_projected ? scan->batch.ahead : scan->batch.undecided;
}

static pg_noinline void compile_if_due(BatchScan *scan) {
    PlanState *node = &scan->node.ss.ps;

    if (is_jit_due(&scan->jit, pg_popcount64(rows_for_server(scan))))
        compile_late(
            &scan->jit, node->state,
            lappend(filter_expressions(&scan->filter), node->ps_ProjInfo ? &node->ps_ProjInfo->pi_state : NULL));
}

static inline bool is_within(uint64 rows, uint64 others) {
    return (rows & ~others) == 0;
}

/* The rules between the masks of a batch that is about to go to the sink. */
static inline void check_masks(const Batch *batch pg_attribute_unused()) {
    Assert(batch->ahead != 0);
    Assert(is_within(batch->ahead, batch->passed | batch->undecided));
    Assert(is_within(batch->passed | batch->undecided, batch->visible));
    Assert(is_within(batch->awaits_pruning, batch->passed));
    Assert(is_within(batch->pruned, batch->awaits_pruning));
    Assert(!batch->is_unbatched || (batch->passed == 0 && batch->undecided == batch->visible));
}

bool next_batch(BatchScan *scan, bool forward) {
    Batch *batch = &scan->batch;

    for (;;) {
        *batch = (Batch){.number = batch->number + (forward ? 1 : -1)};
        if (batch->number < 0 || batch->number >= scan->visibility.batch_count) {
            if (!next_page(scan, forward))
                return false;
            continue;
        }
        batch->visible = scan->visibility.visible->words[batch->number];
        /* Without its lock, a page that was new a moment ago may be half initialized, and would look damaged. */
        if (batch->visible == 0)
            continue;
        if (!is_worth_batching(scan)) {
            leave_batch_to_server(scan);
            scan->counts[ROWS_UNBATCHED] += pg_popcount64(batch->visible);
            if (scan->policy.warm_up <= 0)
                prefetch_tuples(scan);
            break;
        }
        run_batch(scan);
        if (batch->ahead != 0)
            break;
    }
    check_masks(batch);
    if (unlikely(scan->jit.rows_left != 0))
        compile_if_due(scan);
    return true;
}

void resume_scan(BatchScan *scan) {
    scan->last_run = scan->statement->runs;
    if (!scan->constants.have_stable)
        return;
    /* The next fetch may be as short as the last. */
    policy_warm_up(&scan->policy);
    if (scan->has_bound_since_resuming)
        unbind(scan, false);
    scan->has_bound_since_resuming = false;
    leave_batch_to_server(scan);
    scan->batch.ahead = rows_after(scan->batch.visible, scan->batch.row);
}

void restart_scan(BatchScan *scan) {
    slot_clear(&scan->slot);
    source_restart(&scan->source);
    restart_prunings(scan->prunings);
    unbind(scan, true);
    scan->batch = (Batch){0};
    scan->visibility.batch_count = 0;
    scan->has_started = false;
    scan->last_run = scan->statement->runs;
}
