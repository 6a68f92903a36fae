// A cluster of PostgreSQL 18 in memory, with one table. Real ones are read by ffi/tests/server/test_dump.py.
#include "fixture.h"

enum { DATABASE = 5, SCHEMA = 2200, TABLE = 20000, CHILD = 20001, MOOD = 30000, FEELING = 30001, ROW_SIZE = 136 };
enum { PG_TYPE = 1247, PG_ATTRIBUTE = 1249, PG_CLASS = 1259, PG_DATABASE = 1262 };
enum { PG_INHERITS = 2611, PG_NAMESPACE = 2615, PG_ENUM = 3501 };

static struct file {
    const char *path;
    char *bytes;
    size_t size;
} files[16];
static size_t file_count;

static char *add_file(const char *path, size_t size) {
    files[file_count] = (struct file){path, memset(allocate(size), 0, size), size};
    return files[file_count++].bytes;
}

static int64_t read_file(void *context, const char *path, uint64_t offset, void *buffer, size_t size) {
    (void)context;
    for (const struct file *file = files; file < files + file_count; file++) {
        if (strcmp(file->path, path) != 0)
            continue;
        if (offset >= file->size)
            return 0;
        size_t length = file->size - offset < size ? file->size - (size_t)offset : size;
        memcpy(buffer, file->bytes + offset, length);
        return (int64_t)length;
    }
    return HEAPSCAN_FILE_ABSENT;
}

static void put(char *bytes, size_t at, uint32_t number) {
    memcpy(bytes + at, &number, sizeof number);
}

static void put_crc(char *bytes, size_t at) {
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < 8 * at; i++)
        crc = crc >> 1 ^ ((crc ^ (uint32_t)bytes[i / 8] >> i % 8) & 1 ? 0x82F63B78 : 0);
    put(bytes, at, ~crc);
}

static char *add_heap(const char *path) {
    return memcpy(add_file(path, PAGE), empty_page(), PAGE);
}

static char *add_tuple(char *page, const heapscan_column *columns, const heapscan_value *values, size_t count) {
    uint16_t line;
    heapscan_origin origin = {.xid = 2};
    OK(heapscan_page_insert, page, PAGE, 0, layout_of(columns, count), values, count, &origin, &line);
    return tuple_at(page, line);
}

// Gives the data of a new row, which starts with an OID and a name as in most catalogs.
static char *add_row(char *page, uint32_t oid, const char *name) {
    static const char ZEROS[ROW_SIZE];
    heapscan_value value = {.kind = HEAPSCAN_VALUE_BYTES, .bytes = ZEROS, .length = ROW_SIZE};
    char *row = add_tuple(page, &(heapscan_column){.length = ROW_SIZE, .alignment = 1}, &value, 1) + 24;
    put(row, 0, oid);
    strcpy(row + 4, name);
    return row;
}

static void add_class(char *page, uint32_t oid, const char *name) {
    char *row = add_row(page, oid, name);
    put(row, 68, SCHEMA);
    put(row, 84, 2);
    put(row, 88, oid);
    memcpy(row + 118, "pr\1", 3);
    row[129] = true;
}

static void add_map(const char *path) {
    const uint32_t words[] = {0x592717, 4, PG_TYPE, 1, PG_ATTRIBUTE, 2, PG_CLASS, 3, PG_DATABASE, 4};
    put_crc(memcpy(add_file(path, 524), words, sizeof words), 520);
}

