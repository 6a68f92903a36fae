// What --help prints.
#include "dump.h"

static const char DESCRIPTION[] =
    "\n"
    "Prints the committed rows of a PostgreSQL table as COPY TO does, from the files of a stopped server.\n"
    "With neither --pgdata nor FILE, writes a table in memory and times a scan of it.\n"
    "\n"
    "By name, for PostgreSQL 15 to 18:\n"
    "  --pgdata FOLDER     the data directory\n"
    "  --database NAME     the database\n"
    "  --table NAME        TABLE or SCHEMA.TABLE, spelled as in SQL\n"
    "  --list              show the database's tables, or without --database the databases\n"
    "From one FILE:\n"
    "  --columns TYPES     the table's types in order, or its leading ones\n"
    "  --xact FOLDER       the cluster's pg_xact, with pg_multixact beside it; for rows without hint bits\n"
    "  --toast FILE        the table's TOAST relation, for values that are stored out of line\n"
    "  --missing N=VALUE   the default with which column N was added, or NULL; may be repeated\n"
    "  --segment-blocks N  the pages in each of FILE, FILE.1, FILE.2 (default: 1 GB of them)\n"
    "For both:\n"
    "  --where CONDITION   COLUMN OPERATOR CONSTANT, COLUMN IS [NOT] NULL, or COLUMN [NOT] IN, BETWEEN or\n"
    "                      LIKE as in SQL; joined by AND, OR, NOT and parentheses; repeated, all must hold\n"
    "  --select COLUMNS    the columns to print (default: those that COPY prints)\n"
    "  --hex               print the stored bytes of a type that cannot be printed otherwise\n"
    "  --force             read a cluster whose WAL is not replayed, or a table whose end is missing\n"
    "  --strict            fail where a warning would say that rows may be wrong\n"
    "  --keep-going        skip damaged blocks and rows, name each, and exit with 1\n"
    "  --no-checksums      do not verify the pages' checksums\n"
    "  --backend NAME      auto, portable, avx2 or neon\n"
    "  --help, --version\n"
    "\n"
    "Types:     bool int2 int4 int8 oid float4 float8 numeric date timestamp timestamptz text varchar\n"
    "           bpchar name bytea uuid, or their SQL names. These take no constant: time timetz interval\n"
    "           inet cidr json jsonb \"char\", and arrays such as int4[]. other(LENGTH,ALIGNMENT) steps over\n"
    "           any other type: point is other(16,8). Write a dropped column as \"dropped TYPE\".\n"
    "Columns:   names with --pgdata. In a FILE they count from 1, dropped ones included.\n"
    "Operators: = <> != < <= > >=. Strings compare by their bytes, as under the C collation.\n"
    "Constants: 5, -1.5e3, true, word, 'it''s', 2024-01-31, '2024-01-31 12:00:00+01', \\x00ff, all within\n"
    "           the condition's own quotes. Times are in UTC.\n"
    "Exit:      0 after the last row, 1 if the table cannot be read in full, 2 if the arguments are wrong.\n"
    "\n"
    "Examples, which also work as `make demo ARGS=\"...\"`:\n";

static const char *const EXAMPLES[] = {
    "--pgdata $PGDATA --database shop --list",
    "--pgdata $PGDATA --database shop --table public.orders",
    "--pgdata $PGDATA --database shop --table orders --select id,total --where 'total >= 99.50'",
    "$PGDATA/base/16384/16385 --columns 'int8,text,numeric(10,2)' --xact $PGDATA/pg_xact --where '2 = paid'",
};

void print_help(void) {
    printf("Usage: %s --pgdata FOLDER --database NAME --table NAME [OPTION]...\n", program_name);
    printf("       %s FILE --columns TYPES [OPTION]...\n", program_name);
    printf("       %s [--backend NAME]\n", program_name);
    fputs(DESCRIPTION, stdout);
    for (size_t i = 0; i < COUNT_OF(EXAMPLES); i++)
        printf("  %s %s\n", program_name, EXAMPLES[i]);
}
