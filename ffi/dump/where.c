// Parses the text of --where. A constant may be bare, as in `3 < 2024-01-31 12:00`, so the text is not read token by
// token but cut at its keywords, the weakest first.
#include "dump.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define MOST_CONDITIONS 2000 // Their nodes then fit a plan.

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

static void add(struct query *query, struct condition condition) {
    if (!query->conditions)
        query->conditions = allocate(MOST_CONDITIONS * sizeof *query->conditions);
    if (query->condition_count == MOST_CONDITIONS)
        fail_usage("--where has more than %d parts", MOST_CONDITIONS);
    query->conditions[query->condition_count++] = condition;
}

static void join_last(struct query *query, enum condition_kind kind, uint32_t count) {
    if (count > 1 || kind == NOT)
        add(query, (struct condition){.kind = kind, .column = NO_COLUMN, .operand_count = count});
}

static _Noreturn void refuse_condition(const char *text) {
    fail_usage("--where takes COLUMN OPERATOR CONSTANT, COLUMN IS [NOT] NULL, or IN, BETWEEN or LIKE, not \"%s\"",
               text);
}

// Steps over one character, or over all that a quote or a parenthesis encloses. Gives the end if that is not closed.
static char *step(char *at) {
    char quote = '\0';
    int depth = 0;
    do {
        if (quote)
            quote = *at == quote ? '\0' : quote;
        else if (*at == '\'' || *at == '"')
            quote = *at;
        else
            depth += (*at == '(') - (*at == ')');
    } while (*++at && (quote || depth > 0));
    return at;
}

// What a pair of parentheses around all the text holds, or NULL.
static char *unbracket(char *text) {
    if (*text != '(' || *step(text) || text[strlen(text) - 1] != ')')
        return NULL;
    text[strlen(text) - 1] = '\0';
    return text + 1;
}

// Whether the keyword stands here with more behind it. At the end it would be a bare string, as in `2 = or`.
static bool is_keyword(const char *at, const char *keyword) {
    size_t length = strlen(keyword);
    return strncasecmp(at, keyword, length) == 0 && at[length] && strchr(" \t\n('\"", at[length]);
}

// Cuts off the text before the first AND or OR of its own, or gives NULL after the last part.
static char *next_operand(char **text, const char *keyword) {
    char *start = *text ? trim(*text) : NULL;
    *text = NULL;
    bool in_between = false;
    for (char *at = start; at && *at; at = step(at)) {
        // After an operator a word is a bare string.
        bool follows_operand = at > start && (isspace((unsigned char)at[-1]) || strchr(")'", at[-1]));
        const char *before = at;
        while (before > start && isspace((unsigned char)before[-1]))
            before--;
        if (!follows_operand || strchr("<>=", before[-1]))
            continue;
        if (is_keyword(at, "BETWEEN")) {
            in_between = true;
        } else if (in_between && is_keyword(at, "AND")) {
            in_between = false;
        } else if (is_keyword(at, keyword)) {
            *at = '\0';
            *text = at + strlen(keyword);
            break;
        }
    }
    return start;
}

static void add_comparison(struct query *query, uint32_t column, heapscan_comparison comparison, char *constant) {
    constant = trim(constant);
    if (query->has_names && column_named_by(query, constant) != NO_COLUMN)
        fail_usage("--where compares a column with a constant, and %s is a column; a string takes single quotes",
                   constant);
    bool asks_order = comparison != HEAPSCAN_EQUAL && comparison != HEAPSCAN_NOT_EQUAL;
    if (asks_order && query->columns[column].field.flags & HEAPSCAN_FIELD_ENUM)
        fail_usage("--where: an enum can only be compared by = and <>");
    struct constant value = parse_compared_constant(&query->columns[column], constant);
    add(query, (struct condition){.kind = COMPARISON, .column = column, .comparison = comparison, .constant = value});
}

// As comparisons, which the library decides for numerics of any length.
static bool add_list(struct query *query, uint32_t column, char *text) {
    char *item = unbracket(text);
    if (!item)
        return false;
    uint32_t count = 1;
    for (char *at = item, *next; *at; at = next) {
        next = step(at);
        if (*at == ',') {
            *at = '\0';
            add_comparison(query, column, HEAPSCAN_EQUAL, item);
            item = next;
            count++;
        }
    }
    add_comparison(query, column, HEAPSCAN_EQUAL, item);
    join_last(query, OR, count);
    return true;
}

static bool add_range(struct query *query, uint32_t column, char *text) {
    char *low = next_operand(&text, "AND");
    if (!text)
        return false;
    add_comparison(query, column, HEAPSCAN_GREATER_OR_EQUAL, low);
    add_comparison(query, column, HEAPSCAN_LESS_OR_EQUAL, text);
    join_last(query, AND, 2);
    return true;
}

