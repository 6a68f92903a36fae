#include "source/vectors.h"

#include "utils/datum.h"

/* A row with a longer value is withheld. Copying it would cost more than batching saves. */
#define LONGEST_PACKED (512 + VARHDRSZ)
/* For the by-reference values of a batch. It is a power of two, as the library's area is. */
#define PACKED_BYTES (32 * 1024)

void vectors_init(Vectors *vectors, TupleDesc descriptor) {
    bool has_bytes = false;

    *vectors = (Vectors){.count = descriptor->natts};
    vectors->columns = palloc0(vectors->count * sizeof(PackedColumn));
    vectors->vectors = palloc(vectors->count * sizeof(heapscan_vector));
    for (int i = 0; i < vectors->count; i++) {
        Form_pg_attribute attribute = TupleDescAttr(descriptor, i);

        vectors->columns[i].length = attribute->attlen;
        vectors->columns[i].by_value = attribute->attbyval;
        vectors->vectors[i].datums = (const heapscan_datum *)vectors->columns[i].datums;
        has_bytes |= !attribute->attbyval;
    }
    vectors->bytes = has_bytes ? palloc(PACKED_BYTES) : NULL;
    vectors->area = palloc(has_bytes ? PACKED_BYTES : SMALLEST_AREA);
}

void vectors_clear(Vectors *vectors) {
    for (int i = 0; i < vectors->count; i++)
        vectors->vectors[i].nulls = PG_UINT64_MAX;
    vectors->used = 0;
}

void vectors_load(Vectors *vectors, const Evaluation *evaluation, uint64 rows) {
    CALL_FOR(evaluation, heapscan_scan_vectors, vectors->vectors, vectors->count, rows, vectors->area,
             vectors->bytes != NULL ? PACKED_BYTES : SMALLEST_AREA);
}

bool vectors_copy(Vectors *vectors, int16 length, Datum *datum) {
    const char *value = DatumGetPointer(*datum);

    if (length == -1 && is_in_memory(*datum))
        return false;

    size_t size = length == -1 ? VARSIZE_ANY(value) : datumGetSize(*datum, false, length);
    /* The library's copy takes no more, even where it gives a value the longer kind of header. */
    size_t taken = MAXALIGN(size + VARHDRSZ);

    if (size > LONGEST_PACKED || taken > PACKED_BYTES - vectors->used)
        return false;
    *datum = PointerGetDatum(memcpy(vectors->bytes + vectors->used, value, size));
    vectors->used += taken;
    return true;
}
