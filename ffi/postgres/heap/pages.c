#include "heap/pages.h"

#include "miscadmin.h"

#include "glue/prefetch.h"

/* Reading ahead is wasted on a scan that stops, so it starts only after this many pages. */
#define PAGES_BEFORE_READING_AHEAD 8

/* How many of this backend's scans may hold pins ahead at this moment. */
static int scans_ahead;

void raise_on_page(heapscan_error *failure, const void *pinned_page) {
    const PinnedPage *page = pinned_page;

    /* The library names a place in the list that it was given. */
    if (page->lines != NULL && failure->line != 0)
        failure->line = page->lines[failure->line - 1];
    glue_raise(failure, page->relation, page->block);
}

/*
 * The server's scan needs one pin, and a query must not run out of buffers where that would not. So all
 * scans together take at most half of this backend's share, and none of a temporary table's few buffers.
 */
static void ask_for_pins(Pages *pages) {
    if (RelationUsesLocalBuffers(pages->page.relation) || (scans_ahead + 1) * PAGES_AHEAD > NBuffers / MaxBackends / 2)
        return;
    pages->may_pin_ahead = true;
    scans_ahead++;
}

static void give_up_pins(void *argument) {
    Pages *pages = argument;

    scans_ahead -= pages->may_pin_ahead;
    pages->may_pin_ahead = false;
}

static void release_ahead(Pages *pages) {
    while (pages->ahead_count > 0)
        ReleaseBuffer(pages->ahead[--pages->ahead_count].buffer);
    give_up_pins(pages);
    pages->pages_read = 0;
    reader_stop(&pages->reader);
}

static void release_current(PinnedPage *page) {
    if (BufferIsValid(page->buffer))
        ReleaseBuffer(page->buffer);
    page->buffer = InvalidBuffer;
    page->block = InvalidBlockNumber;
    page->following = NULL;
    page->lines = NULL;
}

void pages_init(Pages *pages, ScanKind kind) {
    static const BlockOrderMethods *const methods[] = {
        [SCAN_SEQUENTIAL] = &sequential_methods, [SCAN_BITMAP] = &bitmap_methods};

    pages->methods = methods[kind];
}

void pages_begin(Pages *pages, ScanState *node, void *shared, uint64 *leaf_pages) {
    const BlockOrderMethods *methods = pages->methods;
    Relation relation = node->ss_currentRelation;
    OrderStart start = {node, shared, leaf_pages, &pages->reader, node->ps.state->es_snapshot};

    Assert(!pages_has_begun(pages));
    pages->reader = (Reader){.relation = relation,
                             .memory = CurrentMemoryContext,
                             .is_sequential = methods->is_sequential,
                             .claim = methods->claim};
    pages->order = methods->begin(&start);
    pages->reader.order = pages->order;
    pages->page = (PinnedPage){.relation = relation, .snapshot = start.snapshot, .block = InvalidBlockNumber};
    if (pages->on_abort.func == NULL) {
        pages->on_abort = (MemoryContextCallback){.func = give_up_pins, .arg = pages};
        MemoryContextRegisterResetCallback(CurrentMemoryContext, &pages->on_abort);
    }
}

void pages_expect_end(Pages *pages) {
    if (pages->methods->expected_pages != NULL)
        buffer_map_expect(&pages->reader.buffer_map, pages->page.relation,
                          pages->methods->expected_pages(pages->order));
}

static void take_next(Pages *pages) {
    PinnedPage *page = &pages->page;

    release_current(page);
    if (pages->ahead_count == 0) {
        page->buffer = read_next(&pages->reader, &page->block);
        return;
    }
    page->buffer = pages->ahead[0].buffer;
    page->block = pages->ahead[0].block;
    for (int i = 1; i < PAGES_AHEAD; i++)
        pages->ahead[i - 1] = pages->ahead[i];
    pages->ahead_count--;
}

static void take_previous(Pages *pages) {
    PinnedPage *page = &pages->page;
    BlockNumber current = page->block;

    release_ahead(pages);
    release_current(page);
    page->block = pages->methods->claim_before(pages->order, current);
    if (page->block != InvalidBlockNumber)
        page->buffer = read_block(&pages->reader, page->block);
}

/* Returns the following page, if there is one. */
static Page pin_ahead(Pages *pages) {
    while (pages->ahead_count < PAGES_AHEAD) {
        Buffer buffer = read_next(&pages->reader, &pages->ahead[pages->ahead_count].block);

        if (!BufferIsValid(buffer))
            break;
        pages->ahead[pages->ahead_count++].buffer = buffer;
        prefetch_header(BufferGetPage(buffer));
    }
    return pages->ahead_count >= FOLLOWING_DISTANCE ? BufferGetPage(pages->ahead[FOLLOWING_DISTANCE - 1].buffer) : NULL;
}

static Page look_ahead(Pages *pages) {
    Buffer current = pages->page.buffer;

    if (pages->pages_read <= PAGES_BEFORE_READING_AHEAD && pages->pages_read++ == PAGES_BEFORE_READING_AHEAD)
        ask_for_pins(pages);
    if (pages->may_pin_ahead)
        return pin_ahead(pages);
    if (!BufferIsLocal(current) || !pages->methods->is_sequential || pages->pages_read <= PAGES_BEFORE_READING_AHEAD)
        return NULL;
    prefetch_header(peek_local_page(current, PAGES_AHEAD));
    return peek_local_page(current, FOLLOWING_DISTANCE);
}

bool pages_advance(Pages *pages, bool forward) {
    PinnedPage *page = &pages->page;

    CHECK_FOR_INTERRUPTS();
    if (likely(forward))
        take_next(pages);
    else
        take_previous(pages);
    if (!BufferIsValid(page->buffer)) {
        give_up_pins(pages);
        /* A finished scan lives on to the end of the query, and a table may have many partitions. */
        if (pages->methods->is_sequential)
            reader_release(&pages->reader);
        return false;
    }
    page->following = look_ahead(pages);
    if (pages->methods->arrive != NULL)
        pages->methods->arrive(pages->order, page);
    return true;
}

void pages_restart(Pages *pages) {
    if (!pages_has_begun(pages))
        return;
    release_current(&pages->page);
    release_ahead(pages);
    pages->methods->restart(pages->order, &pages->reader);
}

void pages_end(Pages *pages) {
    if (!pages_has_begun(pages))
        return;
    release_current(&pages->page);
    release_ahead(pages);
    reader_release(&pages->reader);
    pages->methods->end(pages->order);
    pages->order = NULL;
}
