// Turns typed constants into the library's values.
#include "dump.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define NAME_SIZE 64
#define UUID_SIZE 16

static bool give_word(heapscan_value *value, int64_t word) {
    *value = (heapscan_value){.kind = HEAPSCAN_VALUE_WORD, .word = (uint64_t)word};
    return true;
}

static bool give_bytes(heapscan_value *value, const void *bytes, size_t length) {
    *value = (heapscan_value){.kind = HEAPSCAN_VALUE_BYTES, .bytes = bytes, .length = length};
    return true;
}

static bool parse_bool(const char *text, heapscan_value *value) {
    static const char *const WORDS[] = {"false", "true", "f", "t", "no", "yes", "n", "y", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (strcasecmp(text, WORDS[i]) == 0)
            return give_word(value, i % 2);
    return false;
}

static bool parse_integer(const char *text, int64_t min, int64_t max, heapscan_value *value) {
    errno = 0;
    long long number = strtoll(text, NULL, 10);
    bool well_formed = is_digits(text + (*text == '-' || *text == '+'));
    return well_formed && !errno && number >= min && number <= max && give_word(value, number);
}

static bool parse_float(const char *text, bool is_float4, heapscan_value *value) {
    char *end;
    errno = 0;
    double number = is_float4 ? strtof(text, &end) : strtod(text, &end);
    // Subnormal numbers set ERANGE too, but they are fine.
    if (end == text || *end || (errno && (number == 0 || isinf(number))))
        return false;
    *value = is_float4 ? heapscan_value_float4((float)number) : heapscan_value_float8(number);
    return true;
}

// With a `scale` of -1 the number keeps the decimals that it has.
static bool parse_numeric(const char *text, int scale, heapscan_value *value) {
    size_t length = strlen(text), size = length / 2 + 8;
    return heapscan_numeric_parse(text, length, scale, allocate(size), size, value, NULL) == HEAPSCAN_OK;
}

static bool parse_hex(const char *text, const char *separators, heapscan_value *value) {
    unsigned char *bytes = allocate(strlen(text) / 2);
    size_t length = 0;
    for (; *(text += strspn(text, separators)); text += 2) {
        if (!isxdigit((unsigned char)text[0]) || !isxdigit((unsigned char)text[1]))
            return false;
        bytes[length++] = (unsigned char)strtol((char[]){text[0], text[1], '\0'}, NULL, 16);
    }
    return give_bytes(value, bytes, length);
}

static bool parse_padded(const char *text, size_t length, char padding, heapscan_value *value) {
    return give_bytes(value, memcpy(memset(allocate(length), padding, length), text, strlen(text)), length);
}

static bool parse_bpchar(const char *text, int width, heapscan_value *value) {
    for (const char *at = text; *at; at++)
        width -= (*at & 0xC0) != 0x80; // Counts UTF-8 characters.
    return parse_padded(text, strlen(text) + (size_t)(width > 0 ? width : 0), ' ', value);
}

static bool parse_as(const struct column *column, const char *text, heapscan_value *value) {
    char *trimmed = trim(copy_of(text));
    int32_t days;
    int64_t microseconds;
    switch (column->type) {
    case HEAPSCAN_TYPE_BOOL:
        return parse_bool(trimmed, value);
    case HEAPSCAN_TYPE_INT2:
        return parse_integer(trimmed, INT16_MIN, INT16_MAX, value);
    case HEAPSCAN_TYPE_INT4:
        return parse_integer(trimmed, INT32_MIN, INT32_MAX, value);
    case HEAPSCAN_TYPE_INT8:
        return parse_integer(trimmed, INT64_MIN, INT64_MAX, value);
    case HEAPSCAN_TYPE_OID: // To the server, -1 is the largest oid.
        return parse_integer(trimmed, INT32_MIN, UINT32_MAX, value) && give_word(value, (int32_t)value->word);
    case HEAPSCAN_TYPE_FLOAT4:
    case HEAPSCAN_TYPE_FLOAT8:
        return parse_float(trimmed, column->type == HEAPSCAN_TYPE_FLOAT4, value);
    case HEAPSCAN_TYPE_DATE:
        return parse_date(trimmed, &days) && give_word(value, days);
    case HEAPSCAN_TYPE_TIMESTAMP:
        return parse_timestamp(trimmed, column->with_zone, &microseconds) && give_word(value, microseconds);
    case HEAPSCAN_TYPE_NUMERIC:
        return parse_numeric(trimmed, column->scale, value);
    case HEAPSCAN_TYPE_TEXT:
        return give_bytes(value, text, strlen(text));
    case HEAPSCAN_TYPE_BPCHAR:
        return parse_bpchar(text, column->width, value);
    case HEAPSCAN_TYPE_NAME:
        return strlen(text) < NAME_SIZE && parse_padded(text, NAME_SIZE, '\0', value);
    case HEAPSCAN_TYPE_BYTEA:
        if (strncmp(text, "\\x", 2) == 0)
            return parse_hex(text + 2, " ", value);
        return !strchr(text, '\\') && give_bytes(value, text, strlen(text));
    case HEAPSCAN_TYPE_UUID:
        return parse_hex(trimmed, "-{}", value) && value->length == UUID_SIZE;
    default:
        fail_usage("a column of type %s takes no constant; it can only be tested for NULL", column->type_name);
    }
}

static _Noreturn void refuse(const struct column *column, const char *text) {
    const char *form = "";
    if (column->type == HEAPSCAN_TYPE_DATE)
        form = "; write it like 2024-01-31";
    if (column->type == HEAPSCAN_TYPE_TIMESTAMP)
        form = column->with_zone ? "; write it like 2024-01-31 23:59:59+01" : "; write it like 2024-01-31 23:59:59";
    if (column->type == HEAPSCAN_TYPE_BYTEA)
        form = "; write it like \\x00ff";
    fail_usage("\"%s\" is not a valid %s%s", text, column->type_name, form);
}

// Says whether the constant was quoted. Any text is a valid string, so a bare one must be a single word:
// otherwise `2 = a || b` would quietly look for "a || b".
static bool unwrap(const struct column *column, char **text) {
    if (unquote(text))
        return true;
    if (!**text)
        fail_usage("a constant is missing; the empty string is ''");
    if (strcasecmp(*text, "NULL") == 0)
        fail_usage("NULL is no constant here; use IS NULL, or 'NULL' for the word");
    bool is_string = column->type == HEAPSCAN_TYPE_TEXT || column->type == HEAPSCAN_TYPE_BPCHAR ||
                     column->type == HEAPSCAN_TYPE_NAME || column->type == HEAPSCAN_TYPE_BYTEA;
    if (is_string && strpbrk(*text, " \t\n<>=!'\""))
        fail_usage("put the string %s in single quotes", *text);
    return false;
}

heapscan_value parse_missing_value(const struct column *column, char *text) {
    heapscan_value value = {.kind = HEAPSCAN_VALUE_NULL};
    if (strcasecmp(trim(text), "NULL") == 0)
        return value;
    unwrap(column, &text);
    if (!parse_as(column, text, &value))
        refuse(column, text);
    return value;
}

static struct constant parse_label(const struct column *column, const char *text) {
    for (size_t i = 0; i < column->field.label_count; i++) {
        struct constant constant = {.type = HEAPSCAN_TYPE_OID};
        const heapscan_label *label = &column->field.labels[i];
        if (strcmp(label->text, text) == 0 && give_word(&constant.value, (int32_t)label->oid))
            return constant;
    }
    refuse(column, text);
}

// Gives the constant the type that the server would, which may be wider than the column's.
struct constant parse_compared_constant(const struct column *column, char *text) {
    bool quoted = unwrap(column, &text);
    if (column->type == HEAPSCAN_TYPE_OID && column->field.flags & HEAPSCAN_FIELD_ENUM)
        return parse_label(column, text);
    struct column as = {
        .type_name = column->type_name, .type = column->type, .with_zone = column->with_zone, .scale = -1};
    if (as.type == HEAPSCAN_TYPE_FLOAT4 && !quoted)
        as.type = HEAPSCAN_TYPE_FLOAT8;
    if (as.type == HEAPSCAN_TYPE_INT2 || as.type == HEAPSCAN_TYPE_INT4)
        as.type = HEAPSCAN_TYPE_INT8;
    heapscan_value value;
    if (as.type == HEAPSCAN_TYPE_INT8 && !parse_as(&as, text, &value))
        as.type = HEAPSCAN_TYPE_NUMERIC;
    if (!parse_as(&as, text, &value))
        refuse(column, text);
    return (struct constant){as.type, value};
}
