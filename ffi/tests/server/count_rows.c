// A host that does no more than it must: count_rows DATA TABLE FLAGS [TYPE KIND CONSTANT]
//
// It prints how many rows of public.TABLE have a last column that is greater than the constant, or why it cannot.
// TYPE is a heapscan_type, or "own". KIND says how the constant is given: as a word, a float, bytes or a numeric.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "heapscan.h"

enum { PAGE_BYTES = 8192, MOST_COLUMNS = 8, ROOM = 1 << 20, NUMERIC_OID = 1700 };

static heapscan_error cause;
static heapscan_database database;
static heapscan_column columns[MOST_COLUMNS];

static void check(heapscan_status status) {
    if (status != HEAPSCAN_OK) {
        printf("error: %s\n", cause.message);
        exit(0);
    }
}

// Enough for any one object.
static void *room(void) {
    return malloc(ROOM);
}

static int64_t read_file(void *folder, const char *name, uint64_t offset, void *buffer, size_t size) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", (const char *)folder, name);
    FILE *file = fopen(path, "rb");
    if (!file)
        return errno == ENOENT ? HEAPSCAN_FILE_ABSENT : HEAPSCAN_FILE_FAILED;
    int64_t length = fseek(file, (long)offset, SEEK_SET) ? HEAPSCAN_FILE_FAILED : (int64_t)fread(buffer, 1, size, file);
    fclose(file);
    return length;
}

static void keep_database(void *name, const heapscan_database *each) {
    if (strcmp(each->name, name) == 0)
        database = *each;
}

static void keep_column(void *context, const heapscan_attribute *attribute) {
    (void)context;
    if (attribute->index < MOST_COLUMNS)
        columns[attribute->index] = attribute->column;
}

static heapscan_value value_of(const char *kind, const char *text) {
    heapscan_value value = {.kind = HEAPSCAN_VALUE_BYTES, .bytes = text, .length = strlen(text)};
    if (strcmp(kind, "word") == 0)
        return (heapscan_value){.kind = HEAPSCAN_VALUE_WORD, .word = strtoull(text, NULL, 10)};
    if (strcmp(kind, "float") == 0)
        return heapscan_value_float8(strtod(text, NULL));
    if (strcmp(kind, "numeric") == 0)
        check(heapscan_value_parse(NUMERIC_OID, text, strlen(text), room(), ROOM, &value, &cause));
    return value;
}

static void add_qual(heapscan_plan *plan, uint32_t number, char **words) {
    bool is_own = strcmp(words[0], "own") == 0;
    heapscan_type type = is_own ? heapscan_type_of_oid(columns[number].type_oid) : (heapscan_type)atoi(words[0]);
    heapscan_value value = value_of(words[1], words[2]);
    heapscan_expr column, constant, qual;
    check(heapscan_plan_column(plan, number, type, &column, &cause));
    check(heapscan_plan_constant(plan, type, &value, &constant, &cause));
    check(heapscan_plan_compare(plan, column, HEAPSCAN_GREATER, constant, &qual, &cause));
    check(heapscan_plan_filter(plan, qual, &cause));
}

int main(int count, char **words) {
    if (count != 4 && count != 7)
        return 2;
    heapscan_control control;
    heapscan_cluster *cluster;
    heapscan_relation table;
    check(
        heapscan_cluster_init(room(), ROOM, read_file, words[1], (uint32_t)atoi(words[3]), &control, &cluster, &cause));
    check(heapscan_cluster_databases(cluster, keep_database, "postgres", &cause));
    check(heapscan_cluster_relation_named(cluster, &database, "public", words[2], &table, &cause));
    check(heapscan_cluster_attributes(cluster, &database, table.oid, room(), ROOM, keep_column, NULL, &cause));
    if (table.column_count > MOST_COLUMNS)
        return 2;

    heapscan_snapshot latest = {.flags = HEAPSCAN_SNAPSHOT_LATEST};
    heapscan_layout *layout;
    heapscan_plan *plan;
    heapscan_host host;
    heapscan_collector *collector;
    heapscan_scan *scan;
    check(heapscan_layout_init(room(), ROOM, columns, table.column_count, &layout, &cause));
    check(heapscan_plan_init(room(), ROOM, layout, 3, &plan, &cause));
    if (count == 7)
        add_qual(plan, table.column_count - 1, words + 4);
    check(heapscan_cluster_host(cluster, &host, &cause));
    check(heapscan_collector_init(room(), ROOM, &latest, &host, 16, HEAPSCAN_BACKEND_AUTO, &collector, &cause));
    check(heapscan_scan_init(room(), ROOM, plan, HEAPSCAN_BACKEND_AUTO, &scan, &cause));

    void *page = room();
    int rows = 0;
    for (uint32_t block = 0;; block++) {
        bool has_page;
        check(heapscan_cluster_read_block(cluster, &table.heap, block, page, PAGE_BYTES, &has_page, &cause));
        if (!has_page)
            break;
        check(heapscan_scan_page(scan, collector, page, PAGE_BYTES, &cause));
        for (heapscan_found found; check(heapscan_scan_next(scan, &found, &cause)), !found.end;)
            rows += __builtin_popcountll(found.rows);
    }
    printf("%d\n", rows);
}
