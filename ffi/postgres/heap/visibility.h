/* All that a scan does to a page under its lock. */
#ifndef HEAPSCAN_HEAP_VISIBILITY_H
#define HEAPSCAN_HEAP_VISIBILITY_H

#include "pipeline/backoff.h"
#include "heap/page.h"

typedef struct Visibility {
    bool is_ready;
    heapscan_collector *collector; /* NULL for a snapshot that is not MVCC: the server then decides each row. */
    Backoff judging;
    bool is_skimming;

    /* The current page. */
    const heapscan_rows *visible;
    int batch_count, visible_count, handed_back;
    int questions; /* That the collector has asked. */

    OffsetNumber members[MaxHeapTuplesPerPage]; /* What an exact page's `lines` point to. */
    heapscan_rows settled;                      /* What `visible` points to when it is not the collector's. */
    heapscan_rows checked;                      /* The tuples that need the check for conflicts. */
} Visibility;

/* It must not move afterwards. */
extern void visibility_init(Visibility *visibility, Snapshot snapshot, heapscan_backend backend);

/* Prunes a page, finds its visible rows, sets hints and checks for conflicts. */
extern void find_visible_rows(Visibility *visibility, PinnedPage *page);

#endif
