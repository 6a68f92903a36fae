#include "translate/calls.h"

#include "catalog/pg_type.h"
#include "common/string.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "translate/cases.h"
#include "translate/functions.h"

Expr *make_call(Oid function, Oid type, List *arguments, Oid collation) {
    return (Expr *)makeFuncExpr(function, type, arguments, InvalidOid, collation, COERCE_EXPLICIT_CALL);
}

Expr *without_text_cast(Expr *side, heapscan_type *type) {
    FuncExpr *cast = (FuncExpr *)without_relabeling(side);

    if (*type != HEAPSCAN_TYPE_TEXT || !IsA(cast, FuncExpr) ||
        (cast->funcid != F_TEXT_BPCHAR && cast->funcid != F_TEXT_NAME))
        return side;
    *type = cast->funcid == F_TEXT_NAME ? HEAPSCAN_TYPE_NAME : HEAPSCAN_TYPE_BPCHAR;
    return linitial(cast->args);
}

/* The library takes a path as its steps, each ended by a zero byte. NULL unless it is a constant without NULLs. */
static Expr *steps_of(Expr *path) {
    if (!IsA(path, Const) || ((Const *)path)->constisnull)
        return NULL;

    ArrayType *array = DatumGetArrayTypeP(((Const *)path)->constvalue);
    ArrayIterator iterator = array_create_iterator(array, 0, NULL);
    NullableDatum step;
    StringInfoData steps;

    initStringInfo(&steps);
    while (array_iterate(iterator, &step.value, &step.isnull)) {
        if (step.isnull)
            return NULL;
        appendStringInfoString(&steps, TextDatumGetCString(step.value));
        appendStringInfoChar(&steps, '\0');
    }
    return (Expr *)makeConst(BYTEAOID, -1, InvalidOid, -1,
                             PointerGetDatum(cstring_to_text_with_len(steps.data, steps.len)), false, false);
}

static bool translate_argument(Translator *translator, const NativeFunction *native, int index, Expr *argument,
                               heapscan_expr *node) {
    heapscan_type type = native->arguments[index];

    if (index == 0 && (native->flags & NATIVE_UNIT_FIRST) && !is_runtime_constant(translator, argument))
        return false;
    if (index == 1 && (native->flags & NATIVE_PATH_LAST) && (argument = steps_of(argument)) == NULL)
        return false;
    if (comparison_of(native))
        argument = without_text_cast(argument, &type);
    if (!(native->flags & NATIVE_ZONED) || !is_runtime_constant(translator, argument))
        return translate_expr(translator, argument, type, node);
    if (!ADD(parameter, HEAPSCAN_TYPE_TIMESTAMP, node))
        return false;

    RuntimeConstant *constant = add_runtime_constant(translator, argument, *node);

    constant->zoned_type = getBaseType(exprType((Node *)argument));
    constant->is_stable = true;
    return true;
}

/* Exactly one side must cross the time zone. Only a run-time constant can, and only while the zone holds. */
static bool can_cross_zone(const Translator *translator, List *sides) {
    return translator->settings_hold &&
           is_runtime_constant(translator, linitial(sides)) != is_runtime_constant(translator, lsecond(sides));
}

/* Without a name it is the session's. Even a name is only stable, as it may be an abbreviation. */
static bool translate_zone(Translator *translator, Expr *name, heapscan_expr *node) {
    if (!translator->settings_hold || (name != NULL && !is_runtime_constant(translator, name)) ||
        !ADD(parameter, HEAPSCAN_TYPE_BYTEA, node))
        return false;

    RuntimeConstant *zone = add_runtime_constant(translator, name ? name : (Expr *)makeBoolConst(true, false), *node);

    zone->zone = name ? ZONE_BY_NAME : ZONE_OF_SESSION;
    zone->is_stable = true;
    return true;
}

static bool is_pattern_taken(Expr *pattern) {
    const char *text = constant_text(pattern);

    return text != NULL && heapscan_to_char_takes(text, strlen(text));
}

static bool needs_cases(const NativeFunction *native) {
    bool changes_case = native->scalar == HEAPSCAN_SCALAR_LOWER || native->scalar == HEAPSCAN_SCALAR_UPPER ||
                        native->scalar == HEAPSCAN_SCALAR_ILIKE;

    return changes_case && !(native->rules & HEAPSCAN_TEXT_ASCII_CASES);
}

static bool translate_cases(Translator *translator, Oid collation, LetterCase wanted, heapscan_expr *node) {
    heapscan_value table = table_of_cases(collation, wanted);

    return ADD(constant, HEAPSCAN_TYPE_BYTEA, &table, node);
}

/* The library's ILIKE folds only ASCII letters. */
static bool folds_more_than_ascii(const NativeFunction *native, List *arguments, Oid collation) {
    if (native->scalar != HEAPSCAN_SCALAR_ILIKE || !needs_cases(native))
        return false;

    const char *pattern = constant_text(lsecond(arguments));

    return pattern == NULL || !pg_is_ascii(pattern) || !has_usual_ascii_cases(collation);
}

/* The library would hand back every row. */
static bool trims_more_than_ascii(const NativeFunction *native, List *arguments) {
    bool trims = native->scalar == HEAPSCAN_SCALAR_TRIM || native->scalar == HEAPSCAN_SCALAR_TRIM_LEFT ||
                 native->scalar == HEAPSCAN_SCALAR_TRIM_RIGHT;
    const char *characters = trims && list_length(arguments) == 2 ? constant_text(lsecond(arguments)) : NULL;

    return characters != NULL && pg_database_encoding_max_length() > 1 && !pg_is_ascii(characters);
}

