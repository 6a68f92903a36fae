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
#define KERNEL(function, kind, operation, left, right) \
    {F_##function, KERNEL_##kind, operation, HEAPSCAN_TYPE_##left, HEAPSCAN_TYPE_##right}

/* The server's names are a prefix, the operation, and for some mixed types a suffix. */
#define EQUALITY(kind, prefix, suffix, left, right) \
    KERNEL(prefix##EQ##suffix, kind, HEAPSCAN_EQUAL, left, right), \
    KERNEL(prefix##NE##suffix, kind, HEAPSCAN_NOT_EQUAL, left, right)
#define ORDER(kind, prefix, suffix, left, right) \
    KERNEL(prefix##LT##suffix, kind, HEAPSCAN_LESS, left, right), \
    KERNEL(prefix##LE##suffix, kind, HEAPSCAN_LESS_OR_EQUAL, left, right), \
    KERNEL(prefix##GT##suffix, kind, HEAPSCAN_GREATER, left, right), \
    KERNEL(prefix##GE##suffix, kind, HEAPSCAN_GREATER_OR_EQUAL, left, right)
#define COMPARISONS(...) EQUALITY(COMPARE, __VA_ARGS__), ORDER(COMPARE, __VA_ARGS__)
#define ZONED_COMPARISONS(...) EQUALITY(ZONED, __VA_ARGS__), ORDER(ZONED, __VA_ARGS__)
#define NUMBERS(prefix, left, right) \
    COMPARISONS(prefix, , left, right), \
    KERNEL(prefix##PL, ARITHMETIC, HEAPSCAN_ADD, left, right), \
    KERNEL(prefix##MI, ARITHMETIC, HEAPSCAN_SUBTRACT, left, right), \
    KERNEL(prefix##MUL, ARITHMETIC, HEAPSCAN_MULTIPLY, left, right)
#define LIKES(prefix, left, right) KERNEL(prefix##LIKE, LIKE, false, left, right), KERNEL(prefix##NLIKE, LIKE, true, left, right)
#define CAST(from, to) KERNEL(to##_##from, CAST, 0, from, to)
#define NEGATION(function, type) KERNEL(function, NEGATE, 0, type, type)
#define INTEGER_CASTS(from) CAST(from, FLOAT4), CAST(from, FLOAT8), CAST(from, NUMERIC)

static const Kernel kernels[] = {
    NUMBERS(INT4, INT4, INT4), NUMBERS(INT42, INT4, INT2), NUMBERS(INT48, INT4, INT8),
    NUMBERS(INT8, INT8, INT8), NUMBERS(INT82, INT8, INT2), NUMBERS(INT84, INT8, INT4),
    NUMBERS(INT2, INT2, INT2), NUMBERS(INT24, INT2, INT4), NUMBERS(INT28, INT2, INT8),
    NUMBERS(FLOAT4, FLOAT4, FLOAT4), NUMBERS(FLOAT48, FLOAT4, FLOAT8),
    NUMBERS(FLOAT8, FLOAT8, FLOAT8), NUMBERS(FLOAT84, FLOAT8, FLOAT4),
    COMPARISONS(NUMERIC_, , NUMERIC, NUMERIC),
    KERNEL(NUMERIC_ADD, ARITHMETIC, HEAPSCAN_ADD, NUMERIC, NUMERIC),
    KERNEL(NUMERIC_SUB, ARITHMETIC, HEAPSCAN_SUBTRACT, NUMERIC, NUMERIC),
    KERNEL(NUMERIC_MUL, ARITHMETIC, HEAPSCAN_MULTIPLY, NUMERIC, NUMERIC),
    NEGATION(INT2UM, INT2), NEGATION(INT4UM, INT4), NEGATION(INT8UM, INT8),
    NEGATION(FLOAT4UM, FLOAT4), NEGATION(FLOAT8UM, FLOAT8), NEGATION(NUMERIC_UMINUS, NUMERIC),
    CAST(INT2, INT4), CAST(INT2, INT8), CAST(INT4, INT8), CAST(FLOAT4, FLOAT8),
    INTEGER_CASTS(INT2), INTEGER_CASTS(INT4), INTEGER_CASTS(INT8),

    COMPARISONS(BOOL, , BOOL, BOOL), COMPARISONS(CHAR, , CHAR, CHAR),
    COMPARISONS(OID, , OID, OID), EQUALITY(COMPARE, ENUM_, , OID, OID),
    COMPARISONS(DATE_, , DATE, DATE), COMPARISONS(TIME_, , TIME, TIME),
    COMPARISONS(TIMESTAMP_, , TIMESTAMP, TIMESTAMP), COMPARISONS(TIMESTAMPTZ_, , TIMESTAMP, TIMESTAMP),
    COMPARISONS(DATE_, _TIMESTAMP, DATE, TIMESTAMP), COMPARISONS(TIMESTAMP_, _DATE, TIMESTAMP, DATE),
    ZONED_COMPARISONS(DATE_, _TIMESTAMPTZ, DATE, TIMESTAMP), ZONED_COMPARISONS(TIMESTAMPTZ_, _DATE, TIMESTAMP, DATE),
    ZONED_COMPARISONS(TIMESTAMP_, _TIMESTAMPTZ, TIMESTAMP, TIMESTAMP),
    ZONED_COMPARISONS(TIMESTAMPTZ_, _TIMESTAMP, TIMESTAMP, TIMESTAMP),

    EQUALITY(COMPARE, TEXT, , TEXT, TEXT), ORDER(COMPARE, TEXT_, , TEXT, TEXT), LIKES(TEXT, TEXT, TEXT),
    COMPARISONS(BPCHAR, , BPCHAR, BPCHAR), LIKES(BPCHAR, BPCHAR, TEXT),
    COMPARISONS(NAME, , NAME, NAME), LIKES(NAME, NAME, TEXT),
    COMPARISONS(NAME, TEXT, NAME, TEXT), COMPARISONS(TEXT, NAME, TEXT, NAME),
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

static bool is_exact_for_text(const Kernel *kernel, Oid collation) {
    if (!OidIsValid(collation) || !get_collation_isdeterministic(collation))
        return false;
    /* In other multibyte encodings a character's later bytes can look like whole characters. */
    if (kernel->kind == KERNEL_LIKE)
        return GetDatabaseEncoding() == PG_UTF8 || pg_database_encoding_max_length() == 1;
    return kernel->operation == HEAPSCAN_EQUAL || kernel->operation == HEAPSCAN_NOT_EQUAL || orders_by_bytes(collation);
}

const Kernel *find_kernel(Oid function, Oid collation) {
    for (const Kernel *kernel = kernels; kernel < kernels + lengthof(kernels); kernel++) {
        if (kernel->function != function)
            continue;

        bool is_text = kernel->left == HEAPSCAN_TYPE_TEXT || kernel->left == HEAPSCAN_TYPE_BPCHAR ||
                       kernel->left == HEAPSCAN_TYPE_NAME;

        return !is_text || is_exact_for_text(kernel, collation) ? kernel : NULL;
    }
    return NULL;
}
