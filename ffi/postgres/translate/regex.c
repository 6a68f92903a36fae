/*
 * A pattern becomes one of LIKE that every match fits: its literals in their order, with a % for whatever else it has.
 * Only the plainest syntax is followed. Any doubt gives up, which costs nothing but speed.
 */
#include "translate/regex.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "translate/calls.h"
#include "translate/cases.h"
#include "translate/functions.h"
#include "translate/harmless.h"
#include "translate/host_calls.h"

#define QUANTIFIERS "*+?{"
/* After a backslash, these stand for a class of characters or for a place. */
#define PLAIN_ESCAPES "dDsSwWmMyYAZ"

typedef struct Outline {
    const char *rest; /* Of the regular expression. */
    bool folds;
    StringInfoData like;
    bool has_literal;
    bool is_exact; /* The two patterns match the same texts. */
} Outline;

bool is_regex_match(Oid function) {
    return function == F_TEXTREGEXEQ || function == F_TEXTREGEXNE || function == F_TEXTICREGEXEQ ||
           function == F_TEXTICREGEXNE || function == F_REGEXP_LIKE_TEXT_TEXT;
}

static bool is_one_of(char character, const char *characters) {
    return character != '\0' && strchr(characters, character) != NULL;
}

static bool is_punctuation(char character) {
    return !IS_HIGHBIT_SET(character) && (ispunct((unsigned char)character) || character == ' ');
}

static void add_gap(Outline *outline) {
    if (outline->like.len == 0 || outline->like.data[outline->like.len - 1] != '%')
        appendStringInfoChar(&outline->like, '%');
}

/* Each of these three returns what follows the part at `at`, or NULL in doubt. */

static const char *skip_escape(const char *at) {
    return is_punctuation(at[1]) || is_one_of(at[1], PLAIN_ESCAPES) ? at + 2 : NULL;
}

static const char *skip_brackets(const char *at) {
    at += at[1] == '^' ? 2 : 1;
    at += *at == ']';
    while (at != NULL && *at != ']') {
        if (*at == '\0' || (*at == '[' && is_one_of(at[1], ".=")))
            return NULL;
        if (strncmp(at, "[:", 2) == 0)
            at = strstr(at + 2, ":]") != NULL ? strstr(at + 2, ":]") + 2 : NULL;
        else
            at = *at == '\\' ? skip_escape(at) : at + 1;
    }
    return at != NULL ? at + 1 : NULL;
}

/* `(?` may set options for all that follows, or start a comment. */
static const char *skip_group(const char *at) {
    int depth = 0;

    do {
        if (*at == '\0' || (strncmp(at, "(?", 2) == 0 && at[2] != ':'))
            return NULL;
        depth += (*at == '(') - (*at == ')');
        at = *at == '[' ? skip_brackets(at) : *at == '\\' ? skip_escape(at) : at + 1;
    } while (at != NULL && depth > 0);
    return at;
}

static const char *skip_quantifier(const char *at) {
    const char *end = *at != '{' ? at : isdigit((unsigned char)at[1]) ? strchr(at, '}') : NULL;

    return end != NULL ? end + 1 + (end[1] == '?') : NULL;
}

static void add_literal(Outline *outline, const char *character, int length) {
    /* LIKE would need an escape for these, which its kernels are slow with. */
    bool is_special = is_one_of(*character, "%_\\");

    appendBinaryStringInfo(&outline->like, is_special ? "_" : character, length);
    outline->has_literal |= !is_special;
    outline->is_exact &= !is_special;
}

/* Takes one atom with its quantifier. */
static bool outline_next(Outline *outline) {
    const char *at = outline->rest;
    const char *literal = *at == '\\' && is_punctuation(at[1]) ? at + 1 : is_one_of(*at, "\\[(.^$") ? NULL : at;

    if (is_one_of(*at, "|)" QUANTIFIERS))
        return false;

    const char *end = *at == '\\'  ? skip_escape(at)
                      : *at == '[' ? skip_brackets(at)
                      : *at == '(' ? skip_group(at)
                                   : at + pg_mblen(at);

    if (end == NULL)
        return false;

    bool is_repeated = is_one_of(*end, QUANTIFIERS);
    bool is_needed = literal != NULL && (!is_repeated || *end == '+') && !(outline->folds && IS_HIGHBIT_SET(*literal));

    if (is_needed)
        add_literal(outline, literal, end - literal);
    if (!is_needed || is_repeated) {
        add_gap(outline);
        outline->is_exact = false;
    }
    outline->rest = is_repeated ? skip_quantifier(end) : end;
    return outline->rest != NULL;
}

static bool make_outline(Outline *outline, const char *pattern, bool folds) {
    *outline = (Outline){.rest = pattern + (*pattern == '^'), .folds = folds, .is_exact = !folds};
    initStringInfo(&outline->like);
    if (*pattern != '^')
        add_gap(outline);
    while (*outline->rest != '\0' && strcmp(outline->rest, "$") != 0)
        if (!outline_next(outline))
            return false;
    if (*outline->rest == '\0')
        add_gap(outline);
    return outline->has_literal;
}

/* The server reports an invalid pattern for any row, and also for one that lacks the literals. */
static bool compiles(Datum pattern, Oid collation, bool folds) {
    MemoryContext caller = CurrentMemoryContext;
    volatile bool is_valid = true;

    PG_TRY();
    { DirectFunctionCall2Coll(folds ? texticregexeq : textregexeq, collation, CStringGetTextDatum(""), pattern); }
    PG_CATCH();
    {
        forget_error_of_arguments(caller);
        is_valid = false;
    }
    PG_END_TRY();
    return is_valid;
}

bool translate_regex_match(Translator *translator, Expr *call, heapscan_expr *node) {
    Oid function = function_of_call(call), collation = exprInputCollation((Node *)call);
    List *sides = arguments_of_call(call);
    bool folds = function == F_TEXTICREGEXEQ || function == F_TEXTICREGEXNE;
    bool is_negated = function == F_TEXTREGEXNE || function == F_TEXTICREGEXNE;
    Oid like = folds ? F_TEXTICLIKE : F_TEXTLIKE;
    const char *pattern = constant_text(lsecond(sides));
    NativeFunction native;
    Outline outline;
    heapscan_expr tests[2];

    if (pattern == NULL || !find_native_function(like, collation, &native) ||
        (folds && !has_usual_ascii_cases(collation)) || !make_outline(&outline, pattern, folds) ||
        !compiles(CStringGetTextDatum(pattern), collation, folds))
        return false;

    Const *fitting = makeConst(TEXTOID, -1, collation, -1, CStringGetTextDatum(outline.like.data), false, false);

    if (!translate_call(translator, make_call(like, BOOLOID, list_make2(linitial(sides), fitting), collation), node) ||
        !negate_if(translator, is_negated, node))
        return false;
    if (outline.is_exact)
        return true;
    tests[0] = *node;
    return translate_host_call(translator, call, &tests[1]) &&
           (is_negated ? ADD(or, tests, 2, node) : ADD(and, tests, 2, node));
}
