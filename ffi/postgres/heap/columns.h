/* A set of a table's columns, and what it costs the library and the server to get at them. */
#ifndef HEAPSCAN_HEAP_COLUMNS_H
#define HEAPSCAN_HEAP_COLUMNS_H

#include "glue/glue.h"

#include "nodes/execnodes.h"

/* The columns that expressions read, counting from 0. A whole-row reference reads all. */
extern Bitmapset *columns_of(const ScanState *node, List *expressions);

/* What lies between a tuple's start and the end of some column. */
typedef struct Depth {
    int columns;
    int varying; /* Those of them that have no fixed length. */
} Depth;

extern Depth depth_of(const ScanState *node, const Bitmapset *columns);

/*
 * Costs are in tenths of what the server takes to deform one column of one row. The library pays once a batch
 * for each column that it fetches or must walk past, and then little for each row.
 */
#define SERVER_COLUMN_COST 10
#define LIBRARY_STEP_COST 70
#define LIBRARY_ROW_COST 4

/* `sample` is any tuple of the batch. With NULLs no column has a known place. */
static inline int walk_cost(Depth depth, HeapTupleHeader sample, int rows) {
    int steps = sample->t_infomask & HEAP_HASNULL ? depth.columns : depth.varying;

    return steps * (LIBRARY_STEP_COST + rows * LIBRARY_ROW_COST);
}

#endif
