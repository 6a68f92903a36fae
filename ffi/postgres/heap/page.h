/* The page that a scan is on. */
#ifndef HEAPSCAN_HEAP_PAGE_H
#define HEAPSCAN_HEAP_PAGE_H

#include "glue/glue.h"

#include "storage/bufmgr.h"

/* A page can be scanned in less time than memory takes to answer, so it is too late to prefetch the next one. */
#define FOLLOWING_DISTANCE 2

typedef struct PinnedPage {
    Relation relation;
    Snapshot snapshot;
    Buffer buffer; /* Invalid before the first page and after the last. */
    BlockNumber block;
    Page following; /* FOLLOWING_DISTANCE pages on, to be prefetched as a whole; or NULL. It need not be pinned. */

    const heapscan_bitmap_page *entry; /* What a bitmap has of it. NULL in a sequential scan. */
    const OffsetNumber *lines;         /* The line of each row, once an exact page's chains are searched. Else NULL. */
} PinnedPage;

static inline bool needs_recheck(const PinnedPage *page) {
    return page->entry != NULL && page->entry->recheck;
}

static inline OffsetNumber line_of_row(const PinnedPage *page, uint32 batch, int row) {
    return page->lines != NULL ? page->lines[batch * HEAPSCAN_BATCH_ROWS + row] : line_of(batch, row);
}

extern void raise_on_page(heapscan_error *failure, const void *pinned_page) __attribute__((noreturn));

/* Calls a library function that reads the page, so that damage is reported with its place. */
#define CALL_ON_PAGE(page, function, ...) CALL_OR(raise_on_page(&failure_, page), function, __VA_ARGS__)

#endif
