#include "scan/pages.h"

#include "access/syncscan.h"
#include "access/tableam.h"
#include "miscadmin.h"

/* Enough for the line pointers of about 60 rows. The CPU's own prefetcher takes over from there. */
#define HEADER_PREFETCH_BYTES 256

static void release_ahead(Pages *pages) {
    while (pages->ahead_count > 0)
        ReleaseBuffer(pages->ahead[--pages->ahead_count]);
}

static void release_all(Pages *pages) {
    release_ahead(pages);
    if (BufferIsValid(pages->buffer))
        ReleaseBuffer(pages->buffer);
    *pages = (Pages){.scan = pages->scan, .block = InvalidBlockNumber, .last = InvalidBlockNumber};
}

/* The server's own start gives the predicate lock, the statistics, the ring buffer and a synchronized start. */
void pages_begin(Pages *pages, Relation relation, Snapshot snapshot, ParallelTableScanDesc parallel) {
    TableScanDesc scan =
        parallel ? table_beginscan_parallel(relation, parallel) : table_beginscan(relation, snapshot, 0, NULL);

    *pages = (Pages){.scan = (HeapScanDesc)scan, .block = InvalidBlockNumber, .last = InvalidBlockNumber};
}

/* A synchronized scan starts anywhere and wraps around. */
static BlockNumber serial_step(Pages *pages, bool forward) {
    HeapScanDesc scan = pages->scan;
    BlockNumber count = scan->rs_nblocks, start = scan->rs_startblock, last = pages->last;

    if (count == 0)
        return InvalidBlockNumber;
    if (!forward) {
        scan->rs_base.rs_flags &= ~SO_ALLOW_SYNC;
        if (last == start)
            return InvalidBlockNumber;
        last = last == InvalidBlockNumber ? start : last;
        return (last == 0 ? count : last) - 1;
    }
    if (last == InvalidBlockNumber)
        return start;

    BlockNumber next = last + 1 == count ? 0 : last + 1;

    if (scan->rs_base.rs_flags & SO_ALLOW_SYNC)
        ss_report_location(scan->rs_base.rs_rd, next);
    return next == start ? InvalidBlockNumber : next;
}

static BlockNumber parallel_step(Pages *pages) {
    HeapScanDesc scan = pages->scan;
    ParallelBlockTableScanDesc shared = (ParallelBlockTableScanDesc)scan->rs_base.rs_parallel;

    if (pages->last == InvalidBlockNumber)
        table_block_parallelscan_startblock_init(scan->rs_base.rs_rd, scan->rs_parallelworkerdata, shared);
    return table_block_parallelscan_nextpage(scan->rs_base.rs_rd, scan->rs_parallelworkerdata, shared);
}

static Buffer read_next(Pages *pages, bool forward) {
    HeapScanDesc scan = pages->scan;

#if PG_VERSION_NUM >= 170000
    if (!pages->turned)
        return read_stream_next_buffer(scan->rs_read_stream, NULL);
#endif
    pages->last = scan->rs_base.rs_parallel ? parallel_step(pages) : serial_step(pages, forward);
    if (pages->last == InvalidBlockNumber)
        return InvalidBuffer;
    return ReadBufferExtended(scan->rs_base.rs_rd, MAIN_FORKNUM, pages->last, RBM_NORMAL, scan->rs_strategy);
}

static void read_ahead(Pages *pages) {
    Buffer buffer = read_next(pages, true);

    pages->exhausted = !BufferIsValid(buffer);
    if (pages->exhausted)
        return;
    pages->ahead[pages->ahead_count++] = buffer;
    for (int at = 0; at < HEADER_PREFETCH_BYTES; at += 64)
        __builtin_prefetch(BufferGetPage(buffer) + at);
}

bool pages_advance(Pages *pages, bool forward) {
    bool is_first = !BufferIsValid(pages->buffer);

    CHECK_FOR_INTERRUPTS();
    if (!is_first)
        ReleaseBuffer(pages->buffer);
    pages->buffer = InvalidBuffer;
    if (!forward && !pages->turned) {
        release_ahead(pages);
        pages->turned = true;
        pages->last = pages->block;
    }

    if (pages->ahead_count > 0) {
        pages->buffer = pages->ahead[0];
        memmove(pages->ahead, pages->ahead + 1, (PAGES_AHEAD - 1) * sizeof(Buffer));
        pages->ahead_count--;
    } else if (pages->turned || !pages->exhausted) {
        pages->buffer = read_next(pages, forward);
    }
    if (!BufferIsValid(pages->buffer)) {
        pages->block = InvalidBlockNumber;
        pages->exhausted = true;
        return false;
    }
    pages->block = BufferGetBlockNumber(pages->buffer);
    /* A scan that stops on its first page reads no other. */
    while (!is_first && !pages->turned && !pages->exhausted && pages->ahead_count < PAGES_AHEAD)
        read_ahead(pages);
    return true;
}

void pages_restart(Pages *pages) {
    release_all(pages);
    table_rescan(&pages->scan->rs_base, NULL);
}

void pages_end(Pages *pages) {
    release_all(pages);
    table_endscan(&pages->scan->rs_base);
}
