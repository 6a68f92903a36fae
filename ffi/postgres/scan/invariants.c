/*
 * Evaluating invariants, never before the server would have.
 *
 * One may fail: a subquery may return two rows, a stable function may raise an error. So one that is not
 * known to be safe stays unbound. Rows that reach it come back undecided and the server evaluates them,
 * invariant and all. Once it has, evaluating it again is safe.
 */
#include "scan/invariants.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "plan/nodes.h"
#include "scan/lists.h"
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
static bool is_fixed(const Invariant *invariant, List *fixed_parameters) {
    if (invariant->is_stable)
        return false;
    return IsA(invariant->source, Const) ||
           (invariant->is_list && !has_changing_parameter((Node *)invariant->source, fixed_parameters));
}

void invariants_init(Invariants *invariants, List *all, heapscan_scan *library, PlanState *node) {
    List *fixed_parameters = scan_choices(node->plan).fixed_parameters;
    ListCell *cell;

    invariants->all = all;
    invariants->library = library;
    invariants->node = node;
    foreach (cell, all) {
        Invariant *invariant = lfirst(cell);

        invariants->have_stable |= invariant->is_stable;
        invariant->is_fixed = is_fixed(invariant, fixed_parameters);
        if (invariant->is_list)
            invariant->list = find_list(node->state, invariant);
        if (!IsA(invariant->source, Const))
            invariant->state = ExecInitExpr(invariant->source, node);
    }
}

static bool cannot_fail(const Expr *source, const ExprContext *context) {
    if (!IsA(source, Param))
        return IsA(source, Const);

    const Param *parameter = (const Param *)source;
    ParamListInfo external = context->ecxt_param_list_info;

    if (parameter->paramkind == PARAM_EXEC)
        return context->ecxt_param_exec_vals[parameter->paramid].execPlan == NULL;
    return external && external->paramFetch == NULL && parameter->paramid <= external->numParams;
}

static bool is_awaited(const Invariants *invariants, const Invariant *invariant) {
    bool awaited;

    CALL(heapscan_scan_awaits, invariants->library, invariant->node, &awaited);
    return awaited;
}

static NullableDatum evaluate(const Invariants *invariants, const Invariant *invariant) {
    NullableDatum result;

    if (IsA(invariant->source, Const))
        return (NullableDatum){((Const *)invariant->source)->constvalue, ((Const *)invariant->source)->constisnull};
    result.value = ExecEvalExprSwitchContext(invariant->state, invariants->node->ps_ExprContext, &result.isnull);
    return result;
}

/* Not a cancel, a lack of memory or the like. A unit that a type lacks counts as a feature that is not supported. */
static bool is_about_arguments(int error) {
    return ERRCODE_TO_CATEGORY(error) == ERRCODE_DATA_EXCEPTION || error == ERRCODE_FEATURE_NOT_SUPPORTED;
}

/*
 * The server may never get to this one. But arithmetic on times has no effect and holds nothing, so its error can be
 * caught and forgotten. That lets `now() - interval '1 day'` run ahead.
 */
static bool succeeds_on_trial(const Invariants *invariants, Invariant *invariant) {
    MemoryContext caller = CurrentMemoryContext;

    if (invariant->was_tried)
        return false;
    invariant->was_tried = true;
    if (!is_time_arithmetic(invariant->source))
        return false;
    PG_TRY();
    {
        evaluate(invariants, invariant);
        invariant->has_succeeded = true;
    }
    PG_CATCH();
    {
        if (!is_about_arguments(geterrcode()))
            PG_RE_THROW();
        MemoryContextSwitchTo(caller);
        FlushErrorState();
    }
    PG_END_TRY();
    return invariant->has_succeeded;
}

static void bind_zoned(heapscan_scan *library, const Invariant *invariant) {
    int64 microseconds;

    /* Otherwise it stays unbound, like a list that is too long. */
    if (cross_time_zone(invariant->zoned_type, invariant->value.value, &microseconds))
        CALL(heapscan_scan_bind, library, invariant->node,
             &(heapscan_value){.kind = HEAPSCAN_VALUE_WORD, .word = microseconds});
}

static void bind_zone(heapscan_scan *library, const Invariant *invariant) {
    heapscan_value spans =
        invariant->zone == ZONE_BY_NAME ? spans_of_named_zone(invariant->value.value) : spans_of_session_zone();

    CALL(heapscan_scan_bind, library, invariant->node, &spans);
}