static void make_files(void) {
    file_count = 0;
    char *control = add_file("global/pg_control", 512);
    const uint32_t fields[][2] = {{8, 1800}, {12, 202506291}, {16, 1}, {204, 8}, {216, PAGE}, {220, 2}};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put(control, fields[i][0], fields[i][1]);
    put_crc(control, 292);
    add_map("global/pg_filenode.map");
    add_map("base/5/pg_filenode.map");
    put(add_row(add_heap("global/4"), DATABASE, "shop"), 92, 1663);
    char *classes = add_heap("base/5/3"), *types = add_heap("base/5/1");
    add_class(classes, TABLE, "orders");
    add_class(classes, PG_NAMESPACE, "pg_namespace");
    add_class(classes, PG_INHERITS, "pg_inherits");
    add_class(classes, PG_ENUM, "pg_enum");
    add_row(add_heap("base/5/2615"), SCHEMA, "public");
    put(add_row(add_heap("base/5/2611"), CHILD, ""), 4, TABLE);
    char *label = add_row(add_heap("base/5/3501"), 7, "");
    put(label, 4, MOOD);
    strcpy(label + 12, "glad");
    add_row(types, MOOD, "mood")[79] = 'e';
    char *domain = add_row(types, FEELING, "feeling");
    domain[79] = 'd';
    put(domain, 132, MOOD);
    char *attribute = add_row(add_heap("base/5/2"), TABLE, "m");
    put(attribute, 68, FEELING);
    put(attribute, 72, 4 | 1 << 16);
    memcpy(attribute + 82, "\1i", 2);
    memcpy(add_file("base/5/20000", PAGE), table_page(&(heapscan_origin){.xid = 4}), PAGE);
    add_file("pg_xact/0000", PAGE)[1] = 1;
}

static heapscan_cluster *open_cluster(uint32_t flags, heapscan_control *control) {
    heapscan_cluster *cluster;
    size_t size = heapscan_cluster_size();
    OK(heapscan_cluster_init, allocate(size), size, read_file, NULL, flags, control, &cluster);
    return cluster;
}

static void keep_database(void *kept, const heapscan_database *database) {
    *(heapscan_database *)kept = *database;
}

static void keep_schema(void *kept, uint32_t oid, const char *name) {
    *(uint32_t *)kept = strcmp(name, "public") == 0 ? oid : 0;
}

static void count_relation(void *count, const heapscan_relation *relation) {
    *(uint32_t *)count += relation->kind == HEAPSCAN_RELATION_TABLE;
}

static void keep_child(void *kept, uint32_t child) {
    *(uint32_t *)kept = child;
}

static void keep_attribute(void *kept, const heapscan_attribute *attribute) {
    *(heapscan_attribute *)kept = *attribute;
}

static void keep_label(void *kept, uint32_t enum_type, const heapscan_label *label) {
    *(uint32_t *)kept = enum_type == MOOD && strcmp(label->text, "glad") == 0 ? label->oid : 0;
}

TEST(catalogs_lead_from_names_to_columns) {
    make_files();
    heapscan_control control;
    heapscan_cluster *cluster = open_cluster(0, &control);
    CHECK(control.major_version == 18 && control.state == HEAPSCAN_CLUSTER_STOPPED);
    heapscan_database shop;
    OK(heapscan_cluster_databases, cluster, keep_database, &shop);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_cluster_databases, cluster, NULL, NULL);
    uint32_t schema = 0, count = 0, child = 0, label = 0;
    OK(heapscan_cluster_schemas, cluster, &shop, keep_schema, &schema);
    OK(heapscan_cluster_relations, cluster, &shop, count_relation, &count);
    OK(heapscan_cluster_children, cluster, &shop, TABLE, keep_child, &child);
    OK(heapscan_cluster_enum_labels, cluster, &shop, keep_label, &label);
    CHECK(schema == SCHEMA && count == 4 && child == CHILD && label == 7);
    heapscan_relation orders, none;
    OK(heapscan_cluster_relation_named, cluster, &shop, "public", "orders", &orders);
    OK(heapscan_cluster_relation, cluster, &shop, CHILD, &none);
    CHECK(orders.oid == TABLE && orders.heap.file_number == TABLE && none.oid == 0);
    heapscan_attribute attribute;
    OK(heapscan_cluster_attributes, cluster, &shop, TABLE, NULL, 0, keep_attribute, &attribute);
    CHECK(strcmp(attribute.name, "m") == 0 && attribute.column.length == 4);
    uint32_t relations[] = {PG_ENUM, TABLE}, unsorted[] = {TABLE, PG_ENUM};
    attribute = (heapscan_attribute){0};
    OK(heapscan_cluster_attributes_of_many, cluster, &shop, relations, 2, NULL, 0, keep_attribute, &attribute);
    CHECK(strcmp(attribute.name, "m") == 0 && attribute.relation == TABLE);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_cluster_attributes_of_many, cluster, &shop, unsorted, 2, NULL, 0,
          keep_attribute, &attribute);
    heapscan_type_info type;
    OK(heapscan_cluster_base_type, cluster, &shop, attribute.type_oid, &type);
    CHECK(type.oid == MOOD && type.is_enum);
    GIVES(HEAPSCAN_DAMAGED, heapscan_cluster_attributes, cluster, &shop, PG_ENUM, NULL, 0, keep_attribute, &attribute);
}

