/*
 * Evaluating run-time constants, never before the server would have.
 *
 * One may fail: a subquery may return two rows, a stable function may raise an error. So one that is not
 * known to be safe stays unbound. Rows that reach it come back undecided and the server evaluates them,
 * run-time constant and all. Once it has, evaluating it again is safe.
 */
#include "pipeline/runtime_constants.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "internals/nodes.h"
#include "pipeline/lists.h"
#include "settings.h"
#include "translate/harmless.h"
#include "translate/zone_spans.h"
#include "translate/zones.h"

/* Until so many rows have reached a list, it is not even evaluated. */
#define ROWS_WORTH_A_LIST 16

static bool has_changing_parameter(Node *node, void *fixed) {
    if (node != NULL && IsA(node, Param) && ((Param *)node)->paramkind == PARAM_EXEC)
        return !list_member_int(fixed, ((Param *)node)->paramid);
    return expression_tree_walker(node, has_changing_parameter, fixed);
}

/* Any other value is cheap to evaluate again, and would take memory for each partition to the statement's end. */
static bool is_fixed(const RuntimeConstant *constant, List *fixed_parameters) {
    if (constant->is_stable)
        return false;
    return IsA(constant->source, Const) ||
           (constant->is_list && !has_changing_parameter((Node *)constant->source, fixed_parameters));
}

void constants_init(RuntimeConstants *constants, List *all, List *fixed_parameters, heapscan_scan *library,
                    PlanState *node) {
    ListCell *cell;

    constants->all = all;
    constants->library = library;
    constants->node = node;
    foreach (cell, all) {
        RuntimeConstant *constant = lfirst(cell);

        constants->have_stable |= constant->is_stable;
        constant->is_fixed = is_fixed(constant, fixed_parameters);
        if (constant->is_list)
            constant->list = find_list(node->state, constant);
        if (!IsA(constant->source, Const))
            constant->state = ExecInitExpr(constant->source, node);
    }
}

static bool cannot_fail(const Expr *source, const ExprContext *context) {
    if (!IsA(source, Param))
        return IsA(source, Const);

    const Param *parameter = (const Param *)source;
    ParamListInfo external = context->ecxt_param_list_info;

    if (parameter->paramkind == PARAM_EXEC)
        return !is_parameter_pending(context->ecxt_estate, parameter->paramid);
    return external && external->paramFetch == NULL && parameter->paramid <= external->numParams;
}

static bool is_awaited(const RuntimeConstants *constants, const RuntimeConstant *constant) {
    bool awaited;

    CALL(heapscan_scan_awaits, constants->library, constant->node, &awaited);
    return awaited;
}

static NullableDatum evaluate(const RuntimeConstants *constants, const RuntimeConstant *constant) {
    NullableDatum result;

    if (IsA(constant->source, Const))
        return (NullableDatum){((Const *)constant->source)->constvalue, ((Const *)constant->source)->constisnull};
    result.value = ExecEvalExprSwitchContext(constant->state, constants->node->ps_ExprContext, &result.isnull);
    return result;
}

/*
 * The server may never get to this one. But arithmetic on times has no effect and holds nothing, so its error can be
 * caught and forgotten. That lets `now() - interval '1 day'` run ahead.
 */
static bool succeeds_on_trial(const RuntimeConstants *constants, RuntimeConstant *constant) {
    MemoryContext caller = CurrentMemoryContext;

    if (constant->was_tried)
        return false;
    constant->was_tried = true;
    if (!is_time_arithmetic(constant->source))
        return false;
    PG_TRY();
    {
        evaluate(constants, constant);
        constant->has_succeeded = true;
    }
    PG_CATCH();
    { forget_error_of_arguments(caller); }
    PG_END_TRY();
    return constant->has_succeeded;
}

static void bind_zoned(heapscan_scan *library, const RuntimeConstant *constant) {
    int64 microseconds;

    /* Otherwise it stays unbound, like a list that is too long. */
    if (cross_time_zone(constant->zoned_type, constant->value.value, &microseconds))
        CALL(heapscan_scan_bind, library, constant->node,
             &(heapscan_value){.kind = HEAPSCAN_VALUE_WORD, .word = microseconds});
}

static void bind_zone(heapscan_scan *library, const RuntimeConstant *constant) {
    heapscan_value spans =
        constant->zone == ZONE_BY_NAME ? spans_of_named_zone(constant->value.value) : spans_of_session_zone();

    CALL(heapscan_scan_bind, library, constant->node, &spans);
}

static void bind_lowered(heapscan_scan *library, const RuntimeConstant *constant) {
    Datum lowered = DirectFunctionCall1Coll(lower, constant->lowered_under, constant->value.value);
    heapscan_value bound = glue_value(lowered, false, -1, false);

    CALL(heapscan_scan_bind, library, constant->node, &bound);
}

