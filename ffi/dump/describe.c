// A table's columns, from the catalogs.
#include "dump.h"

#include <stdlib.h>
#include <string.h>

#define DISAGREEMENT "cannot read the catalogs: pg_attribute and pg_class disagree on a table's columns"

int compare_oids(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void add_column(struct query *query, const heapscan_attribute *attribute) {
    if (attribute->index >= query->column_count || query->columns[attribute->index].name)
        fail(DISAGREEMENT);
    struct column *column = &query->columns[attribute->index];
    *column = (struct column){
        .name = copy_of(attribute->name),
        .field = {.type_oid = attribute->type_oid, .length = attribute->column.length},
        .stored = attribute->column,
        .is_generated = attribute->is_generated,
        .is_virtual = attribute->is_virtual,
        .has_missing = true,
    };
    heapscan_value *missing = &column->stored.missing;
    if (missing->bytes)
        missing->bytes = memcpy(allocate(missing->length), missing->bytes, missing->length);
}

// The descriptions of some relations, in the order of their OIDs.
struct descriptions {
    uint32_t *oids;
    struct query *queries;
    size_t count;
};

static struct query *description_of(const struct descriptions *all, uint32_t oid) {
    const uint32_t *found = bsearch(&oid, all->oids, all->count, sizeof oid, compare_oids);
    return &all->queries[found - all->oids];
}

static void add_column_to_its_relation(void *all, const heapscan_attribute *attribute) {
    add_column(description_of(all, attribute->relation), attribute);
}

// The columns' names and how they are stored, without their types. One pass over pg_attribute serves all relations.
static struct descriptions read_columns(struct catalog *catalog, const heapscan_relation *relations, size_t count) {
    struct descriptions all = {allocate(count * sizeof *all.oids), allocate(count * sizeof *all.queries), count};
    for (size_t i = 0; i < count; i++)
        all.oids[i] = relations[i].oid;
    qsort(all.oids, count, sizeof *all.oids, compare_oids);
    for (size_t i = 0; i < count; i++) {
        size_t column_count = relations[i].column_count;
        *description_of(&all, relations[i].oid) = (struct query){
            .columns = allocate(column_count * sizeof(struct column)), .column_count = column_count, .has_names = true};
    }
    struct buffer scratch = {0};
    buffer_reserve(&scratch, MOST_COMPRESSION * catalog->control.page_size);
    check_catalog(catalog, heapscan_cluster_attributes_of_many(catalog->cluster, &catalog->database, all.oids, count,
                                                               scratch.bytes, scratch.size, add_column_to_its_relation,
                                                               &all, &cause));
    free(scratch.bytes);
    for (size_t i = 0; i < count; i++)
        for (size_t column = 0; column < all.queries[i].column_count; column++)
            if (!all.queries[i].columns[column].name)
                fail(DISAGREEMENT);
    return all;
}

struct labels {
    uint32_t enum_type;
    struct list list;
};

static void add_label(void *context, uint32_t enum_type, const heapscan_label *label) {
    struct labels *labels = context;
    if (enum_type == labels->enum_type)
        *(heapscan_label *)list_add(&labels->list, sizeof *label) = *label;
}

static int compare_labels(const void *left, const void *right) {
    return compare_oids(&((const heapscan_label *)left)->oid, &((const heapscan_label *)right)->oid);
}

static void describe_enum(struct catalog *catalog, heapscan_field *field) {
    struct labels labels = {.enum_type = field->type_oid};
    check_catalog(catalog,
                  heapscan_cluster_enum_labels(catalog->cluster, &catalog->database, add_label, &labels, &cause));
    if (labels.list.count)
        qsort(labels.list.buffer.bytes, labels.list.count, sizeof(heapscan_label), compare_labels);
    field->flags |= HEAPSCAN_FIELD_ENUM;
    field->labels = labels.list.buffer.bytes;
    field->label_count = labels.list.count;
}

struct known_type {
    uint32_t oid;
    heapscan_type_info base;
};

// Each question to the library takes a pass over pg_type.
static heapscan_type_info base_type(struct catalog *catalog, uint32_t oid) {
    const struct known_type *known = catalog->types.buffer.bytes;
    for (size_t i = 0; i < catalog->types.count; i++)
        if (known[i].oid == oid)
            return known[i].base;
    struct known_type *added = list_add(&catalog->types, sizeof *added);
    added->oid = oid;
    check_catalog(catalog, heapscan_cluster_base_type(catalog->cluster, &catalog->database, oid, &added->base, &cause));
    return added->base;
}

static void describe_type(struct catalog *catalog, struct column *column) {
    heapscan_type_info type = base_type(catalog, column->field.type_oid);
    bool is_array = type.element != 0;
    if (is_array) {
        type = base_type(catalog, type.element);
        column->field.flags |= HEAPSCAN_FIELD_ARRAY;
    }
    column->type_name = format_text("%s%s", type.name, is_array ? "[]" : "");
    column->field.type_oid = type.oid;
    if (type.is_enum)
        describe_enum(catalog, &column->field);
    if (catalog->control.major_version < 17)
        column->field.flags |= HEAPSCAN_FIELD_BEFORE_17;
    if (!is_array)
        choose_comparisons(column);
}

struct query describe_table(struct catalog *catalog, const heapscan_relation *relation) {
    struct query query = *read_columns(catalog, relation, 1).queries;
    query.encoding = catalog->database.encoding;
    for (size_t i = 0; i < query.column_count; i++)
        if (!is_dropped(&query.columns[i]))
            describe_type(catalog, &query.columns[i]);
    return query;
}

// Finds a column of the parent in a partition, and gives it the parent's type.
static uint32_t adopt(struct query *partition, const struct column *parents) {
    uint32_t index = find_column(partition, parents->name);
    if (index == NO_COLUMN)
        fail("cannot read the catalogs: a partition lacks the column %s", spell_name(parents->name));
    heapscan_column stored = partition->columns[index].stored;
    partition->columns[index] = *parents;
    partition->columns[index].stored = stored;
    return index;
}

static struct query adopt_query(struct query query, const struct query *parent) {
    query.conditions = allocate(parent->condition_count * sizeof *query.conditions);
    for (size_t i = 0; i < parent->condition_count; i++) {
        struct condition condition = parent->conditions[i];
        if (condition.column != NO_COLUMN)
            condition.column = adopt(&query, &parent->columns[condition.column]);
        query.conditions[query.condition_count++] = condition;
    }
    query.selected = allocate(parent->selected_count * sizeof *query.selected);
    for (size_t i = 0; i < parent->selected_count; i++)
        query.selected[query.selected_count++] = adopt(&query, &parent->columns[parent->selected[i]]);
    return query;
}

struct query *describe_partitions(struct catalog *catalog, const heapscan_relation *partitions, size_t count,
                                  const struct query *parent) {
    struct descriptions all = read_columns(catalog, partitions, count);
    struct query *queries = allocate(count * sizeof *queries);
    for (size_t i = 0; i < count; i++)
        queries[i] = adopt_query(*description_of(&all, partitions[i].oid), parent);
    return queries;
}
