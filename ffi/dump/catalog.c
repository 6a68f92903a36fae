// Opens a data directory, and finds databases and tables in it by name.
#include "dump.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

struct schema {
    uint32_t oid;
    const char *spelling;
};

static int64_t read_file(void *context, const char *path, uint64_t offset, void *buffer, size_t size) {
    struct catalog *catalog = context;
    // The library asks for one page at a time, so the last file is kept open.
    if (catalog->descriptor < 0 || strcmp(catalog->last_path + strlen(catalog->folder) + 1, path) != 0) {
        if (catalog->descriptor >= 0)
            close(catalog->descriptor);
        sprintf(catalog->last_path, "%s/%s", catalog->folder, path);
        catalog->descriptor = open(catalog->last_path, O_RDONLY);
    }
    ssize_t length = catalog->descriptor < 0 ? -1 : read_at(catalog->descriptor, offset, buffer, size);
    catalog->last_error = length < 0 ? errno : 0;
    if (length < 0)
        return errno == ENOENT ? HEAPSCAN_FILE_ABSENT : HEAPSCAN_FILE_FAILED;
    return length;
}

void check_catalog(const struct catalog *catalog, heapscan_status status) {
    if (status == HEAPSCAN_OK)
        return;
    if (catalog->last_error)
        fail("cannot read the catalogs: %s (last tried %s: %s)", cause.message, catalog->last_path,
             strerror(catalog->last_error));
    fail("cannot read the catalogs: %s (last read %s)", cause.message, catalog->last_path);
}

struct catalog *catalog_open(const struct arguments *arguments) {
    struct catalog *catalog = allocate(sizeof *catalog);
    catalog->folder = arguments->data_folder;
    catalog->descriptor = -1;
    catalog->last_path = allocate(strlen(catalog->folder) + sizeof "/" + HEAPSCAN_PATH_SIZE);
    size_t size = heapscan_cluster_size();
    // check_cluster_state judges the state, since it can tell a running server from a crashed one.
    uint32_t flags = HEAPSCAN_ALLOW_UNCLEAN;
    if (!arguments->verify_checksums)
        flags |= HEAPSCAN_IGNORE_CHECKSUMS;
    if (arguments->force)
        flags |= HEAPSCAN_ALLOW_SHORT_TABLES;
    if (heapscan_cluster_init(allocate(size), size, read_file, catalog, flags, &catalog->control, &catalog->cluster,
                              &cause) != HEAPSCAN_OK) {
        if (catalog->last_error && strstr(catalog->last_path, "pg_control"))
            fail("cannot read %s: %s; --pgdata takes the folder that has PG_VERSION, base and global",
                 catalog->last_path, strerror(catalog->last_error));
        fail("%s: %s", catalog->folder, cause.message);
    }
    catalog->is_running = check_cluster_state(catalog->folder, &catalog->control, arguments);
    return catalog;
}

static void add_database(void *list, const heapscan_database *database) {
    *(heapscan_database *)list_add(list, sizeof *database) = *database;
}

static void add_schema(void *list, uint32_t oid, const char *name) {
    *(struct schema *)list_add(list, sizeof(struct schema)) = (struct schema){oid, spell_name(name)};
}

static void add_relation(void *list, const heapscan_relation *relation) {
    *(heapscan_relation *)list_add(list, sizeof *relation) = *relation;
}

static struct list read_databases(struct catalog *catalog) {
    struct list databases = {0};
    check_catalog(catalog, heapscan_cluster_databases(catalog->cluster, add_database, &databases, &cause));
    return databases;
}

void catalog_use_database(struct catalog *catalog, const char *name) {
    struct list list = read_databases(catalog);
    const heapscan_database *databases = list.buffer.bytes;
    for (size_t i = 0; i < list.count; i++)
        if (strcmp(databases[i].name, name) == 0)
            catalog->database = databases[i];
    free(list.buffer.bytes);
    if (!catalog->database.oid)
        fail_usage("there is no database \"%s\"; --list without --database shows those that there are", name);
    check_catalog(
        catalog, heapscan_cluster_schemas(catalog->cluster, &catalog->database, add_schema, &catalog->schemas, &cause));
}

static const char *spell_schema(const struct catalog *catalog, uint32_t oid) {
    const struct schema *schemas = catalog->schemas.buffer.bytes;
    for (size_t i = 0; i < catalog->schemas.count; i++)
        if (schemas[i].oid == oid)
            return schemas[i].spelling;
    fail("cannot read the catalogs: a table's schema is not in pg_namespace");
}

