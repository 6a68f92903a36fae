// SQL's names of types, and how the server stores each type.
#include "dump.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define VARLENA (-1)

static const struct type {
    const char *name;
    uint32_t oid;
    heapscan_type type;
    int16_t length;
    uint16_t alignment;
    int max_modifiers;
} TYPES[] = {
    {"bool", 16, HEAPSCAN_TYPE_BOOL, 1, 1, 0},
    {"int2", 21, HEAPSCAN_TYPE_INT2, 2, 2, 0},
    {"int4", 23, HEAPSCAN_TYPE_INT4, 4, 4, 0},
    {"int8", 20, HEAPSCAN_TYPE_INT8, 8, 8, 0},
    {"oid", 26, HEAPSCAN_TYPE_OID, 4, 4, 0},
    {"float4", 700, HEAPSCAN_TYPE_FLOAT4, 4, 4, 0},
    {"float8", 701, HEAPSCAN_TYPE_FLOAT8, 8, 8, 0},
    {"date", 1082, HEAPSCAN_TYPE_DATE, 4, 4, 0},
    {"timestamp", 1114, HEAPSCAN_TYPE_TIMESTAMP, 8, 8, 1},
    {"timestamptz", 1184, HEAPSCAN_TYPE_TIMESTAMP, 8, 8, 1},
    {"numeric", 1700, HEAPSCAN_TYPE_NUMERIC, VARLENA, 4, 2},
    {"text", 25, HEAPSCAN_TYPE_TEXT, VARLENA, 4, 0},
    {"varchar", 1043, HEAPSCAN_TYPE_TEXT, VARLENA, 4, 1},
    {"bpchar", 1042, HEAPSCAN_TYPE_BPCHAR, VARLENA, 4, 1},
    {"name", 19, HEAPSCAN_TYPE_NAME, 64, 1, 0},
    {"bytea", 17, HEAPSCAN_TYPE_BYTEA, VARLENA, 4, 0},
    {"uuid", 2950, HEAPSCAN_TYPE_UUID, 16, 1, 0},
    {"\"char\"", 18, HEAPSCAN_TYPE_OTHER, 1, 1, 0},
    {"time", 1083, HEAPSCAN_TYPE_OTHER, 8, 8, 1},
    {"timetz", 1266, HEAPSCAN_TYPE_OTHER, 12, 8, 1},
    {"interval", 1186, HEAPSCAN_TYPE_OTHER, 16, 8, 1},
    {"inet", 869, HEAPSCAN_TYPE_OTHER, VARLENA, 4, 0},
    {"cidr", 650, HEAPSCAN_TYPE_OTHER, VARLENA, 4, 0},
    {"json", 114, HEAPSCAN_TYPE_OTHER, VARLENA, 4, 0},
    {"jsonb", 3802, HEAPSCAN_TYPE_OTHER, VARLENA, 4, 0},
    {"other", 0, HEAPSCAN_TYPE_OTHER, 0, 0, 2},
};

static const char *const ALIASES[][2] = {
    {"boolean", "bool"},
    {"smallint", "int2"},
    {"smallserial", "int2"},
    {"int", "int4"},
    {"integer", "int4"},
    {"serial", "int4"},
    {"bigint", "int8"},
    {"bigserial", "int8"},
    {"real", "float4"},
    {"double precision", "float8"},
    {"timestamp without time zone", "timestamp"},
    {"timestamp with time zone", "timestamptz"},
    {"time without time zone", "time"},
    {"time with time zone", "timetz"},
    {"decimal", "numeric"},
    {"dec", "numeric"},
    {"character varying", "varchar"},
    {"char varying", "varchar"},
    {"character", "bpchar"},
    {"char", "bpchar"},
};

// A type as it was typed: its words in lower case with single spaces, and the numbers in its parentheses.
struct spelling {
    char *name;
    long modifiers[2];
    int modifier_count;
};

// Reads from the opening parenthesis on, and gives the closing one.
static char *read_modifiers(char *at, struct spelling *spelling, const char *text) {
    do {
        char *start = at + 1;
        long number = strtol(start, &at, 10);
        if (at == start || spelling->modifier_count == 2 || number < -1000 || number > 10485760)
            fail_usage("bad numbers in the type \"%s\"", text);
        spelling->modifiers[spelling->modifier_count++] = number;
        at += strspn(at, " \t");
    } while (*at == ',');
    if (*at != ')')
        fail_usage("a parenthesis is not closed in the type \"%s\"", text);
    return at;
}

