/* What a scan counts for EXPLAIN. The server adds up its own counters over parallel workers, and we the others. */
#ifndef HEAPSCAN_SCAN_COUNTS_H
#define HEAPSCAN_SCAN_COUNTS_H

#include "glue/glue.h"

#include "port/atomics.h"

#define ROWS_REMOVED nfiltered1
/* These use the two of the server's that scans leave free. */
#define PAGES_READ ntuples2
#define ROWS_HANDED_BACK nfiltered2
#define COUNT(scan, counter, amount)                                                                                   \
    do {                                                                                                               \
        if (unlikely((scan)->node.ss.ps.instrument))                                                                   \
            (scan)->node.ss.ps.instrument->counter += (amount);                                                        \
    } while (0)

typedef enum OwnCount {
    ROWS_UNBATCHED,
    ROWS_FAILING_RECHECK,
    LOSSY_PAGES,
    LEAF_PAGES,
    BUCKETS_PREFETCHED,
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