char *spell_relation(const struct catalog *catalog, const heapscan_relation *relation) {
    return format_text("%s.%s", spell_schema(catalog, relation->schema), spell_name(relation->name));
}

static struct list read_relations(struct catalog *catalog) {
    struct list list = {0};
    check_catalog(catalog,
                  heapscan_cluster_relations(catalog->cluster, &catalog->database, add_relation, &list, &cause));
    return list;
}

static int compare_relations(const void *left, const void *right) {
    const heapscan_relation *a = left, *b = right;
    return (a->oid > b->oid) - (a->oid < b->oid);
}

void catalog_remember_relations(struct catalog *catalog) {
    catalog->relations = read_relations(catalog);
    heapscan_relation *relations = catalog->relations.buffer.bytes;
    qsort(relations, catalog->relations.count, sizeof *relations, compare_relations);
    for (size_t i = 1; i < catalog->relations.count; i++)
        if (relations[i - 1].oid == relations[i].oid)
            fail("cannot read the catalogs: pg_class has two live rows for %s", spell_name(relations[i].name));
}

heapscan_relation catalog_relation(struct catalog *catalog, uint32_t oid) {
    heapscan_relation relation = {.oid = oid};
    const struct list *known = &catalog->relations;
    const heapscan_relation *found =
        known->count ? bsearch(&relation, known->buffer.bytes, known->count, sizeof relation, compare_relations) : NULL;
    if (found)
        return *found;
    check_catalog(catalog, heapscan_cluster_relation(catalog->cluster, &catalog->database, oid, &relation, &cause));
    if (!relation.oid)
        fail("cannot read the catalogs: a partition or a TOAST relation is not in pg_class");
    return relation;
}

static heapscan_relation look_up(struct catalog *catalog, const char *schema, const char *name) {
    heapscan_relation relation;
    check_catalog(catalog, heapscan_cluster_relation_named(catalog->cluster, &catalog->database, schema, name,
                                                           &relation, &cause));
    return relation;
}

// The likeliest slips are a missing schema, and quotes that the shell has eaten.
static _Noreturn void refuse_table(struct catalog *catalog, const char *text, const char *name) {
    struct list list = read_relations(catalog);
    const heapscan_relation *relations = list.buffer.bytes;
    for (size_t i = 0; i < list.count; i++)
        if (strcasecmp(relations[i].name, name) == 0)
            fail_usage("there is no table %s; did you mean '%s'?", text, spell_relation(catalog, &relations[i]));
    fail_usage("there is no table %s in the database %s; --list shows those that there are", text,
               catalog->database.name);
}

heapscan_relation catalog_find_table(struct catalog *catalog, const char *text) {
    const char *rest = text, *schema = NULL, *name = take_name(&rest);
    if (name && *rest == '.') {
        rest++;
        schema = name;
        name = take_name(&rest);
    }
    if (!name || *rest)
        fail_usage("--table takes TABLE or SCHEMA.TABLE as in SQL, such as 'public.\"Order Lines\"', not %s", text);
    // As under the server's default search_path.
    heapscan_relation relation = look_up(catalog, schema ? schema : "pg_catalog", name);
    if (!relation.oid && !schema)
        relation = look_up(catalog, "public", name);
    if (!relation.oid)
        refuse_table(catalog, text, name);
    return relation;
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void print_sorted(char **lines, size_t count) {
    qsort(lines, count, sizeof *lines, compare_texts);
    for (size_t i = 0; i < count; i++)
        puts(lines[i]);
}

void list_databases(struct catalog *catalog) {
    struct list list = read_databases(catalog);
    const heapscan_database *databases = list.buffer.bytes;
    char **lines = allocate(list.count * sizeof *lines);
    for (size_t i = 0; i < list.count; i++)
        lines[i] = copy_of(databases[i].name);
    print_sorted(lines, list.count);
    free(list.buffer.bytes);
}

static bool is_listed(const struct catalog *catalog, const heapscan_relation *relation) {
    const char *schema = spell_schema(catalog, relation->schema);
    bool is_servers_own = strncmp(schema, "pg_", 3) == 0 || strcmp(schema, "information_schema") == 0;
    return !is_servers_own && (relation->heap.file_number || relation->kind == HEAPSCAN_RELATION_PARTITIONED_TABLE);
}

void list_tables(struct catalog *catalog) {
    struct list list = read_relations(catalog);
    const heapscan_relation *relations = list.buffer.bytes;
    char **lines = allocate(list.count * sizeof *lines);
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++)
        if (is_listed(catalog, &relations[i]))
            lines[count++] = spell_relation(catalog, &relations[i]);
    print_sorted(lines, count);
    free(list.buffer.bytes);
}
