/* The blocks of a sequential scan, in the server's order. */
#ifndef HEAPSCAN_SOURCE_SEQUENTIAL_H
#define HEAPSCAN_SOURCE_SEQUENTIAL_H

#include "glue/glue.h"

#include "access/heapam.h"

typedef struct Sequential {
    HeapScanDesc scan;
    BlockNumber last; /* The last block that was claimed; invalid before the first and after the last. */
    bool exhausted;   /* Going forward, no block is left to claim. */
} Sequential;

/* `parallel` is NULL for a serial scan. */
extern void sequential_begin(Sequential *order, Relation relation, Snapshot snapshot, ParallelTableScanDesc parallel);

/* Each returns an invalid block at its end of the table. The first takes a `Sequential`. */
extern BlockNumber sequential_forward(void *order);
extern BlockNumber sequential_backward(Sequential *order);

/* Makes the next block a neighbour of this one; with none, an end of the table. */
extern void sequential_seek(Sequential *order, BlockNumber block);

extern void sequential_restart(Sequential *order);
extern void sequential_end(Sequential *order);

#endif
