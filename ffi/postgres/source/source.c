#include "source/source.h"

#include "access/tableam.h"
#include "miscadmin.h"
#include "optimizer/cost.h"

#include "source/prefetch.h"

/* Reading ahead is wasted on a scan that stops, so it starts only after this many pages. */
#define PAGES_BEFORE_READING_AHEAD 8

/* How many of this backend's scans may hold pins ahead at this moment. */
static int scans_ahead;

void raise_on_page(heapscan_error *failure, const PinnedPage *page) {
    /* The library names a place in the list that it was given. */
    if (page->lines != NULL && failure->line != 0)
        failure->line = page->lines[failure->line - 1];
    glue_raise(failure, page->relation, page->block);
}

/*
 * The server's scan needs one pin, and a query must not run out of buffers where that would not. So all
 * scans together take at most half of this backend's share, and none of a temporary table's few buffers.
 */
static void ask_for_pins(Source *source) {
    if (RelationUsesLocalBuffers(source->page.relation) || (scans_ahead + 1) * PAGES_AHEAD > NBuffers / MaxBackends / 2)
        return;
    source->may_pin_ahead = true;
    scans_ahead++;
}

static void give_up_pins(void *argument) {
    Source *source = argument;

    scans_ahead -= source->may_pin_ahead;
    source->may_pin_ahead = false;
}

static void release_ahead(Source *source) {
    while (source->ahead_count > 0)
        ReleaseBuffer(source->ahead[--source->ahead_count].buffer);
    give_up_pins(source);
    source->pages_read = 0;
    reader_stop(&source->reader);
}

static void release_current(PinnedPage *page) {
    if (BufferIsValid(page->buffer))
        ReleaseBuffer(page->buffer);
    page->buffer = InvalidBuffer;
    page->block = InvalidBlockNumber;
    page->following = NULL;
    page->lines = NULL;
}

/* A bitmap scan has the nodes that search its indexes below it. */
static bool has_bitmap(const ScanState *node) {
    return outerPlanState(node) != NULL;
}

void source_begin(Source *source, ScanState *node, void *shared, uint64 *leaf_pages) {
    Relation relation = node->ss_currentRelation;
    Reader *reader = &source->reader;

    source->page = (PinnedPage){.relation = relation, .block = InvalidBlockNumber};
    *reader = (Reader){.relation = relation, .memory = CurrentMemoryContext, .is_sequential = !has_bitmap(node)};
    if (has_bitmap(node)) {
        /* A parallel plan that got no shared segment has no workers, and no area for the pages. */
        source->bitmap = bitmap_begin(node, reader, node->ps.state->es_query_dsa ? shared : NULL, leaf_pages);
        source->page.snapshot = node->ps.state->es_snapshot;
        reader->claim = bitmap_claim;
        reader->order = source->bitmap;
        places_expect(&reader->places, relation, PAGES_UNKNOWN);
    } else {
        sequential_begin(&source->sequential, relation, node->ps.state->es_snapshot, shared);
        source->page.snapshot = source->sequential.scan->rs_base.rs_snapshot;
        reader->strategy = source->sequential.scan->rs_strategy;
        reader->claim = sequential_forward;
        reader->order = &source->sequential;
    }
    if (source->on_abort.func == NULL) {
        source->on_abort = (MemoryContextCallback){.func = give_up_pins, .arg = source};
        MemoryContextRegisterResetCallback(CurrentMemoryContext, &source->on_abort);
    }
    source->has_begun = true;
}

void source_expect_end(Source *source) {
    HeapScanDesc scan = source->sequential.scan;

    if (source->bitmap != NULL)
        return;

    int processes = scan->rs_base.rs_parallel ? max_parallel_workers_per_gather + 1 : 1;

    places_expect(&source->reader.places, source->page.relation, scan->rs_nblocks / processes);
}

