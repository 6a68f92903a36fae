/* What a source gives the scan. */
#ifndef HEAPSCAN_SOURCE_PAGE_H
#define HEAPSCAN_SOURCE_PAGE_H

#include "glue/glue.h"

#include "storage/bufmgr.h"

typedef struct PinnedPage {
    Relation relation;
    Snapshot snapshot;
    Buffer buffer; /* Invalid before the first page and after the last. */
    BlockNumber block;
    Page following; /* Worth prefetching, or NULL. It need not be locked or even pinned. */
} PinnedPage;

/* Calls a library function that reads the page. */
#define CALL_ON(page, function, ...) CALL_ON_PAGE((page)->relation, (page)->block, function, __VA_ARGS__)

#endif
