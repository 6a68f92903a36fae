/* What a pipeline counts for EXPLAIN, in the server's counters and in its own. */
#ifndef HEAPSCAN_PIPELINE_COUNTS_H
#define HEAPSCAN_PIPELINE_COUNTS_H

#include "glue/glue.h"

#include "port/atomics.h"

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

/* When its part is done, a worker adds its count to the shared one. The leader takes the sum. */
static inline void pool_count(uint64 *own, pg_atomic_uint64 *shared, bool is_worker) {
    if (is_worker) {
        pg_atomic_fetch_add_u64(shared, *own);
        *own = 0;
    } else {
        *own += pg_atomic_exchange_u64(shared, 0);
    }
}

#endif
