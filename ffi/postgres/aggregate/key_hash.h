/* The server's hash of an aggregate's keys. It is the same for equal keys, however they are written. */
#ifndef HEAPSCAN_AGGREGATE_KEY_HASH_H
#define HEAPSCAN_AGGREGATE_KEY_HASH_H

#include "glue/glue.h"

#include "common/hashfn.h"
#include "executor/executor.h"

typedef struct KeyHash {
    int key_count;
    FmgrInfo *functions;
    const Oid *collations;
} KeyHash;

static inline KeyHash make_key_hash(const Agg *aggregate) {
    KeyHash hash = {.key_count = aggregate->numCols, .collations = aggregate->grpCollations};
    Oid *equalities;

    execTuplesHashPrepare(aggregate->numCols, aggregate->grpOperators, &equalities, &hash.functions);
    return hash;
}

/* It may leave garbage in the current memory context. */
static inline uint32 hash_of_keys(const KeyHash *hash, const NullableDatum *keys) {
    uint32 combined = 0;

    for (int i = 0; i < hash->key_count; i++) {
        Datum own = keys[i].isnull ? 0 : FunctionCall1Coll(&hash->functions[i], hash->collations[i], keys[i].value);

        combined = hash_combine(combined, DatumGetUInt32(own));
    }
    return murmurhash32(combined);
}

#endif
