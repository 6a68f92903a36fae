#include "translate/translate.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "translate/functions.h"

/* The library judges types and limits. Whatever it refuses stays with the server. */
#define ADD(function, ...) (heapscan_plan_##function(translator->plan, __VA_ARGS__, NULL) == HEAPSCAN_OK)

static bool count_nodes(Node *node, void *count) {
    if (node == NULL)
        return false;
    ++*(size_t *)count;
    return expression_tree_walker(node, count_nodes, count);
}

int nodes_needed(List *expressions) {
    size_t count = 0;

    /* A negated test or number is one node for the server and two here. */
    count_nodes((Node *)expressions, &count);
    return Min(2 * count, HEAPSCAN_MAX_NODES);
}

Translator start_translation(TupleDesc descriptor, int nodes) {
    heapscan_layout *layout = glue_layout(descriptor);
    Translator translator = {0};

    nodes = Min(nodes, HEAPSCAN_MAX_NODES);

    size_t size = heapscan_plan_size(layout, nodes);

    CALL(heapscan_plan_init, palloc(size), size, layout, nodes, &translator.plan);
    return translator;
}

Expr *without_relabeling(Expr *expression) {
    while (IsA(expression, RelabelType))
        expression = ((RelabelType *)expression)->arg;
    return expression;
}

int column_of(Expr *expression) {
    Var *var = (Var *)without_relabeling(expression);

    return IsA(var, Var) && var->varattno > 0 ? var->varattno - 1 : -1;
}

static bool varies_by_row(Node *node, void *context) {
    if (node == NULL)
        return false;
    if (IsA(node, Var) || IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) || IsA(node, CurrentOfExpr))
        return true;
    return expression_tree_walker(node, varies_by_row, context);
}

bool is_operand(Expr *expression) {
    return !varies_by_row((Node *)expression, NULL) && !contain_volatile_functions((Node *)expression);
}

Operand *add_operand(Translator *translator, Expr *source, heapscan_expr node) {
    Operand *operand = palloc0(sizeof(Operand));

    operand->source = without_relabeling(source);
    operand->node = node;
    translator->operands = lappend(translator->operands, operand);
    return operand;
}

static bool negate_if(Translator *translator, bool negated, heapscan_expr *node) {
    return !negated || ADD(not, *node, node);
}

/* A char(n) or a name cast to text loses its padding, which is how the library compares them. */
static bool translate_side(Translator *translator, Expr *side, heapscan_type type, heapscan_expr *node) {
    FuncExpr *cast = (FuncExpr *)without_relabeling(side);

    if (type == HEAPSCAN_TYPE_TEXT && IsA(cast, FuncExpr) &&
        (cast->funcid == F_TEXT_BPCHAR || cast->funcid == F_TEXT_NAME))
        return translate_expr(translator, linitial(cast->args),
                              cast->funcid == F_TEXT_NAME ? HEAPSCAN_TYPE_NAME : HEAPSCAN_TYPE_BPCHAR, node);
    return translate_expr(translator, side, type, node);
}

static bool translate_zoned_side(Translator *translator, Expr *side, heapscan_type type, heapscan_expr *node) {
    if (!is_operand(side))
        return translate_expr(translator, side, type, node);
    if (!ADD(parameter, HEAPSCAN_TYPE_TIMESTAMP, node))
        return false;
    add_operand(translator, side, *node)->zoned_type = getBaseType(exprType((Node *)side));
    return true;
}

static bool translate_comparison(Translator *translator, const Kernel *kernel, List *sides, bool distinct,
                                 heapscan_expr *node) {
    __typeof__(&translate_side) side = kernel->kind == KERNEL_ZONED ? translate_zoned_side : translate_side;
    heapscan_expr left, right;

    /* Exactly one side must cross the time zone, and only an operand can. */
    if (kernel->kind == KERNEL_ZONED && is_operand(linitial(sides)) == is_operand(lsecond(sides)))
        return false;
    if (!side(translator, linitial(sides), kernel->left, &left) ||
        !side(translator, lsecond(sides), kernel->right, &right))
        return false;
    if (distinct)
        return kernel->operation == HEAPSCAN_EQUAL && ADD(distinct, left, right, node);
    return ADD(compare, left, kernel->operation, right, node);
}

/* Subtracting from zero negates. For floats that takes -0, so that 0 becomes -0. */
static bool negate_number(Translator *translator, heapscan_expr number, heapscan_type type, heapscan_expr *node) {
    heapscan_value zero = {.kind = HEAPSCAN_VALUE_WORD};

    if (type == HEAPSCAN_TYPE_NUMERIC)
        zero = glue_value(NumericGetDatum(int64_to_numeric(0)), false, -1, false);
    else if (type == HEAPSCAN_TYPE_FLOAT4 || type == HEAPSCAN_TYPE_FLOAT8)
        zero.word = type == HEAPSCAN_TYPE_FLOAT4 ? Float4GetDatum(-0.0f) : Float8GetDatum(-0.0);
    return ADD(constant, type, &zero, node) && ADD(arithmetic, *node, HEAPSCAN_SUBTRACT, number, node);
}

