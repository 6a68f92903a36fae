#include "translate/functions.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/* clang-format off */
#define FLAGGED(flags, function, scalar, left, right) \
    {F_##function, HEAPSCAN_SCALAR_##scalar, flags, {HEAPSCAN_TYPE_##left, HEAPSCAN_TYPE_##right}}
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
    BINARY(prefix##MUL, MULTIPLY, left, right)
#define LIKES(prefix, left, right) \
    BINARY(prefix##LIKE, LIKE_BYTES, left, right), FLAGGED(NATIVE_NEGATED, prefix##NLIKE, LIKE_BYTES, left, right)
#define CAST(from, to) UNARY(to##_##from, TO_##to, from)
#define NEGATION(function, type) UNARY(function, NEGATE, type)
#define INTEGER_CASTS(from) CAST(from, FLOAT4), CAST(from, FLOAT8), CAST(from, NUMERIC)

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
    CAST(INT2, INT4), CAST(INT2, INT8), CAST(INT4, INT8), CAST(FLOAT4, FLOAT8),
    INTEGER_CASTS(INT2), INTEGER_CASTS(INT4), INTEGER_CASTS(INT8),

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
};
/* clang-format on */

/* Reads the catalogs, as the server's own test is not exported by every version. */
static bool orders_by_bytes(Oid collation) {
    bool is_default = collation == DEFAULT_COLLATION_OID, is_null;
    int cache = is_default ? DATABASEOID : COLLOID;
    HeapTuple tuple = SearchSysCache1(cache, ObjectIdGetDatum(is_default ? MyDatabaseId : collation));

    if (!HeapTupleIsValid(tuple))
        return false;

    char provider = is_default ? ((Form_pg_database)GETSTRUCT(tuple))->datlocprovider
                               : ((Form_pg_collation)GETSTRUCT(tuple))->collprovider;
    Datum locale = SysCacheGetAttr(cache, tuple,
                                   is_default ? Anum_pg_database_datcollate : Anum_pg_collation_collcollate, &is_null);
    const char *name = provider == COLLPROVIDER_LIBC && !is_null ? TextDatumGetCString(locale) : "";

    ReleaseSysCache(tuple);
#if PG_VERSION_NUM >= 170000
    if (provider == COLLPROVIDER_BUILTIN)
        return true;
#endif
    return strcmp(name, "C") == 0 || strcmp(name, "POSIX") == 0;
}

heapscan_comparison comparison_of(const NativeFunction *native) {
    StaticAssertStmt(HEAPSCAN_SCALAR_EQUAL == HEAPSCAN_EQUAL &&
                         HEAPSCAN_SCALAR_GREATER_OR_EQUAL == HEAPSCAN_GREATER_OR_EQUAL,
                     "the first six functions are the comparisons, by their own numbers");
    return native->scalar <= HEAPSCAN_SCALAR_GREATER_OR_EQUAL ? native->scalar : 0;
}

/* The table's LIKE is for single bytes, and this changes it where the database needs another. */
static bool fit_to_text(NativeFunction *native, Oid collation) {
    if (native->scalar == HEAPSCAN_SCALAR_TO_TEXT)
        return true;
    if (!OidIsValid(collation) || !get_collation_isdeterministic(collation))
        return false;
    if (native->scalar != HEAPSCAN_SCALAR_LIKE_BYTES)
        return native->scalar == HEAPSCAN_SCALAR_EQUAL || native->scalar == HEAPSCAN_SCALAR_NOT_EQUAL ||
               orders_by_bytes(collation);
    if (GetDatabaseEncoding() == PG_UTF8)
        native->scalar = HEAPSCAN_SCALAR_LIKE_UTF8;
    /* In other multibyte encodings a character's later bytes can look like whole characters. */
    return GetDatabaseEncoding() == PG_UTF8 || pg_database_encoding_max_length() == 1;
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
