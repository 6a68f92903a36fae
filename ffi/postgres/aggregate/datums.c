#include "aggregate/datums.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "libpq/pqformat.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/uuid.h"

/* The signs that numeric_send gives the values that are no numbers. */
#define SENT_NAN 0xc000
#define SENT_INFINITY 0xd000
#define SENT_NEGATIVE_INFINITY 0xf000

heapscan_value value_of_datum(heapscan_type type, NullableDatum datum) {
    heapscan_value word = {.kind = HEAPSCAN_VALUE_WORD, .word = datum.value};
    heapscan_value bytes = {.kind = HEAPSCAN_VALUE_BYTES, .bytes = DatumGetPointer(datum.value)};

    if (datum.isnull)
        return (heapscan_value){.kind = HEAPSCAN_VALUE_NULL};
    /* The server ignores the bits beyond a type's width, and the library checks them. */
    switch (type) {
    case HEAPSCAN_TYPE_BOOL:
        word.word = DatumGetBool(datum.value);
        return word;
    case HEAPSCAN_TYPE_CHAR:
        word.word = (int8)datum.value;
        return word;
    case HEAPSCAN_TYPE_INT2:
        word.word = (int16)datum.value;
        return word;
    case HEAPSCAN_TYPE_INT4:
    case HEAPSCAN_TYPE_OID:
    case HEAPSCAN_TYPE_FLOAT4:
    case HEAPSCAN_TYPE_DATE:
        word.word = (int32)datum.value;
        return word;
    case HEAPSCAN_TYPE_NAME:
    case HEAPSCAN_TYPE_UUID:
        bytes.length = type == HEAPSCAN_TYPE_NAME ? NAMEDATALEN : UUID_LEN;
        return bytes;
    case HEAPSCAN_TYPE_NUMERIC:
    case HEAPSCAN_TYPE_TEXT:
    case HEAPSCAN_TYPE_BPCHAR:
    case HEAPSCAN_TYPE_BYTEA: {
        struct varlena *plain = PG_DETOAST_DATUM_PACKED(datum.value);

        bytes.bytes = VARDATA_ANY(plain);
        bytes.length = VARSIZE_ANY_EXHDR(plain);
        return bytes;
    }
    default:
        return word;
    }
}

bool is_long_value(heapscan_type type, Datum datum) {
    if (type != HEAPSCAN_TYPE_TEXT && type != HEAPSCAN_TYPE_BYTEA && type != HEAPSCAN_TYPE_BPCHAR)
        return false;
    if (VARATT_IS_SHORT(DatumGetPointer(datum)) && !VARATT_IS_EXTERNAL(DatumGetPointer(datum)))
        return false;
    if (toast_raw_datum_size(datum) - VARHDRSZ <= LONGEST_VALUE)
        return false;
    if (type != HEAPSCAN_TYPE_BPCHAR)
        return true;

    /* Equal values must get the same answer, and these may differ in their trailing spaces. */
    BpChar *padded = DatumGetBpCharPP(datum);

    return bpchartruelen(VARDATA_ANY(padded), VARSIZE_ANY_EXHDR(padded)) > LONGEST_VALUE;
}

/* Bytes are the contents of a varlena. */
static NullableDatum datum_of(heapscan_value value) {
    if (value.kind == HEAPSCAN_VALUE_BYTES)
        return (NullableDatum){.value = PointerGetDatum(cstring_to_text_with_len(value.bytes, value.length))};
    return (NullableDatum){.value = value.word, .isnull = value.kind == HEAPSCAN_VALUE_NULL};
}

NullableDatum native_result(const heapscan_aggregate *aggregate, const uint64 *state) {
    char buffer[HEAPSCAN_NUMERIC_SIZE];
    heapscan_value value;

    CALL(heapscan_aggregate_result, aggregate, state, buffer, sizeof(buffer), &value);
    return datum_of(value);
}

/* The fields of a number in a serialized state. They are those that numeric_send gives, with a wider head. */
typedef struct Number {
    int digit_count, weight, sign, scale;
    const char *digits;
} Number;

static Number number_of(heapscan_value numeric) {
    bytea *sent = DatumGetByteaP(DirectFunctionCall1(numeric_send, datum_of(numeric).value));
    StringInfoData fields = {.data = VARDATA(sent), .len = VARSIZE(sent) - VARHDRSZ};
    Number number;

    number.digit_count = pq_getmsgint(&fields, 2);
    number.weight = (int16)pq_getmsgint(&fields, 2);
    number.sign = pq_getmsgint(&fields, 2);
    number.scale = pq_getmsgint(&fields, 2);
    number.digits = fields.data + fields.cursor;
    return number;
}

static void send_number(StringInfo state, Number number) {
    pq_sendint32(state, number.digit_count);
    pq_sendint32(state, number.weight);
    pq_sendint32(state, number.sign);
    pq_sendint32(state, number.scale);
    appendBinaryStringInfo(state, number.digits, 2 * number.digit_count);
}

/* A sum that is no number stands for one such value among zeros, which has the same result. */
static Datum serialized(const heapscan_sums *sums, PartialForm form, int64 count) {
    Number sum = number_of(sums->value);
    bool is_finite = sum.sign < SENT_NAN;
    Number finite_sum = is_finite ? sum : (Number){.digits = ""};
    int64 finite_count = is_finite ? count : count - 1;
    StringInfoData state;

    pq_begintypsend(&state);
    pq_sendint64(&state, finite_count);
    send_number(&state, finite_sum);
    if (form == PARTIAL_INTEGER_SQUARES || form == PARTIAL_NUMERIC_SQUARES)
        send_number(&state, number_of(sums->squares));
    if (form == PARTIAL_NUMERIC_SUM || form == PARTIAL_NUMERIC_SQUARES) {
        /* The largest scale and how many values have it, which only a moving window reads. */
        pq_sendint32(&state, finite_sum.scale);
        pq_sendint64(&state, finite_count);
        pq_sendint64(&state, sum.sign == SENT_NAN);
        pq_sendint64(&state, sum.sign == SENT_INFINITY);
        pq_sendint64(&state, sum.sign == SENT_NEGATIVE_INFINITY);
    }
    return PointerGetDatum(pq_endtypsend(&state));
}

static NullableDatum array_of(Datum *words, int count, Oid type) {
    return (NullableDatum){.value = PointerGetDatum(construct_array(words, count, type, 8, true, TYPALIGN_DOUBLE))};
}

NullableDatum native_partial(const heapscan_aggregate *aggregate, PartialForm form, const uint64 *state) {
    char buffer[2 * HEAPSCAN_NUMERIC_SIZE];
    heapscan_sums sums;
    int64 count = state[0];

    if (form == PARTIAL_RESULT)
        return native_result(aggregate, state);
    /* With no rows the sum is NULL, whose word is the zero that the arrays start from. */
    CALL(heapscan_aggregate_partial, aggregate, state, buffer, sizeof(buffer), &sums);
    if (form == PARTIAL_INTEGER_PAIR)
        return array_of((Datum[]){Int64GetDatum(count), sums.value.word}, 2, INT8OID);
    if (form == PARTIAL_FLOAT_TRIPLE)
        return array_of((Datum[]){Float8GetDatum(count), sums.value.word, Float8GetDatum(sums.squared_deviations)}, 3,
                        FLOAT8OID);
    return count == 0 ? (NullableDatum){.isnull = true} : (NullableDatum){.value = serialized(&sums, form, count)};
}