static bool add_like(struct query *query, uint32_t column, char *pattern) {
    heapscan_type type = query->columns[column].type;
    if (type != HEAPSCAN_TYPE_TEXT && type != HEAPSCAN_TYPE_BPCHAR)
        fail_usage("--where: LIKE takes a column of text, varchar or char(n)");
    // The server's other encodings of several bytes lie between SQL_ASCII, which is 0, and LATIN1.
    bool is_utf8 = query->encoding == SERVER_ENCODING_UTF8;
    if (!is_utf8 && query->encoding != 0 && query->encoding < SERVER_ENCODING_LATIN1)
        fail_usage("--where: LIKE needs a database in UTF-8 or in an encoding of single bytes");
    if (!unquote(&pattern))
        fail_usage("--where: put the pattern %s in single quotes", pattern);
    for (const char *at = pattern; *at; at++)
        if (*at == '\\' && !*++at)
            fail_usage("--where: a pattern must not end in a backslash that escapes nothing");
    heapscan_value value = {.kind = HEAPSCAN_VALUE_BYTES, .bytes = pattern, .length = strlen(pattern)};
    add(query, (struct condition){.kind = LIKE,
                                  .column = column,
                                  .constant = {HEAPSCAN_TYPE_TEXT, value},
                                  .encoding = is_utf8 ? HEAPSCAN_ENCODING_UTF8 : HEAPSCAN_ENCODING_SINGLE_BYTE});
    return true;
}

// A test that has words in place of an operator.
static void add_worded_test(struct query *query, const char *text) {
    const char *after = text + strspn(text, "0123456789");
    if (after == text && !take_name(&after))
        refuse_condition(text);
    char *name = trim(format_text("%.*s", (int)(after - text), text)), *rest = copy_of(after);
    uint32_t column = parse_column_reference(query, name, "--where");
    bool has_is = skip_word(&rest, "IS"), is_negated = skip_word(&rest, "NOT"), is_valid;
    if (has_is) {
        is_valid = skip_word(&rest, "NULL") && !*rest;
        add(query, (struct condition){.kind = IS_NULL, .column = column});
    } else if (skip_word(&rest, "IN")) {
        is_valid = add_list(query, column, rest);
    } else if (skip_word(&rest, "BETWEEN")) {
        is_valid = add_range(query, column, rest);
    } else {
        is_valid = skip_word(&rest, "LIKE") && add_like(query, column, rest);
    }
    if (!is_valid)
        refuse_condition(text);
    if (is_negated)
        join_last(query, NOT, 1);
}

static void add_test(struct query *query, char *text) {
    char *symbol = text;
    while (*symbol && !strchr("<>=!", *symbol))
        symbol = step(symbol);
    if (!*symbol) {
        add_worded_test(query, text);
        return;
    }
    size_t length = strspn(symbol, "<>=!"), i = 0;
    while (strlen(OPERATORS[i].symbol) != length || strncmp(symbol, OPERATORS[i].symbol, length) != 0)
        if (++i == COUNT_OF(OPERATORS))
            fail_usage("--where: unknown operator %.*s; use =, <>, !=, <, <=, > or >=", (int)length, symbol);
    char *right = trim(symbol + length);
    *symbol = '\0';
    char *left = trim(text);

    // `3 < 5` could be read both ways, so the constant comes first only where it is plainly one: quoted,
    // or a number that no column has. A bare word there is more likely a column's name.
    bool may_be_constant = *left && strchr("'+-.0123456789", *left);
    bool mirrored = may_be_constant && (query->has_names || (!is_digits(left) && is_digits(right)));
    uint32_t column = parse_column_reference(query, mirrored ? right : left, "--where");
    add_comparison(query, column, mirrored ? OPERATORS[i].mirrored : OPERATORS[i].comparison, mirrored ? left : right);
}

static void add_factor(struct query *query, char *text) {
    char *inner = unbracket(text);
    if (inner) {
        query_add_condition(query, inner);
    } else if (is_keyword(text, "NOT")) {
        add_factor(query, trim(text + strlen("NOT")));
        join_last(query, NOT, 1);
    } else {
        add_test(query, text);
    }
}

void query_add_condition(struct query *query, const char *text) {
    uint32_t terms = 0;
    for (char *rest = copy_of(text), *term; (term = next_operand(&rest, "OR")); terms++) {
        uint32_t factors = 0;
        for (char *factor; (factor = next_operand(&term, "AND")); factors++)
            add_factor(query, trim(factor));
        join_last(query, AND, factors);
    }
    join_last(query, OR, terms);
}
