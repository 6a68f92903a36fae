#include "translate/host_calls.h"

#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "pgstat.h"
#include "utils/lsyscache.h"

#include "translate/calls.h"
#include "translate/functions.h"
#include "translate/harmless.h"

/* Arguments that the library evaluates for rows for which the server may leave them out. */
typedef struct Ahead {
    bool applies;
    int first_constant;
    CallKind boldest_call;
} Ahead;

/* That the server has had a row then proves nothing of a call among them, so none can be learnt. */
static Ahead begin_ahead(Translator *translator, bool applies) {
    Ahead ahead = {applies, list_length(translator->constants), translator->boldest_call};

    if (applies)
        translator->boldest_call = Min(translator->boldest_call, CALL_TRIED);
    return ahead;
}

static void end_ahead(Translator *translator, Ahead ahead) {
    translator->boldest_call = ahead.boldest_call;
    if (ahead.applies)
        mark_constants_ahead(translator, ahead.first_constant);
}

/* Whether its value follows from those of the nodes directly below it. */
static bool can_stand_alone(const Expr *source) {
    switch (nodeTag(source)) {
    case T_ArrayCoerceExpr:
        return IsA(without_relabeling(((const ArrayCoerceExpr *)source)->elemexpr), CaseTestExpr);
    case T_SubscriptingRef:
        return ((const SubscriptingRef *)source)->refassgnexpr == NULL;
    case T_FuncExpr:
        return !((const FuncExpr *)source)->funcretset;
    case T_OpExpr:
        return !((const OpExpr *)source)->opretset;
    case T_ArrayExpr:
    case T_CoerceViaIO:
    case T_DistinctExpr:
    case T_MinMaxExpr:
    case T_NullIfExpr:
    case T_ScalarArrayOpExpr:
        return true;
    default:
        return false;
    }
}

/* A mutator that moves an argument to a list, and leaves a column of the scan tuple in its place. */
static Node *take_argument(Node *node, void *context) {
    List **arguments = context;

    if (node == NULL || IsA(node, List))
        return expression_tree_mutator(node, take_argument, arguments);
    *arguments = lappend(*arguments, node);
    return (Node *)makeVar(1, list_length(*arguments), exprType(node), exprTypmod(node), exprCollation(node), 0);
}

static Expr *shell_of(Expr *source, List **arguments) {
    if (!IsA(source, ArrayCoerceExpr))
        return (Expr *)expression_tree_mutator((Node *)source, take_argument, arguments);

    ArrayCoerceExpr *shell = makeNode(ArrayCoerceExpr);

    *shell = *(ArrayCoerceExpr *)source;
    shell->arg = (Expr *)take_argument((Node *)shell->arg, arguments);
    return (Expr *)shell;
}

/* False if the server would count its calls. */
static bool look_up_function(HostCall *call, Expr *source, int count) {
    fmgr_info(function_of_call(source), &call->function);
    fmgr_info_set_expr((Node *)source, &call->function);
    call->call = palloc0(SizeForFunctionCallInfo(count));
    InitFunctionCallInfoData(*call->call, &call->function, count, exprInputCollation((Node *)source), NULL, NULL);
    return pgstat_track_functions <= call->function.fn_stats;
}

/* The library's calls are strict. For any other it is shown only whether each argument is NULL, which never is. */
static bool add_call_node(Translator *translator, HostCall *call, heapscan_type type) {
    bool is_strict = call->call != NULL && call->function.fn_strict;
    heapscan_expr *nodes = palloc(call->arguments->count * sizeof(heapscan_expr));

    for (int i = 0; i < call->arguments->count; i++) {
        nodes[i] = call->arguments->each[i].node;
        if (!is_strict && !ADD(is, nodes[i], HEAPSCAN_IS_NULL, &nodes[i]))
            return false;
    }
    return ADD(host_call, type, nodes, call->arguments->count, &call->node);
}

