#include "translate/collations.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

typedef struct Locale {
    char provider;
    bool orders_as_c, classifies_as_c;
} Locale;

static bool names_c(int cache, HeapTuple tuple, AttrNumber attribute) {
    bool is_null;
    Datum locale = SysCacheGetAttr(cache, tuple, attribute, &is_null);
    const char *name = is_null ? "" : TextDatumGetCString(locale);

    return strcmp(name, "C") == 0 || strcmp(name, "POSIX") == 0;
}

/* Reads the catalogs, as the server's own tests are not exported by every version. */
static Locale locale_of(Oid collation) {
    bool is_default = collation == DEFAULT_COLLATION_OID;
    int cache = is_default ? DATABASEOID : COLLOID;
    HeapTuple tuple = SearchSysCache1(cache, ObjectIdGetDatum(is_default ? MyDatabaseId : collation));
    Locale locale = {0};

    if (!HeapTupleIsValid(tuple))
        return locale;
    locale.provider = is_default ? ((Form_pg_database)GETSTRUCT(tuple))->datlocprovider
                                 : ((Form_pg_collation)GETSTRUCT(tuple))->collprovider;
    if (locale.provider == COLLPROVIDER_LIBC) {
        locale.orders_as_c =
            names_c(cache, tuple, is_default ? Anum_pg_database_datcollate : Anum_pg_collation_collcollate);
        locale.classifies_as_c =
            names_c(cache, tuple, is_default ? Anum_pg_database_datctype : Anum_pg_collation_collctype);
    }
    ReleaseSysCache(tuple);
    return locale;
}

bool orders_by_bytes(Oid collation) {
    Locale locale = locale_of(collation);

#if PG_VERSION_NUM >= 170000
    if (locale.provider == COLLPROVIDER_BUILTIN)
        return true;
#endif
    return locale.orders_as_c;
}

bool has_only_ascii_cases(Oid collation) {
    return locale_of(collation).classifies_as_c;
}

bool is_libc_collation(Oid collation) {
    return locale_of(collation).provider == COLLPROVIDER_LIBC;
}
