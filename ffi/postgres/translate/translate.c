#include "translate/translate.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "translate/calls.h"
#include "translate/compounds.h"
#include "translate/conditionals.h"
#include "translate/functions.h"
#include "translate/host_calls.h"
#include "translate/regex.h"

static bool count_nodes(Node *node, void *count) {
    if (node == NULL)
        return false;
    *(size_t *)count += IsA(node, Const) && ((Const *)node)->consttype == TEXTARRAYOID ? MOST_EXPANDED_ITEMS : 1;
    return expression_tree_walker(node, count_nodes, count);
}

Translator start_translation(ColumnMap columns, List *expressions, bool settings_hold) {
    heapscan_layout *layout = glue_layout(columns.descriptor);
    Translator translator = {.columns = columns, .settings_hold = settings_hold, .boldest_call = CALL_TRIED};
    size_t nodes = 0;

    count_nodes((Node *)expressions, &nodes);
    /* One node of the server's can be several here, and a part may be translated for a kernel and then for a call. */
    nodes = Min(6 * nodes, HEAPSCAN_MAX_NODES);

    size_t size = heapscan_plan_size(layout, nodes);

    CALL(heapscan_plan_init, palloc(size), size, layout, nodes, &translator.plan);
    return translator;
}

/* Inside a CASE or a cast, these two stand for a value that may come from the row. */
static bool is_placeholder(Node *node) {
    return IsA(node, CaseTestExpr) || IsA(node, CoerceToDomainValue);
}

static bool varies_by_row(Node *node, void *is_inside_binder) {
    if (node == NULL)
        return false;
    if (IsA(node, Var) || IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || IsA(node, CurrentOfExpr))
        return true;
    if (is_placeholder(node))
        return is_inside_binder == NULL;

    /* What gives a placeholder its value lies outside that placeholder's scope. */
    Expr *bound = IsA(node, CaseExpr)          ? ((CaseExpr *)node)->arg
                  : IsA(node, ArrayCoerceExpr) ? ((ArrayCoerceExpr *)node)->arg
                                               : NULL;

    if (bound != NULL && is_inside_binder == NULL && varies_by_row((Node *)bound, NULL))
        return true;
    return expression_tree_walker(node, varies_by_row, bound != NULL ? node : is_inside_binder);
}

static bool is_stable(Expr *expression) {
    Oid function = IsA(expression, FuncExpr) ? ((FuncExpr *)expression)->funcid : InvalidOid;

    /* These are declared stable, but nothing changes them within a transaction. */
    return function != F_NOW && function != F_TRANSACTION_TIMESTAMP && contain_mutable_functions((Node *)expression);
}

bool is_runtime_constant(const Translator *translator, Expr *expression) {
    return !varies_by_row((Node *)expression, NULL) && !contain_volatile_functions((Node *)expression) &&
           (translator->settings_hold || !is_stable(expression));
}

RuntimeConstant *add_runtime_constant(Translator *translator, Expr *source, heapscan_expr node) {
    RuntimeConstant *constant = palloc0(sizeof(RuntimeConstant));

    constant->source = without_relabeling(source);
    constant->node = node;
    constant->is_stable = is_stable(constant->source);
    translator->constants = lappend(translator->constants, constant);
    return constant;
}

bool add_stable_mark(Translator *translator) {
    heapscan_expr node;

    if (!translator->settings_hold || !ADD(parameter, HEAPSCAN_TYPE_OTHER, &node))
        return false;
    add_runtime_constant(translator, (Expr *)makeBoolConst(true, false), node)->is_stable = true;
    return true;
}

void forget_constants(Translator *translator, int kept) {
    translator->constants = list_truncate(translator->constants, kept);
}

void mark_constants_ahead(Translator *translator, int first) {
    for (int i = first; i < list_length(translator->constants); i++)
        ((RuntimeConstant *)list_nth(translator->constants, i))->runs_ahead = true;
}

