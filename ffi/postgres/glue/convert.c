#include "glue/convert.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "glue/errors.h"

static uint16 alignment_of(char attalign) {
    return attalign == TYPALIGN_CHAR ? 1 : attalign == TYPALIGN_SHORT ? 2 : attalign == TYPALIGN_INT ? 4 : 8;
}

heapscan_layout *glue_layout(TupleDesc descriptor) {
    heapscan_column *columns = palloc0(descriptor->natts * sizeof(*columns));

    for (int i = 0; i < descriptor->natts; i++) {
        Form_pg_attribute attribute = TupleDescAttr(descriptor, i);

        columns[i].length = attribute->attlen;
        columns[i].alignment = alignment_of(attribute->attalign);
        columns[i].flags = (attribute->attbyval ? HEAPSCAN_COLUMN_BY_VALUE : 0) |
                           (attribute->attisdropped ? HEAPSCAN_COLUMN_DROPPED : 0) |
                           (attribute->attstorage == TYPSTORAGE_PLAIN ? HEAPSCAN_COLUMN_PLAIN : 0);
        if (attribute->atthasmissing) {
            bool is_null;
            Datum missing = getmissingattr(descriptor, i + 1, &is_null);

            columns[i].missing = glue_value(missing, is_null, attribute->attlen, attribute->attbyval);
        }
    }

    size_t size = heapscan_layout_size(columns, descriptor->natts);
    heapscan_layout *layout;

    CALL(heapscan_layout_init, palloc(size), size, columns, descriptor->natts, &layout);
    pfree(columns);
    return layout;
}

heapscan_snapshot glue_snapshot(Snapshot snapshot) {
    /* An overflowed snapshot need not carry its subtransactions, unless it was taken during recovery. */
    bool has_subtransactions = !snapshot->suboverflowed || snapshot->takenDuringRecovery;

    return (heapscan_snapshot){
        .xmin = snapshot->xmin,
        .xmax = snapshot->xmax,
        .command = snapshot->curcid,
        .flags = (snapshot->suboverflowed ? HEAPSCAN_SNAPSHOT_OVERFLOWED : 0) |
                 (snapshot->takenDuringRecovery ? HEAPSCAN_SNAPSHOT_DURING_RECOVERY : 0),
        .running = snapshot->xip,
        .running_count = snapshot->xcnt,
        .subtransactions = snapshot->subxip,
        .subtransaction_count = has_subtransactions ? snapshot->subxcnt : 0,
    };
}

heapscan_value glue_constant(Datum datum, bool is_null, heapscan_type type, int16 length, bool by_value) {
    heapscan_value value = glue_value(datum, is_null, length, by_value);

    if (value.kind != HEAPSCAN_VALUE_WORD)
        return value;
    if (type == HEAPSCAN_TYPE_FLOAT4)
        return heapscan_value_float4(DatumGetFloat4(datum));
    if (type == HEAPSCAN_TYPE_FLOAT8)
        return heapscan_value_float8(DatumGetFloat8(datum));
    return value;
}

Datum glue_datum(const heapscan_values *values, int row, int16 length) {
    const heapscan_bytes *bytes = &values->bytes[row];
    char buffer[HEAPSCAN_NUMERIC_SIZE];
    heapscan_value numeric;

    switch (values->value_type) {
    case HEAPSCAN_TYPE_BOOL:
        return BoolGetDatum(values->truth >> row & 1);
    case HEAPSCAN_TYPE_NUMERIC:
        CALL(heapscan_numeric_write, &values->numerics[row], buffer, sizeof(buffer), &numeric);
        return PointerGetDatum(cstring_to_text_with_len(numeric.bytes, numeric.length));
    case HEAPSCAN_TYPE_NAME:
    case HEAPSCAN_TYPE_UUID:
    case HEAPSCAN_TYPE_INTERVAL:
    case HEAPSCAN_TYPE_TEXT:
    case HEAPSCAN_TYPE_BPCHAR:
    case HEAPSCAN_TYPE_BYTEA:
    case HEAPSCAN_TYPE_JSONB:
        if (length == -1)
            return PointerGetDatum(cstring_to_text_with_len(bytes->bytes, bytes->length));
        return PointerGetDatum(memcpy(palloc0(length), bytes->bytes, Min(bytes->length, (size_t)length)));
    default:
        return values->words[row];
    }
}

heapscan_type glue_type(Oid type) {
    static const struct {
        Oid server;
        heapscan_type library;
    } types[] = {
        {BOOLOID, HEAPSCAN_TYPE_BOOL},           {CHAROID, HEAPSCAN_TYPE_CHAR},
        {INT2OID, HEAPSCAN_TYPE_INT2},           {INT4OID, HEAPSCAN_TYPE_INT4},
        {INT8OID, HEAPSCAN_TYPE_INT8},           {OIDOID, HEAPSCAN_TYPE_OID},
        {FLOAT4OID, HEAPSCAN_TYPE_FLOAT4},       {FLOAT8OID, HEAPSCAN_TYPE_FLOAT8},
        {DATEOID, HEAPSCAN_TYPE_DATE},           {TIMEOID, HEAPSCAN_TYPE_TIME},
        {TIMESTAMPOID, HEAPSCAN_TYPE_TIMESTAMP}, {TIMESTAMPTZOID, HEAPSCAN_TYPE_TIMESTAMP},
        {NUMERICOID, HEAPSCAN_TYPE_NUMERIC},     {TEXTOID, HEAPSCAN_TYPE_TEXT},
        {BPCHAROID, HEAPSCAN_TYPE_BPCHAR},       {NAMEOID, HEAPSCAN_TYPE_NAME},
        {BYTEAOID, HEAPSCAN_TYPE_BYTEA},         {UUIDOID, HEAPSCAN_TYPE_UUID},
        {JSONBOID, HEAPSCAN_TYPE_JSONB},
    };

    for (size_t i = 0; i < lengthof(types); i++)
        if (types[i].server == type)
            return types[i].library;
    return HEAPSCAN_TYPE_OTHER;
}

heapscan_type glue_image_type(int16 length, bool by_value) {
    if (!by_value)
        return length == -2 ? HEAPSCAN_TYPE_OTHER : HEAPSCAN_TYPE_BYTEA;
    return length == 1   ? HEAPSCAN_TYPE_CHAR
           : length == 2 ? HEAPSCAN_TYPE_INT2
           : length == 4 ? HEAPSCAN_TYPE_INT4
                         : HEAPSCAN_TYPE_INT8;
}

heapscan_type glue_carrier(Oid type) {
    int16 length;
    bool by_value;

    if (glue_type(type) == HEAPSCAN_TYPE_OTHER)
        type = getBaseType(type);
    if (glue_type(type) != HEAPSCAN_TYPE_OTHER)
        return glue_type(type);
    if (type == VARCHAROID)
        return HEAPSCAN_TYPE_TEXT;
    if (type == INTERVALOID)
        return HEAPSCAN_TYPE_INTERVAL;
    get_typlenbyval(type, &length, &by_value);
    return type_is_enum(type) ? HEAPSCAN_TYPE_OID : glue_image_type(length, by_value);
}
