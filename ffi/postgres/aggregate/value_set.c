#include "aggregate/value_set.h"

#include "common/hashfn.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "aggregate/datums.h"
#include "internals/memory.h"

#define FIRST_VALUES 8
/* Clearing a set with many more slots than values would cost more than growing it again. */
#define MOST_SLOTS_PER_VALUE 16

typedef struct Slot {
    Datum value;
    uint32 hash;
    char status;
} Slot;

#define SH_PREFIX slots
#define SH_ELEMENT_TYPE Slot
#define SH_KEY_TYPE Datum
#define SH_KEY value
#define SH_HASH_KEY(table, value) hash_value((table)->private_data, value)
#define SH_EQUAL(table, one, other) are_equal((table)->private_data, one, other)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) (slot)->hash
#define SH_SCOPE static inline pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct ValueSet {
    ValueType *type;
    Size most_bytes;
    slots_hash *slots;
    MemoryContext copies; /* Of values that are passed by reference. */
};

static inline uint32 hash_word(uint64 word) {
    return murmurhash32((uint32)word ^ murmurhash32(word >> 32));
}

static bool find_fingerprint(const ValueType *type, heapscan_value value, int64_t *fingerprint) {
    bool has_null;

    return heapscan_fingerprint(&type->library, &value, 1, fingerprint, &has_null, NULL) == HEAPSCAN_OK;
}

uint32 hash_key(const ValueType *type, heapscan_value key) {
    int64_t fingerprint = 0;

    if (type->is_word)
        return hash_word(glue_word(key.word, type->length));
    if (!find_fingerprint(type, key, &fingerprint))
        elog(ERROR, "heapscan: a key of a DISTINCT call's table has no fingerprint");
    return hash_word(fingerprint);
}

uint32 hash_value(const ValueType *type, Datum value) {
    int64_t fingerprint;

    if (type->is_word)
        return hash_word(glue_word(value, type->length));
    if (find_fingerprint(type, value_of_datum(type->library, (NullableDatum){.value = value}), &fingerprint))
        return hash_word(fingerprint);

    /* A numeric that is too long only by its zeros equals a short one. */
    NullableDatum trimmed = {.value = DirectFunctionCall1(numeric_trim_scale, value)};

    if (find_fingerprint(type, value_of_datum(type->library, trimmed), &fingerprint))
        return hash_word(fingerprint);
    return DatumGetUInt32(DirectFunctionCall1(hash_numeric, value));
}

ValueSet *make_value_set(ValueType *type, Size most_bytes) {
    ValueSet *set = palloc(sizeof(ValueSet));

    set->type = type;
    set->most_bytes = Min(most_bytes, MaxAllocSize);
    set->slots = slots_create(CurrentMemoryContext, FIRST_VALUES, type);
    set->copies = AllocSetContextCreate(CurrentMemoryContext, "heapscan distinct values", ALLOCSET_SMALL_SIZES);
    return set;
}

Novelty value_set_add(ValueSet *set, Datum value, uint32 hash) {
    slots_hash *slots = set->slots;
    /* Half empty, it is twice as fast as when it is left to grow by itself. */
    bool must_grow = slots->members >= slots->size / 2;
    /* While it doubles, both arrays are there. */
    Size needed = (must_grow ? 3 : 1) * slots->size * sizeof(Slot) + memory_allocated(set->copies);
    bool was_there;

    if (unlikely(needed > set->most_bytes))
        return slots_lookup_hash(slots, value, hash) != NULL ? VALUE_SEEN : VALUE_UNKNOWN;
    if (unlikely(must_grow))
        slots_grow(slots, 2 * slots->size);

    Slot *slot = slots_insert_hash(slots, value, hash, &was_there);

    if (!was_there && !set->type->by_value) {
        Size size = datumGetSize(value, false, set->type->length);

        slot->value = PointerGetDatum(memcpy(MemoryContextAlloc(set->copies, size), DatumGetPointer(value), size));
    }
    return was_there ? VALUE_SEEN : VALUE_NEW;
}

void value_set_clear(ValueSet *set) {
    MemoryContext memory = set->slots->ctx;

    if (set->slots->members == 0)
        return;
    MemoryContextReset(set->copies);
    if (set->slots->size <= MOST_SLOTS_PER_VALUE * Max(set->slots->members, FIRST_VALUES)) {
        slots_reset(set->slots);
        return;
    }
    slots_destroy(set->slots);
    set->slots = slots_create(memory, FIRST_VALUES, set->type);
}