char *constant_text(Expr *expression) {
    const Const *constant = (Const *)without_relabeling(expression);

    if (!IsA(constant, Const) || constant->constisnull)
        return NULL;
    if (constant->consttype == UNKNOWNOID)
        return DatumGetCString(constant->constvalue);
    return glue_carrier(constant->consttype) == HEAPSCAN_TYPE_TEXT ? TextDatumGetCString(constant->constvalue) : NULL;
}

bool negate_if(Translator *translator, bool negated, heapscan_expr *node) {
    return !negated || ADD(not, *node, node);
}

static bool is_overlong_list(Expr *array) {
    if (!IsA(array, Const) || ((Const *)array)->constisnull)
        return false;

    ArrayType *items = DatumGetArrayTypeP(((Const *)array)->constvalue);

    return ArrayGetNItems(ARR_NDIM(items), ARR_DIMS(items)) > HEAPSCAN_MAX_LIST_LENGTH;
}

static bool translate_quantified(Translator *translator, ScalarArrayOpExpr *test, heapscan_expr *node) {
    NativeFunction native;
    Expr *array = lsecond(test->args);

    if (!find_native_function(test->opfuncid, test->inputcollid, &native) || !comparison_of(&native))
        return translate_compound(translator, (Expr *)test, node);
    if ((native.flags & NATIVE_ZONED) || !is_runtime_constant(translator, array) || is_overlong_list(array))
        return false;

    heapscan_type operand_type = native.arguments[0], item_type = native.arguments[1];
    Expr *operand = without_text_cast(linitial(test->args), &operand_type);
    heapscan_quantifier quantifier = test->useOr ? HEAPSCAN_QUANTIFIER_ANY : HEAPSCAN_QUANTIFIER_ALL;

    if (!translate_expr(translator, operand, operand_type, node) ||
        !ADD(quantified, *node, comparison_of(&native), quantifier, item_type, node))
        return false;

    RuntimeConstant *list = add_runtime_constant(translator, array, *node);

    list->is_list = true;
    list->operand_type = operand_type;
    list->item_type = item_type;
    return true;
}

static bool translate_logic(Translator *translator, BoolExpr *logic, heapscan_expr *node) {
    size_t count = list_length(logic->args);
    heapscan_expr *operands = palloc(count * sizeof(*operands));

    for (size_t i = 0; i < count; i++)
        if (!translate_operand(translator, i, list_nth(logic->args, i), HEAPSCAN_TYPE_BOOL, &operands[i]))
            return false;
    if (logic->boolop == NOT_EXPR)
        return ADD(not, operands[0], node);
    return logic->boolop == AND_EXPR ? ADD(and, operands, count, node) : ADD(or, operands, count, node);
}

static bool translate_boolean_test(Translator *translator, BooleanTest *test, heapscan_expr *node) {
    BoolTestType kind = test->booltesttype;
    heapscan_test which = kind == IS_TRUE || kind == IS_NOT_TRUE     ? HEAPSCAN_IS_TRUE
                          : kind == IS_FALSE || kind == IS_NOT_FALSE ? HEAPSCAN_IS_FALSE
                                                                     : HEAPSCAN_IS_NULL;

    return translate_expr(translator, test->arg, HEAPSCAN_TYPE_BOOL, node) && ADD(is, *node, which, node) &&
           negate_if(translator, kind == IS_NOT_TRUE || kind == IS_NOT_FALSE || kind == IS_NOT_UNKNOWN, node);
}

static bool translate_function(Translator *translator, Expr *call, heapscan_expr *node) {
    Oid function = function_of_call(call);
    NativeFunction native;

    if (is_regex_match(function))
        return translate_regex_match(translator, call, node);
    if (!find_native_function(function, exprInputCollation((Node *)call), &native))
        return translate_compound(translator, call, node);
    if (native.scalar == HEAPSCAN_SCALAR_DIVIDE || native.scalar == HEAPSCAN_SCALAR_MODULO)
        translator->expensive_calls += native.arguments[0] == HEAPSCAN_TYPE_NUMERIC;
    return translate_call(translator, call, node);
}