static bool translate_lowered(Translator *translator, const NativeFunction *native, int index, Expr *side,
                              Oid collation, heapscan_expr *node) {
    heapscan_expr arguments[2];

    if (index == 1 && is_runtime_constant(translator, side)) {
        if (!translate_expr(translator, side, HEAPSCAN_TYPE_TEXT, node))
            return false;
        ((RuntimeConstant *)llast(translator->constants))->lowered_under = collation;
        return true;
    }
    translator->reads_varlenas = true;
    return translate_expr(translator, side, native->arguments[index], &arguments[0]) &&
           translate_cases(translator, collation, LOWER_CASE, &arguments[1]) &&
           ADD(call_with, HEAPSCAN_SCALAR_LOWER, native->rules, arguments, 2, node);
}

/* That is how the server defines ILIKE. */
static bool translate_lowered_like(Translator *translator, const NativeFunction *native, List *arguments, Oid collation,
                                   heapscan_expr *node) {
    heapscan_expr sides[2];

    for (int i = 0; i < 2; i++)
        if (!translate_lowered(translator, native, i, list_nth(arguments, i), collation, &sides[i]))
            return false;
    return ADD(call_with, HEAPSCAN_SCALAR_LIKE, native->rules, sides, 2, node) &&
           negate_if(translator, native->flags & NATIVE_NEGATED, node);
}

static bool translate_native(Translator *translator, Expr *call, const NativeFunction *native, List *arguments,
                             heapscan_expr *node) {
    bool takes_zone = native->flags & (NATIVE_IN_SESSION_ZONE | NATIVE_ZONE_FIRST | NATIVE_ZONE_LAST);
    int first = native->flags & NATIVE_ZONE_FIRST ? 1 : 0;
    int count = list_length(arguments) - (native->flags & (NATIVE_ZONE_FIRST | NATIVE_ZONE_LAST) ? 1 : 0);
    Oid collation = exprInputCollation((Node *)call);
    heapscan_expr nodes[lengthof(native->arguments)];

    if (folds_more_than_ascii(native, arguments, collation))
        return translate_lowered_like(translator, native, arguments, collation, node);
    if ((native->flags & NATIVE_PATTERN_LAST) && !is_pattern_taken(llast(arguments)))
        return false;
    if (trims_more_than_ascii(native, arguments) || count + takes_zone > (int)lengthof(nodes))
        return false;
    if ((native->flags & NATIVE_ZONED) && !can_cross_zone(translator, arguments))
        return false;
    for (int i = 0; i < count; i++)
        if (!translate_argument(translator, native, i, list_nth(arguments, first + i), &nodes[i]))
            return false;
    if (takes_zone) {
        Expr *name = count == list_length(arguments) ? NULL : first ? linitial(arguments) : llast(arguments);

        if (!translate_zone(translator, name, &nodes[count++]))
            return false;
    }
    if (needs_cases(native) &&
        !translate_cases(translator, collation, native->scalar == HEAPSCAN_SCALAR_UPPER ? UPPER_CASE : LOWER_CASE,
                         &nodes[count++]))
        return false;
    if (IsA(call, DistinctExpr))
        return native->scalar == HEAPSCAN_SCALAR_EQUAL && ADD(distinct, nodes[0], nodes[1], node);
    /* Text that is computed takes room in the buffer, even that of constants. */
    translator->reads_varlenas |= !get_typbyval(exprType((Node *)call)) && exprType((Node *)call) != NUMERICOID;
    return ADD(call_with, native->scalar, native->rules, nodes, count, node) &&
           negate_if(translator, native->flags & NATIVE_NEGATED, node);
}

/* These types print as their own bytes. */
static bool is_text(Expr *expression) {
    Oid type = getBaseType(exprType((Node *)expression));

    return type == TEXTOID || type == VARCHAROID || type == BPCHAROID;
}

bool translate_printed(Translator *translator, Expr *value, heapscan_expr *node) {
    Oid type = getBaseType(exprType((Node *)value));

    if (type == TEXTOID || type == VARCHAROID)
        return translate_expr(translator, value, HEAPSCAN_TYPE_TEXT, node);
    if (type != INT2OID && type != INT4OID && type != INT8OID && type != UUIDOID)
        return false;
    translator->reads_varlenas = true;

    heapscan_expr unprinted;

    return translate_expr(translator, value, glue_type(type), &unprinted) &&
           ADD(call, HEAPSCAN_SCALAR_TO_TEXT, &unprinted, 1, node);
}

static bool translate_input(Translator *translator, CoerceViaIO *cast, heapscan_expr *node) {
    NativeFunction native = {.scalar = HEAPSCAN_SCALAR_JSONB_GET_NUMERIC,
                             .arguments = {HEAPSCAN_TYPE_JSONB, HEAPSCAN_TYPE_TEXT}};
    OpExpr *field = (OpExpr *)cast->arg;

    if (cast->resulttype == TEXTOID || cast->resulttype == VARCHAROID)
        return translate_printed(translator, cast->arg, node);
    /* A number in a jsonb need not be printed to be read again. */
    if (cast->resulttype == NUMERICOID && IsA(field, OpExpr) && field->opfuncid == F_JSONB_OBJECT_FIELD_TEXT &&
        is_runtime_constant(translator, lsecond(field->args)))
        return translate_native(translator, (Expr *)cast, &native, field->args, node);
    return is_text(cast->arg) && find_native_input(cast->resulttype, &native) &&
           translate_native(translator, (Expr *)cast, &native, list_make1(cast->arg), node);
}

bool translate_call(Translator *translator, Expr *call, heapscan_expr *node) {
    NativeFunction native;

    if (IsA(call, CoerceViaIO))
        return translate_input(translator, (CoerceViaIO *)call, node);
    return find_native_function(function_of_call(call), exprInputCollation((Node *)call), &native) &&
           translate_native(translator, call, &native, arguments_of_call(call), node);
}
