/*
 * Prefetching a hash join's buckets for a batch of rows. The join would wait for memory twice for each.
 * The join's only key must be an integer, a date or a timestamp. For any other, the wrong buckets would be fetched.
 * It must not have a Parallel Hash, whose buckets are of another kind.
 */
#ifndef HEAPSCAN_PRUNE_BUCKETS_H
#define HEAPSCAN_PRUNE_BUCKETS_H

#include "glue/glue.h"

#include "nodes/execnodes.h"

#include "pipeline/backoff.h"
#include "pipeline/evaluation.h"

typedef struct BucketPrefetch {
    uint16 *recent_keys; /* Tags of those whose buckets are still in the cache. Made for the first batch. */
    Backoff backoff;
} BucketPrefetch;

/* Returns how many it has prefetched. */
extern int prefetch_buckets(BucketPrefetch *state, const HashJoinState *join, const Evaluation *evaluation,
                            heapscan_expr key, uint64 rows);

#endif
