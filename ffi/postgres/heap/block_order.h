/* What differs between the kinds of heap scan. pages.c does the pinning, and these say which blocks. */
#ifndef HEAPSCAN_HEAP_BLOCK_ORDER_H
#define HEAPSCAN_HEAP_BLOCK_ORDER_H

#include "heap/page.h"
#include "heap/reader.h"

#include "nodes/execnodes.h"

/* What an order is made from, and fills in. */
typedef struct OrderStart {
    ScanState *node;
    void *shared; /* NULL for a serial scan, and else what `share` has prepared. */
    uint64 *leaf_pages;
    Reader *reader;
    Snapshot snapshot; /* The statement's, unless `begin` gives another. */
} OrderStart;

/* `order` is what `begin` has returned. */
typedef struct BlockOrderMethods {
    /* It reads every block in turn, once. Any other reads few, and may be run again thousands of times. */
    bool is_sequential;

    void *(*begin)(OrderStart *start);
    BlockNumber (*claim)(void *order); /* The next block, or an invalid one at the end. */
    void (*restart)(void *order, Reader *reader);
    void (*end)(void *order);

    /* The leader's part in a parallel scan. */
    Size (*shared_size)(ScanState *node);
    void (*share)(ScanState *node, void *shared, bool is_again);

    /* The rest is optional. */
    void (*arrive)(void *order, PinnedPage *page);            /* The page of the oldest claim has its turn. */
    BlockNumber (*claim_before)(void *order, BlockNumber of); /* For a scan that can go backward. */
    BlockNumber (*expected_pages)(const void *order);         /* Of this process, in a run that reads them all. */
} BlockOrderMethods;

extern const BlockOrderMethods sequential_methods, bitmap_methods;

#endif
