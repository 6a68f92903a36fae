#include "translate/host_calls.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "pgstat.h"
#include "utils/lsyscache.h"

#include "translate/functions.h"
#include "translate/harmless.h"

static bool translate_argument(Translator *translator, Expr *source, HostCall *call, HostArgument *argument) {
    Oid type = getBaseType(exprType((Node *)source));

    /* Without a collation the function would fail for any value. */
    if (type_is_collatable(type) && !OidIsValid(call->call->fncollation))
        return false;
    argument->column = mapped_column(&translator->columns, source);
    if (argument->column >= 0)
        return translate_expr(translator, source, HEAPSCAN_TYPE_OTHER, &argument->node);
    if (is_runtime_constant(translator, source)) {
        if (!ADD(parameter, HEAPSCAN_TYPE_OTHER, &argument->node))
            return false;
        argument->constant = add_runtime_constant(translator, source, argument->node);
        return true;
    }
    /* A computed value is made a datum again, which is written for words and varlenas. */
    call->has_computed_arguments = true;
    argument->values = palloc(sizeof(heapscan_values));
    return glue_type(type) != HEAPSCAN_TYPE_OTHER && (get_typbyval(type) || get_typlen(type) == -1) &&
           translate_expr(translator, source, glue_type(type), &argument->node);
}

bool translate_host_call(Translator *translator, Expr *source, heapscan_expr *node) {
    Oid function = IsA(source, OpExpr) ? ((OpExpr *)source)->opfuncid : ((FuncExpr *)source)->funcid;
    List *arguments = IsA(source, OpExpr) ? ((OpExpr *)source)->args : ((FuncExpr *)source)->args;
    int count = list_length(arguments);
    Oid type = exprType((Node *)source);

    /* A batch runs ahead of a LIMIT, so the function must neither fail on a value nor show that it was called. */
    if (!func_strict(function) || !is_harmless_function(function, exprInputCollation((Node *)source)))
        return false;

    HostCall *call = palloc0(offsetof(HostCall, arguments) + count * sizeof(HostArgument));
    heapscan_expr *nodes = palloc(count * sizeof(*nodes));

    fmgr_info(function, &call->function);
    fmgr_info_set_expr((Node *)source, &call->function);
    if (pgstat_track_functions > call->function.fn_stats)
        return false;
    call->call = palloc0(SizeForFunctionCallInfo(count));
    InitFunctionCallInfoData(*call->call, &call->function, count, exprInputCollation((Node *)source), NULL, NULL);
    for (int i = 0; i < count; i++) {
        if (!translate_argument(translator, list_nth(arguments, i), call, &call->arguments[i]))
            return false;
        nodes[i] = call->arguments[i].node;
    }
    if (!ADD(host_call, glue_type(type), nodes, count, node))
        return false;
    call->node = *node;
    get_typlenbyval(type, &call->result_length, &call->result_by_value);
    translator->reads_varlenas |= !call->result_by_value;
    translator->host_calls = lappend(translator->host_calls, call);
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
    int first_own = list_length(translator->constants);
    ListCell *cell;

    *membership = (Membership){.subquery = state,
                               .key_count = list_length(tests),
                               .keys = palloc(list_length(tests) * sizeof(heapscan_expr)),
                               .row_types = palloc(list_length(tests) * sizeof(heapscan_type))};
    foreach (cell, tests)
        if (!translate_member_key(translator, membership, foreach_current_index(cell), lfirst(cell)))
            return false;
    /* The server evaluates no key if the subquery has no rows. */
    mark_constants_ahead(translator, first_own);
    /* The keys are no arguments, as a NULL among them need not make the result NULL. */
    if (!ADD(host_call, HEAPSCAN_TYPE_BOOL, NULL, 0, node))
        return false;
    call->node = *node;
    call->membership = membership;
    translator->host_calls = lappend(translator->host_calls, call);
    return true;
}
