/*
 * libc maps one character at a time. Unicode's rules look at a neighbour in four places: a sigma that ends a word, the
 * dot of an i in Turkish, the accents above one in Lithuanian, and the accents of Greek capitals. The first three show
 * when the character follows an i. So each is tried alone and after one, and stays unknown if that makes a difference.
 */
#include "translate/cases.h"

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/formatting.h"
#include "utils/memutils.h"

#include "translate/collations.h"

/* Up to here lie the alphabets that have cases, apart from a few rare ones. */
#define UNICODE_CHARACTERS 0x2000
#define SEPARATOR '\n'

typedef struct CaseTable {
    struct CaseTable *next;
    Oid collation;
    LetterCase wanted;
    int count;
    heapscan_case cases[FLEXIBLE_ARRAY_MEMBER];
} CaseTable;

static CaseTable *known_tables;

static char *change_case(const CaseTable *table, const char *text) {
    return (table->wanted == LOWER_CASE ? str_tolower : str_toupper)(text, strlen(text), table->collation);
}

/* One call for all characters costs a tenth of a call for each. */
static char *change_all(const CaseTable *table, const char *prefix) {
    StringInfoData all;

    initStringInfo(&all);
    for (int code = 1; code < table->count; code++) {
        unsigned char bytes[MAX_MULTIBYTE_CHAR_LEN + 1] = {code};

        if (code == SEPARATOR)
            continue;
        if (GetDatabaseEncoding() == PG_UTF8)
            unicode_to_utf8(code, bytes);
        appendStringInfoString(&all, prefix);
        appendStringInfoString(&all, (char *)bytes);
        appendStringInfoChar(&all, SEPARATOR);
    }
    return change_case(table, all.data);
}

static const char *next_line(char **lines) {
    char *line = *lines, *end = strchr(line, SEPARATOR);

    if (end == NULL)
        elog(ERROR, "heapscan: a collation has changed the case of a newline");
    *end = '\0';
    *lines = end + 1;
    return line;
}

static bool is_greek(int code) {
    return (code >= 0x370 && code < 0x400) || code >= 0x1f00;
}

static void learn(CaseTable *table) {
    const char *prefix = table->wanted == LOWER_CASE ? "I" : "i", *changed_prefix = change_case(table, prefix);
    char *alone = change_all(table, ""), *prefixed = change_all(table, prefix);
    size_t skipped = strlen(changed_prefix);
    /* That is an alpha with an accent, and a capital one without. */
    bool drops_accents = table->count == UNICODE_CHARACTERS && strcmp(change_case(table, "\xce\xac"), "\xce\x91") == 0;

    table->cases[SEPARATOR] = (heapscan_case){1, {SEPARATOR}};
    for (int code = 1; code < table->count; code++) {
        if (code == SEPARATOR)
            continue;

        const char *changed = next_line(&alone), *after_prefix = next_line(&prefixed);
        heapscan_case *entry = &table->cases[code];
        bool stands_alone =
            strncmp(after_prefix, changed_prefix, skipped) == 0 && strcmp(after_prefix + skipped, changed) == 0;

        if (!stands_alone || strlen(changed) > sizeof(entry->bytes) || (drops_accents && is_greek(code)))
            continue;
        entry->length = strlen(changed);
        memcpy(entry->bytes, changed, entry->length);
    }
}

/* ICU has Unicode's rules for any encoding, and Greek is recognized only in UTF-8. */
static int count_characters(Oid collation) {
    if (GetDatabaseEncoding() == PG_UTF8)
        return UNICODE_CHARACTERS;
    return GetDatabaseEncoding() == PG_LATIN1 || is_libc_collation(collation) ? 256 : 128;
}

static const CaseTable *find_table(Oid collation, LetterCase wanted) {
    for (const CaseTable *table = known_tables; table != NULL; table = table->next)
        if (table->collation == collation && table->wanted == wanted)
            return table;

    MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "heapscan cases", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    int count = count_characters(collation);
    Size size = offsetof(CaseTable, cases) + count * sizeof(heapscan_case);
    CaseTable *table = palloc0(size);

    *table = (CaseTable){known_tables, collation, wanted, count};
    learn(table);
    known_tables = memcpy(MemoryContextAlloc(TopMemoryContext, size), table, size);
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
    return known_tables;
}

heapscan_value table_of_cases(Oid collation, LetterCase wanted) {
    const CaseTable *table = find_table(collation, wanted);

    return (heapscan_value){
        .kind = HEAPSCAN_VALUE_BYTES, .bytes = table->cases, .length = table->count * sizeof(heapscan_case)};
}

bool has_usual_ascii_cases(Oid collation) {
    const CaseTable *table = find_table(collation, LOWER_CASE);

    for (int code = 1; code < 128; code++)
        if (table->cases[code].length != 1 || table->cases[code].bytes[0] != pg_ascii_tolower(code))
            return false;
    return true;
}
