/* The blocks of a sequential scan, in the server's order. */
#include "heap/block_order.h"

#include "access/syncscan.h"
#include "optimizer/cost.h"
#include "pgstat.h"

#include "internals/heap_scan.h"

typedef struct Sequential {
    TableScanDesc scan;
    BlockNumber last; /* The last block that was claimed; invalid before the first and after the last. */
    bool exhausted;   /* Going forward, no block is left to claim. */
} Sequential;

/*
 * The server's own start gives the predicate lock, the ring buffer and a synchronized start. A sample scan's gives
 * those without the read stream, which would go unused, and without counting the scan.
 */
static TableScanDesc begin_serial(Relation relation, Snapshot snapshot) {
    pgstat_count_heap_scan(relation);
    return table_beginscan_sampling(relation, snapshot, 0, NULL, true, true, true);
}

static void *begin(OrderStart *start) {
    Relation relation = start->node->ss_currentRelation;
    Sequential *order = palloc(sizeof(Sequential));
    TableScanDesc scan =
        start->shared ? table_beginscan_parallel(relation, start->shared) : begin_serial(relation, start->snapshot);

    *order = (Sequential){.scan = scan, .last = InvalidBlockNumber};
    start->snapshot = scan->rs_snapshot;
    start->reader->strategy = strategy_of_scan(order->scan);
    return order;
}

/* A synchronized scan starts anywhere and wraps around. */
static BlockNumber serial_successor(const Sequential *order) {
    TableScanDesc scan = order->scan;

    if (order->last == InvalidBlockNumber)
        return blocks_of_scan(scan) == 0 ? InvalidBlockNumber : first_block_of_scan(scan);

    BlockNumber next = order->last + 1 == blocks_of_scan(scan) ? 0 : order->last + 1;

    if (scan->rs_flags & SO_ALLOW_SYNC)
        ss_report_location(scan->rs_rd, next);
    return next == first_block_of_scan(scan) ? InvalidBlockNumber : next;
}

static BlockNumber claim(void *sequential) {
    Sequential *order = sequential;

    if (order->exhausted)
        return InvalidBlockNumber;
    order->last = order->scan->rs_parallel ? claim_shared_block(order->scan, order->last == InvalidBlockNumber)
                                           : serial_successor(order);
    order->exhausted = order->last == InvalidBlockNumber;
    return order->last;
}

/* Makes the next block a neighbour of this one; with none, an end of the table. */
static void seek(Sequential *order, BlockNumber block) {
    order->last = block;
    order->exhausted = false;
}

static BlockNumber claim_before(void *sequential, BlockNumber of) {
    Sequential *order = sequential;
    TableScanDesc scan = order->scan;
    BlockNumber from = of == InvalidBlockNumber ? first_block_of_scan(scan) : of;

    scan->rs_flags &= ~SO_ALLOW_SYNC;
    if (blocks_of_scan(scan) == 0 || of == first_block_of_scan(scan))
        seek(order, InvalidBlockNumber);
    else
        seek(order, (from == 0 ? blocks_of_scan(scan) : from) - 1);
    return order->last;
}

static BlockNumber expected_pages(const void *sequential) {
    TableScanDesc scan = ((const Sequential *)sequential)->scan;
    int processes = scan->rs_parallel ? max_parallel_workers_per_gather + 1 : 1;

    return blocks_of_scan(scan) / processes;
}

static void restart(void *sequential, Reader *reader) {
    Sequential *order = sequential;

    /* A rescan may choose another strategy, and a stream keeps the one that it began with. */
    reader_release(reader);
    if (order->scan->rs_parallel == NULL)
        pgstat_count_heap_scan(order->scan->rs_rd);
    table_rescan(order->scan, NULL);
    seek(order, InvalidBlockNumber);
    reader->strategy = strategy_of_scan(order->scan);
}

static void end(void *sequential) {
    table_endscan(((Sequential *)sequential)->scan);
    pfree(sequential);
}

static Size shared_size(ScanState *node) {
    return table_parallelscan_estimate(node->ss_currentRelation, node->ps.state->es_snapshot);
}

static void share(ScanState *node, void *shared, bool is_again) {
    if (is_again)
        table_parallelscan_reinitialize(node->ss_currentRelation, shared);
    else
        table_parallelscan_initialize(node->ss_currentRelation, shared, node->ps.state->es_snapshot);
}

const BlockOrderMethods sequential_methods = {
    .is_sequential = true,
    .begin = begin,
    .claim = claim,
    .restart = restart,
    .end = end,
    .shared_size = shared_size,
    .share = share,
    .claim_before = claim_before,
    .expected_pages = expected_pages,
};
