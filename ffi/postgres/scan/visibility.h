/* All that a scan does to a page under its lock. */
#ifndef HEAPSCAN_VISIBILITY_H
#define HEAPSCAN_VISIBILITY_H

#include "scan/pages.h"

typedef struct Viewer {
    bool ready;
    heapscan_collector *collector; /* NULL for a snapshot that is not MVCC: the server then decides each row. */

    /* The current page. */
    const heapscan_rows *visible;
    int batch_count, visible_count, handed_back;

    heapscan_rows settled; /* What `visible` points to when the server has added rows. */
    int checked_count;
    OffsetNumber checked[MaxHeapTuplesPerPage];
} Viewer;

/* The viewer must not move afterwards. */
extern void viewer_init(Viewer *viewer, Snapshot snapshot, heapscan_backend backend);

/* Prunes the current page, finds its visible rows, sets hints and checks for conflicts. */
extern void view_page(Viewer *viewer, const Pages *pages);

#endif
