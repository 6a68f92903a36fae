/* The server's structures in the library's terms. */
#ifndef HEAPSCAN_GLUE_CONVERT_H
#define HEAPSCAN_GLUE_CONVERT_H

#include "glue/server.h"

#include "utils/datum.h"

/* Like everything made here, it is in the current memory context. */
extern heapscan_layout *glue_layout(TupleDesc descriptor);

/* The result points into the snapshot's arrays. */
extern heapscan_snapshot glue_snapshot(Snapshot snapshot);

/* A pointer to an expanded array, for example. The library knows only the forms that are stored. */
static inline bool is_in_memory(Datum varlena) {
    return VARATT_IS_EXTERNAL(DatumGetPointer(varlena)) && !VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(varlena));
}

/* The server ignores the bits beyond a type's width, and the library checks them. */
static inline int64 glue_word(Datum datum, int16 length) {
    int unused = 64 - 8 * length;

    return (int64)(datum << unused) >> unused;
}

/*
 * The value points at the datum's bytes. A varlena must not be an in-memory TOAST pointer.
 * It is written field by field, since a CPU stalls on copying a structure that was just put together.
 */
static inline void glue_set_value(heapscan_value *value, Datum datum, bool is_null, int16 length, bool by_value) {
    *value = (heapscan_value){.kind = HEAPSCAN_VALUE_NULL};
    if (is_null)
        return;
    if (by_value) {
        value->kind = HEAPSCAN_VALUE_WORD;
        value->word = glue_word(datum, length);
        return;
    }
    value->kind = length == -1 ? HEAPSCAN_VALUE_VARLENA : HEAPSCAN_VALUE_BYTES;
    value->bytes = DatumGetPointer(datum);
    value->length = length == -1 ? VARSIZE_ANY(value->bytes) : datumGetSize(datum, false, length);
}

static inline heapscan_value glue_value(Datum datum, bool is_null, int16 length, bool by_value) {
    heapscan_value value;

    glue_set_value(&value, datum, is_null, length, by_value);
    return value;
}

/* Likewise for a constant or a list's item, where the library takes no bare word for a float. */
extern heapscan_value glue_constant(Datum datum, bool is_null, heapscan_type type, int16 length, bool by_value);

/* The other way, for one of the rows that have a value. `length` is that of the server's type. */
extern Datum glue_datum(const heapscan_values *values, int row, int16 length);

/* HEAPSCAN_TYPE_OTHER for a type without native kernels. A jsonb has some, but cannot be compared by its bytes. */
extern heapscan_type glue_type(Oid type);

/* What holds the bits or the bytes of any type with this storage. HEAPSCAN_TYPE_OTHER only for C strings. */
extern heapscan_type glue_image_type(int16 length, bool by_value);

/* What an expression of this type is computed as: the library's own type if it has one, and otherwise its image. */
extern heapscan_type glue_carrier(Oid type);

#endif