static MemoryContext memory_for(const Invariants *invariants, Invariant *invariant) {
    MemoryContext query = invariants->node->state->es_query_cxt;

    if (invariant->is_fixed)
        return query;
    if (invariant->memory == NULL)
        invariant->memory = AllocSetContextCreate(query, "heapscan invariant", ALLOCSET_SMALL_SIZES);
    return invariant->memory;
}

static void bind_invariant(const Invariants *invariants, Invariant *invariant) {
    NullableDatum *value = &invariant->value;
    int16 length;
    bool by_value;

    *value = evaluate(invariants, invariant);
    get_typlenbyval(exprType((Node *)invariant->source), &length, &by_value);

    MemoryContext caller = MemoryContextSwitchTo(by_value ? CurrentMemoryContext : memory_for(invariants, invariant));

    if (!value->isnull && length == -1)
        value->value = PointerGetDatum(IsA(invariant->source, Const) ? PG_DETOAST_DATUM(value->value)
                                                                     : PG_DETOAST_DATUM_COPY(value->value));
    else if (!value->isnull)
        value->value = datumCopy(value->value, by_value, length);
    if (invariant->is_list && !value->isnull) {
        list_hash(invariant->list, value->value);
    } else if (OidIsValid(invariant->zoned_type) && !value->isnull) {
        bind_zoned(invariants->library, invariant);
    } else if (invariant->zone != NO_ZONE && !value->isnull) {
        bind_zone(invariants->library, invariant);
    } else {
        heapscan_value constant = glue_constant(value->value, value->isnull, invariant->type, length, by_value);

        CALL(heapscan_scan_bind, invariants->library, invariant->node, &constant);
    }
    MemoryContextSwitchTo(caller);
    invariant->status = INVARIANT_BOUND;
}

void bind_invariants(Invariants *invariants, int needed_at_once) {
    bool are_settled = true;
    ListCell *cell;

    foreach (cell, invariants->all) {
        Invariant *invariant = lfirst(cell);

        if (invariant->status == INVARIANT_ALLOWED || invariant->status == INVARIANT_BOUND)
            continue;

        bool is_safe =
            foreach_current_index(cell) < needed_at_once || invariant->has_succeeded ||
            cannot_fail(invariant->source, invariants->node->ps_ExprContext) ||
            (is_awaited(invariants, invariant) && (!invariant->runs_ahead || succeeds_on_trial(invariants, invariant)));

        if (!is_safe)
            are_settled = false;
        else if (invariant->is_list)
            invariant->status = INVARIANT_ALLOWED;
        else
            bind_invariant(invariants, invariant);
    }
    invariants->are_settled = are_settled;
}

static bool is_worth_hashing(const Invariants *invariants, Invariant *invariant, int undecided_count) {
    HashedList *list = invariant->list;

    /* The server would hash a long constant list for its first row too. */
    if (IsA(invariant->source, Const) || !setting_adaptive)
        return true;
    list->rows_waited += undecided_count;
    if (list->rows_waited < ROWS_WORTH_A_LIST)
        return false;
    if (!list->has_due_time)
        list_set_due_time(list, evaluate(invariants, invariant));
    return list_is_due(list);
}

bool bind_awaited_lists(Invariants *invariants, int undecided_count) {
    bool has_bound = false;
    ListCell *cell;

    foreach (cell, invariants->all) {
        Invariant *invariant = lfirst(cell);
        const HashedList *list = invariant->list;

        if (invariant->status != INVARIANT_ALLOWED || !is_awaited(invariants, invariant))
            continue;
        if (!list->is_made && !is_worth_hashing(invariants, invariant, undecided_count))
            continue;
        if (!list->is_made)
            bind_invariant(invariants, invariant);
        if (list->hashed != NULL)
            CALL(heapscan_scan_use_list, invariants->library, invariant->node, list->hashed);
        invariant->status = INVARIANT_BOUND;
        has_bound = true;
    }
    return has_bound;
}

void unbind_invariants(Invariants *invariants, bool parameters_too) {
    ListCell *cell;

    foreach (cell, invariants->all) {
        Invariant *invariant = lfirst(cell);
        bool holds = invariant->is_fixed || (!invariant->is_stable && !parameters_too);

        if (holds && (invariant->status == INVARIANT_BOUND || IsA(invariant->source, Const)))
            continue;
        CALL(heapscan_scan_unbind, invariants->library, invariant->node);
        if (invariant->memory != NULL)
            MemoryContextReset(invariant->memory);
        invariant->status = INVARIANT_UNBOUND;
        invariant->has_succeeded = false;
        invariant->was_tried = false;
        if (invariant->is_list && !invariant->is_fixed)
            list_forget(invariant->list);
        invariants->are_settled = false;
    }
}