/* A harmless function is a comparison or the like, and costs less than a lookup unless it collates. */
static bool is_worth_remembering(const HostCall *call, Expr *source) {
    return call->kind != CALL_HARMLESS || OidIsValid(exprInputCollation((Node *)source));
}

bool translate_host_call(Translator *translator, Expr *source, heapscan_expr *node) {
    if (!can_stand_alone(source))
        return false;

    HostCall *call = palloc0(sizeof(HostCall));
    Oid type = exprType((Node *)source);
    List *arguments = NIL;

    call->shell = shell_of(source, &arguments);
    call->kind = kind_of_call(call->shell, arguments);
    if (call->kind > translator->boldest_call ||
        (is_call(source) && !look_up_function(call, source, list_length(arguments))))
        return false;
    /* Many follow the settings though they are declared immutable: quote_ident, and all that take a zone's name. */
    if (call->kind != CALL_HARMLESS && !add_stable_mark(translator))
        return false;

    /* The server evaluates no subscript of a NULL. */
    Ahead ahead = begin_ahead(translator, IsA(source, SubscriptingRef));

    call->arguments = translate_arguments(translator, arguments, is_worth_remembering(call, source));
    end_ahead(translator, ahead);
    if (call->arguments == NULL || (call->kind == CALL_LEARNT && call->arguments->image_count == 0) ||
        !add_call_node(translator, call, glue_carrier(type)))
        return false;
    call->descriptor = is_call(source) ? NULL : ExecTypeFromExprList(arguments);
    get_typlenbyval(type, &call->result_length, &call->result_by_value);
    translator->reads_varlenas |= !call->result_by_value;
    translator->expensive_calls++;
    /* Rows with new arguments are the server's, and those may be all. */
    translator->gap_count += call->kind == CALL_LEARNT;
    translator->host_calls = lappend(translator->host_calls, call);
    *node = call->node;
    return true;
}

static SubPlanState *state_of(const Translator *translator, const SubPlan *subquery) {
    ListCell *cell;

    foreach (cell, translator->subqueries)
        if (lfirst_node(SubPlanState, cell)->subplan == subquery)
            return lfirst(cell);
    return NULL;
}

/* The server's table has the values of the right sides. */
static bool translate_member_key(Translator *translator, Membership *membership, int number, Expr *test) {
    const OpExpr *equality = (OpExpr *)test;
    NativeFunction native;

    if (!IsA(test, OpExpr) || !find_native_equality(equality->opno, equality->inputcollid, &native))
        return false;
    membership->row_types[number] = native.arguments[1];
    return translate_expr(translator, linitial(equality->args), native.arguments[0], &membership->keys[number]);
}

bool translate_subquery(Translator *translator, SubPlan *subquery, heapscan_expr *node) {
    SubPlanState *state = subquery->useHashTable ? state_of(translator, subquery) : NULL;

    if (state == NULL)
        return false;

    List *tests = make_ands_implicit((Expr *)subquery->testexpr);
    HostCall *call = palloc0(sizeof(HostCall));
    Membership *membership = palloc(sizeof(Membership));
    /* The server evaluates no key if the subquery has no rows. */
    Ahead ahead = begin_ahead(translator, true);
    bool has_keys = true;
    ListCell *cell;

    *membership = (Membership){.subquery = state,
                               .key_count = list_length(tests),
                               .keys = palloc(list_length(tests) * sizeof(heapscan_expr)),
                               .row_types = palloc(list_length(tests) * sizeof(heapscan_type))};
    foreach (cell, tests)
        has_keys = has_keys && translate_member_key(translator, membership, foreach_current_index(cell), lfirst(cell));
    end_ahead(translator, ahead);
    /* The keys are no arguments, as a NULL among them need not make the result NULL. */
    if (!has_keys || !ADD(host_call, HEAPSCAN_TYPE_BOOL, NULL, 0, node))
        return false;
    call->node = *node;
    call->membership = membership;
    translator->host_calls = lappend(translator->host_calls, call);
    return true;
}
