#include "source/source.h"

#include "miscadmin.h"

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

void source_init(Source *source, ScanKind kind) {
    static const SourceMethods *const methods[] = {
        [SCAN_SEQUENTIAL] = &sequential_methods, [SCAN_BITMAP] = &bitmap_methods};

    source->methods = methods[kind];
}

void source_begin(Source *source, ScanState *node, void *shared, uint64 *leaf_pages) {
    const SourceMethods *methods = source->methods;
    Relation relation = node->ss_currentRelation;
    SourceStart start = {node, shared, leaf_pages, &source->reader, node->ps.state->es_snapshot};

    Assert(!source_has_begun(source));
    source->reader = (Reader){.relation = relation,
                              .memory = CurrentMemoryContext,
                              .is_sequential = methods->is_sequential,
                              .claim = methods->claim};
    source->order = methods->begin(&start);
    source->reader.order = source->order;
    source->page = (PinnedPage){.relation = relation, .snapshot = start.snapshot, .block = InvalidBlockNumber};
    if (source->on_abort.func == NULL) {
        source->on_abort = (MemoryContextCallback){.func = give_up_pins, .arg = source};
        MemoryContextRegisterResetCallback(CurrentMemoryContext, &source->on_abort);
    }
}

void source_expect_end(Source *source) {
    if (source->methods->expected_pages != NULL)
        buffer_map_expect(&source->reader.buffer_map, source->page.relation,
                          source->methods->expected_pages(source->order));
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
    BlockNumber current = page->block;

    release_ahead(source);
    release_current(page);
    page->block = source->methods->claim_before(source->order, current);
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
    if (!BufferIsLocal(current) || !source->methods->is_sequential || source->pages_read <= PAGES_BEFORE_READING_AHEAD)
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
        /* A finished scan lives on to the end of the query, and a table may have many partitions. */
        if (source->methods->is_sequential)
            reader_release(&source->reader);
        return false;
    }
    page->following = look_ahead(source);
    if (source->methods->arrive != NULL)
        source->methods->arrive(source->order, page);
    return true;
}

void source_restart(Source *source) {
    if (!source_has_begun(source))
        return;
    release_current(&source->page);
    release_ahead(source);
    source->methods->restart(source->order, &source->reader);
}

void source_end(Source *source) {
    if (!source_has_begun(source))
        return;
    release_current(&source->page);
    release_ahead(source);
    reader_release(&source->reader);
    source->methods->end(source->order);
    source->order = NULL;
}
