#include "translate/calls.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "translate/functions.h"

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

static bool translate_native(Translator *translator, Expr *call, const NativeFunction *native, List *arguments,
                             heapscan_expr *node) {
    bool takes_zone = native->flags & (NATIVE_IN_SESSION_ZONE | NATIVE_ZONE_FIRST | NATIVE_ZONE_LAST);
    int first = native->flags & NATIVE_ZONE_FIRST ? 1 : 0;
    int count = list_length(arguments) - (native->flags & (NATIVE_ZONE_FIRST | NATIVE_ZONE_LAST) ? 1 : 0);
    heapscan_expr nodes[lengthof(native->arguments)];

    if (count + takes_zone > (int)lengthof(nodes))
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
    if (IsA(call, DistinctExpr))
        return native->scalar == HEAPSCAN_SCALAR_EQUAL && ADD(distinct, nodes[0], nodes[1], node);
    /* Text that is computed takes room in the buffer, even that of constants. */
    translator->reads_varlenas |= !get_typbyval(exprType((Node *)call)) && exprType((Node *)call) != NUMERICOID;
    return ADD(call, native->scalar, nodes, count, node) && negate_if(translator, native->flags & NATIVE_NEGATED, node);
}

/* These types print as their own bytes. */
static bool is_text(Expr *expression) {
    Oid type = getBaseType(exprType((Node *)expression));

    return type == TEXTOID || type == VARCHAROID || type == BPCHAROID;
}

static bool translate_input(Translator *translator, CoerceViaIO *cast, heapscan_expr *node) {
    NativeFunction native = {.scalar = HEAPSCAN_SCALAR_JSONB_GET_NUMERIC,
                             .arguments = {HEAPSCAN_TYPE_JSONB, HEAPSCAN_TYPE_TEXT}};
    OpExpr *field = (OpExpr *)cast->arg;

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

    Oid function = IsA(call, FuncExpr) ? ((FuncExpr *)call)->funcid : ((OpExpr *)call)->opfuncid;
    List *arguments = IsA(call, FuncExpr) ? ((FuncExpr *)call)->args : ((OpExpr *)call)->args;

    return find_native_function(function, exprInputCollation((Node *)call), &native) &&
           translate_native(translator, call, &native, arguments, node);
}
