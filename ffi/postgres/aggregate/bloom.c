#include "aggregate/bloom.h"

#include "common/hashfn.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"

#define PAIRS_PER_WORD 4

struct Bloom {
    uint32 last_word; /* The count of words is a power of two, so this is a mask too. */
    uint64 words[FLEXIBLE_ARRAY_MEMBER];
};

static inline uint32 hash_pair(uint32 group, uint32 hash_of_value) {
    return hash_of_value ^ murmurhash32(group);
}

/* The hash's low bits choose a word. Its two highest groups of six choose two bits in there. */
static inline uint64 bits_of(uint32 hash) {
    return UINT64CONST(1) << (hash >> 26) | UINT64CONST(1) << (hash >> 20 & 63);
}

static heapscan_value key_of(const Table *table, uint32 entry, int number, StringInfo buffer) {
    heapscan_value key;
    heapscan_error failure;

    while (heapscan_groups_key(table->groups, entry, number, buffer->data, buffer->maxlen, &key, &failure) !=
           HEAPSCAN_OK) {
        if (failure.status != HEAPSCAN_BUFFER_TOO_SMALL)
            glue_raise(&failure, NULL, InvalidBlockNumber);
        enlargeStringInfo(buffer, key.length);
    }
    return key;
}

Bloom *make_bloom(const Table *table, const ValueType *type) {
    uint32 word_count = pg_nextpower2_32(heapscan_groups_count(table->groups) / PAIRS_PER_WORD + 1);
    Bloom *bloom = MemoryContextAllocExtended(
        table->budget->query, offsetof(Bloom, words) + word_count * sizeof(uint64), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
    StringInfoData buffer;
    uint32 entry = HEAPSCAN_NO_GROUP;

    initStringInfo(&buffer);
    bloom->last_word = word_count - 1;
    while ((entry = heapscan_groups_next(table->groups, entry)) != HEAPSCAN_NO_GROUP) {
        uint32 group = key_of(table, entry, 0, &buffer).word;
        uint32 hash = hash_pair(group, hash_key(type, key_of(table, entry, 1, &buffer)));

        CHECK_FOR_INTERRUPTS();
        bloom->words[hash & bloom->last_word] |= bits_of(hash);
    }
    pfree(buffer.data);
    return bloom;
}

bool bloom_may_have(const Bloom *bloom, uint32 group, uint32 hash_of_value) {
    uint32 hash = hash_pair(group, hash_of_value);

    return (bloom->words[hash & bloom->last_word] & bits_of(hash)) == bits_of(hash);
}
