/* One batch of datums that lie in no page, as an input of the library's. It owns what they point to. */
#ifndef HEAPSCAN_SOURCE_VECTORS_H
#define HEAPSCAN_SOURCE_VECTORS_H

#include "pipeline/evaluation.h"

/* The least that the library takes. */
#define SMALLEST_AREA 1024

typedef struct PackedColumn {
    int16 length;
    bool by_value;
    Datum datums[HEAPSCAN_BATCH_ROWS];
} PackedColumn;

typedef struct Vectors {
    int count;
    PackedColumn *columns;
    heapscan_vector *vectors; /* What the library is given. They have the NULLs. */
    char *bytes;
    size_t used;
    void *area; /* The library's. */
} Vectors;

extern void vectors_init(Vectors *vectors, TupleDesc descriptor);

/* Makes every value NULL. */
extern void vectors_clear(Vectors *vectors);

/* Starts the library on these rows. Values that it has not asked for yet may still be set afterwards. */
extern void vectors_load(Vectors *vectors, const Evaluation *evaluation, uint64 rows);

/* Copies a by-reference value, and points the datum to the copy. False as for `vectors_set`. */
extern bool vectors_copy(Vectors *vectors, int16 length, Datum *datum);

/* Sets a value that has not been set. False if it is too long, does not fit, or is of a form that no tuple stores. */
static inline bool vectors_set(Vectors *vectors, int column, int row, Datum datum, bool is_null) {
    PackedColumn *packed = &vectors->columns[column];

    if (is_null)
        return true;
    if (!packed->by_value && !vectors_copy(vectors, packed->length, &datum))
        return false;
    packed->datums[row] = datum;
    vectors->vectors[column].nulls &= ~ROW_BIT(row);
    return true;
}

/* Puts a value in a column of a slot. */
static inline void vectors_get(const Vectors *vectors, int column, int row, TupleTableSlot *slot, int slot_column) {
    slot->tts_values[slot_column] = vectors->columns[column].datums[row];
    slot->tts_isnull[slot_column] = (vectors->vectors[column].nulls & ROW_BIT(row)) != 0;
}

#endif
