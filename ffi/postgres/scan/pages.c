#include "scan/pages.h"

#include "access/tableam.h"
#include "miscadmin.h"

/* Enough for the line pointers of about 90 rows. The CPU's own prefetcher takes over from there. */
#define HEADER_PREFETCH_BYTES 384

StaticAssertDecl(PAGES_AHEAD == 2, "pages_advance moves only one entry");

static void release_ahead(Pages *pages) {
    while (pages->ahead_count > 0)
        ReleaseBuffer(pages->ahead[--pages->ahead_count]);
    reader_seek(&pages->reader, pages->block);
}

static void release_current(Pages *pages) {
    if (BufferIsValid(pages->buffer))
        ReleaseBuffer(pages->buffer);
    pages->buffer = InvalidBuffer;
    pages->block = InvalidBlockNumber;
}

/* The server's own start gives the predicate lock, the statistics, the ring buffer and a synchronized start. */
void pages_begin(Pages *pages, Relation relation, Snapshot snapshot, ParallelTableScanDesc parallel) {
    TableScanDesc scan =
        parallel ? table_beginscan_parallel(relation, parallel) : table_beginscan(relation, snapshot, 0, NULL);

    *pages = (Pages){.scan = (HeapScanDesc)scan, .block = InvalidBlockNumber, .reader.scan = (HeapScanDesc)scan};
    reader_seek(&pages->reader, InvalidBlockNumber);
}

static void read_ahead(Pages *pages) {
    while (pages->ahead_count < PAGES_AHEAD) {
        Buffer buffer = read_forward(&pages->reader);

        if (!BufferIsValid(buffer))
            return;
        pages->ahead[pages->ahead_count++] = buffer;
        for (int at = 0; at < HEADER_PREFETCH_BYTES; at += 64)
            __builtin_prefetch(BufferGetPage(buffer) + at);
    }
}

bool pages_advance(Pages *pages, bool forward) {
    bool is_first = !BufferIsValid(pages->buffer);

    CHECK_FOR_INTERRUPTS();
    if (!forward)
        release_ahead(pages);
    release_current(pages);
    if (pages->ahead_count > 0) {
        pages->buffer = pages->ahead[0];
        pages->ahead[0] = pages->ahead[1];
        pages->ahead_count--;
    } else {
        pages->buffer = forward ? read_forward(&pages->reader) : read_backward(&pages->reader);
    }
    if (!BufferIsValid(pages->buffer))
        return false;
    pages->block = BufferGetBlockNumber(pages->buffer);
    /* A scan that stops on its first page reads no other. */
    if (forward && !is_first)
        read_ahead(pages);
    return true;
}

void pages_restart(Pages *pages) {
    release_current(pages);
    release_ahead(pages);
    /* A rescan may choose another strategy, and a stream keeps the one that it began with. */
    reader_close_stream(&pages->reader);
    table_rescan(&pages->scan->rs_base, NULL);
}

void pages_end(Pages *pages) {
    release_current(pages);
    release_ahead(pages);
    reader_close_stream(&pages->reader);
    table_endscan(&pages->scan->rs_base);
}
