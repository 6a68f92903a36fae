/* The descriptor of the server's heap scan, which decides the order of a table's blocks. */
#ifndef HEAPSCAN_INTERNALS_HEAP_SCAN_H
#define HEAPSCAN_INTERNALS_HEAP_SCAN_H

#include "glue/server.h"

#include "access/heapam.h"
#include "access/tableam.h"

static inline BlockNumber blocks_of_scan(TableScanDesc scan) {
    return ((HeapScanDesc)scan)->rs_nblocks;
}

static inline BlockNumber first_block_of_scan(TableScanDesc scan) {
    return ((HeapScanDesc)scan)->rs_startblock;
}

static inline BufferAccessStrategy strategy_of_scan(TableScanDesc scan) {
    return ((HeapScanDesc)scan)->rs_strategy;
}

/* The next block for this process of a parallel scan, or an invalid one. */
static inline BlockNumber claim_shared_block(TableScanDesc scan, bool is_first) {
    ParallelBlockTableScanDesc shared = (ParallelBlockTableScanDesc)scan->rs_parallel;
    ParallelBlockTableScanWorker own = ((HeapScanDesc)scan)->rs_parallelworkerdata;

    if (is_first)
        table_block_parallelscan_startblock_init(scan->rs_rd, own, shared);
    return table_block_parallelscan_nextpage(scan->rs_rd, own, shared);
}

#endif
