#include "translate/harmless.h"

#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "translate/calls.h"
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

static bool fails_on_argument(Oid type, Oid collation) {
    /* Their comparisons compute areas and lengths, which overflow. */
    if (type == CIRCLEOID || type == LSEGOID)
        return true;
    return type_is_collatable(type) && !OidIsValid(collation);
}

/* Leakproof means that a function tells nothing of its arguments. Some of the server's own can fail all the same. */
bool is_harmless_function(Oid function, Oid collation) {
    Oid *types;
    int count;

    if (func_volatile(function) != PROVOLATILE_IMMUTABLE || !get_func_leakproof(function))
        return false;
    get_func_signature(function, &types, &count);
    for (int i = 0; i < count; i++)
        if (fails_on_argument(types[i], collation))
            return false;
    return function != F_STARTS_WITH || get_collation_isdeterministic(collation);
}

static bool function_may_harm(Oid function, void *call) {
    Oid collation = exprInputCollation(call);
    NativeFunction native;

    /* Those of numerics are not declared leakproof. */
    if (find_native_function(function, collation, &native) && comparison_of(&native))
        return false;
    return !is_harmless_function(function, collation);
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

static bool is_time(Oid type) {
    return type == DATEOID || type == TIMEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID || type == INTERVALOID;
}

static bool is_built_in_function(Oid function) {
    HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));

    if (!HeapTupleIsValid(row))
        return false;

    bool is_internal = ((Form_pg_proc)GETSTRUCT(row))->prolang == INTERNALlanguageId;

    ReleaseSysCache(row);
    return is_internal && function < FirstGenbkiObjectId;
}

/* A stable one may run a query, or a function of a type that it is given, unless it only computes. */
static bool may_run_other_code(Oid function, void *call) {
    NativeFunction native;

    if (find_native_function(function, exprInputCollation(call), &native))
        return false;
    if (!is_built_in_function(function))
        return true;
    return func_volatile(function) != PROVOLATILE_IMMUTABLE && !is_time(get_func_rettype(function));
}

/* It runs nothing but the functions that it names and the expressions below it. */
static bool only_combines(const Node *node) {
    switch (nodeTag(node)) {
    case T_Aggref:
    case T_ArrayExpr:
    case T_CoerceViaIO:
    case T_MinMaxExpr:
    case T_RangeTblFunction:
    case T_WindowFunc:
        return true;
    default:
        return false;
    }
}

static bool has_other_code(Node *node, void *context) {
    if (node == NULL || IsA(node, Param) || IsA(node, SQLValueFunction))
        return false;
    if (!is_plain_kind(node) && !only_combines(node))
        return true;
    return check_functions_in_node(node, may_run_other_code, node) ||
           expression_tree_walker(node, has_other_code, context);
}

bool is_built_in(void *expression) {
    return !has_other_code(expression, NULL);
}

bool is_plain_type(Oid type) {
    Oid element = get_element_type(type);
    char category;
    bool is_preferred;

    /* Reading a domain's value runs its checks. */
    if (OidIsValid(element))
        return get_typtype(element) != TYPTYPE_DOMAIN && is_plain_type(element);
    if (type >= FirstGenbkiObjectId)
        return type_is_enum(type);
    if (glue_type(type) != HEAPSCAN_TYPE_OTHER || type == UNKNOWNOID || type == JSONOID || type == JSONPATHOID ||
        type == MONEYOID || type == MACADDROID || type == MACADDR8OID || type == PG_LSNOID)
        return true;
    get_type_category_preferred(type, &category, &is_preferred);
    return strchr((char[]){TYPCATEGORY_DATETIME, TYPCATEGORY_TIMESPAN, TYPCATEGORY_STRING, TYPCATEGORY_NETWORK,
                           TYPCATEGORY_GEOMETRIC, TYPCATEGORY_RANGE, TYPCATEGORY_BITSTRING, '\0'},
                  category) != NULL;
}

/* For a stable built-in function. Those not listed read catalogs, statistics or how a value is stored. */
static bool only_follows_settings(Oid function) {
    Oid *types;
    int count;

    switch (function) {
    case F_ARRAY_TO_STRING_ANYARRAY_TEXT:
    case F_ARRAY_TO_STRING_ANYARRAY_TEXT_TEXT:
    case F_CONCAT:
    case F_CONCAT_WS:
    case F_FORMAT_TEXT_ANY:
    case F_TO_CHAR_FLOAT4_TEXT:
    case F_TO_CHAR_FLOAT8_TEXT:
    case F_TO_CHAR_INT4_TEXT:
    case F_TO_CHAR_INT8_TEXT:
    case F_TO_CHAR_NUMERIC_TEXT:
    case F_TO_NUMBER:
    case F_TO_DATE:
    case F_TO_TIMESTAMP_TEXT_TEXT:
        return true;
    default:
        get_func_signature(function, &types, &count);
        return count > 0 && (is_time(types[0]) || is_time(types[count - 1]));
    }
}

static bool cannot_be_learnt(Oid function, void *call) {
    char volatility = func_volatile(function);

    if (volatility == PROVOLATILE_STABLE && !IsA(call, CoerceViaIO))
        return function < FirstGenbkiObjectId && !only_follows_settings(function);
    return volatility == PROVOLATILE_VOLATILE;
}

