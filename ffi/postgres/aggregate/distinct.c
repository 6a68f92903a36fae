#include "aggregate/distinct.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "aggregate/datums.h"

static const SortGroupClause *operators_of(const Distinct *distinct) {
    return linitial_node(SortGroupClause, distinct->call->aggdistinct);
}

Distinct *make_distinct(const Aggref *call, bool is_grouped, bool is_ordered, Budget *budget) {
    Distinct *distinct = palloc(sizeof(Distinct));
    heapscan_type *types = palloc(2 * sizeof(heapscan_type));

    *distinct = (Distinct){.call = call,
                           .is_grouped = is_grouped,
                           .type = distinct_type_of(call),
                           .collation = exprCollation((Node *)first_argument(call)),
                           .memory = budget->query,
                           .last = {.isnull = true},
                           .earlier_group = HEAPSCAN_NO_GROUP};
    get_typlenbyval(exprType((Node *)first_argument(call)), &distinct->length, &distinct->by_value);
    fmgr_info(get_opcode(operators_of(distinct)->eqop), &distinct->equality);
    types[0] = HEAPSCAN_TYPE_OID;
    types[is_grouped] = distinct->type;
    if (!is_ordered)
        distinct->table = make_table(budget, types, 1 + is_grouped, 0);
    return distinct;
}

static Novelty look_up_in_table(const Distinct *distinct, uint32 group, Datum value) {
    heapscan_value keys[2] = {{.kind = HEAPSCAN_VALUE_WORD, .word = group}};
    heapscan_value *key = &keys[distinct->is_grouped];
    uint32 entry = HEAPSCAN_NO_GROUP;
    bool is_first = false;

    if (is_long_value(distinct->type, value))
        return VALUE_UNKNOWN;
    *key = value_of_datum(distinct->type, (NullableDatum){.value = value});
    /* A numeric that is too long only by its zeros equals a short one. Any other equals none in the table. */
    if (!table_place(distinct->table, keys, &entry, &is_first)) {
        *key = value_of_datum(distinct->type, (NullableDatum){.value = DirectFunctionCall1(numeric_trim_scale, value)});
        table_place(distinct->table, keys, &entry, &is_first);
    }
    return entry == HEAPSCAN_NO_GROUP ? VALUE_UNKNOWN : is_first ? VALUE_NEW : VALUE_SEEN;
}

static void forget_last(Distinct *distinct) {
    if (!distinct->last.isnull && !distinct->by_value)
        pfree(DatumGetPointer(distinct->last.value));
    distinct->last.isnull = true;
}

/* In their order, equal values come together. */
static bool differs_from_last(Distinct *distinct, Datum value) {
    if (!distinct->last.isnull &&
        DatumGetBool(FunctionCall2Coll(&distinct->equality, distinct->collation, distinct->last.value, value)))
        return false;
    forget_last(distinct);

    MemoryContext caller = MemoryContextSwitchTo(distinct->memory);

    distinct->last = (NullableDatum){.value = datumCopy(value, distinct->by_value, distinct->length)};
    MemoryContextSwitchTo(caller);
    return true;
}

static bool came_earlier(const Distinct *distinct, Datum value) {
    return distinct->earlier_group != HEAPSCAN_NO_GROUP &&
           look_up_in_table(distinct->earlier, distinct->earlier_group, value) == VALUE_SEEN;
}

Novelty distinct_look_up(Distinct *distinct, uint32 group, Datum value) {
    Novelty novelty = distinct->table != NULL              ? look_up_in_table(distinct, group, value)
                      : differs_from_last(distinct, value) ? VALUE_NEW
                                                           : VALUE_SEEN;

    return novelty == VALUE_NEW && came_earlier(distinct, value) ? VALUE_SEEN : novelty;
}

void distinct_put_off(Distinct *distinct, Datum value) {
    Assert(!distinct->is_grouped);
    if (distinct->sort == NULL) {
        MemoryContext caller = MemoryContextSwitchTo(distinct->memory);
        const Node *argument = (Node *)first_argument(distinct->call);

        distinct->sort = tuplesort_begin_datum(exprType(argument), operators_of(distinct)->sortop, distinct->collation,
                                               false, work_mem, NULL, TUPLESORT_NONE);
        MemoryContextSwitchTo(caller);
    }
    tuplesort_putdatum(distinct->sort, value, false);
}

/* The value is valid until the next call, or until the current memory context is reset. */
static bool next_sorted(Distinct *distinct, Datum *value) {
    bool is_null;

#if PG_VERSION_NUM >= 160000
    return tuplesort_getdatum(distinct->sort, true, false, value, &is_null, NULL);
#else
    return tuplesort_getdatum(distinct->sort, true, value, &is_null, NULL);
#endif
}

void distinct_finish(Distinct *distinct, MemoryContext scratch, void (*take)(void *, Datum), void *context) {
    if (distinct->sort != NULL) {
        MemoryContext caller = MemoryContextSwitchTo(scratch);
        Datum value;

        tuplesort_performsort(distinct->sort);
        while (next_sorted(distinct, &value)) {
            CHECK_FOR_INTERRUPTS();
            if (differs_from_last(distinct, value) && !came_earlier(distinct, value))
                take(context, value);
            MemoryContextReset(scratch);
        }
        MemoryContextSwitchTo(caller);
    }
    distinct_reset(distinct);
}

void distinct_reset(Distinct *distinct) {
    forget_last(distinct);
    if (distinct->sort != NULL)
        tuplesort_end(distinct->sort);
    distinct->sort = NULL;
}
