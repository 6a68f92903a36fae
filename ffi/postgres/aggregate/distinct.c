#include "aggregate/distinct.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "aggregate/datums.h"

Distinct *make_distinct(const Aggref *call, bool is_grouped, Budget *budget, EState *estate) {
    Distinct *distinct = palloc(sizeof(Distinct));
    heapscan_type *types = palloc(2 * sizeof(heapscan_type));

    *distinct = (Distinct){.call = call, .estate = estate, .is_grouped = is_grouped, .type = distinct_type_of(call)};
    types[0] = HEAPSCAN_TYPE_OID;
    types[is_grouped] = distinct->type;
    distinct->table = make_table(budget, types, 1 + is_grouped, 0);
    return distinct;
}

bool distinct_admits(Distinct *distinct, uint32 group, Datum value) {
    heapscan_value keys[2] = {{.kind = HEAPSCAN_VALUE_WORD, .word = group}};
    heapscan_value *key = &keys[distinct->is_grouped];
    uint32 entry = HEAPSCAN_NO_GROUP;
    bool is_first = false;

    *key = value_of_datum(distinct->type, (NullableDatum){.value = value});
    /* A numeric that is too long only by its zeros equals a short one. Any other equals none in the table. */
    if (!table_place(distinct->table, keys, &entry, &is_first)) {
        *key = value_of_datum(distinct->type, (NullableDatum){.value = DirectFunctionCall1(numeric_trim_scale, value)});
        table_place(distinct->table, keys, &entry, &is_first);
    }
    if (entry == HEAPSCAN_NO_GROUP)
        distinct_put_off(distinct, group, value);
    return is_first;
}

static void begin_sort(Distinct *distinct) {
    MemoryContext caller = MemoryContextSwitchTo(distinct->estate->es_query_cxt);
    const Node *argument = (Node *)first_argument(distinct->call);
    Oid order = linitial_node(SortGroupClause, distinct->call->aggdistinct)->sortop;
    Oid collation = exprCollation(argument);

    if (distinct->is_grouped && distinct->unsorted == NULL) {
        TupleDesc pair = CreateTemplateTupleDesc(2);

        TupleDescInitEntry(pair, 1, NULL, INT4OID, -1, 0);
        TupleDescInitEntry(pair, 2, NULL, exprType(argument), -1, 0);
        distinct->unsorted = ExecInitExtraTupleSlot(distinct->estate, pair, &TTSOpsVirtual);
        distinct->sorted = ExecInitExtraTupleSlot(distinct->estate, pair, &TTSOpsMinimalTuple);
    }
    if (distinct->is_grouped)
        distinct->sort = tuplesort_begin_heap(distinct->unsorted->tts_tupleDescriptor, 2, (AttrNumber[]){1, 2},
                                              (Oid[]){Int4LessOperator, order}, (Oid[]){InvalidOid, collation},
                                              (bool[]){false, false}, work_mem, NULL, TUPLESORT_NONE);
    else
        distinct->sort =
            tuplesort_begin_datum(exprType(argument), order, collation, false, work_mem, NULL, TUPLESORT_NONE);
    MemoryContextSwitchTo(caller);
}

void distinct_put_off(Distinct *distinct, uint32 group, Datum value) {
    if (distinct->sort == NULL)
        begin_sort(distinct);
    if (!distinct->is_grouped) {
        tuplesort_putdatum(distinct->sort, value, false);
        return;
    }

    TupleTableSlot *pair = ExecClearTuple(distinct->unsorted);

    pair->tts_values[0] = Int32GetDatum(group);
    pair->tts_values[1] = value;
    memset(pair->tts_isnull, false, 2);
    tuplesort_puttupleslot(distinct->sort, ExecStoreVirtualTuple(pair));
}

/* The value is valid until the next call, or until the current memory context is reset. */
static bool next_sorted(Distinct *distinct, uint32 *group, Datum *value) {
    bool is_null;

    if (!distinct->is_grouped)
#if PG_VERSION_NUM >= 160000
        return tuplesort_getdatum(distinct->sort, true, false, value, &is_null, NULL);
#else
        return tuplesort_getdatum(distinct->sort, true, value, &is_null, NULL);
#endif
    if (!tuplesort_gettupleslot(distinct->sort, true, false, distinct->sorted, NULL))
        return false;
    *value = slot_getattr(distinct->sorted, 2, &is_null);
    *group = DatumGetInt32(distinct->sorted->tts_values[0]);
    return true;
}

void distinct_finish(Distinct *distinct, MemoryContext scratch, void (*take)(void *, uint32, Datum), void *context) {
    if (distinct->sort == NULL)
        return;

    const Node *argument = (Node *)first_argument(distinct->call);
    Oid collation = exprCollation(argument);
    MemoryContext caller = MemoryContextSwitchTo(distinct->estate->es_query_cxt);
    uint32 group = 0, last_group = 0;
    Datum value, last = 0;
    bool has_last = false, by_value;
    int16 length;
    FmgrInfo equality;

    get_typlenbyval(exprType(argument), &length, &by_value);
    fmgr_info(get_opcode(linitial_node(SortGroupClause, distinct->call->aggdistinct)->eqop), &equality);
    tuplesort_performsort(distinct->sort);
    for (MemoryContextSwitchTo(scratch); next_sorted(distinct, &group, &value); MemoryContextReset(scratch)) {
        CHECK_FOR_INTERRUPTS();
        if (has_last && group == last_group && DatumGetBool(FunctionCall2Coll(&equality, collation, last, value)))
            continue;
        take(context, group, value);
        if (has_last && !by_value)
            pfree(DatumGetPointer(last));
        MemoryContextSwitchTo(distinct->estate->es_query_cxt);
        last = datumCopy(value, by_value, length);
        MemoryContextSwitchTo(scratch);
        last_group = group;
        has_last = true;
    }
    if (has_last && !by_value)
        pfree(DatumGetPointer(last));
    MemoryContextSwitchTo(caller);
    distinct_drop_sort(distinct);
}

void distinct_drop_sort(Distinct *distinct) {
    if (distinct->sorted != NULL)
        ExecClearTuple(distinct->sorted);
    if (distinct->sort != NULL)
        tuplesort_end(distinct->sort);
    distinct->sort = NULL;
}
