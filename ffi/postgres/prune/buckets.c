#include "prune/buckets.h"

#include "common/hashfn.h"
#include "utils/fmgrprotos.h"

#include "glue/prefetch.h"
#include "internals/nodes.h"

/* A table of fewer rows stays in the second-level cache. */
#define LEAST_TABLE_ROWS 16384
#define RECENT_KEYS 8192
/* A batch has been looked at in vain if less than one row in so many has a key that is not recent. */
#define ROWS_PER_NEW_KEY 4
/* The join's own header, the tuple's, and its first few columns. */
#define ENTRY_PREFETCH_BYTES 56

/* With several batches most rows go to a file. */
static bool is_worth_prefetching(const HashJoinState *join) {
    return has_hash_table(join) && has_one_hash_batch(join) && rows_in_hash_table(join) >= LEAST_TABLE_ROWS;
}

/* Returns those of the rows whose key has not come lately, and remembers it. A mistake only costs time. */
static uint64 find_new_keys(uint16 *recent_keys, const heapscan_values *keys) {
    uint64 found = 0;

    for_each_row (row, keys->rows) {
        uint32 hash = murmurhash32((uint32)keys->words[row]);
        /* The hash's low bits choose the place, and its high half stands for the key there. */
        uint16 *place = &recent_keys[hash % RECENT_KEYS];
        uint16 tag = hash >> 16;

        /* Without a branch, which the CPU could not predict. */
        found |= (uint64)(*place != tag) << row;
        *place = tag;
    }
    return found;
}

/* Equal integers of all widths have the same hash, so that a join may mix them. */
static inline void *const *bucket_of(const HashJoinState *join, Datum key) {
    LOCAL_FCINFO(call, 1);

    InitFunctionCallInfoData(*call, NULL, 1, InvalidOid, NULL, NULL);
    call->args[0] = (NullableDatum){.value = key};

    return hash_bucket(join, DatumGetUInt32(hashint8(call)));
}

/* In two passes, so that the waits for the buckets overlap. */
static void prefetch_entries(const HashJoinState *join, const heapscan_values *keys, uint64 rows) {
    void *const *buckets[HEAPSCAN_BATCH_ROWS];

    for_each_row (row, rows) {
        buckets[row] = bucket_of(join, keys->words[row]);
        prefetch(buckets[row]);
    }
    for_each_row (row, rows) {
        const char *entry = (const char *)*buckets[row];

        if (entry == NULL)
            continue;
        prefetch(entry);
        prefetch(entry + ENTRY_PREFETCH_BYTES - 1);
    }
}

int prefetch_buckets(BucketPrefetch *state, const HashJoinState *join, const Evaluation *evaluation, heapscan_expr key,
                     uint64 rows) {
    heapscan_values keys;

    if (!is_worth_prefetching(join) || backoff_sits_out(&state->backoff))
        return 0;
    if (unlikely(state->recent_keys == NULL))
        state->recent_keys = MemoryContextAllocZero(join->js.ps.state->es_query_cxt, RECENT_KEYS * sizeof(uint16));
    CALL_FOR(evaluation, heapscan_scan_values, key, rows, &keys);

    uint64 with_new_key = find_new_keys(state->recent_keys, &keys);

    backoff_note(&state->backoff, pg_popcount64(with_new_key) * ROWS_PER_NEW_KEY < pg_popcount64(rows));
    prefetch_entries(join, &keys, with_new_key);
    return pg_popcount64(with_new_key);
}
