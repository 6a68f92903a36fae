/* What a pipeline counts for EXPLAIN, in the server's counters and in its own. */
#ifndef HEAPSCAN_PIPELINE_COUNTS_H
#define HEAPSCAN_PIPELINE_COUNTS_H

#include "glue/glue.h"

#define ROWS_RETURNED tuplecount
#define ROWS_REMOVED nfiltered1
#define ROWS_REMOVED_AFTER_JOIN nfiltered2
#define COUNT(pipeline, counter, amount)                                                                               \
    do {                                                                                                               \
        if (unlikely((pipeline)->instrument))                                                                          \
            (pipeline)->instrument->counter += (amount);                                                               \
    } while (0)

typedef enum OwnCount {
    ROWS_BATCHED,
    ROWS_UNBATCHED,
    ROWS_HANDED_BACK,
    PAGES_READ,
    ROWS_FAILING_RECHECK,
    LOSSY_PAGES,
    LEAF_PAGES,
    CALLS_SPARED,
    VALUES_FETCHED,
    ROWS_BEATEN,
    OWN_COUNTS
} OwnCount;

#endif
