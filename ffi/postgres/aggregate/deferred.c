#include "aggregate/deferred.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "internals/aggregate_node.h"

/* Two slots of a set, and the header of a copy. */
#define SET_BYTES_PER_VALUE 48

void deferred_init(Deferred *deferred, Grouping *whole, const Agg *aggregate) {
    PlanState *node = &whole->node->ss.ps;
    PlanState *sort = outerPlanState(whole->server);
    TupleDesc descriptor = ExecGetResultType(sort);

    *deferred = (Deferred){.whole = whole, .sort = sort};
    deferred->is_same_group = execTuplesMatchPrepare(descriptor, aggregate->numCols, aggregate->grpColIdx,
                                                     aggregate->grpOperators, aggregate->grpCollations, node);
    deferred->first_row = ExecInitExtraTupleSlot(node->state, descriptor, &TTSOpsMinimalTuple);
}

/* Words sort so fast by themselves that a second sort costs less than ordering whole rows by them. */
static bool has_presorted_call_on_bytes(const Grouping *whole) {
    for (Transition *each = whole->transitions; each < whole->transitions + whole->transition_count; each++)
        if (each->distinct != NULL && is_presorted(each->call) && !each->distinct->type.is_word)
            return true;
    return false;
}

/* Sorting by the keys alone and then hashing a group's values is much faster, unless those must be sorted after all. */
void deferred_choose_order(Deferred *deferred, const Sort *planned, int key_columns) {
    const Grouping *whole = deferred->whole;
    double rows_of_group = planned->plan.plan_rows / Max(heapscan_groups_count(whole->table->groups), 1);
    double set_bytes = rows_of_group * (SET_BYTES_PER_VALUE * whole->distinct_count + planned->plan.plan_width);

    deferred->sorts_within_groups = has_presorted_call_on_bytes(whole) && set_bytes > work_mem * 1024.0;
    set_sorted_columns(whole->server, deferred->sorts_within_groups ? planned->numCols : key_columns);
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

static void note_order(const Deferred *deferred) {
    const Grouping *single = deferred->single;

    for (Transition *each = single->transitions; each < single->transitions + single->transition_count; each++)
        if (each->distinct != NULL)
            each->distinct->comes_in_order = deferred->sorts_within_groups && is_presorted(each->call);
}

void deferred_take_group(Deferred *deferred, uint32 group) {
    ExprContext *context = deferred->whole->node->ss.ps.ps_ExprContext;

    if (deferred->single == NULL)
        deferred->single = make_single_grouping(deferred->whole);
    ExecCopySlot(deferred->first_row, deferred->next);
    grouping_start(deferred->single, INTAKE_ALL);
    note_order(deferred);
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
