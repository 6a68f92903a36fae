// The command line.
#include "demo.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char HELP[] =
    "Usage: demo [--backend NAME]\n"
    "       demo FILE --columns TYPES [OPTION]...\n"
    "\n"
    "Without FILE, writes a table in memory and times a scan of it. With FILE, prints the committed rows\n"
    "of a PostgreSQL table in COPY's text format. Stop the server or run CHECKPOINT first.\n"
    "\n"
    "  --columns TYPES     the table's types in order, or its leading ones: int4,text,numeric(10,2)\n"
    "  --where CONDITION   COLUMN OPERATOR CONSTANT, or COLUMN IS [NOT] NULL; repeat it for AND\n"
    "  --select COLUMNS    the columns to print, such as 3,2,5 (default: all)\n"
    "  --xact FOLDER       the cluster's pg_xact, needed for rows that have no hint bits yet\n"
    "  --missing N=VALUE   the default with which column N was added to the table; may be repeated\n"
    "  --hex               print the stored bytes of a type that cannot be printed otherwise\n"
    "  --no-checksums      do not verify the checksums of pages that have one\n"
    "  --segment-blocks N  the pages in each of FILE, FILE.1, FILE.2 (default: 1 GB of them)\n"
    "  --backend NAME      auto, portable, avx2 or neon\n"
    "  --help              print this\n"
    "\n"
    "Types:     bool int2 int4 int8 oid float4 float8 numeric date timestamp timestamptz text varchar\n"
    "           bpchar name bytea uuid, or their SQL names. These take no constant: time timetz interval\n"
    "           inet cidr json jsonb \"char\", and arrays such as int4[]. other(LENGTH,ALIGNMENT) steps over\n"
    "           any other type: point is other(16,8). Write a dropped column as \"dropped TYPE\".\n"
    "Columns:   count from 1, dropped ones included.\n"
    "Operators: = <> != < <= > >=. Strings compare by their bytes, as under the C collation.\n"
    "Constants: 5, -1.5e3, true, word, 'it''s', 2024-01-31, '2024-01-31 12:00:00+01', \\x00ff. A constant\n"
    "           may come first if it is quoted, signed or has a point. Times are in UTC.\n"
    "Exit:      0 after the last row, 1 if the scan fails, 2 if the arguments are wrong.\n";

// The options as they were typed. The others can only be parsed once --columns has been.
struct typed {
    const char *columns, *select, *backend, *segment_blocks;
    const char **conditions, **missing_values; // Each list ends with NULL.
    bool hex;
};

static const char **end_of(const char **list) {
    while (*list)
        list++;
    return list;
}

// Takes `--name VALUE` or `--name=VALUE`, and leaves `word` at the last word that it used.
static bool take(char ***word, const char *name, const char **value) {
    size_t length = strlen(name);
    if (strncasecmp(**word, name, length) != 0 || ((**word)[length] && (**word)[length] != '='))
        return false;
    if (*value)
        fail_usage("%s is given twice", name);
    *value = (**word)[length] ? **word + length + 1 : *++*word;
    if (!*value)
        fail_usage("%s needs a value", name);
    return true;
}

static heapscan_backend parse_backend(const char *text) {
    const char *name = trim(copy_of(text ? text : "auto"));
    if (strcasecmp(name, "auto") == 0)
        return heapscan_backend_detect();
    for (heapscan_backend backend = HEAPSCAN_BACKEND_PORTABLE; backend <= HEAPSCAN_BACKEND_NEON; backend++)
        if (strcasecmp(name, heapscan_backend_name(backend)) == 0)
            return backend;
    fail_usage("unknown backend \"%s\"; use auto, portable, avx2 or neon", name);
}

static uint32_t parse_segment_blocks(const char *text) {
    const char *digits = trim(copy_of(text));
    unsigned long long blocks = strtoull(digits, NULL, 10);
    if (!is_digits(digits) || blocks == 0 || blocks > UINT32_MAX)
        fail_usage("--segment-blocks takes a positive number, not \"%s\"", text);
    return (uint32_t)blocks;
}

static struct query parse_query(const struct typed *typed) {
    if (!typed->columns)
        fail_usage("--columns is needed, because a table's file does not say what its types are");
    struct query query = {.hex = typed->hex};
    query_set_columns(&query, typed->columns);
    for (const char **text = typed->missing_values; *text; text++)
        query_set_missing(&query, *text);
    for (const char **text = typed->conditions; *text; text++)
        query_add_condition(&query, *text);
    query_select(&query, typed->select);
    return query;
}

struct arguments parse_arguments(int count, char **words) {
    struct arguments arguments = {.verify_checksums = true};
    size_t list_size = (size_t)count * sizeof(char *);
    struct typed typed = {.conditions = allocate(list_size), .missing_values = allocate(list_size)};
    bool needs_file = false;
    for (char **word = words + 1; *word; word++) {
        if (strcasecmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) {
            fputs(HELP, stdout);
            flush_output();
            exit(0);
        }
        if (take(&word, "--backend", &typed.backend))
            continue;
        needs_file = true;
        if (take(&word, "--columns", &typed.columns) || take(&word, "--select", &typed.select) ||
            take(&word, "--where", end_of(typed.conditions)) ||
            take(&word, "--missing", end_of(typed.missing_values)) || take(&word, "--xact", &arguments.xact_folder) ||
            take(&word, "--segment-blocks", &typed.segment_blocks))
            continue;
        if (strcasecmp(*word, "--no-checksums") == 0)
            arguments.verify_checksums = false;
        else if (strcasecmp(*word, "--hex") == 0)
            typed.hex = true;
        else if (**word == '-')
            fail_usage("unknown option %s; see --help", *word);
        else if (arguments.file)
            fail_usage("\"%s\" would be a second FILE; put quotes around a value that has spaces", *word);
        else
            arguments.file = *word;
    }
    if (needs_file && !arguments.file)
        fail_usage("the table's FILE is missing; see --help");
    arguments.backend = parse_backend(typed.backend);
    if (typed.segment_blocks)
        arguments.segment_blocks = parse_segment_blocks(typed.segment_blocks);
    if (arguments.file)
        arguments.query = parse_query(&typed);
    return arguments;
}
