#include "translate/functions.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "translate/collations.h"

/* clang-format off */
#define TERNARY(flags, function, scalar, first, second, third) \
    {F_##function, HEAPSCAN_SCALAR_##scalar, flags, \
     {HEAPSCAN_TYPE_##first, HEAPSCAN_TYPE_##second, HEAPSCAN_TYPE_##third}, 0}
#define FLAGGED(...) TERNARY(__VA_ARGS__, OTHER)
#define BINARY(...) FLAGGED(0, __VA_ARGS__)
#define UNARY(function, scalar, type) BINARY(function, scalar, type, OTHER)

/* The server's names are a prefix, the operation, and for some mixed types a suffix. */
#define EQUALITY(flags, prefix, suffix, left, right) \
    FLAGGED(flags, prefix##EQ##suffix, EQUAL, left, right), \
    FLAGGED(flags, prefix##NE##suffix, NOT_EQUAL, left, right)
#define ORDER(flags, prefix, suffix, left, right) \
    FLAGGED(flags, prefix##LT##suffix, LESS, left, right), \
    FLAGGED(flags, prefix##LE##suffix, LESS_OR_EQUAL, left, right), \
    FLAGGED(flags, prefix##GT##suffix, GREATER, left, right), \
    FLAGGED(flags, prefix##GE##suffix, GREATER_OR_EQUAL, left, right)
#define COMPARISONS(...) EQUALITY(0, __VA_ARGS__), ORDER(0, __VA_ARGS__)
#define ZONED_COMPARISONS(...) EQUALITY(NATIVE_ZONED, __VA_ARGS__), ORDER(NATIVE_ZONED, __VA_ARGS__)
#define NUMBERS(prefix, left, right) \
    COMPARISONS(prefix, , left, right), \
    BINARY(prefix##PL, ADD, left, right), \
    BINARY(prefix##MI, SUBTRACT, left, right), \
    BINARY(prefix##MUL, MULTIPLY, left, right), \
    BINARY(prefix##DIV, DIVIDE, left, right)
#define LIKES(prefix, left, right) \
    BINARY(prefix##LIKE, LIKE, left, right), FLAGGED(NATIVE_NEGATED, prefix##NLIKE, LIKE, left, right)
#define CAST(from, to) UNARY(to##_##from, TO_##to, from)
#define NEGATION(function, type) UNARY(function, NEGATE, type)
#define TO_INTEGERS(from) CAST(from, INT2), CAST(from, INT4), CAST(from, INT8)
#define TO_FRACTIONS(from) CAST(from, FLOAT4), CAST(from, FLOAT8), CAST(from, NUMERIC)
#define INTEGER(type) \
    BINARY(type##MOD, MODULO, type, type), BINARY(MOD_##type##_##type, MODULO, type, type), \
    BINARY(type##AND, BIT_AND, type, type), BINARY(type##OR, BIT_OR, type, type), \
    BINARY(type##XOR, BIT_XOR, type, type), ABSOLUTE(type), TO_FRACTIONS(type)
#define ABSOLUTE(type) UNARY(type##ABS, ABS, type), UNARY(ABS_##type, ABS, type)
#define ROUNDINGS(type) \
    UNARY(ROUND_##type, ROUND, type), UNARY(TRUNC_##type, TRUNC, type), UNARY(FLOOR_##type, FLOOR, type), \
    UNARY(CEIL_##type, CEIL, type), UNARY(CEILING_##type, CEIL, type)
#define IN_ZONE(...) FLAGGED(NATIVE_IN_SESSION_ZONE, __VA_ARGS__)
#define INTERVALS(flags, prefix, type) \
    FLAGGED(flags, prefix##_PL_INTERVAL, ADD_TO_MOMENT, type, INTERVAL), \
    FLAGGED(flags, prefix##_MI_INTERVAL, SUBTRACT_FROM_MOMENT, type, INTERVAL)
#define BY_UNIT(name) \
    FLAGGED(NATIVE_UNIT_FIRST, name##_TEXT_TIMESTAMP, name, TEXT, TIMESTAMP), \
    FLAGGED(NATIVE_UNIT_FIRST | NATIVE_IN_SESSION_ZONE, name##_TEXT_TIMESTAMPTZ, name, TEXT, TIMESTAMP)
#define LENGTHS(type) \
    UNARY(LENGTH_##type, LENGTH, type), UNARY(CHAR_LENGTH_##type, LENGTH, type), \
    UNARY(CHARACTER_LENGTH_##type, LENGTH, type), UNARY(OCTET_LENGTH_##type, OCTET_LENGTH, type)
#define SUBSTRINGS(name, type) \
    BINARY(name##_##type##_INT4, SUBSTRING, type, INT4), \
    TERNARY(0, name##_##type##_INT4_INT4, SUBSTRING, type, INT4, INT4)
#define ILIKES(type) \
    BINARY(type##ICLIKE, ILIKE, type, TEXT), FLAGGED(NATIVE_NEGATED, type##ICNLIKE, ILIKE, type, TEXT)
#define TRIMS(name, scalar) UNARY(name##_TEXT, scalar, TEXT), BINARY(name##_TEXT_TEXT, scalar, TEXT, TEXT)
#define JSONB_PARTS(flags, name, step) \
    FLAGGED(flags, JSONB_##name, JSONB_GET, JSONB, step), FLAGGED(flags, JSONB_##name##_TEXT, JSONB_GET_TEXT, JSONB, step)

static const NativeFunction natives[] = {
    NUMBERS(INT4, INT4, INT4), NUMBERS(INT42, INT4, INT2), NUMBERS(INT48, INT4, INT8),
    NUMBERS(INT8, INT8, INT8), NUMBERS(INT82, INT8, INT2), NUMBERS(INT84, INT8, INT4),
    NUMBERS(INT2, INT2, INT2), NUMBERS(INT24, INT2, INT4), NUMBERS(INT28, INT2, INT8),
    NUMBERS(FLOAT4, FLOAT4, FLOAT4), NUMBERS(FLOAT48, FLOAT4, FLOAT8),
    NUMBERS(FLOAT8, FLOAT8, FLOAT8), NUMBERS(FLOAT84, FLOAT8, FLOAT4),
    COMPARISONS(NUMERIC_, , NUMERIC, NUMERIC),
    BINARY(NUMERIC_ADD, ADD, NUMERIC, NUMERIC),
    BINARY(NUMERIC_SUB, SUBTRACT, NUMERIC, NUMERIC),
    BINARY(NUMERIC_MUL, MULTIPLY, NUMERIC, NUMERIC),
    NEGATION(INT2UM, INT2), NEGATION(INT4UM, INT4), NEGATION(INT8UM, INT8),
    NEGATION(FLOAT4UM, FLOAT4), NEGATION(FLOAT8UM, FLOAT8), NEGATION(NUMERIC_UMINUS, NUMERIC),

    COMPARISONS(BOOL, , BOOL, BOOL), COMPARISONS(CHAR, , CHAR, CHAR),
    COMPARISONS(OID, , OID, OID), EQUALITY(0, ENUM_, , OID, OID),
    COMPARISONS(DATE_, , DATE, DATE), COMPARISONS(TIME_, , TIME, TIME),
    COMPARISONS(TIMESTAMP_, , TIMESTAMP, TIMESTAMP), COMPARISONS(TIMESTAMPTZ_, , TIMESTAMP, TIMESTAMP),
    COMPARISONS(DATE_, _TIMESTAMP, DATE, TIMESTAMP), COMPARISONS(TIMESTAMP_, _DATE, TIMESTAMP, DATE),
    ZONED_COMPARISONS(DATE_, _TIMESTAMPTZ, DATE, TIMESTAMP), ZONED_COMPARISONS(TIMESTAMPTZ_, _DATE, TIMESTAMP, DATE),
    ZONED_COMPARISONS(TIMESTAMP_, _TIMESTAMPTZ, TIMESTAMP, TIMESTAMP),
    ZONED_COMPARISONS(TIMESTAMPTZ_, _TIMESTAMP, TIMESTAMP, TIMESTAMP),

    EQUALITY(0, TEXT, , TEXT, TEXT), ORDER(0, TEXT_, , TEXT, TEXT), LIKES(TEXT, TEXT, TEXT),
    COMPARISONS(BPCHAR, , BPCHAR, BPCHAR), LIKES(BPCHAR, BPCHAR, TEXT),
    COMPARISONS(NAME, , NAME, NAME), LIKES(NAME, NAME, TEXT),
    COMPARISONS(NAME, TEXT, NAME, TEXT), COMPARISONS(TEXT, NAME, TEXT, NAME),
    CAST(BPCHAR, TEXT), CAST(NAME, TEXT),
    COMPARISONS(BYTEA, , BYTEA, BYTEA), LIKES(BYTEA, BYTEA, BYTEA),
    COMPARISONS(UUID_, , UUID, UUID),

    INTEGER(INT2), INTEGER(INT4), INTEGER(INT8), ABSOLUTE(FLOAT4), ABSOLUTE(FLOAT8),
    BINARY(NUMERIC_DIV, DIVIDE, NUMERIC, NUMERIC),
    BINARY(NUMERIC_MOD, MODULO, NUMERIC, NUMERIC), BINARY(MOD_NUMERIC_NUMERIC, MODULO, NUMERIC, NUMERIC),
    UNARY(NUMERIC_ABS, ABS, NUMERIC), UNARY(ABS_NUMERIC, ABS, NUMERIC),
    ROUNDINGS(FLOAT8), ROUNDINGS(NUMERIC),
    BINARY(ROUND_NUMERIC_INT4, ROUND, NUMERIC, INT4), BINARY(TRUNC_NUMERIC_INT4, TRUNC, NUMERIC, INT4),
    BINARY(NUMERIC_NUMERIC_INT4, LIMIT_NUMERIC, NUMERIC, INT4),
    CAST(INT2, INT4), CAST(INT2, INT8), CAST(INT4, INT2), CAST(INT4, INT8), CAST(INT8, INT2), CAST(INT8, INT4),
    TO_INTEGERS(FLOAT4), CAST(FLOAT4, FLOAT8), CAST(FLOAT4, NUMERIC),
    TO_INTEGERS(FLOAT8), CAST(FLOAT8, FLOAT4), CAST(FLOAT8, NUMERIC),
    TO_INTEGERS(NUMERIC), CAST(NUMERIC, FLOAT4), CAST(NUMERIC, FLOAT8),
    UNARY(INT4_BOOL, TO_INT4, BOOL), UNARY(BOOL_INT4, TO_BOOL, INT4),

    UNARY(DATE_TIMESTAMP, TO_DATE, TIMESTAMP), IN_ZONE(DATE_TIMESTAMPTZ, TO_DATE, TIMESTAMP, OTHER),
    UNARY(TIME_TIMESTAMP, TO_TIME, TIMESTAMP), IN_ZONE(TIME_TIMESTAMPTZ, TO_TIME, TIMESTAMP, OTHER),
    UNARY(TIMESTAMP_DATE, TO_TIMESTAMP, DATE), IN_ZONE(TIMESTAMP_TIMESTAMPTZ, TO_TIMESTAMP, TIMESTAMP, OTHER),
    IN_ZONE(TIMESTAMPTZ_DATE, TO_TIMESTAMPTZ, DATE, OTHER),
    IN_ZONE(TIMESTAMPTZ_TIMESTAMP, TO_TIMESTAMPTZ, TIMESTAMP, OTHER),
    FLAGGED(NATIVE_ZONE_FIRST, TIMEZONE_TEXT_TIMESTAMPTZ, TO_TIMESTAMP, TIMESTAMP, OTHER),
    FLAGGED(NATIVE_ZONE_FIRST, TIMEZONE_TEXT_TIMESTAMP, TO_TIMESTAMPTZ, TIMESTAMP, OTHER),
    BINARY(DATE_PLI, ADD_TO_MOMENT, DATE, INT4), BINARY(DATE_MII, SUBTRACT_FROM_MOMENT, DATE, INT4),
    BINARY(DATE_MI, SUBTRACT_FROM_MOMENT, DATE, DATE),
    INTERVALS(0, DATE, DATE), INTERVALS(0, TIMESTAMP, TIMESTAMP),
    INTERVALS(NATIVE_IN_SESSION_ZONE, TIMESTAMPTZ, TIMESTAMP),
    BY_UNIT(EXTRACT), BY_UNIT(DATE_PART), BY_UNIT(DATE_TRUNC),
    FLAGGED(NATIVE_UNIT_FIRST, EXTRACT_TEXT_DATE, EXTRACT, TEXT, DATE),
    FLAGGED(NATIVE_UNIT_FIRST, EXTRACT_TEXT_INTERVAL, EXTRACT, TEXT, INTERVAL),
    FLAGGED(NATIVE_UNIT_FIRST, DATE_PART_TEXT_INTERVAL, DATE_PART, TEXT, INTERVAL),
    BINARY(TIMESTAMP_MI, SUBTRACT_FROM_MOMENT, TIMESTAMP, TIMESTAMP),
    BINARY(TIMESTAMPTZ_MI, SUBTRACT_FROM_MOMENT, TIMESTAMP, TIMESTAMP),
    FLAGGED(NATIVE_PATTERN_LAST, TO_CHAR_TIMESTAMP_TEXT, TO_CHAR, TIMESTAMP, TEXT),
    FLAGGED(NATIVE_PATTERN_LAST | NATIVE_IN_SESSION_ZONE, TO_CHAR_TIMESTAMPTZ_TEXT, TO_CHAR, TIMESTAMP, TEXT),
    FLAGGED(NATIVE_UNIT_FIRST | NATIVE_ZONE_LAST, DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT, DATE_TRUNC, TEXT, TIMESTAMP),
    TERNARY(0, DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP, DATE_BIN, INTERVAL, TIMESTAMP, TIMESTAMP),
    TERNARY(0, DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ, DATE_BIN, INTERVAL, TIMESTAMP, TIMESTAMP),

    LENGTHS(TEXT), LENGTHS(BPCHAR),
    UNARY(LENGTH_BYTEA, OCTET_LENGTH, BYTEA), UNARY(OCTET_LENGTH_BYTEA, OCTET_LENGTH, BYTEA),
    SUBSTRINGS(SUBSTR, TEXT), SUBSTRINGS(SUBSTRING, TEXT), SUBSTRINGS(SUBSTR, BYTEA), SUBSTRINGS(SUBSTRING, BYTEA),
    BINARY(LEFT, LEFT, TEXT, INT4), BINARY(RIGHT, RIGHT, TEXT, INT4),
    BINARY(STARTS_WITH, STARTS_WITH, TEXT, TEXT),
    UNARY(LOWER_TEXT, LOWER, TEXT), UNARY(UPPER_TEXT, UPPER, TEXT),
    ILIKES(TEXT), ILIKES(BPCHAR), ILIKES(NAME),
    BINARY(TEXTCAT, CONCAT, TEXT, TEXT), TRIMS(BTRIM, TRIM), TRIMS(LTRIM, TRIM_LEFT), TRIMS(RTRIM, TRIM_RIGHT),
    BINARY(STRPOS, POSITION, TEXT, TEXT), BINARY(POSITION_TEXT_TEXT, POSITION, TEXT, TEXT),
    TERNARY(0, SPLIT_PART, SPLIT_PART, TEXT, TEXT, INT4), TERNARY(0, REPLACE, REPLACE, TEXT, TEXT, TEXT),

    JSONB_PARTS(0, OBJECT_FIELD, TEXT), JSONB_PARTS(0, ARRAY_ELEMENT, INT4),
    JSONB_PARTS(NATIVE_PATH_LAST, EXTRACT_PATH, BYTEA),
    BINARY(JSONB_EXISTS, JSONB_EXISTS, JSONB, TEXT), BINARY(JSONB_CONTAINS, JSONB_CONTAINS, JSONB, JSONB),
    BINARY(JSONB_EQ, JSONB_EQUAL, JSONB, JSONB), FLAGGED(NATIVE_NEGATED, JSONB_NE, JSONB_EQUAL, JSONB, JSONB),
    UNARY(JSONB_TYPEOF, JSONB_TYPEOF, JSONB),
    TO_INTEGERS(JSONB), TO_FRACTIONS(JSONB), UNARY(BOOL_JSONB, TO_BOOL, JSONB),
};
/* clang-format on */

heapscan_comparison comparison_of(const NativeFunction *native) {
    StaticAssertStmt(HEAPSCAN_SCALAR_EQUAL == HEAPSCAN_EQUAL &&
                         HEAPSCAN_SCALAR_GREATER_OR_EQUAL == HEAPSCAN_GREATER_OR_EQUAL,
                     "the first six functions are the comparisons, by their own numbers");
    return native->scalar <= HEAPSCAN_SCALAR_GREATER_OR_EQUAL ? native->scalar : 0;
}

/* In other multibyte encodings than UTF-8, a character's later bytes can look like whole characters. */
static bool fit_to_encoding(NativeFunction *native) {
    if (pg_database_encoding_max_length() == 1)
        native->rules |= HEAPSCAN_TEXT_SINGLE_BYTE;
    return GetDatabaseEncoding() == PG_UTF8 || pg_database_encoding_max_length() == 1;
}

static bool is_deterministic(Oid collation) {
    return OidIsValid(collation) && get_collation_isdeterministic(collation);
}

/* For a function whose first argument is text. */
static bool fit_to_text(NativeFunction *native, Oid collation) {
    switch (native->scalar) {
    case HEAPSCAN_SCALAR_EQUAL:
    case HEAPSCAN_SCALAR_NOT_EQUAL:
    case HEAPSCAN_SCALAR_STARTS_WITH:
        return is_deterministic(collation);
    case HEAPSCAN_SCALAR_LENGTH:
    case HEAPSCAN_SCALAR_SUBSTRING:
    case HEAPSCAN_SCALAR_LEFT:
    case HEAPSCAN_SCALAR_RIGHT:
    case HEAPSCAN_SCALAR_TRIM:
    case HEAPSCAN_SCALAR_TRIM_LEFT:
    case HEAPSCAN_SCALAR_TRIM_RIGHT:
        return fit_to_encoding(native);
    case HEAPSCAN_SCALAR_LOWER:
    case HEAPSCAN_SCALAR_UPPER:
    case HEAPSCAN_SCALAR_ILIKE:
        native->rules = has_only_ascii_cases(collation) ? HEAPSCAN_TEXT_ASCII_CASES : 0;
        return is_deterministic(collation) && fit_to_encoding(native);
    case HEAPSCAN_SCALAR_LIKE:
    case HEAPSCAN_SCALAR_POSITION:
    case HEAPSCAN_SCALAR_SPLIT_PART:
    case HEAPSCAN_SCALAR_REPLACE:
        return is_deterministic(collation) && fit_to_encoding(native);
    default:
        return !comparison_of(native) || (is_deterministic(collation) && orders_by_bytes(collation));
    }
}

bool find_native_function(Oid function, Oid collation, NativeFunction *native) {
    for (size_t i = 0; i < lengthof(natives); i++) {
        if (natives[i].function != function)
            continue;

        heapscan_type type = natives[i].arguments[0];
        bool is_text = type == HEAPSCAN_TYPE_TEXT || type == HEAPSCAN_TYPE_BPCHAR || type == HEAPSCAN_TYPE_NAME;

        *native = natives[i];
        return !is_text || fit_to_text(native, collation);
    }
    return false;
}

bool find_native_input(Oid type, NativeFunction *native) {
    static const struct {
        Oid type;
        heapscan_scalar cast;
    } inputs[] = {
        {INT2OID, HEAPSCAN_SCALAR_TO_INT2},     {INT4OID, HEAPSCAN_SCALAR_TO_INT4},
        {INT8OID, HEAPSCAN_SCALAR_TO_INT8},     {FLOAT4OID, HEAPSCAN_SCALAR_TO_FLOAT4},
        {FLOAT8OID, HEAPSCAN_SCALAR_TO_FLOAT8}, {NUMERICOID, HEAPSCAN_SCALAR_TO_NUMERIC},
        {BOOLOID, HEAPSCAN_SCALAR_TO_BOOL},
    };

    for (size_t i = 0; i < lengthof(inputs); i++) {
        if (inputs[i].type == type) {
            *native = (NativeFunction){.scalar = inputs[i].cast, .arguments = {HEAPSCAN_TYPE_TEXT}};
            return true;
        }
    }
    return false;
}

bool find_native_equality(Oid operator_id, Oid collation, NativeFunction *native) {
    return find_native_function(get_opcode(operator_id), collation, native) &&
           native->scalar == HEAPSCAN_SCALAR_EQUAL && native->flags == 0 && native->arguments[0] <= HEAPSCAN_TYPE_UUID;
}