static bool translate_call(Translator *translator, const Kernel *kernel, List *arguments, bool distinct,
                           heapscan_expr *node) {
    heapscan_expr left, right;

    if (kernel == NULL)
        return false;
    if (kernel->kind == KERNEL_COMPARE || kernel->kind == KERNEL_ZONED)
        return translate_comparison(translator, kernel, arguments, distinct, node);
    if (distinct || !translate_expr(translator, linitial(arguments), kernel->left, &left))
        return false;
    if (kernel->kind == KERNEL_CAST)
        return ADD(cast, left, kernel->right, node);
    if (kernel->kind == KERNEL_NEGATE)
        return negate_number(translator, left, kernel->left, node);
    if (!translate_expr(translator, lsecond(arguments), kernel->right, &right))
        return false;
    if (kernel->kind == KERNEL_ARITHMETIC)
        return ADD(arithmetic, left, kernel->operation, right, node);

    bool utf8 = kernel->left != HEAPSCAN_TYPE_BYTEA && GetDatabaseEncoding() == PG_UTF8;

    return ADD(like, left, right, utf8 ? HEAPSCAN_ENCODING_UTF8 : HEAPSCAN_ENCODING_SINGLE_BYTE, node) &&
           negate_if(translator, kernel->operation, node);
}

static bool is_overlong_list(Expr *array) {
    if (!IsA(array, Const) || ((Const *)array)->constisnull)
        return false;

    ArrayType *items = DatumGetArrayTypeP(((Const *)array)->constvalue);

    return ArrayGetNItems(ARR_NDIM(items), ARR_DIMS(items)) > HEAPSCAN_MAX_LIST_LENGTH;
}

static bool translate_quantified(Translator *translator, ScalarArrayOpExpr *test, heapscan_expr *node) {
    const Kernel *kernel = find_kernel(test->opfuncid, test->inputcollid);
    Expr *array = lsecond(test->args);
    heapscan_expr operand;

    if (kernel == NULL || kernel->kind != KERNEL_COMPARE || !is_operand(array) || is_overlong_list(array) ||
        !translate_side(translator, linitial(test->args), kernel->left, &operand) ||
        !ADD(quantified, operand, kernel->operation, test->useOr ? HEAPSCAN_QUANTIFIER_ANY : HEAPSCAN_QUANTIFIER_ALL,
             kernel->right, node))
        return false;
    add_operand(translator, array, *node)->is_list = true;
    return true;
}

static bool translate_logic(Translator *translator, BoolExpr *logic, heapscan_expr *node) {
    size_t count = list_length(logic->args);
    heapscan_expr *operands = palloc(count * sizeof(*operands));

    for (size_t i = 0; i < count; i++)
        if (!translate_expr(translator, list_nth(logic->args, i), HEAPSCAN_TYPE_BOOL, &operands[i]))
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

static bool translate_computed(Translator *translator, Expr *expression, heapscan_expr *node) {
    switch (nodeTag(expression)) {
    case T_OpExpr:
    case T_DistinctExpr: {
        OpExpr *call = (OpExpr *)expression;

        return translate_call(translator, find_kernel(call->opfuncid, call->inputcollid), call->args,
                              IsA(call, DistinctExpr), node);
    }
    case T_FuncExpr: {
        FuncExpr *call = (FuncExpr *)expression;

        return translate_call(translator, find_kernel(call->funcid, call->inputcollid), call->args, false, node);
    }
    case T_NullTest: {
        NullTest *test = (NullTest *)expression;

        return !test->argisrow && translate_expr(translator, test->arg, HEAPSCAN_TYPE_OTHER, node) &&
               ADD(is, *node, HEAPSCAN_IS_NULL, node) && negate_if(translator, test->nulltesttype == IS_NOT_NULL, node);
    }
    case T_ScalarArrayOpExpr:
        return translate_quantified(translator, (ScalarArrayOpExpr *)expression, node);
    case T_BoolExpr:
        return translate_logic(translator, (BoolExpr *)expression, node);
    case T_BooleanTest:
        return translate_boolean_test(translator, (BooleanTest *)expression, node);
    default:
        return false;
    }
}

bool translate_expr(Translator *translator, Expr *expression, heapscan_type type, heapscan_expr *node) {
    check_stack_depth();
    expression = without_relabeling(expression);
    if (column_of(expression) >= 0) {
        translator->reads_varlenas |= type == HEAPSCAN_TYPE_NUMERIC || type == HEAPSCAN_TYPE_TEXT ||
                                      type == HEAPSCAN_TYPE_BPCHAR || type == HEAPSCAN_TYPE_BYTEA;
        return ADD(column, column_of(expression), type, node);
    }
    if (is_operand(expression))
        return ADD(parameter, type, node) && add_operand(translator, expression, *node);
    /* A column can be read as any type that it was relabeled to. A computed value has its own. */
    return (type == HEAPSCAN_TYPE_OTHER || type == glue_type(exprType((Node *)expression))) &&
           translate_computed(translator, expression, node);
}
