/* The state of a Custom Scan (HeapBatchIndexScan). */
#ifndef HEAPSCAN_NODES_INDEX_NODE_H
#define HEAPSCAN_NODES_INDEX_NODE_H

#include "filter/filter.h"
#include "output/rows.h"
#include "source/index.h"

typedef struct BatchIndexScan {
    PipelineNode base;
    IndexSource index;
    Filter filter;
    RowSink rows; /* Its sink, unless a node above has given it another. */
} BatchIndexScan;

#endif