/* satisfies_hash_partition is immutable, and yet can fail with a table open, which only an abort would close. */
static bool cannot_be_tried(Oid function, void *context pg_attribute_unused()) {
    return !is_built_in_function(function) || function == F_SATISFIES_HASH_PARTITION;
}

/* Which argument says how much work a function does, however short the others are; or -1. */
static int sizing_argument(Oid function) {
    switch (function) {
    case F_EXP_NUMERIC:
    case F_FACTORIAL:
    case F_FORMAT_TEXT_ANY:
    case F_NUMERIC_EXP:
        return 0;
    case F_ARRAY_FILL_ANYELEMENT__INT4:
    case F_ARRAY_FILL_ANYELEMENT__INT4__INT4:
    case F_LPAD_TEXT_INT4:
    case F_LPAD_TEXT_INT4_TEXT:
    case F_NUMERIC_POWER:
    case F_POW_NUMERIC_NUMERIC:
    case F_POWER_NUMERIC_NUMERIC:
    case F_REPEAT:
    case F_RPAD_TEXT_INT4:
    case F_RPAD_TEXT_INT4_TEXT:
        return 1;
    default:
        return -1;
    }
}

/* One row could then take seconds or a gigabyte, and it might be a row that the server never comes to. */
static bool is_sized_by_row(Expr *call, List *arguments) {
    Oid function = is_call(call) ? function_of_call(call) : InvalidOid;

    if (sizing_argument(function) < 0)
        return false;

    Expr *size = list_nth(arguments, sizing_argument(function));

    if (function != F_FORMAT_TEXT_ANY)
        return contain_var_clause((Node *)size);
    /* A star takes a width from the arguments. */
    return constant_text(size) == NULL || strchr(constant_text(size), '*') != NULL;
}

/* A label that the transaction has added fails with its catalog row held. */
static bool reads_enum(Expr *call) {
    Oid type = exprType((Node *)call);

    return IsA(call, CoerceViaIO) && (type_is_enum(type) || type_is_enum(get_element_type(type)));
}

CallKind kind_of_call(Expr *call, List *arguments) {
    bool has_plain_result = is_plain_type(exprType((Node *)call)), is_plain = has_plain_result;
    ListCell *cell;

    if (is_call(call) && func_strict(function_of_call(call)) &&
        is_harmless_function(function_of_call(call), exprInputCollation((Node *)call)))
        return CALL_HARMLESS;
    if (check_functions_in_node((Node *)call, cannot_be_learnt, call) || (IsA(call, CoerceViaIO) && !has_plain_result))
        return CALL_REFUSED;
    foreach (cell, arguments)
        is_plain = is_plain && is_plain_type(getBaseType(exprType(lfirst(cell))));
    if (!is_plain || is_sized_by_row(call, arguments) || reads_enum(call))
        return CALL_LEARNT;
    return check_functions_in_node((Node *)call, cannot_be_tried, NULL) ? CALL_LEARNT : CALL_TRIED;
}

static bool has_host_call(Node *node, void *context) {
    NativeFunction native;

    if (node == NULL)
        return false;
    if (IsA(node, CoerceViaIO))
        return true;
    if (is_call((Expr *)node)) {
        Oid function = function_of_call((Expr *)node), collation = exprInputCollation(node);

        if (!find_native_function(function, collation, &native) && !is_harmless_function(function, collation))
            return true;
    }
    return expression_tree_walker(node, has_host_call, context);
}

bool may_follow_settings(Node *expression) {
    return contain_mutable_functions(expression) || has_host_call(expression, NULL);
}

void forget_error_of_arguments(MemoryContext caller) {
    switch (ERRCODE_TO_CATEGORY(geterrcode())) {
    case ERRCODE_DATA_EXCEPTION:
    case ERRCODE_FEATURE_NOT_SUPPORTED:
    case ERRCODE_PROGRAM_LIMIT_EXCEEDED:
    case ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION:
        break;
    default:
        /* A result that is too large to allocate has no code of its own. */
        if (geterrcode() != ERRCODE_INTERNAL_ERROR)
            PG_RE_THROW();
    }
    MemoryContextSwitchTo(caller);
    FlushErrorState();
}

static bool is_other_function(Oid function, void *context pg_attribute_unused()) {
    return !is_built_in_function(function) || !is_time(get_func_rettype(function));
}

static bool is_other_than_time(Node *node, void *context) {
    if (node == NULL || IsA(node, Const))
        return false;
    if (IsA(node, Param))
        return ((Param *)node)->paramkind != PARAM_EXTERN;
    if (IsA(node, SQLValueFunction))
        return !is_time(exprType(node));
    return !is_plain_kind(node) || check_functions_in_node(node, is_other_function, NULL) ||
           expression_tree_walker(node, is_other_than_time, context);
}

bool is_time_arithmetic(Expr *expression) {
    return !is_other_than_time((Node *)expression, NULL);
}

static bool is_denied(Oid function, void *context pg_attribute_unused()) {
#if PG_VERSION_NUM >= 160000
    return object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE) != ACLCHECK_OK;
#else
    return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE) != ACLCHECK_OK;
#endif
}

static bool calls_denied(Node *node, void *context) {
    return node != NULL &&
           (check_functions_in_node(node, is_denied, NULL) || expression_tree_walker(node, calls_denied, context));
}

bool has_denied_call(void *expression) {
    return calls_denied(expression, NULL);
}
