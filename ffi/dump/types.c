// SQL's names of types, and how the server stores each type.
#include "demo.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define VARLENA (-1)

static const struct type {
    const char *name;
    heapscan_type type;
    int16_t length;
    uint16_t alignment;
    int max_modifiers;
} TYPES[] = {
    {"bool", HEAPSCAN_TYPE_BOOL, 1, 1, 0},
    {"int2", HEAPSCAN_TYPE_INT2, 2, 2, 0},
    {"int4", HEAPSCAN_TYPE_INT4, 4, 4, 0},
    {"int8", HEAPSCAN_TYPE_INT8, 8, 8, 0},
    {"oid", HEAPSCAN_TYPE_OID, 4, 4, 0},
    {"float4", HEAPSCAN_TYPE_FLOAT4, 4, 4, 0},
    {"float8", HEAPSCAN_TYPE_FLOAT8, 8, 8, 0},
    {"date", HEAPSCAN_TYPE_DATE, 4, 4, 0},
    {"timestamp", HEAPSCAN_TYPE_TIMESTAMP, 8, 8, 1},
    {"timestamptz", HEAPSCAN_TYPE_TIMESTAMP, 8, 8, 1},
    {"numeric", HEAPSCAN_TYPE_NUMERIC, VARLENA, 4, 2},
    {"text", HEAPSCAN_TYPE_TEXT, VARLENA, 4, 0},
    {"varchar", HEAPSCAN_TYPE_TEXT, VARLENA, 4, 1},
    {"bpchar", HEAPSCAN_TYPE_BPCHAR, VARLENA, 4, 1},
    {"name", HEAPSCAN_TYPE_NAME, 64, 1, 0},
    {"bytea", HEAPSCAN_TYPE_BYTEA, VARLENA, 4, 0},
    {"uuid", HEAPSCAN_TYPE_UUID, 16, 1, 0},
    {"other", HEAPSCAN_TYPE_OTHER, 0, 0, 2},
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

struct column parse_column(char *text) {
    bool dropped = skip_word(&text, "dropped");
    if (!*text)
        fail_usage(dropped ? "a dropped column needs its old type, as in \"dropped int4\""
                           : "--columns has an empty item");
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
    if (type->type == HEAPSCAN_TYPE_OTHER)
        describe_other(&column.stored, &spelling);
    if (type->type == HEAPSCAN_TYPE_BPCHAR)
        column.width = (int)spelling.modifiers[0];
    if (type->type == HEAPSCAN_TYPE_NUMERIC && spelling.modifier_count)
        column.scale = spelling.modifiers[1] > 0 ? (int)spelling.modifiers[1] : 0;
    return column;
}