static struct spelling read_spelling(char *text) {
    struct spelling spelling = {.name = allocate(strlen(text) + 1)};
    char *end = spelling.name;
    for (char *at = text; *at; at++) {
        if (*at == '(')
            at = read_modifiers(at, &spelling, text);
        if (!isspace((unsigned char)*at) && !(*at == ')' && spelling.modifier_count))
            *end++ = (char)tolower((unsigned char)*at);
        else if (end > spelling.name && end[-1] != ' ')
            *end++ = ' ';
    }
    spelling.name = trim(spelling.name);
    return spelling;
}

static const struct type *find_type(struct spelling *spelling, const char *text) {
    const char *name = spelling->name;
    if (strcmp(name, "float") == 0 && spelling->modifier_count <= 1) {
        name = spelling->modifier_count && spelling->modifiers[0] <= 24 ? "float4" : "float8";
        spelling->modifier_count = 0;
    }
    for (size_t i = 0; i < COUNT_OF(ALIASES); i++)
        if (strcmp(name, ALIASES[i][0]) == 0)
            name = ALIASES[i][1];
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        if (strcmp(name, TYPES[i].name) == 0 && spelling->modifier_count <= TYPES[i].max_modifiers)
            return &TYPES[i];
    fail_usage("unknown type \"%s\"; --help lists the types, and says how to step over any other", text);
}

static void describe_other(heapscan_column *stored, const struct spelling *spelling) {
    long length = spelling->modifiers[0], alignment = spelling->modifiers[1];
    bool length_fits = length == VARLENA || (length > 0 && length <= INT16_MAX);
    if (!length_fits || (alignment != 1 && alignment != 2 && alignment != 4 && alignment != 8))
        fail_usage("other(LENGTH,ALIGNMENT) takes a size or -1, and then 1, 2, 4 or 8");
    stored->length = (int16_t)length;
    stored->alignment = (uint16_t)alignment;
}

// Cuts the brackets off a type such as int4[] or text[3][3], and says whether it had any.
static bool cut_brackets(char *text) {
    char *first = strchr(text, '[');
    if (!first || first[strspn(first, "[]0123456789 ")] || !strchr(first, ']'))
        return false;
    *first = '\0';
    return true;
}

static struct column array_of(struct column element) {
    char *name = allocate(strlen(element.type_name) + sizeof "[]");
    struct column array = {.type_name = strcat(strcpy(name, element.type_name), "[]"), .field = element.field};
    array.field.flags |= HEAPSCAN_FIELD_ARRAY;
    array.stored.length = array.field.length = VARLENA;
    array.stored.alignment = element.stored.alignment == 8 ? 8 : 4;
    array.stored.flags = element.stored.flags & HEAPSCAN_COLUMN_DROPPED;
    return array;
}

struct column parse_column(char *text) {
    bool dropped = skip_word(&text, "dropped");
    if (!*text)
        fail_usage(dropped ? "a dropped column needs its old type, as in \"dropped int4\""
                           : "--columns has an empty item");
    bool is_array = cut_brackets(text);
    struct spelling spelling = read_spelling(text);
    const struct type *type = find_type(&spelling, text);
    struct column column = {
        .type_name = type->name,
        .type = type->type,
        .with_zone = strcmp(type->name, "timestamptz") == 0,
        .scale = -1,
        .stored = {.length = type->length, .alignment = type->alignment},
    };
    if (type->length > 0 && type->length <= 8)
        column.stored.flags |= HEAPSCAN_COLUMN_BY_VALUE;
    if (dropped)
        column.stored.flags |= HEAPSCAN_COLUMN_DROPPED;
    if (!type->oid)
        describe_other(&column.stored, &spelling);
    if (type->type == HEAPSCAN_TYPE_BPCHAR)
        column.width = (int)spelling.modifiers[0];
    if (type->type == HEAPSCAN_TYPE_NUMERIC && spelling.modifier_count)
        column.scale = spelling.modifiers[1] > 0 ? (int)spelling.modifiers[1] : 0;
    column.field = (heapscan_field){.type_oid = type->oid, .length = column.stored.length};
    return is_array ? array_of(column) : column;
}

void choose_comparisons(struct column *column) {
    if (column->field.flags & HEAPSCAN_FIELD_ENUM)
        column->type = HEAPSCAN_TYPE_OID;
    for (size_t i = 0; i < COUNT_OF(TYPES); i++) {
        if (TYPES[i].oid == column->field.type_oid) {
            column->type = TYPES[i].type;
            column->with_zone = strcmp(TYPES[i].name, "timestamptz") == 0;
        }
    }
}

bool is_dropped(const struct column *column) {
    return column->stored.flags & HEAPSCAN_COLUMN_DROPPED;
}
