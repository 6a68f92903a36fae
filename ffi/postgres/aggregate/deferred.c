#include "aggregate/deferred.h"

#include "executor/executor.h"

#include "glue/slots.h"

void deferred_init(Deferred *deferred, Grouping *whole, const Agg *aggregate) {
    PlanState *node = &whole->node->ss.ps;
    PlanState *sort = outerPlanState(whole->server);
    TupleDesc descriptor = ExecGetResultType(sort);

    *deferred = (Deferred){.whole = whole, .sort = sort};
    deferred->is_same_group = execTuplesMatchPrepare(descriptor, aggregate->numCols, aggregate->grpColIdx,
                                                     aggregate->grpOperators, aggregate->grpCollations, node);
    deferred->first_row = ExecInitExtraTupleSlot(node->state, descriptor, &TTSOpsMinimalTuple);
}

void deferred_start(Deferred *deferred) {
    TupleTableSlot *row = ExecProcNode(deferred->sort);

    deferred->next = TupIsNull(row) ? NULL : row;
}

static void add_rows_of_group(Deferred *deferred) {
    ExprContext *context = deferred->whole->node->ss.ps.ps_ExprContext;
    MemoryContext caller = CurrentMemoryContext;
    TupleTableSlot *row = deferred->next;

    context->ecxt_innertuple = deferred->first_row;
    context->ecxt_outertuple = row;
    do {
        MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
        grouping_add_row(deferred->single);
        MemoryContextSwitchTo(caller);
        free_row_garbage(context);
        row = context->ecxt_outertuple = ExecProcNode(deferred->sort);
    } while (!TupIsNull(row) && ExecQual(deferred->is_same_group, context));
    deferred->next = TupIsNull(row) ? NULL : row;
}

void deferred_take_group(Deferred *deferred, uint32 group) {
    ExprContext *context = deferred->whole->node->ss.ps.ps_ExprContext;

    if (deferred->single == NULL)
        deferred->single = make_single_grouping(deferred->whole);
    ExecCopySlot(deferred->first_row, deferred->next);
    grouping_start(deferred->single, INTAKE_ALL);
    if (group != HEAPSCAN_NO_GROUP) {
        MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

        grouping_copy_group(deferred->single, deferred->whole, group);
        MemoryContextSwitchTo(caller);
    }
    add_rows_of_group(deferred);
    grouping_finish(deferred->single);
}

NullableDatum deferred_output(Deferred *deferred, int number) {
    NullableDatum column;

    if (number >= deferred->whole->column_count)
        return grouping_output(deferred->single, 0, number);
    column.value = slot_getattr(deferred->first_row, deferred->whole->outputs[number].input_column + 1, &column.isnull);
    return column;
}

void deferred_end(Deferred *deferred) {
    if (deferred->single != NULL)
        grouping_release(deferred->single);
}
