#include "aggregate/dictionary.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "aggregate/key_hash.h"
#include "glue/prefetch.h"

#define FIRST_ENTRIES 16
#define HASH_BITS 31
/* The search for a missing key goes on to the next empty entry, which in a fuller table is far away. */
#define MOST_FILL 0.6

typedef struct KeyType {
    FmgrInfo equality;
    Oid collation;
    int16 length;
    bool by_value;
} KeyType;

struct Dictionary {
    Table *table;
    struct entries_hash *entries; /* NULL until the first row of a run. */
    KeyHash hash;
    int key_count;
    KeyType types[FLEXIBLE_ARRAY_MEMBER];
};

typedef struct Entry {
    const NullableDatum *keys;
    uint32 group;
    uint32 hash : HASH_BITS, status : 1;
} Entry;

static uint32 hash_keys(Dictionary *dictionary, const NullableDatum *keys) {
    return hash_of_keys(&dictionary->hash, keys) >> (32 - HASH_BITS);
}

static bool are_same_keys(Dictionary *dictionary, const NullableDatum *one, const NullableDatum *other) {
    for (int i = 0; i < dictionary->key_count; i++) {
        KeyType *type = &dictionary->types[i];

        if (one[i].isnull != other[i].isnull)
            return false;
        if (!one[i].isnull &&
            !DatumGetBool(FunctionCall2Coll(&type->equality, type->collation, one[i].value, other[i].value)))
            return false;
    }
    return true;
}

#define SH_PREFIX entries
#define SH_ELEMENT_TYPE Entry
#define SH_KEY_TYPE const NullableDatum *
#define SH_KEY keys
#define SH_HASH_KEY(table, keys) hash_keys((table)->private_data, keys)
#define SH_EQUAL(table, one, other) are_same_keys((table)->private_data, one, other)
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline pg_attribute_unused()
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

Dictionary *make_dictionary(const Agg *aggregate, const Plan *input, Table *table) {
    Dictionary *dictionary = palloc0(offsetof(Dictionary, types) + aggregate->numCols * sizeof(KeyType));

    dictionary->table = table;
    dictionary->hash = make_key_hash(aggregate);
    dictionary->key_count = aggregate->numCols;
    for (int i = 0; i < aggregate->numCols; i++) {
        const TargetEntry *key = list_nth(input->targetlist, aggregate->grpColIdx[i] - 1);
        KeyType *type = &dictionary->types[i];

        fmgr_info(get_opcode(aggregate->grpOperators[i]), &type->equality);
        type->collation = aggregate->grpCollations[i];
        get_typlenbyval(exprType((Node *)key->expr), &type->length, &type->by_value);
    }
    return dictionary;
}

void dictionary_start(Dictionary *dictionary) {
    dictionary->entries = NULL;
}

static const NullableDatum *copy_keys(const Dictionary *dictionary, const NullableDatum *keys) {
    MemoryContext caller = MemoryContextSwitchTo(dictionary->table->budget->extras);
    NullableDatum *copy = palloc(dictionary->key_count * sizeof(NullableDatum));

    for (int i = 0; i < dictionary->key_count; i++) {
        copy[i] = keys[i];
        if (!keys[i].isnull)
            copy[i].value = datumCopy(keys[i].value, dictionary->types[i].by_value, dictionary->types[i].length);
    }
    MemoryContextSwitchTo(caller);
    return copy;
}

uint32 dictionary_hash(Dictionary *dictionary, const NullableDatum *keys) {
    uint32 hash = hash_keys(dictionary, keys);

    CHECK_FOR_INTERRUPTS();
    if (unlikely(dictionary->entries == NULL))
        dictionary->entries = entries_create(dictionary->table->budget->extras, FIRST_ENTRIES, dictionary);
    prefetch(&dictionary->entries->data[hash & dictionary->entries->sizemask]);
    return hash;
}

static void add_entry(entries_hash *entries, const NullableDatum *keys, uint32 hash, uint32 group) {
    bool was_there;

    if (unlikely(entries->members > MOST_FILL * entries->size))
        entries_grow(entries, 2 * entries->size);
    entries_insert_hash(entries, keys, hash, &was_there)->group = group;
}

uint32 dictionary_place(Dictionary *dictionary, const NullableDatum *keys, uint32 hash, bool *is_first) {
    Table *table = dictionary->table;
    uint32 group;

    CHECK_FOR_INTERRUPTS();

    const Entry *known = entries_lookup_hash(dictionary->entries, keys, hash);

    *is_first = false;
    if (known != NULL || table->is_closed)
        return known != NULL ? known->group : HEAPSCAN_NO_GROUP;
    keys = copy_keys(dictionary, keys);
    table_place(table, &(heapscan_value){.kind = HEAPSCAN_VALUE_WORD, .word = PointerGetDatum(keys)}, &group, is_first);
    if (group != HEAPSCAN_NO_GROUP)
        add_entry(dictionary->entries, keys, hash, group);
    return group;
}

const NullableDatum *dictionary_keys(const Dictionary *dictionary, uint32 group) {
    heapscan_value place;

    CALL(heapscan_groups_key, dictionary->table->groups, group, 0, NULL, 0, &place);
    return (const NullableDatum *)DatumGetPointer(place.word);
}
