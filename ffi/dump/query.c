// Parses the text of --columns, --missing and --select.
#include "dump.h"

#include <stdlib.h>
#include <string.h>

static uint32_t parse_column_number(const struct query *query, const char *text, const char *option) {
    if (!is_digits(text))
        fail_usage("%s: \"%s\" is not a column number", option, text);
    unsigned long number = strtoul(text, NULL, 10);
    if (number < 1 || number > query->column_count)
        fail_usage("%s: there is no column %s; they count from 1 to %zu", option, text, query->column_count);
    if (is_dropped(&query->columns[number - 1]))
        fail_usage("%s: column %s is dropped", option, text);
    return (uint32_t)number - 1;
}

uint32_t find_column(const struct query *query, const char *name) {
    for (uint32_t column = 0; column < query->column_count; column++)
        if (!is_dropped(&query->columns[column]) && strcmp(query->columns[column].name, name) == 0)
            return column;
    return NO_COLUMN;
}

uint32_t column_named_by(const struct query *query, const char *text) {
    const char *name = take_name(&text);
    return name && !*text ? find_column(query, name) : NO_COLUMN;
}

static uint32_t parse_column_name(const struct query *query, const char *text, const char *option) {
    uint32_t column = column_named_by(query, text);
    if (column == NO_COLUMN) {
        const char *names = "";
        for (size_t i = 0; i < query->column_count; i++)
            if (!is_dropped(&query->columns[i]))
                names = format_text("%s%s%s", names, *names ? ", " : "", spell_name(query->columns[i].name));
        fail_usage("%s: there is no column %s; the table has %s", option, *text ? text : "without a name", names);
    }
    if (query->columns[column].is_virtual)
        fail_usage("%s: the column %s is virtual, and the table's files do not hold it", option, text);
    return column;
}

uint32_t parse_column_reference(const struct query *query, const char *text, const char *option) {
    return query->has_names ? parse_column_name(query, text, option) : parse_column_number(query, text, option);
}

void query_set_columns(struct query *query, const char *list) {
    char *rest = copy_of(list);
    query->encoding = SERVER_ENCODING_UTF8;
    query->columns = allocate((strlen(list) / 2 + 1) * sizeof *query->columns);
    for (char *item; (item = next_item(&rest));)
        query->columns[query->column_count++] = parse_column(item);
}

static void set_missing(struct query *query, const char *assignment) {
    char *number = copy_of(assignment), *equals = strchr(number, '=');
    if (!equals)
        fail_usage("--missing takes COLUMN=VALUE, not \"%s\"", assignment);
    *equals = '\0';
    struct column *column = &query->columns[parse_column_number(query, trim(number), "--missing")];
    column->stored.missing = parse_missing_value(column, equals + 1);
    column->has_missing = true;
}

static void select_column(struct query *query, uint32_t index, bool hex) {
    struct column *column = &query->columns[index];
    if (heapscan_field_check(&column->field, NULL) == HEAPSCAN_TYPE_MISMATCH) {
        if (!hex)
            fail_usage("column %s is of type %s and cannot be printed; leave it out with --select, or give --hex",
                       query->has_names ? spell_name(column->name) : format_text("%u", index + 1), column->type_name);
        column->field.flags |= HEAPSCAN_FIELD_HEX;
    }
    query->selected[query->selected_count++] = index;
}

// Without a list it takes the columns that COPY would.
static void select_columns(struct query *query, const char *list, bool hex) {
    query->selected = allocate((list ? strlen(list) : query->column_count) * sizeof *query->selected);
    if (list) {
        for (char *rest = copy_of(list), *item; (item = next_item(&rest));)
            select_column(query, parse_column_reference(query, item, "--select"), hex);
        return;
    }
    for (uint32_t column = 0; column < query->column_count; column++)
        if (!is_dropped(&query->columns[column]) && !query->columns[column].is_generated)
            select_column(query, column, hex);
}

void query_complete(struct query *query, const struct request *request) {
    for (const char **text = request->missing_values; *text; text++)
        set_missing(query, *text);
    for (const char **text = request->conditions; *text; text++)
        query_add_condition(query, *text);
    select_columns(query, request->select, request->hex);
}

bool query_selects(const struct query *query, uint32_t column) {
    for (size_t i = 0; i < query->selected_count; i++)
        if (query->selected[i] == column)
            return true;
    return false;
}

bool query_uses(const struct query *query, uint32_t column) {
    for (size_t i = 0; i < query->condition_count; i++)
        if (query->conditions[i].column == column)
            return true;
    return query_selects(query, column);
}
