/*
 * Evaluating operands, never before the server would have.
 *
 * An operand may fail: a subquery may return two rows, a stable function may raise an error. So one
 * that is not known to be safe stays unbound. Rows that reach it come back undecided and the server
 * evaluates them, operand and all. Once it has, evaluating the operand again is safe.
 */
#include "scan/filter.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "translate/zones.h"

static bool cannot_fail(const Expr *source, const ExprContext *context) {
    if (!IsA(source, Param))
        return IsA(source, Const);

    const Param *parameter = (const Param *)source;
    ParamListInfo external = context->ecxt_param_list_info;

    if (parameter->paramkind == PARAM_EXEC)
        return context->ecxt_param_exec_vals[parameter->paramid].execPlan == NULL;
    return external && external->paramFetch == NULL && parameter->paramid <= external->numParams;
}

static bool is_awaited(const Filter *filter, const Operand *operand) {
    bool awaited = operand->status == OPERAND_AWAITED;

    if (operand->node != HEAPSCAN_NO_ARGUMENT)
        CALL(heapscan_scan_awaits, filter->scan, operand->node, &awaited);
    return awaited && !operand->runs_ahead;
}

static NullableDatum evaluate(Filter *filter, PlanState *node, Operand *operand) {
    NullableDatum result;

    if (IsA(operand->source, Const))
        return (NullableDatum){((Const *)operand->source)->constvalue, ((Const *)operand->source)->constisnull};
    if (operand->state == NULL) {
        MemoryContext caller = MemoryContextSwitchTo(node->state->es_query_cxt);

        operand->state = ExecInitExpr(operand->source, node);
        MemoryContextSwitchTo(caller);
    }
    result.value = ExecEvalExprSwitchContext(operand->state, filter->context, &result.isnull);
    return result;
}

static void bind_list(Filter *filter, const Operand *operand) {
    ArrayType *array = DatumGetArrayTypeP(operand->value.value);
    int16 length;
    bool by_value, *nulls;
    char alignment;
    Datum *datums;
    int count;

    /* Such a list stays unbound, and the server evaluates each row that reaches it. */
    if (ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) > HEAPSCAN_MAX_LIST_LENGTH)
        return;
    get_typlenbyvalalign(ARR_ELEMTYPE(array), &length, &by_value, &alignment);
    deconstruct_array(array, ARR_ELEMTYPE(array), length, by_value, alignment, &datums, &nulls, &count);

    heapscan_value *items = palloc(count * sizeof(*items));
    size_t size = heapscan_scan_list_size(count);

    for (int i = 0; i < count; i++)
        items[i] = glue_value(datums[i], nulls[i], length, by_value);
    CALL(heapscan_scan_bind_list, filter->scan, operand->node, items, count, palloc(size), size);
    pfree(items);
    pfree(datums);
    pfree(nulls);
}

static void bind_zoned(Filter *filter, const Operand *operand) {
    int64 microseconds;

    /* Otherwise it stays unbound, like a list that is too long. */
    if (cross_time_zone(operand->zoned_type, operand->value.value, &microseconds))
        CALL(heapscan_scan_bind, filter->scan, operand->node,
             &(heapscan_value){.kind = HEAPSCAN_VALUE_WORD, .word = microseconds});
}

static void bind_operand(Filter *filter, PlanState *node, Operand *operand) {
    NullableDatum *value = &operand->value;
    int16 length;
    bool by_value;

    *value = evaluate(filter, node, operand);
    get_typlenbyval(exprType((Node *)operand->source), &length, &by_value);

    /* A constant outlives rescans, so that a long list is sorted once. */
    MemoryContext caller =
        MemoryContextSwitchTo(IsA(operand->source, Const) ? node->state->es_query_cxt : filter->operand_memory);

    if (!value->isnull)
        value->value = length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(value->value))
                                    : datumCopy(value->value, by_value, length);
    if (operand->is_list && !value->isnull) {
        bind_list(filter, operand);
    } else if (OidIsValid(operand->zoned_type) && !value->isnull) {
        bind_zoned(filter, operand);
    } else if (operand->node != HEAPSCAN_NO_ARGUMENT) {
        heapscan_value constant = glue_value(value->value, value->isnull, length, by_value);

        CALL(heapscan_scan_bind, filter->scan, operand->node, &constant);
    }
    MemoryContextSwitchTo(caller);
    operand->status = OPERAND_BOUND;
}

void bind_operands(Filter *filter, PlanState *node) {
    bool all_bound = true;
    ListCell *cell;

    if (filter->operand_memory == NULL)
        filter->operand_memory =
            AllocSetContextCreate(node->state->es_query_cxt, "heapscan operands", ALLOCSET_START_SMALL_SIZES);
    foreach (cell, filter->translator.operands) {
        Operand *operand = lfirst(cell);
        bool needed_now = foreach_current_index(cell) < filter->first_qual_operands;

        if (operand->status == OPERAND_BOUND)
            continue;
        if (needed_now || cannot_fail(operand->source, filter->context) || is_awaited(filter, operand))
            bind_operand(filter, node, operand);
        else
            all_bound = false;
    }
    filter->all_bound = all_bound;
}

void unbind_operands(Filter *filter) {
    ListCell *cell;

    if (filter->operand_memory == NULL)
        return;
    foreach (cell, filter->translator.operands) {
        Operand *operand = lfirst(cell);

        if (IsA(operand->source, Const))
            continue;
        if (operand->node != HEAPSCAN_NO_ARGUMENT)
            CALL(heapscan_scan_unbind, filter->scan, operand->node);
        operand->status = OPERAND_UNBOUND;
        filter->all_bound = false;
    }
    MemoryContextReset(filter->operand_memory);
}
