#include "prune/harmless.h"

#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "translate/functions.h"

static bool is_plain_kind(const Node *node) {
    switch (nodeTag(node)) {
    case T_BoolExpr:
    case T_BooleanTest:
    case T_CaseExpr:
    case T_CaseTestExpr:
    case T_CoalesceExpr:
    case T_Const:
    case T_DistinctExpr:
    case T_FuncExpr:
    case T_List:
    case T_NullIfExpr:
    case T_NullTest:
    case T_OpExpr:
    case T_RelabelType:
    case T_ScalarArrayOpExpr:
    case T_TargetEntry:
    case T_Var:
        return true;
    default:
        return false;
    }
}

static bool function_may_harm(Oid function, void *call) {
    NativeFunction native;

    /* Those of numerics are not declared leakproof. */
    if (find_native_function(function, exprInputCollation(call), &native) && comparison_of(&native))
        return false;
    return func_volatile(function) != PROVOLATILE_IMMUTABLE || !get_func_leakproof(function);
}

static bool may_harm(Node *node, void *context) {
    if (node == NULL)
        return false;
    /* Any other kind may stand for a subquery that has yet to run. */
    if (IsA(node, Param))
        return ((Param *)node)->paramkind != PARAM_EXTERN;
    return !is_plain_kind(node) || check_functions_in_node(node, function_may_harm, node) ||
           expression_tree_walker(node, may_harm, context);
}

bool is_harmless(void *expression) {
    return !may_harm(expression, NULL);
}

static bool function_may_differ(Oid function, void *context pg_attribute_unused()) {
    return function >= FirstGenbkiObjectId || func_volatile(function) != PROVOLATILE_IMMUTABLE;
}

static bool may_differ(Node *node, void *context) {
    if (node == NULL)
        return false;
    return !is_plain_kind(node) || check_functions_in_node(node, function_may_differ, NULL) ||
           expression_tree_walker(node, may_differ, context);
}

bool can_evaluate_again(Expr *expression) {
    return !may_differ((Node *)expression, NULL);
}
