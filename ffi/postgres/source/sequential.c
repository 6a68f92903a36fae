#include "source/sequential.h"

#include "access/syncscan.h"
#include "access/tableam.h"
#include "pgstat.h"

/*
 * The server's own start gives the predicate lock, the ring buffer and a synchronized start. A sample scan's gives
 * those without the read stream, which would go unused, and without counting the scan.
 */
static TableScanDesc begin_serial(Relation relation, Snapshot snapshot) {
    pgstat_count_heap_scan(relation);
    return table_beginscan_sampling(relation, snapshot, 0, NULL, true, true, true);
}

void sequential_begin(Sequential *order, Relation relation, Snapshot snapshot, ParallelTableScanDesc parallel) {
    TableScanDesc scan = parallel ? table_beginscan_parallel(relation, parallel) : begin_serial(relation, snapshot);

    *order = (Sequential){.scan = (HeapScanDesc)scan, .last = InvalidBlockNumber};
}

/* A synchronized scan starts anywhere and wraps around. */
static BlockNumber serial_successor(const Sequential *order) {
    HeapScanDesc scan = order->scan;

    if (order->last == InvalidBlockNumber)
        return scan->rs_nblocks == 0 ? InvalidBlockNumber : scan->rs_startblock;

    BlockNumber next = order->last + 1 == scan->rs_nblocks ? 0 : order->last + 1;

    if (scan->rs_base.rs_flags & SO_ALLOW_SYNC)
        ss_report_location(scan->rs_base.rs_rd, next);
    return next == scan->rs_startblock ? InvalidBlockNumber : next;
}

static BlockNumber parallel_successor(const Sequential *order) {
    HeapScanDesc scan = order->scan;
    ParallelBlockTableScanDesc shared = (ParallelBlockTableScanDesc)scan->rs_base.rs_parallel;

    if (order->last == InvalidBlockNumber)
        table_block_parallelscan_startblock_init(scan->rs_base.rs_rd, scan->rs_parallelworkerdata, shared);
    return table_block_parallelscan_nextpage(scan->rs_base.rs_rd, scan->rs_parallelworkerdata, shared);
}

BlockNumber sequential_forward(void *sequential) {
    Sequential *order = sequential;

    if (order->exhausted)
        return InvalidBlockNumber;
    order->last = order->scan->rs_base.rs_parallel ? parallel_successor(order) : serial_successor(order);
    order->exhausted = order->last == InvalidBlockNumber;
    return order->last;
}

BlockNumber sequential_backward(Sequential *order) {
    HeapScanDesc scan = order->scan;
    BlockNumber from = order->last == InvalidBlockNumber ? scan->rs_startblock : order->last;

    scan->rs_base.rs_flags &= ~SO_ALLOW_SYNC;
    if (scan->rs_nblocks == 0 || order->last == scan->rs_startblock)
        order->last = InvalidBlockNumber;
    else
        order->last = (from == 0 ? scan->rs_nblocks : from) - 1;
    return order->last;
}

void sequential_seek(Sequential *order, BlockNumber block) {
    order->last = block;
    order->exhausted = false;
}

void sequential_restart(Sequential *order) {
    if (order->scan->rs_base.rs_parallel == NULL)
        pgstat_count_heap_scan(order->scan->rs_base.rs_rd);
    table_rescan(&order->scan->rs_base, NULL);
    sequential_seek(order, InvalidBlockNumber);
}

void sequential_end(Sequential *order) {
    table_endscan(&order->scan->rs_base);
}
