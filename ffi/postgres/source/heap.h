/* The visible rows of a table's pages, or of a bitmap's. Each page is one input of the library's, read in place. */
#ifndef HEAPSCAN_SOURCE_HEAP_H
#define HEAPSCAN_SOURCE_HEAP_H

#include "heap/pages.h"
#include "heap/slot.h"
#include "heap/visibility.h"
#include "pipeline/pipeline.h"

typedef struct HeapSource {
    Source source;
    ScanState *node;
    Pages pages;
    Visibility visibility;
    ScanSlot slot;
    Depth batched_depth;

    Page contents; /* Of the current page. */
    int batch;     /* The current one of that page. */
    bool has_chosen_filling;
} HeapSource;

extern void heap_source_init(HeapSource *heap, ScanState *node, ScanKind kind);

/* Has a parallel scan take its pages from what the leader has prepared. */
extern void heap_source_share(Pipeline *pipeline, void *shared);

#endif
