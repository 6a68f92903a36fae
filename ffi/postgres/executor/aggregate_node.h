/* The state of a Custom Scan (HeapBatchAggregate). */
#ifndef HEAPSCAN_EXECUTOR_AGGREGATE_NODE_H
#define HEAPSCAN_EXECUTOR_AGGREGATE_NODE_H

#include "executor/group_order.h"

typedef struct BatchAggregate {
    CustomScanState node;
    Grouping grouping;
    GroupOrder order;
    bool *is_tested; /* For each column of the scan tuple: whether it is computed before HAVING. */

    bool has_gathered, has_started_output;
    bool keeps_groups; /* For a rescan with the same parameters, as the replaced nodes would. */
    Bitmapset *call_parameters;
    Size peak_memory;

    /* The replaced aggregate, for the groups that are not in the table. */
    AggState *server;
    int server_flags;
    bool server_has_rows;        /* In this run. */
    TupleTableSlot *first_input; /* The row that it is started for. */
    TupleTableSlot *server_row;  /* Its next group. NULL if that is yet to be fetched. */
    bool server_has_ended;
} BatchAggregate;

/* Like a scan's, these counters are added up over parallel workers. */
#define GROUPS_KEPT ntuples2
#define ROWS_TO_SERVER nfiltered2

#endif
