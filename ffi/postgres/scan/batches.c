/* From page to page and from batch to batch. */
#include "scan/state.h"

static void start(BatchScan *scan) {
    ScanState *node = &scan->node.ss;
    MemoryContext caller = MemoryContextSwitchTo(node->ps.state->es_query_cxt);

    /* A parallel-aware node runs alone when it got no shared state. */
    if (scan->pages.scan == NULL)
        pages_begin(&scan->pages, node->ss_currentRelation, node->ps.state->es_snapshot, NULL);
    viewer_init(&scan->viewer, scan->pages.scan->rs_base.rs_snapshot, scan->backend);
    if (scan->filter.scan == NULL)
        filter_start(&scan->filter, scan->backend);
    MemoryContextSwitchTo(caller);
}

static bool next_page(BatchScan *scan, bool forward) {
    if (unlikely(!scan->viewer.ready))
        start(scan);
    /* The slot points into the page that is about to be released. */
    if (!TTS_EMPTY(scan->node.ss.ss_ScanTupleSlot)) {
        scan->slot_has_more |= TTS_SHOULDFREE(scan->node.ss.ss_ScanTupleSlot);
        ExecClearTuple(scan->node.ss.ss_ScanTupleSlot);
    }
    scan->viewer.batch_count = scan->batch = 0;
    /* A cursor that turns may have left a row that awaits an operand, and the server never evaluated it. */
    if (unlikely(!forward) && !scan->filter.all_bound)
        unbind_operands(&scan->filter);
    /* Memory would otherwise stand idle while the server pins and locks. */
    CALL(heapscan_scan_prefetch_step, scan->filter.scan);
    if (!pages_advance(&scan->pages, forward)) {
        filter_pause(&scan->filter);
        return false;
    }
    CALL(heapscan_scan_prefetch_step, scan->filter.scan);
    view_page(&scan->viewer, &scan->pages);
    COUNT(scan, PAGES_READ, 1);
    COUNT(scan, ROWS_HANDED_BACK, scan->viewer.handed_back);
    /* Without its lock, a page that was new a moment ago may be half initialized, and would look damaged. */
    if (scan->viewer.visible_count == 0) {
        scan->viewer.batch_count = 0;
        return true;
    }
    if (unlikely(!scan->filter.running))
        filter_resume(&scan->filter);
    if (unlikely(!scan->filter.all_bound))
        bind_operands(&scan->filter, &scan->node.ss.ps);

    Page following = pages_following(&scan->pages);

    scan->page = BufferGetPage(scan->pages.buffer);
    CALL_FOR(scan, heapscan_scan_rows, scan->page, BLCKSZ, scan->viewer.visible);
    if (following)
        CALL(heapscan_scan_prefetch, scan->filter.scan, following, BLCKSZ);
    scan->batch = forward ? -1 : scan->viewer.batch_count;
    return true;
}

bool next_batch(BatchScan *scan, bool forward) {
    scan->passed = scan->undecided = scan->ahead = 0;
    for (;;) {
        scan->batch += forward ? 1 : -1;
        if (scan->batch < 0 || scan->batch >= scan->viewer.batch_count) {
            if (!next_page(scan, forward))
                return false;
            continue;
        }

        uint64 visible = scan->viewer.visible->words[scan->batch];

        if (visible == 0)
            continue;

        heapscan_found found = filter_batch(&scan->filter, &scan->pages, scan->batch);

        COUNT(scan, ROWS_REMOVED, pg_popcount64(visible & ~found.rows & ~found.undecided));
        if ((found.rows | found.undecided) == 0)
            continue;
        scan->passed = found.rows;
        scan->undecided = found.undecided;
        scan->ahead = found.rows | found.undecided;
        scan->fetched = scan->checked = false;
        return true;
    }
}