static void take_next(Source *source) {
    PinnedPage *page = &source->page;

    release_current(page);
    if (source->ahead_count == 0) {
        page->buffer = read_next(&source->reader, &page->block);
        return;
    }
    page->buffer = source->ahead[0].buffer;
    page->block = source->ahead[0].block;
    for (int i = 1; i < PAGES_AHEAD; i++)
        source->ahead[i - 1] = source->ahead[i];
    source->ahead_count--;
}

static void take_previous(Source *source) {
    PinnedPage *page = &source->page;

    release_ahead(source);
    sequential_seek(&source->sequential, page->block);
    release_current(page);
    page->block = sequential_backward(&source->sequential);
    if (page->block != InvalidBlockNumber)
        page->buffer = read_block(&source->reader, page->block);
}

/* Returns the following page, if there is one. */
static Page pin_ahead(Source *source) {
    while (source->ahead_count < PAGES_AHEAD) {
        Buffer buffer = read_next(&source->reader, &source->ahead[source->ahead_count].block);

        if (!BufferIsValid(buffer))
            break;
        source->ahead[source->ahead_count++].buffer = buffer;
        prefetch_header(BufferGetPage(buffer));
    }
    return source->ahead_count >= FOLLOWING_DISTANCE ? BufferGetPage(source->ahead[FOLLOWING_DISTANCE - 1].buffer)
                                                     : NULL;
}

static Page look_ahead(Source *source) {
    Buffer current = source->page.buffer;

    if (source->pages_read <= PAGES_BEFORE_READING_AHEAD && source->pages_read++ == PAGES_BEFORE_READING_AHEAD)
        ask_for_pins(source);
    if (source->may_pin_ahead)
        return pin_ahead(source);
    if (!BufferIsLocal(current) || source->bitmap != NULL || source->pages_read <= PAGES_BEFORE_READING_AHEAD)
        return NULL;
    prefetch_header(peek_local_page(current, PAGES_AHEAD));
    return peek_local_page(current, FOLLOWING_DISTANCE);
}

bool source_advance(Source *source, bool forward) {
    PinnedPage *page = &source->page;

    CHECK_FOR_INTERRUPTS();
    if (likely(forward))
        take_next(source);
    else
        take_previous(source);
    if (!BufferIsValid(page->buffer)) {
        give_up_pins(source);
        /*
         * A finished scan lives on to the end of the query, and a table may have many partitions. A bitmap scan
         * keeps its stream and places, as it may run again thousands of times.
         */
        if (source->bitmap == NULL)
            reader_release(&source->reader);
        return false;
    }
    page->following = look_ahead(source);
    if (source->bitmap != NULL)
        bitmap_arrive(source->bitmap, page);
    return true;
}

void source_restart(Source *source) {
    if (!source->has_begun)
        return;
    release_current(&source->page);
    release_ahead(source);
    if (source->bitmap != NULL) {
        bitmap_restart(source->bitmap);
        return;
    }
    /* A rescan may choose another strategy, and a stream keeps the one that it began with. */
    reader_release(&source->reader);
    sequential_restart(&source->sequential);
    source->reader.strategy = source->sequential.scan->rs_strategy;
}

void source_end(Source *source) {
    if (!source->has_begun)
        return;
    release_current(&source->page);
    release_ahead(source);
    reader_release(&source->reader);
    if (source->bitmap != NULL)
        bitmap_end(source->bitmap);
    else
        sequential_end(&source->sequential);
    source->has_begun = false;
}

Size source_shared_size(ScanState *node) {
    return has_bitmap(node) ? shared_pages_size()
                            : table_parallelscan_estimate(node->ss_currentRelation, node->ps.state->es_snapshot);
}

void source_share(ScanState *node, void *shared, bool is_again) {
    if (has_bitmap(node))
        shared_pages_prepare(shared, node->ps.state->es_query_dsa, is_again);
    else if (is_again)
        table_parallelscan_reinitialize(node->ss_currentRelation, shared);
    else
        table_parallelscan_initialize(node->ss_currentRelation, shared, node->ps.state->es_snapshot);
}
