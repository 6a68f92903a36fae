#include "aggregate/group_order.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"

void order_init(GroupOrder *order, Grouping *grouping, const Sort *plan) {
    ScanState *node = &grouping->node->ss;
    /* A Sort may leave out keys that the quals fix, and go on with a DISTINCT call's argument. */
    int count = plan != NULL ? Min(grouping->key_count, plan->numCols) : 0;

    *order = (GroupOrder){.grouping = grouping, .count = count};
    if (count == 0)
        return;

    TupleDesc descriptor = CreateTemplateTupleDesc(count + 1);

    order->plan = plan;
    order->keys = palloc(count * sizeof(int));
    order->columns = palloc(count * sizeof(AttrNumber));
    order->comparators = palloc0(count * sizeof(SortSupportData));
    for (int i = 0; i < count; i++) {
        SortSupport comparator = &order->comparators[i];
        int key = 0;

        /* The planner has checked that the Sort starts with the keys, in some order. */
        while (grouping->outputs[key].input_column != plan->sortColIdx[i] - 1)
            key++;
        order->keys[i] = key;
        order->columns[i] = i + 1;
        comparator->ssup_cxt = CurrentMemoryContext;
        comparator->ssup_collation = plan->collations[i];
        comparator->ssup_nulls_first = plan->nullsFirst[i];
        PrepareSortSupportFromOrderingOp(plan->sortOperators[i], comparator);
        TupleDescCopyEntry(descriptor, i + 1, node->ss_ScanTupleSlot->tts_tupleDescriptor, key + 1);
    }
    TupleDescInitEntry(descriptor, count + 1, NULL, OIDOID, -1, 0);
    order->unsorted = ExecInitExtraTupleSlot(node->ps.state, descriptor, &TTSOpsVirtual);
    order->sorted = ExecInitExtraTupleSlot(node->ps.state, descriptor, &TTSOpsMinimalTuple);
}

static void sort_groups(GroupOrder *order) {
    Grouping *grouping = order->grouping;
    heapscan_groups *groups = grouping->table->groups;
    int count = order->count;
    TupleTableSlot *row = order->unsorted;
    MemoryContext caller = MemoryContextSwitchTo(grouping->budget.query);

    order->sort =
        tuplesort_begin_heap(row->tts_tupleDescriptor, count, order->columns, order->plan->sortOperators,
                             order->plan->collations, order->plan->nullsFirst, work_mem, NULL, TUPLESORT_NONE);
    for (uint32 group = HEAPSCAN_NO_GROUP; (group = heapscan_groups_next(groups, group)) != HEAPSCAN_NO_GROUP;) {
        CHECK_FOR_INTERRUPTS();
        ExecClearTuple(row);
        for (int i = 0; i < count; i++) {
            NullableDatum key = grouping_output(grouping, group, order->keys[i]);

            row->tts_values[i] = key.value;
            row->tts_isnull[i] = key.isnull;
        }
        row->tts_values[count] = ObjectIdGetDatum(group);
        row->tts_isnull[count] = false;
        tuplesort_puttupleslot(order->sort, ExecStoreVirtualTuple(row));
    }
    tuplesort_performsort(order->sort);
    MemoryContextSwitchTo(caller);
}

void order_start(GroupOrder *order) {
    order_end(order);
    order->group = HEAPSCAN_NO_GROUP;
    order->has_group = true;
    if (order->plan != NULL)
        sort_groups(order);
    if (order->grouping->table != NULL)
        order_advance(order);
}

void order_advance(GroupOrder *order) {
    const Grouping *grouping = order->grouping;

    if (order->sort != NULL) {
        order->has_group = tuplesort_gettupleslot(order->sort, true, false, order->sorted, NULL);
        if (order->has_group) {
            slot_getallattrs(order->sorted);
            order->group = DatumGetObjectId(order->sorted->tts_values[order->count]);
        }
    } else {
        order->group =
            grouping->table ? heapscan_groups_next(grouping->table->groups, order->group) : HEAPSCAN_NO_GROUP;
        order->has_group = order->group != HEAPSCAN_NO_GROUP;
    }
}

void order_end(GroupOrder *order) {
    if (order->sort == NULL)
        return;
    ExecClearTuple(order->sorted);
    tuplesort_end(order->sort);
    order->sort = NULL;
}

int order_compare(GroupOrder *order, TupleTableSlot *row) {
    /* A comparison may decompress. */
    MemoryContext caller = MemoryContextSwitchTo(order->grouping->node->ss.ps.ps_ExprContext->ecxt_per_tuple_memory);
    int sign = 0;

    for (int i = 0; sign == 0 && i < order->count; i++) {
        bool is_null;
        Datum value = slot_getattr(row, order->plan->sortColIdx[i], &is_null);

        sign = ApplySortComparator(order->sorted->tts_values[i], order->sorted->tts_isnull[i], value, is_null,
                                   &order->comparators[i]);
    }
    MemoryContextSwitchTo(caller);
    return sign;
}
