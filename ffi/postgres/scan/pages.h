/* The pages of a sequential scan, in the server's order and with all that the server does to them. */
#ifndef HEAPSCAN_PAGES_H
#define HEAPSCAN_PAGES_H

#include "scan/reader.h"

/* Pages pinned beyond the current one: the rows of the next are prefetched, and the header of the last. */
#define PAGES_AHEAD 2

typedef struct Pages {
    HeapScanDesc scan;
    Buffer buffer; /* The current page, pinned; invalid before the first and after the last. */
    BlockNumber block;

    Buffer ahead[PAGES_AHEAD];
    int ahead_count;
    Reader reader;
} Pages;

/* `parallel` is NULL for a serial scan. */
extern void pages_begin(Pages *pages, Relation relation, Snapshot snapshot, ParallelTableScanDesc parallel);

/* Moves to the next page. At either end it returns false, and can still turn around. */
extern bool pages_advance(Pages *pages, bool forward);

/* The page after the current one, pinned but not locked; or NULL. */
static inline Page pages_following(const Pages *pages) {
    return pages->ahead_count > 0 ? BufferGetPage(pages->ahead[0]) : NULL;
}

extern void pages_restart(Pages *pages);
extern void pages_end(Pages *pages);

#endif
