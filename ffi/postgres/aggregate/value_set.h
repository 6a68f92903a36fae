/*
 * The different values among one group's deferred rows. They come one by one, for which this is several times as fast
 * as a table of the library's, or as sorting them.
 */
#ifndef HEAPSCAN_AGGREGATE_VALUE_SET_H
#define HEAPSCAN_AGGREGATE_VALUE_SET_H

#include "glue/glue.h"

#include "fmgr.h"

typedef enum Novelty { VALUE_NEW, VALUE_SEEN, VALUE_UNKNOWN } Novelty;

/* How a DISTINCT call's values are stored and compared. */
typedef struct ValueType {
    heapscan_type library;
    int16 length;
    bool by_value;
    bool is_word; /* Its values are equal only if their bits are. */
    Oid collation;
    FmgrInfo equality;
} ValueType;

static inline bool are_equal(ValueType *type, Datum one, Datum other) {
    if (type->is_word)
        return glue_word(one, type->length) == glue_word(other, type->length);
    return DatumGetBool(FunctionCall2Coll(&type->equality, type->collation, one, other));
}

/* Equal values have the same one. It is for values that are not long, and may leave garbage. */
extern uint32 hash_value(const ValueType *type, Datum value);

/* Likewise for a key that a table of the library's gives. */
extern uint32 hash_key(const ValueType *type, heapscan_value key);

typedef struct ValueSet ValueSet;

extern ValueSet *make_value_set(ValueType *type, Size most_bytes);

/* Once the set is full, a value that it lacks is unknown. */
extern Novelty value_set_add(ValueSet *set, Datum value, uint32 hash);

extern void value_set_clear(ValueSet *set);

#endif
