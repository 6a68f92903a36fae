/* The state of a Custom Scan (HeapBatchScan). */
#ifndef HEAPSCAN_NODES_SCAN_NODE_H
#define HEAPSCAN_NODES_SCAN_NODE_H

#include "filter/filter.h"
#include "output/rows.h"
#include "source/heap.h"

typedef struct BatchScan {
    PipelineNode base;
    HeapSource heap;
    Filter filter;
    RowSink rows;                    /* Its sink, unless a node above has given it another. */
    pg_atomic_uint64 *shared_counts; /* While workers may add to them. */
} BatchScan;

/* Two counters that the server's scans leave free. It adds them up over workers, even if the scan shares nothing. */
#define ALL_PAGES_READ ntuples2
#define ALL_ROWS_HANDED_BACK nfiltered2

/* Moves the pipeline's counts there. */
static inline void report_counts(Pipeline *pipeline) {
    COUNT(pipeline, ALL_PAGES_READ, pipeline->counts[PAGES_READ]);
    COUNT(pipeline, ALL_ROWS_HANDED_BACK, pipeline->counts[ROWS_HANDED_BACK]);
    pipeline->counts[PAGES_READ] = 0;
    pipeline->counts[ROWS_HANDED_BACK] = 0;
}

#endif
