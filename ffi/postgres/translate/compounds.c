#include "translate/compounds.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "translate/calls.h"
#include "translate/functions.h"
#include "translate/regex.h"

static bool add_text(Translator *translator, const char *text, heapscan_expr *node) {
    return ADD(constant, HEAPSCAN_TYPE_TEXT,
               (&(heapscan_value){.kind = HEAPSCAN_VALUE_BYTES, .bytes = text, .length = strlen(text)}), node);
}

static bool translate_part(Translator *translator, Expr *part, heapscan_expr *node) {
    const char *text = constant_text(part);

    return text != NULL ? add_text(translator, text, node) : translate_printed(translator, part, node);
}

/* A NULL is left out with its separator. So each step gives both sides joined, or else whichever there is. */
static bool translate_concat(Translator *translator, const char *separator, List *parts, heapscan_expr *node) {
    heapscan_expr so_far, between, next, both, empty;
    ListCell *cell;

    if (separator == NULL || parts == NIL || !add_text(translator, separator, &between) ||
        !translate_part(translator, linitial(parts), &so_far))
        return false;
    for_each_from (cell, parts, 1)
        if (!translate_part(translator, lfirst(cell), &next) ||
            !ADD(call, HEAPSCAN_SCALAR_CONCAT, ((heapscan_expr[]){so_far, between, next}), 3, &both) ||
            !ADD(coalesce, ((heapscan_expr[]){both, so_far, next}), 3, &so_far))
            return false;
    translator->reads_varlenas = true;
    return add_text(translator, "", &empty) && ADD(coalesce, ((heapscan_expr[]){so_far, empty}), 2, node);
}

/* NIL unless it is a constant array of a few texts, none of which is NULL. */
static List *items_of(Expr *array) {
    const Const *constant = (Const *)array;
    List *items = NIL;
    NullableDatum item;

    if (!IsA(array, Const) || constant->consttype != TEXTARRAYOID || constant->constisnull)
        return NIL;

    ArrayIterator iterator = array_create_iterator(DatumGetArrayTypeP(constant->constvalue), 0, NULL);

    while (array_iterate(iterator, &item.value, &item.isnull)) {
        if (item.isnull || list_length(items) == MOST_EXPANDED_ITEMS)
            return NIL;
        items = lappend(items, makeConst(TEXTOID, -1, constant->constcollid, -1, item.value, false, false));
    }
    return items;
}

static Expr *placeholder_for(Expr *expression) {
    CaseTestExpr *placeholder = makeNode(CaseTestExpr);

    placeholder->typeId = exprType((Node *)expression);
    placeholder->typeMod = exprTypmod((Node *)expression);
    placeholder->collation = exprCollation((Node *)expression);
    return (Expr *)placeholder;
}

/* `sides` are an operand and an array. The operand is computed once, as the subject of a CASE is. */
static bool translate_for_items(Translator *translator, Oid function, Oid collation, List *sides, bool is_any,
                                heapscan_expr *node) {
    Expr *operand = linitial(sides);
    List *items = items_of(lsecond(sides));
    const CaseOperand *outer = translator->case_operand;
    CaseOperand subject = {.type = glue_carrier(exprType((Node *)operand))};
    heapscan_expr tests[MOST_EXPANDED_ITEMS];
    NativeFunction native;
    int count = 0;

    if (items == NIL || !(is_regex_match(function) || find_native_function(function, collation, &native)) ||
        !translate_expr(translator, operand, subject.type, &subject.node))
        return false;
    operand = is_column(operand) ? operand : placeholder_for(operand);
    translator->case_operand = &subject;
    while (count < list_length(items) &&
           translate_expr(translator,
                          make_call(function, BOOLOID, list_make2(operand, list_nth(items, count)), collation),
                          HEAPSCAN_TYPE_BOOL, &tests[count]))
        count++;
    translator->case_operand = outer;
    return count == list_length(items) && (is_any ? ADD(or, tests, count, node) : ADD(and, tests, count, node));
}

static const char *step_of(Expr *subscript) {
    const Const *number = (Const *)subscript;

    if (IsA(subscript, Const) && number->consttype == INT4OID && !number->constisnull)
        return psprintf("%d", DatumGetInt32(number->constvalue));
    return constant_text(subscript);
}

/* They are a path, as `#>` takes it. */
static bool translate_subscripts(Translator *translator, const SubscriptingRef *part, heapscan_expr *node) {
    int count = list_length(part->refupperindexpr);
    Datum *steps = palloc(count * sizeof(Datum));

    if (part->refcontainertype != JSONBOID || part->refassgnexpr != NULL)
        return false;
    for (int i = 0; i < count; i++) {
        const char *step = step_of(list_nth(part->refupperindexpr, i));

        if (step == NULL)
            return false;
        steps[i] = CStringGetTextDatum(step);
    }

    ArrayType *array = construct_array(steps, count, TEXTOID, -1, false, TYPALIGN_INT);
    Const *path = makeConst(TEXTARRAYOID, -1, InvalidOid, -1, PointerGetDatum(array), false, false);

    return translate_call(translator,
                          make_call(F_JSONB_EXTRACT_PATH, JSONBOID, list_make2(part->refexpr, path), InvalidOid), node);
}

bool translate_compound(Translator *translator, Expr *expression, heapscan_expr *node) {
    const ScalarArrayOpExpr *test = (ScalarArrayOpExpr *)expression;

    if (IsA(expression, SubscriptingRef))
        return translate_subscripts(translator, (SubscriptingRef *)expression, node);
    if (IsA(expression, ScalarArrayOpExpr))
        return translate_for_items(translator, test->opfuncid, test->inputcollid, test->args, test->useOr, node);

    Oid function = function_of_call(expression);
    List *arguments = arguments_of_call(expression);

    switch (function) {
    case F_CONCAT:
        return translate_concat(translator, "", arguments, node);
    case F_CONCAT_WS:
        return translate_concat(translator, constant_text(linitial(arguments)), list_copy_tail(arguments, 1), node);
    case F_JSONB_EXISTS_ANY:
    case F_JSONB_EXISTS_ALL:
        return translate_for_items(translator, F_JSONB_EXISTS, InvalidOid, arguments, function == F_JSONB_EXISTS_ANY,
                                   node);
    default:
        return false;
    }
}
