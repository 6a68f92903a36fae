/* The blocks of a bitmap heap scan, in ascending order, and what the bitmap has of each. */
#ifndef HEAPSCAN_SOURCE_BITMAP_H
#define HEAPSCAN_SOURCE_BITMAP_H

#include "index/matches.h"
#include "index/shared_pages.h"
#include "source/page.h"
#include "source/reader.h"

typedef struct BitmapOrder {
    ScanState *node;
    const Reader *reader;
    Matches matches;
    SharedPages *shared; /* NULL in a serial scan. */
    SharedCursor cursor;
    bool has_searched, is_exhausted;
    BlockNumber table_blocks; /* At least so many. */
    int io_depth;

    /* A ring of entries that were read ahead. The counts only grow, and each is at most the next. */
    heapscan_bitmap_page *queue;
    uint64 capacity; /* A power of two. */
    uint64 arrived, claimed, queued;
    uint64 announced, prefetched; /* How many were named to the operating system, and had their rows prefetched. */
} BitmapOrder;

extern BitmapOrder *bitmap_begin(ScanState *node, const Reader *reader, SharedPages *shared, uint64 *leaf_pages);

/* For the reader. It takes a `BitmapOrder`, and searches the indexes when it is first called. */
extern BlockNumber bitmap_claim(void *order);

/* Gives the page of the oldest claim its entry, which lasts until the next claim. */
extern void bitmap_arrive(BitmapOrder *order, PinnedPage *page);

extern void bitmap_restart(BitmapOrder *order);
extern void bitmap_end(BitmapOrder *order);

#endif
