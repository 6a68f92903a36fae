/* The state of a Custom Scan (HeapBatchAggregate). */
#ifndef HEAPSCAN_NODES_AGGREGATE_NODE_H
#define HEAPSCAN_NODES_AGGREGATE_NODE_H

#include "aggregate/aggregation.h"
#include "filter/filter.h"
#include "output/rows.h"

typedef struct BatchAggregate {
    CustomScanState node;
    Aggregation aggregation;
    Pipeline output; /* From its groups, through HAVING, to its rows. */
    Filter having;
    RowSink rows;
} BatchAggregate;

#endif
