#include "source/sequential.h"

#include "access/tableam.h"
#include "miscadmin.h"
#include "pgstat.h"

/* Enough for the line pointers of about 90 rows. The CPU's own prefetcher takes over from there. */
#define HEADER_PREFETCH_BYTES 384
#define CACHE_LINE 64

/* Reading ahead is wasted on a scan that stops, so it starts only after this many pages. */
#define PAGES_BEFORE_READING_AHEAD 8

StaticAssertDecl(PAGES_AHEAD == 2, "sequential_advance moves only one entry");

/* How many of this backend's scans may hold pins ahead at this moment. */
static int scans_ahead;

/*
 * The server's scan needs one pin, and a query must not run out of buffers where that would not. So all
 * scans together take at most half of this backend's share, and none of a temporary table's few buffers.
 */
static void ask_for_pins(Sequential *source) {
    if (RelationUsesLocalBuffers(source->page.relation) || (scans_ahead + 1) * PAGES_AHEAD > NBuffers / MaxBackends / 2)
        return;
    source->may_pin_ahead = true;
    scans_ahead++;
}

static void give_up_pins(void *argument) {
    Sequential *source = argument;

    scans_ahead -= source->may_pin_ahead;
    source->may_pin_ahead = false;
}

static void release_ahead(Sequential *source) {
    while (source->ahead_count > 0)
        ReleaseBuffer(source->ahead[--source->ahead_count]);
    give_up_pins(source);
    source->pages_read = 0;
    reader_seek(&source->reader, source->page.block);
}

static void release_current(Sequential *source) {
    if (BufferIsValid(source->page.buffer))
        ReleaseBuffer(source->page.buffer);
    source->page.buffer = InvalidBuffer;
    source->page.block = InvalidBlockNumber;
    source->page.following = NULL;
}

/*
 * The server's own start gives the predicate lock, the ring buffer and a synchronized start. A sample scan's gives
 * those without the read stream, which would go unused, and without counting the scan.
 */
static TableScanDesc begin_serial(Relation relation, Snapshot snapshot) {
    pgstat_count_heap_scan(relation);
    return table_beginscan_sampling(relation, snapshot, 0, NULL, true, true, true);
}

void sequential_begin(Sequential *source, Relation relation, Snapshot snapshot, ParallelTableScanDesc parallel) {
    TableScanDesc scan = parallel ? table_beginscan_parallel(relation, parallel) : begin_serial(relation, snapshot);

    source->page = (PinnedPage){.relation = relation, .snapshot = scan->rs_snapshot, .block = InvalidBlockNumber};
    source->reader = (Reader){.scan = (HeapScanDesc)scan};
    reader_seek(&source->reader, InvalidBlockNumber);
    if (source->on_abort.func == NULL) {
        source->on_abort = (MemoryContextCallback){.func = give_up_pins, .arg = source};
        MemoryContextRegisterResetCallback(CurrentMemoryContext, &source->on_abort);
    }
}

static void prefetch_header(Page page) {
    for (int at = 0; page != NULL && at < HEADER_PREFETCH_BYTES; at += CACHE_LINE)
        __builtin_prefetch(page + at);
}

static void read_ahead(Sequential *source) {
    while (source->ahead_count < PAGES_AHEAD) {
        Buffer buffer = read_forward(&source->reader);

        if (!BufferIsValid(buffer))
            break;
        source->ahead[source->ahead_count++] = buffer;
        prefetch_header(BufferGetPage(buffer));
    }
    if (source->ahead_count > 0)
        source->page.following = BufferGetPage(source->ahead[0]);
}

bool sequential_advance(Sequential *source, bool forward) {
    PinnedPage *page = &source->page;

    CHECK_FOR_INTERRUPTS();
    if (!forward)
        release_ahead(source);
    release_current(source);
    if (source->ahead_count > 0) {
        page->buffer = source->ahead[0];
        source->ahead[0] = source->ahead[1];
        source->ahead_count--;
    } else {
        page->buffer = forward ? read_forward(&source->reader) : read_backward(&source->reader);
    }
    if (!BufferIsValid(page->buffer)) {
        give_up_pins(source);
        return false;
    }
    page->block = BufferGetBlockNumber(page->buffer);
    if (source->pages_read <= PAGES_BEFORE_READING_AHEAD && source->pages_read++ == PAGES_BEFORE_READING_AHEAD)
        ask_for_pins(source);
    if (source->may_pin_ahead) {
        read_ahead(source);
    } else if (BufferIsLocal(page->buffer) && source->pages_read > PAGES_BEFORE_READING_AHEAD) {
        page->following = peek_local_page(page->buffer, 1);
        prefetch_header(peek_local_page(page->buffer, 2));
    }
    return true;
}

static void release_all(Sequential *source) {
    release_current(source);
    release_ahead(source);
    /* A rescan may choose another strategy, and a stream keeps the one that it began with. */
    reader_close_stream(&source->reader);
}

void sequential_restart(Sequential *source) {
    if (!sequential_has_begun(source))
        return;
    release_all(source);
    if (source->reader.scan->rs_base.rs_parallel == NULL)
        pgstat_count_heap_scan(source->page.relation);
    table_rescan(&source->reader.scan->rs_base, NULL);
}

void sequential_end(Sequential *source) {
    if (!sequential_has_begun(source))
        return;
    release_all(source);
    table_endscan(&source->reader.scan->rs_base);
    source->reader.scan = NULL;
}
