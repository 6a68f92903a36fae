/* The state of a Custom Scan (HeapBatchJoin). */
#ifndef HEAPSCAN_NODES_JOIN_NODE_H
#define HEAPSCAN_NODES_JOIN_NODE_H

#include "join/match.h"

typedef struct SharedJoin SharedJoin;

typedef struct BatchJoin {
    PipelineNode base;
    Joining joining;
    Match match;
    Filter output_filter;
    RowSink rows; /* Its sink, unless a node above has given it another. */
    bool is_linked;

    SharedJoin *shared; /* While workers may use it. */
    dsa_area *area;

    /* For EXPLAIN: the most of any run and, under a Parallel Hash, of any process. */
    struct JoinReport {
        bool has_built, is_direct, is_handed_over;
        uint64 rows;
        Size memory;
        int server_batches; /* Of the server's hash join. */
    } report;
} BatchJoin;

/* Brings `report` and the server's counters up to date. */
extern void report_join(BatchJoin *join);

#endif