TEST(a_cluster_reads_blocks_and_knows_transactions) {
    make_files();
    add_file("backup_label", 10);
    heapscan_control control;
    heapscan_cluster *cluster;
    size_t size = heapscan_cluster_size();
    GIVES(HEAPSCAN_UNCLEAN_CLUSTER, heapscan_cluster_init, allocate(size), size, read_file, NULL, 0, &control,
          &cluster);
    CHECK(control.state == HEAPSCAN_CLUSTER_OPEN);
    cluster = open_cluster(HEAPSCAN_ALLOW_UNCLEAN, &control);
    heapscan_location location = {1663, DATABASE, TABLE, 0};
    char *page = allocate(PAGE), path[HEAPSCAN_PATH_SIZE];
    bool found;
    OK(heapscan_cluster_read_block, cluster, &location, 0, page, PAGE, &found);
    heapscan_host host;
    const heapscan_visibility *visibility;
    OK(heapscan_cluster_host, cluster, &host);
    OK(heapscan_collector_collect, latest_collector(&host), page, PAGE, &visibility);
    CHECK(found && visibility->visible_count == ROWS);
    OK(heapscan_cluster_read_block, cluster, &location, 1, page, PAGE, &found);
    CHECK(!found);
    add_heap("base/5/20000.1");
    GIVES(HEAPSCAN_DAMAGED, heapscan_cluster_read_block, cluster, &location, 1, page, PAGE, &found);
    heapscan_location far = {UINT32_MAX, UINT32_MAX, UINT32_MAX, 0};
    OK(heapscan_cluster_path, cluster, &far, UINT32_MAX, path, sizeof path);
    CHECK(strcmp(path, "pg_tblspc/4294967295/PG_18_202506291/4294967295/4294967295.4294967295") == 0);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_cluster_path, cluster, &far, 0, path, 10);
    OK(heapscan_control_read, files[0].bytes, files[0].size, &control);
    files[0].bytes[100]++;
    GIVES(HEAPSCAN_CHECKSUM_MISMATCH, heapscan_control_read, files[0].bytes, files[0].size, &control);
}

static heapscan_loss loss_after(uint32_t blocks, uint32_t known_blocks) {
    heapscan_table_end end = {.blocks = blocks, .known_blocks = known_blocks, .segment_blocks = 2};
    heapscan_loss loss;
    OK(heapscan_table_find_loss, &end, read_file, NULL, allocate(PAGE), PAGE, &loss);
    return loss;
}

TEST(each_sign_of_lost_pages_is_found) {
    file_count = 0;
    char *segment = add_file("", 2 * PAGE);
    CHECK(loss_after(1, 1) == HEAPSCAN_LOSS_NONE && loss_after(1, 2) == HEAPSCAN_LOSS_STATISTICS);
    CHECK(loss_after(2, 0) == HEAPSCAN_LOSS_NONE && loss_after(2, 3) == HEAPSCAN_LOSS_SEGMENT);
    memcpy(segment + PAGE, empty_page(), PAGE);
    CHECK(loss_after(2, 0) == HEAPSCAN_LOSS_BOUNDARY && loss_after(2, 2) == HEAPSCAN_LOSS_NONE);
    add_file(".1", 1);
    CHECK(loss_after(2, 0) == HEAPSCAN_LOSS_NONE);
    // This marks block 1 of those that the map's second page covers.
    enum { MAPPED = 4 * (PAGE - 24) + 1 };
    add_file("_vm", 2 * PAGE)[PAGE + 24] = 1 << 2;
    CHECK(loss_after(3, 0) == HEAPSCAN_LOSS_MAPPED && loss_after(MAPPED, 0) == HEAPSCAN_LOSS_MAPPED);
    CHECK(loss_after(MAPPED + 1, 0) == HEAPSCAN_LOSS_NONE);
}

// Multixact 1 has members 1 and 2, of which the second deleted the row.
static bool read_multixacts(void *context, const char *folder, uint32_t segment, uint32_t offset, void *page) {
    (void)context;
    const uint32_t offsets[5] = {0, 1}, members[5] = {5 << 16, 0, 700, 701};
    memcpy(memset(page, 0, PAGE), strcmp(folder, "offsets") == 0 ? offsets : members, sizeof members);
    return segment == 0 && offset == 0;
}

