/* The state of a Custom Scan (HeapBatchAggregate). */
#ifndef HEAPSCAN_EXECUTOR_AGGREGATE_NODE_H
#define HEAPSCAN_EXECUTOR_AGGREGATE_NODE_H

#include "aggregate/deferred.h"
#include "executor/group_order.h"
#include "glue/jit.h"

/* Where the groups come from that the table does not have, or has only a part of. */
typedef enum Rest {
    REST_NONE,
    REST_SERVER,   /* The replaced aggregate returns them whole, after those of the table. */
    REST_DEFERRED, /* The replaced Sort has their rows. */
} Rest;

typedef struct BatchAggregate {
    CustomScanState node;
    AggregateOptions options;
    Grouping grouping;
    GroupOrder order;
    Deferred deferred;
    LateJit jit;
    bool *is_tested;   /* For each column of the scan tuple: whether it is computed before HAVING. */
    bool keeps_groups; /* For a rescan with the same parameters, as the replaced nodes would. */
    Size peak_memory;

    /* In the current run. */
    bool has_gathered, has_started_output;
    Rest rest;
    TupleTableSlot *first_input; /* The row that the replaced nodes are started for. */
    TupleTableSlot *server_row;  /* For REST_SERVER, its next group. NULL if that is yet to be fetched. */
    bool server_has_ended;
} BatchAggregate;

/* Like a scan's, these counters are added up over parallel workers. */
#define GROUPS_KEPT ntuples2
#define ROWS_TO_SERVER nfiltered2

#endif
