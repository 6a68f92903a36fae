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
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "settings.h"
#include "translate/zone_spans.h"
#include "translate/zones.h"

/* Hashing a list costs about as much as the server's search of it does for this many rows. */
#define ROWS_WORTH_A_LIST 16
/* A cancel is honoured after each so many items. */
#define ITEMS_AT_A_TIME 256

static bool is_fixed(const Invariant *invariant) {
    return IsA(invariant->source, Const) && !invariant->is_stable;
}

void invariants_init(Invariants *invariants, List *all, heapscan_scan *library, PlanState *node) {
    int jit_flags = node->state->es_jit_flags;
    ListCell *cell;

    invariants->all = all;
    invariants->library = library;
    invariants->node = node;
    /* What is evaluated once is not worth compiling. */
    node->state->es_jit_flags = 0;
    foreach (cell, all) {
        Invariant *invariant = lfirst(cell);

        invariants->have_stable |= invariant->is_stable;
        if (!IsA(invariant->source, Const))
            invariant->state = ExecInitExpr(invariant->source, node);
    }
    node->state->es_jit_flags = jit_flags;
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

static void bind_list(heapscan_scan *library, const Invariant *invariant) {
    ArrayType *array = DatumGetArrayTypeP(invariant->value.value);
    int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));

    /* Such a list stays unbound, and the server evaluates each row that reaches it. */
    if (count > HEAPSCAN_MAX_LIST_LENGTH)
        return;

    size_t size = heapscan_list_size(count);
    ArrayIterator iterator = array_create_iterator(array, 0, NULL);
    heapscan_list *list;
    int16 length;
    bool by_value;

    get_typlenbyval(ARR_ELEMTYPE(array), &length, &by_value);
    CALL(heapscan_list_init, palloc(size), size, invariant->operand_type, invariant->item_type, count, &list);
    for (int left = count; left > 0; left -= ITEMS_AT_A_TIME) {
        heapscan_value items[ITEMS_AT_A_TIME];
        NullableDatum item;
        int taken = 0;

        CHECK_FOR_INTERRUPTS();
        while (taken < ITEMS_AT_A_TIME && array_iterate(iterator, &item.value, &item.isnull))
            items[taken++] = glue_constant(item.value, item.isnull, invariant->item_type, length, by_value);
        CALL(heapscan_list_add, list, items, taken);
    }
    CALL(heapscan_scan_use_list, library, invariant->node, list);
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

/* A constant outlives rescans, so that a long list is hashed once. */
static MemoryContext memory_for(const Invariants *invariants, Invariant *invariant) {
    MemoryContext query = invariants->node->state->es_query_cxt;

    if (is_fixed(invariant))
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
        value->value =
            PointerGetDatum(is_fixed(invariant) ? PG_DETOAST_DATUM(value->value) : PG_DETOAST_DATUM_COPY(value->value));
    else if (!value->isnull)
        value->value = datumCopy(value->value, by_value, length);
    if (invariant->is_list && !value->isnull) {
        bind_list(invariants->library, invariant);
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

        bool is_safe = foreach_current_index(cell) < needed_at_once || invariant->has_succeeded ||
                       cannot_fail(invariant->source, invariants->node->ps_ExprContext) ||
                       (is_awaited(invariants, invariant) && !invariant->runs_ahead);

        if (!is_safe)
            are_settled = false;
        else if (invariant->is_list)
            invariant->status = INVARIANT_ALLOWED;
        else
            bind_invariant(invariants, invariant);
    }
    invariants->are_settled = are_settled;
}

bool bind_awaited_lists(Invariants *invariants, int undecided_count) {
    bool has_bound = false;
    ListCell *cell;

    foreach (cell, invariants->all) {
        Invariant *list = lfirst(cell);

        if (list->status != INVARIANT_ALLOWED || !is_awaited(invariants, list))
            continue;
        list->rows_waited += undecided_count;
        /* The server would hash a long constant list for its first row too. */
        if (list->rows_waited >= ROWS_WORTH_A_LIST || is_fixed(list) || !setting_adaptive) {
            bind_invariant(invariants, list);
            has_bound = true;
        }
    }
    return has_bound;
}

void unbind_invariants(Invariants *invariants, bool parameters_too) {
    ListCell *cell;

    foreach (cell, invariants->all) {
        Invariant *invariant = lfirst(cell);
        bool is_current = invariant->status == INVARIANT_BOUND && !invariant->is_stable && !parameters_too;

        if (is_fixed(invariant) || is_current)
            continue;
        CALL(heapscan_scan_unbind, invariants->library, invariant->node);
        if (invariant->memory != NULL)
            MemoryContextReset(invariant->memory);
        invariant->status = INVARIANT_UNBOUND;
        invariant->has_succeeded = false;
        invariant->rows_waited = 0;
        invariants->are_settled = false;
    }
}
