/* Runs the index nodes below a bitmap scan, and gives out the pages that they find. */
#ifndef HEAPSCAN_INDEX_MATCHES_H
#define HEAPSCAN_INDEX_MATCHES_H

#include "index/tid_set.h"

#include "nodes/execnodes.h"

#include "glue/tbm_pages.h"

typedef struct Matches {
    ScanState *node;
    uint64 *leaf_pages; /* Where those of B-trees are counted. */
    bool lossy_pages_matter;

    /* Where the library's bitmap serves. */
    TidSet own;
    uint64_t cursor;

    /* Otherwise. */
    TIDBitmap *servers;
    TbmPages pages;
} Matches;

extern void matches_init(Matches *matches, ScanState *node, uint64 *leaf_pages);
extern void matches_find(Matches *matches);

/* The pages in ascending order. After false it must be rewound before it is asked again. */
extern bool matches_next(Matches *matches, heapscan_bitmap_page *entry);
extern void matches_rewind(Matches *matches);

/* Before the next search. The first keeps the memory for it. */
extern void matches_forget(Matches *matches);
extern void matches_release(Matches *matches);

#endif
