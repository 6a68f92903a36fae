#include "translate/conditionals.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "translate/functions.h"

/* Whether the first thing that a WHEN evaluates is the subject of its CASE. */
static bool starts_with_case_operand(Expr *test) {
    for (;;) {
        test = without_relabeling(test);

        List *arguments = IsA(test, OpExpr)     ? ((OpExpr *)test)->args
                          : IsA(test, FuncExpr) ? ((FuncExpr *)test)->args
                          : IsA(test, BoolExpr) ? ((BoolExpr *)test)->args
                                                : NIL;

        if (arguments == NIL)
            return IsA(test, CaseTestExpr);
        test = linitial(arguments);
    }
}

static bool translate_arms(Translator *translator, CaseExpr *choice, const CaseOperand *case_operand,
                           heapscan_type type, heapscan_expr *operands) {
    const CaseOperand *outer = translator->case_operand;
    ListCell *cell;

    foreach (cell, choice->args) {
        CaseWhen *arm = lfirst_node(CaseWhen, cell);
        int index = foreach_current_index(cell);

        translator->case_operand = case_operand;

        bool has_test = translate_operand(translator, index, arm->expr, HEAPSCAN_TYPE_BOOL, &operands[2 * index]);

        translator->case_operand = outer;
        if (!has_test || !translate_operand(translator, index + 1, arm->result, type, &operands[2 * index + 1]))
            return false;
    }
    return true;
}

static bool translate_case(Translator *translator, CaseExpr *choice, heapscan_type type, heapscan_expr *node) {
    int count = 2 * list_length(choice->args) + 1;
    heapscan_expr *operands = palloc(count * sizeof(*operands));
    CaseOperand case_operand = {.column = choice->arg && is_column(choice->arg) ? choice->arg : NULL};

    if (choice->arg != NULL && case_operand.column == NULL) {
        /* The server evaluates the subject first, which may fail. The library does when a test needs it. */
        case_operand.type = glue_carrier(exprType((Node *)choice->arg));
        if (!starts_with_case_operand(linitial_node(CaseWhen, choice->args)->expr) ||
            !translate_expr(translator, choice->arg, case_operand.type, &case_operand.node))
            return false;
    }
    return translate_arms(translator, choice, choice->arg ? &case_operand : NULL, type, operands) &&
           translate_operand(translator, count, choice->defresult, type, &operands[count - 1]) &&
           ADD(case, operands, count, node);
}

static bool translate_coalesce(Translator *translator, List *arguments, heapscan_type type, heapscan_expr *node) {
    int count = list_length(arguments);
    heapscan_expr *operands = palloc(count * sizeof(*operands));

    for (int i = 0; i < count; i++)
        if (!translate_operand(translator, i, list_nth(arguments, i), type, &operands[i]))
            return false;
    return ADD(coalesce, operands, count, node);
}

static bool translate_null_if(Translator *translator, NullIfExpr *choice, heapscan_type type, heapscan_expr *node) {
    NativeFunction native;
    heapscan_expr left, right;

    return find_native_function(choice->opfuncid, choice->inputcollid, &native) &&
           native.scalar == HEAPSCAN_SCALAR_EQUAL && native.flags == 0 && native.arguments[0] == type &&
           translate_expr(translator, linitial(choice->args), type, &left) &&
           translate_expr(translator, lsecond(choice->args), native.arguments[1], &right) &&
           ADD(null_if, left, right, node);
}

static bool translate_extreme(Translator *translator, MinMaxExpr *choice, heapscan_type type, heapscan_expr *node) {
    Oid less = lookup_type_cache(choice->minmaxtype, TYPECACHE_LT_OPR)->lt_opr;
    NativeFunction native;

    if (!OidIsValid(less) || !find_native_function(get_opcode(less), choice->inputcollid, &native) ||
        native.scalar != HEAPSCAN_SCALAR_LESS || native.arguments[0] != type || native.arguments[1] != type ||
        !translate_expr(translator, linitial(choice->args), type, node))
        return false;
    for (int i = 1; i < list_length(choice->args); i++) {
        heapscan_expr next;

        if (!translate_expr(translator, list_nth(choice->args, i), type, &next) ||
            !(choice->op == IS_GREATEST ? ADD(greatest, *node, next, node) : ADD(least, *node, next, node)))
            return false;
    }
    return true;
}

/* Whether each result is a column or a constant, of which the library can take the NULLs alone. */
static bool has_stored_results(Expr *expression) {
    ListCell *cell;

    check_stack_depth();
    expression = without_relabeling(expression);
    if (IsA(expression, CaseExpr)) {
        foreach (cell, ((CaseExpr *)expression)->args)
            if (!has_stored_results(lfirst_node(CaseWhen, cell)->result))
                return false;
        return has_stored_results(((CaseExpr *)expression)->defresult);
    }
    if (IsA(expression, CoalesceExpr)) {
        foreach (cell, ((CoalesceExpr *)expression)->args)
            if (!has_stored_results(lfirst(cell)))
                return false;
        return true;
    }
    return IsA(expression, Const) || is_column(expression);
}

bool translate_conditional(Translator *translator, Expr *choice, heapscan_type type, heapscan_expr *node) {
    if (type == HEAPSCAN_TYPE_OTHER && !has_stored_results(choice))
        type = glue_carrier(exprType((Node *)choice));
    translator->reads_varlenas |= type != HEAPSCAN_TYPE_OTHER && !get_typbyval(exprType((Node *)choice));
    switch (nodeTag(choice)) {
    case T_CaseExpr:
        return translate_case(translator, (CaseExpr *)choice, type, node);
    case T_CoalesceExpr:
        return translate_coalesce(translator, ((CoalesceExpr *)choice)->args, type, node);
    case T_NullIfExpr:
        return translate_null_if(translator, (NullIfExpr *)choice, type, node);
    default:
        return translate_extreme(translator, (MinMaxExpr *)choice, type, node);
    }
}
