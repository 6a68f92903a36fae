// Parses the text of --columns, --missing, --where and --select.
#include "demo.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *symbol;
    heapscan_comparison comparison;
    heapscan_comparison mirrored;
} OPERATORS[] = {
    {"=", HEAPSCAN_EQUAL, HEAPSCAN_EQUAL},
    {"<>", HEAPSCAN_NOT_EQUAL, HEAPSCAN_NOT_EQUAL},
    {"!=", HEAPSCAN_NOT_EQUAL, HEAPSCAN_NOT_EQUAL},
    {"<", HEAPSCAN_LESS, HEAPSCAN_GREATER},
    {"<=", HEAPSCAN_LESS_OR_EQUAL, HEAPSCAN_GREATER_OR_EQUAL},
    {">", HEAPSCAN_GREATER, HEAPSCAN_LESS},
    {">=", HEAPSCAN_GREATER_OR_EQUAL, HEAPSCAN_LESS_OR_EQUAL},
};

static bool is_dropped(const struct column *column) {
    return column->stored.flags & HEAPSCAN_COLUMN_DROPPED;
}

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

void query_set_columns(struct query *query, const char *list) {
    char *rest = copy_of(list);
    query->columns = allocate((strlen(list) / 2 + 1) * sizeof *query->columns);
    for (char *item; (item = next_item(&rest));)
        query->columns[query->column_count++] = parse_column(item);
}

void query_set_missing(struct query *query, const char *assignment) {
    char *number = copy_of(assignment), *equals = strchr(number, '=');
    if (!equals)
        fail_usage("--missing takes COLUMN=VALUE, not \"%s\"", assignment);
    *equals = '\0';
    struct column *column = &query->columns[parse_column_number(query, trim(number), "--missing")];
    column->stored.missing = parse_missing_value(column, equals + 1);
}

static _Noreturn void refuse_condition(const char *text) {
    fail_usage("--where takes COLUMN OPERATOR CONSTANT or COLUMN IS [NOT] NULL, not \"%s\"", text);
}

static struct condition parse_null_test(const struct query *query, const char *text) {
    char *number = trim(copy_of(text)), *end = number + strspn(number, "0123456789"), *rest = end;
    if (!skip_word(&rest, "IS"))
        refuse_condition(text);
    bool negated = skip_word(&rest, "NOT");
    if (!skip_word(&rest, "NULL") || *rest)
        refuse_condition(text);
    *end = '\0';
    return (struct condition){.column = parse_column_number(query, number, "--where"),
                              .kind = negated ? IS_NOT_NULL : IS_NULL};
}

static char *find_operator(char *text) {
    for (bool quoted = false; *text; text++) {
        quoted ^= *text == '\'';
        if (!quoted && strchr("<>=!", *text))
            return text;
    }
    return NULL;
}

static struct condition parse_condition(const struct query *query, const char *text) {
    char *left = copy_of(text), *symbol = find_operator(left);
    if (!symbol)
        return parse_null_test(query, text);
    size_t length = strspn(symbol, "<>=!"), i = 0;
    while (strlen(OPERATORS[i].symbol) != length || strncmp(symbol, OPERATORS[i].symbol, length) != 0)
        if (++i == COUNT_OF(OPERATORS))
            fail_usage("--where: unknown operator %.*s; use =, <>, !=, <, <=, > or >=", (int)length, symbol);
    char *right = trim(symbol + length);
    *symbol = '\0';
    left = trim(left);

    // `3 < 5` could be read both ways, so the constant comes first only where it is plainly one: quoted,
    // or a number that no column has. A bare word there is more likely a column's name.
    bool mirrored = *left && strchr("'+-.0123456789", *left) && !is_digits(left) && is_digits(right);
    uint32_t column = parse_column_number(query, mirrored ? right : left, "--where");
    return (struct condition){
        .column = column,
        .kind = COMPARISON,
        .comparison = mirrored ? OPERATORS[i].mirrored : OPERATORS[i].comparison,
        .constant = parse_compared_constant(&query->columns[column], mirrored ? left : right),
    };
}

void query_add_condition(struct query *query, const char *text) {
    query->conditions = realloc(query->conditions, (query->condition_count + 1) * sizeof *query->conditions);
    if (!query->conditions)
        fail("out of memory");
    query->conditions[query->condition_count++] = parse_condition(query, text);
}

static void select_column(struct query *query, uint32_t column) {
    heapscan_field *field = &query->columns[column].field;
    if (heapscan_field_check(field, NULL) == HEAPSCAN_TYPE_MISMATCH) {
        if (!query->hex)
            fail_usage("column %u is of type %s and cannot be printed; leave it out with --select, or give --hex",
                       column + 1, query->columns[column].type_name);
        field->flags |= HEAPSCAN_FIELD_HEX;
    }
    query->selected[query->selected_count++] = column;
}

void query_select(struct query *query, const char *list) {
    query->selected = allocate((list ? strlen(list) : query->column_count) * sizeof *query->selected);
    if (list) {
        for (char *rest = copy_of(list), *item; (item = next_item(&rest));)
            select_column(query, parse_column_number(query, item, "--select"));
        return;
    }
    for (uint32_t column = 0; column < query->column_count; column++)
        if (!is_dropped(&query->columns[column]))
            select_column(query, column);
}