static bool translate_case_operand(Translator *translator, heapscan_type type, heapscan_expr *node) {
    const CaseOperand *case_operand = translator->case_operand;

    if (case_operand == NULL)
        return false;
    if (case_operand->column != NULL)
        return translate_expr(translator, case_operand->column, type, node);
    *node = case_operand->node;
    return type == case_operand->type || type == HEAPSCAN_TYPE_OTHER;
}

static bool translate_by_kernels(Translator *translator, Expr *expression, heapscan_expr *node) {
    switch (nodeTag(expression)) {
    case T_OpExpr:
    case T_FuncExpr:
        return translate_function(translator, expression, node);
    case T_DistinctExpr:
    case T_CoerceViaIO:
        return translate_call(translator, expression, node);
    case T_NullTest: {
        NullTest *test = (NullTest *)expression;

        return !test->argisrow && translate_expr(translator, test->arg, HEAPSCAN_TYPE_OTHER, node) &&
               ADD(is, *node, HEAPSCAN_IS_NULL, node) && negate_if(translator, test->nulltesttype == IS_NOT_NULL, node);
    }
    case T_ScalarArrayOpExpr:
        return translate_quantified(translator, (ScalarArrayOpExpr *)expression, node);
    case T_SubscriptingRef:
        return translate_compound(translator, expression, node);
    case T_SubPlan:
        return translate_subquery(translator, (SubPlan *)expression, node);
    case T_BoolExpr:
        return translate_logic(translator, (BoolExpr *)expression, node);
    case T_BooleanTest:
        return translate_boolean_test(translator, (BooleanTest *)expression, node);
    default:
        return false;
    }
}

/* What the library lacks, the server may compute for it. */
static bool translate_computed(Translator *translator, Expr *expression, heapscan_type type, heapscan_expr *node) {
    int constant_count = list_length(translator->constants);
    int host_call_count = list_length(translator->host_calls);
    /* A column can be read as any type that it was relabeled to, and so can a choice of columns. */
    bool has_type = type == HEAPSCAN_TYPE_OTHER || type == glue_carrier(exprType((Node *)expression));

    translator->has_failed_part = false;
    if (is_conditional(expression) ? translate_conditional(translator, expression, type, node)
                                   : has_type && translate_by_kernels(translator, expression, node))
        return true;
    /* That part would fail again, and trying it twice at each level would take for ever. */
    if (!has_type || translator->has_failed_part)
        return false;
    forget_constants(translator, constant_count);
    translator->host_calls = list_truncate(translator->host_calls, host_call_count);
    return translate_host_call(translator, expression, node);
}

static bool translate_bare(Translator *translator, Expr *expression, heapscan_type type, heapscan_expr *node) {
    if (is_column(expression)) {
        int column = mapped_column(&translator->columns, expression);

        translator->reads_varlenas |= type != HEAPSCAN_TYPE_OTHER && !get_typbyval(exprType((Node *)expression));
        return column >= 0 && ADD(column, column, type, node);
    }
    if (is_runtime_constant(translator, expression)) {
        if (!ADD(parameter, type, node))
            return false;
        add_runtime_constant(translator, expression, *node)->type = type;
        return true;
    }
    if (IsA(expression, CaseTestExpr))
        return translate_case_operand(translator, type, node);
    return translate_computed(translator, expression, type, node);
}

bool translate_expr(Translator *translator, Expr *expression, heapscan_type type, heapscan_expr *node) {
    check_stack_depth();

    bool is_translated = translate_bare(translator, without_relabeling(expression), type, node);

    if (!is_translated && !translator->has_failed_part)
        translator->culprit = without_relabeling(expression);
    translator->has_failed_part = !is_translated;
    return is_translated;
}

bool translate_operand(Translator *translator, int index, Expr *operand, heapscan_type type, heapscan_expr *node) {
    int constant_count = list_length(translator->constants);
    int host_call_count = list_length(translator->host_calls);

    if (translate_expr(translator, operand, type, node))
        return true;
    if (index == 0 || !translator->allows_gaps)
        return false;
    forget_constants(translator, constant_count);
    translator->host_calls = list_truncate(translator->host_calls, host_call_count);
    translator->gap_count++;
    /* A parameter that is never bound. */
    return ADD(parameter, type, node);
}
