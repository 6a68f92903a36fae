#include "translate/calls.h"

#include "nodes/nodeFuncs.h"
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

static bool translate_argument(Translator *translator, const NativeFunction *native, int index, Expr *argument,
                               heapscan_expr *node) {
    heapscan_type type = native->arguments[index];

    if (comparison_of(native))
        argument = without_text_cast(argument, &type);
    if (!(native->flags & NATIVE_ZONED) || !is_invariant(translator, argument))
        return translate_expr(translator, argument, type, node);
    if (!ADD(parameter, HEAPSCAN_TYPE_TIMESTAMP, node))
        return false;

    Invariant *invariant = add_invariant(translator, argument, *node);

    invariant->zoned_type = getBaseType(exprType((Node *)argument));
    invariant->is_stable = true;
    return true;
}

/* Exactly one side must cross the time zone. Only an invariant can, and only while the zone holds. */
static bool can_cross_zone(const Translator *translator, List *sides) {
    return translator->settings_hold &&
           is_invariant(translator, linitial(sides)) != is_invariant(translator, lsecond(sides));
}

static bool translate_function(Translator *translator, Expr *call, Oid function, List *arguments, heapscan_expr *node) {
    NativeFunction native;
    heapscan_expr nodes[lengthof(native.arguments)];
    int count = list_length(arguments);

    if (!find_native_function(function, exprInputCollation((Node *)call), &native) || count > (int)lengthof(nodes))
        return false;
    if ((native.flags & NATIVE_ZONED) && !can_cross_zone(translator, arguments))
        return false;
    for (int i = 0; i < count; i++)
        if (!translate_argument(translator, &native, i, list_nth(arguments, i), &nodes[i]))
            return false;
    if (IsA(call, DistinctExpr))
        return native.scalar == HEAPSCAN_SCALAR_EQUAL && ADD(distinct, nodes[0], nodes[1], node);
    return ADD(call, native.scalar, nodes, count, node) && negate_if(translator, native.flags & NATIVE_NEGATED, node);
}

bool translate_call(Translator *translator, Expr *call, heapscan_expr *node) {
    if (IsA(call, CoerceViaIO))
        return false;
    if (IsA(call, FuncExpr))
        return translate_function(translator, call, ((FuncExpr *)call)->funcid, ((FuncExpr *)call)->args, node);
    return translate_function(translator, call, ((OpExpr *)call)->opfuncid, ((OpExpr *)call)->args, node);
}
