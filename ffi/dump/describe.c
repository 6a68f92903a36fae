// A table's columns, from the catalogs.
#include "dump.h"

#include <stdlib.h>
#include <string.h>

static void add_column(void *context, const heapscan_attribute *attribute) {
    struct query *query = context;
    if (attribute->index >= query->column_count)
        fail("a column was added while the catalogs were being read");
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

// The columns' names and how they are stored, without their types.
static struct query read_columns(struct catalog *catalog, const heapscan_relation *relation) {
    struct query query = {.column_count = relation->column_count, .has_names = true};
    query.columns = allocate(query.column_count * sizeof *query.columns);
    struct buffer scratch = {0};
    buffer_reserve(&scratch, MOST_COMPRESSION * catalog->control.page_size);
    check_catalog(catalog, heapscan_cluster_attributes(catalog->cluster, &catalog->database, relation->oid,
                                                       scratch.bytes, scratch.size, add_column, &query, &cause));
    free(scratch.bytes);
    return query;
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
    const heapscan_label *a = left, *b = right;
    return (a->oid > b->oid) - (a->oid < b->oid);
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

static heapscan_type_info base_type(struct catalog *catalog, uint32_t oid) {
    heapscan_type_info info;
    check_catalog(catalog, heapscan_cluster_base_type(catalog->cluster, &catalog->database, oid, &info, &cause));
    return info;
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
    struct query query = read_columns(catalog, relation);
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

struct query describe_partition(struct catalog *catalog, const heapscan_relation *relation,
                                const struct query *parent) {
    struct query query = read_columns(catalog, relation);
    for (size_t i = 0; i < parent->condition_count; i++) {
        struct condition condition = parent->conditions[i];
        condition.column = adopt(&query, &parent->columns[condition.column]);
        query_append_condition(&query, condition);
    }
    query.selected = allocate(parent->selected_count * sizeof *query.selected);
    for (size_t i = 0; i < parent->selected_count; i++)
        query.selected[query.selected_count++] = adopt(&query, &parent->columns[parent->selected[i]]);
    return query;
}