static MemoryContext memory_for(const RuntimeConstants *constants, RuntimeConstant *constant) {
    MemoryContext query = constants->node->state->es_query_cxt;

    if (constant->is_fixed)
        return query;
    if (constant->memory == NULL)
        constant->memory = AllocSetContextCreate(query, "heapscan constant", ALLOCSET_SMALL_SIZES);
    return constant->memory;
}

static void bind_constant(const RuntimeConstants *constants, RuntimeConstant *constant) {
    NullableDatum *value = &constant->value;
    int16 length;
    bool by_value;

    *value = evaluate(constants, constant);
    get_typlenbyval(exprType((Node *)constant->source), &length, &by_value);

    MemoryContext caller = MemoryContextSwitchTo(by_value ? CurrentMemoryContext : memory_for(constants, constant));

    if (!value->isnull && length == -1)
        value->value = PointerGetDatum(IsA(constant->source, Const) ? PG_DETOAST_DATUM(value->value)
                                                                    : PG_DETOAST_DATUM_COPY(value->value));
    else if (!value->isnull)
        value->value = datumCopy(value->value, by_value, length);
    if (constant->is_list && !value->isnull) {
        list_hash(constant->list, value->value);
    } else if (OidIsValid(constant->zoned_type) && !value->isnull) {
        bind_zoned(constants->library, constant);
    } else if (constant->zone != NO_ZONE && !value->isnull) {
        bind_zone(constants->library, constant);
    } else if (OidIsValid(constant->lowered_under) && !value->isnull) {
        bind_lowered(constants->library, constant);
    } else {
        heapscan_value bound = glue_constant(value->value, value->isnull, constant->type, length, by_value);

        CALL(heapscan_scan_bind, constants->library, constant->node, &bound);
    }
    MemoryContextSwitchTo(caller);
    constant->status = CONSTANT_BOUND;
}

void bind_constants(RuntimeConstants *constants, bool meets_first_qual) {
    bool are_settled = true;
    ListCell *cell;

    foreach (cell, constants->all) {
        RuntimeConstant *constant = lfirst(cell);

        if (constant->status == CONSTANT_ALLOWED || constant->status == CONSTANT_BOUND)
            continue;

        bool is_safe =
            (constant->is_in_first_test && meets_first_qual) || constant->has_succeeded ||
            cannot_fail(constant->source, constants->node->ps_ExprContext) ||
            (is_awaited(constants, constant) && (!constant->runs_ahead || succeeds_on_trial(constants, constant)));

        if (!is_safe)
            are_settled = false;
        else if (constant->is_list)
            constant->status = CONSTANT_ALLOWED;
        else
            bind_constant(constants, constant);
    }
    constants->are_settled = are_settled;
}

static bool is_worth_hashing(const RuntimeConstants *constants, RuntimeConstant *constant, int undecided_count) {
    HashedList *list = constant->list;

    /* The server would hash a long constant list for its first row too. */
    if (IsA(constant->source, Const) || !setting_adaptive)
        return true;
    list->rows_waited += undecided_count;
    if (list->rows_waited < ROWS_WORTH_A_LIST)
        return false;
    if (!list->has_due_time)
        list_set_due_time(list, evaluate(constants, constant));
    return list_is_due(list);
}

bool bind_awaited_lists(RuntimeConstants *constants, int undecided_count) {
    bool has_bound = false;
    ListCell *cell;

    foreach (cell, constants->all) {
        RuntimeConstant *constant = lfirst(cell);
        const HashedList *list = constant->list;

        if (constant->status != CONSTANT_ALLOWED || !is_awaited(constants, constant))
            continue;
        if (!list->is_made && !is_worth_hashing(constants, constant, undecided_count))
            continue;
        if (!list->is_made)
            bind_constant(constants, constant);
        if (list->hashed != NULL)
            CALL(heapscan_scan_use_list, constants->library, constant->node, list->hashed);
        constant->status = CONSTANT_BOUND;
        has_bound = true;
    }
    return has_bound;
}

void unbind_constants(RuntimeConstants *constants, bool parameters_too) {
    ListCell *cell;

    foreach (cell, constants->all) {
        RuntimeConstant *constant = lfirst(cell);
        bool holds = constant->is_fixed || (!constant->is_stable && !parameters_too);

        if (holds && (constant->status == CONSTANT_BOUND || IsA(constant->source, Const)))
            continue;
        CALL(heapscan_scan_unbind, constants->library, constant->node);
        if (constant->memory != NULL)
            MemoryContextReset(constant->memory);
        constant->status = CONSTANT_UNBOUND;
        constant->has_succeeded = false;
        constant->was_tried = false;
        if (constant->is_list && !constant->is_fixed)
            list_forget(constant->list);
        constants->are_settled = false;
    }
}
