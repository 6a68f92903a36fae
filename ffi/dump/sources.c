// The two ways to a table: by its name in a data directory, or by its file.
#include "dump.h"

#include <stdlib.h>

#define DEEPEST_PARTITION 256 // Only damage makes the tree endless.

static const char *why_unreadable(const heapscan_relation *relation) {
    if (relation->persistence == HEAPSCAN_PERSISTENCE_TEMPORARY)
        return "is temporary, and its rows belong to one session";
    switch (relation->kind) {
    case HEAPSCAN_RELATION_TABLE:
        return "is not stored as a heap";
    case HEAPSCAN_RELATION_MATERIALIZED_VIEW:
        return "is a materialized view that has not been filled, or is not stored as a heap";
    case HEAPSCAN_RELATION_VIEW:
        return "is a view, and stores no rows";
    case HEAPSCAN_RELATION_FOREIGN_TABLE:
        return "is a foreign table, whose rows are elsewhere";
    case HEAPSCAN_RELATION_INDEX:
        return "is an index, and no table";
    case HEAPSCAN_RELATION_SEQUENCE:
        return "is a sequence, and no table";
    default:
        return "is no table";
    }
}

static void add_oid(void *list, uint32_t oid) {
    *(uint32_t *)list_add(list, sizeof oid) = oid;
}

// Lists the relations that hold a table's rows, so that one which cannot be read is refused before the first row.
static void find_leaves(struct catalog *catalog, const heapscan_relation *relation, bool force, int depth,
                        struct list *leaves) {
    if (relation->kind != HEAPSCAN_RELATION_PARTITIONED_TABLE) {
        const char *name = spell_relation(catalog, relation);
        if (!relation->heap.file_number)
            fail("%s %s", name, why_unreadable(relation));
        if (relation->persistence == HEAPSCAN_PERSISTENCE_UNLOGGED && catalog->is_running)
            refuse_unless_forced(force, format_text("%s is unlogged, and no CHECKPOINT writes it", name),
                                 "Stop the server");
        *(heapscan_relation *)list_add(leaves, sizeof *relation) = *relation;
        return;
    }
    if (depth == DEEPEST_PARTITION)
        fail("cannot read the catalogs: a table is a partition of itself");
    struct list children = {0};
    check_catalog(catalog, heapscan_cluster_children(catalog->cluster, &catalog->database, relation->oid, add_oid,
                                                     &children, &cause));
    uint32_t *oids = children.buffer.bytes;
    if (children.count)
        qsort(oids, children.count, sizeof *oids, compare_oids);
    for (size_t i = 0; i < children.count; i++) {
        heapscan_relation child = catalog_relation(catalog, oids[i]);
        find_leaves(catalog, &child, force, depth + 1, leaves);
    }
    free(oids);
}

static const char *path_of(const struct catalog *catalog, const heapscan_relation *relation) {
    char path[HEAPSCAN_PATH_SIZE];
    check(heapscan_cluster_path(catalog->cluster, &relation->heap, 0, path, sizeof path, &cause));
    return format_text("%s/%s", catalog->folder, path);
}

static uint64_t dump_relation(const struct arguments *arguments, struct catalog *catalog,
                              const heapscan_relation *relation, struct query query) {
    const heapscan_control *control = &catalog->control;
    bool verifies = arguments->verify_checksums && control->has_checksums;
    struct table table = {
        .path = path_of(catalog, relation),
        .xact_folder = format_text("%s/pg_xact", catalog->folder),
        .storage = {control->page_size, control->segment_blocks,
                    verifies ? HEAPSCAN_CHECKSUMS_ALWAYS : HEAPSCAN_CHECKSUMS_NEVER},
        .known_blocks = relation->heap.known_blocks,
        .is_in_use = catalog->is_running,
        .query = query,
    };
    if (relation->toast) {
        heapscan_relation toast = catalog_relation(catalog, relation->toast);
        table.toast_path = path_of(catalog, &toast);
    }
    return scan_table(&table, arguments);
}

static uint64_t dump_table(const struct arguments *arguments, struct catalog *catalog) {
    heapscan_relation table = catalog_find_table(catalog, arguments->table);
    bool is_partitioned = table.kind == HEAPSCAN_RELATION_PARTITIONED_TABLE;
    if (is_partitioned)
        catalog_remember_relations(catalog);
    struct list list = {0};
    find_leaves(catalog, &table, arguments->force, 0, &list);
    struct query query = describe_table(catalog, &table);
    query_complete(&query, &arguments->request);

    const heapscan_relation *leaves = list.buffer.bytes;
    const struct query *queries = is_partitioned ? describe_partitions(catalog, leaves, list.count, &query) : &query;
    uint64_t losses = 0;
    for (size_t i = 0; i < list.count; i++) {
        struct allocation *mark = memory_mark();
        partition_name = is_partitioned ? spell_relation(catalog, &leaves[i]) : NULL;
        losses += dump_relation(arguments, catalog, &leaves[i], queries[i]);
        partition_name = NULL;
        free_since(mark);
    }
    free(list.buffer.bytes);
    return losses;
}

uint64_t dump_from_cluster(const struct arguments *arguments) {
    struct catalog *catalog = catalog_open(arguments);
    if (!arguments->database) {
        list_databases(catalog);
        return 0;
    }
    catalog_use_database(catalog, arguments->database);
    if (arguments->table)
        return dump_table(arguments, catalog);
    list_tables(catalog);
    return 0;
}

uint64_t dump_from_file(const struct arguments *arguments) {
    struct table table = {
        .path = arguments->file,
        .toast_path = arguments->toast_file,
        .xact_folder = arguments->xact_folder,
    };
    query_set_columns(&table.query, arguments->request.columns);
    query_complete(&table.query, &arguments->request);
    table.storage =
        (struct storage){find_page_size(table.path), arguments->segment_blocks, HEAPSCAN_CHECKSUMS_WHERE_STORED};
    if (table.toast_path)
        find_page_size(table.toast_path); // A file that cannot be read is reported before the first row.
    heapscan_control control;
    bool has_control = check_cluster_of_file(arguments, &control, &table.is_in_use);
    // A cluster whose checksums were turned off keeps stale ones in its pages.
    if (!arguments->verify_checksums || (has_control && !control.has_checksums))
        table.storage.checksums = HEAPSCAN_CHECKSUMS_NEVER;
    if (has_control && !arguments->segment_blocks)
        table.storage.segment_blocks = control.segment_blocks;
    for (size_t i = 0; has_control && control.major_version < 17 && i < table.query.column_count; i++)
        table.query.columns[i].field.flags |= HEAPSCAN_FIELD_BEFORE_17;
    fprintf(stderr, "backend: %s\n", heapscan_backend_name(arguments->backend));
    return scan_table(&table, arguments);
}