TEST(a_multixact_has_an_updater) {
    uint32_t updater;
    OK(heapscan_multixact_updater, 1, allocate(PAGE), PAGE, read_multixacts, NULL, &updater);
    CHECK(updater == 701);
    GIVES(HEAPSCAN_UNDECIDED, heapscan_multixact_updater, 2, allocate(PAGE), PAGE, read_multixacts, NULL, &updater);
}

static bool copy_page(void *source, uint32_t block, void *page) {
    return block == 9 && memcpy(page, source, PAGE);
}

static bool fetch(void *toast, heapscan_datum datum, void *contents, size_t size) {
    return heapscan_toast_fetch(toast, datum, contents, size, NULL) == HEAPSCAN_OK;
}

TEST(a_qual_reads_a_value_from_its_chunks) {
    const heapscan_column chunk_columns[] = {COLUMNS[ID], COLUMNS[ID], COLUMNS[LABEL]};
    char *chunks = empty_page(), *page = empty_page();
    add_tuple(chunks, chunk_columns, (heapscan_value[]){word(77), word(1), text("def")}, 3);
    add_tuple(chunks, chunk_columns, (heapscan_value[]){word(77), word(0), text("abc")}, 3);
    heapscan_toast_run runs[2];
    heapscan_toast toast = {runs, 0, copy_page, chunks, allocate(PAGE), PAGE, NULL, 0, {0}};
    OK(heapscan_toast_index_page, chunks, PAGE, 9, runs, COUNT_OF(runs), &toast.run_count);
    OK(heapscan_toast_sort, runs, toast.run_count);

    const char pointer[18] = {1, 18, [2] = 6 + 4, [6] = 6, [10] = 77};
    heapscan_value stored = {.kind = HEAPSCAN_VALUE_VARLENA, .bytes = pointer, .length = sizeof pointer};
    add_tuple(page, COLUMNS, (heapscan_value[]){word(1), stored, SQL_NULL}, COLUMN_COUNT);
    heapscan_plan *plan = table_plan();
    heapscan_expr qual, wanted = constant(plan, HEAPSCAN_TYPE_TEXT, text("abcdef"));
    OK(heapscan_plan_compare, plan, column(plan, LABEL), HEAPSCAN_EQUAL, wanted, &qual);
    OK(heapscan_plan_filter, plan, qual);
    heapscan_scan *scan = scan_of(plan);
    OK(heapscan_scan_set_decompression_buffer, scan, allocate(6), 6);
    CHECK(first_batch(scan, page).undecided == 1);
    OK(heapscan_scan_set_fetcher, scan, fetch, &toast);
    CHECK(first_batch(scan, page).rows == 1);
    toast.run_count = 1;
    CHECK(first_batch(scan, page).undecided == 1);
    GIVES(HEAPSCAN_DAMAGED, heapscan_toast_fetch, &toast, (uintptr_t)pointer, allocate(6), 6);
}

TEST(a_page_says_what_it_is) {
    char *page = table_page(&(heapscan_origin){.xid = 2});
    heapscan_page_info info;
    page[8] = 42;
    OK(heapscan_page_inspect, page, PAGE, &info);
    CHECK(info.checksum == 42 && info.size == PAGE);
    CHECK(heapscan_page_stated_size(page, 24) == PAGE && heapscan_page_stated_size(page, 19) == 0);
    OK(heapscan_page_expect_heap, page, PAGE);
    heapscan_rows first = {{1}};
    heapscan_fit fit;
    OK(heapscan_layout_fit, table_layout(), page, PAGE, &first, 1, &fit);
    CHECK(fit.misfit_line == 0 && fit.misread_column == -1 && fit.short_line == 0);
    page[24 + 2] -= 2; // The first line's length starts at bit 17.
    OK(heapscan_layout_fit, table_layout(), page, PAGE, &first, 1, &fit);
    CHECK(fit.misfit_line == 1);
    char *map = empty_page();
    map[24] = 3;
    GIVES(HEAPSCAN_DAMAGED, heapscan_page_expect_heap, map, PAGE);
}
