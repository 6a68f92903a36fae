#include "aggregate/distinct.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "aggregate/datums.h"
#include "internals/slots.h"

static const SortGroupClause *operators_of(const Distinct *distinct) {
    return linitial_node(SortGroupClause, distinct->call->aggdistinct);
}

Distinct *make_distinct(const Aggref *call, bool is_grouped, int sort_kilobytes, Budget *budget) {
    Distinct *distinct = palloc(sizeof(Distinct));
    ValueType *type = &distinct->type;
    const Node *argument = (Node *)first_argument(call);
    heapscan_type *key_types = palloc(2 * sizeof(heapscan_type));

    *distinct = (Distinct){.call = call,
                           .type = {.library = distinct_type_of(call), .collation = exprCollation(argument)},
                           .is_grouped = is_grouped,
                           .memory = budget->query,
                           .sort_kilobytes = sort_kilobytes,
                           .kept = {.isnull = true},
                           .earlier_group = HEAPSCAN_NO_GROUP};
    get_typlenbyval(exprType(argument), &type->length, &type->by_value);
    type->is_word = type->by_value && type->library != HEAPSCAN_TYPE_FLOAT4 && type->library != HEAPSCAN_TYPE_FLOAT8;
    fmgr_info(get_opcode(operators_of(distinct)->eqop), &type->equality);
    key_types[0] = HEAPSCAN_TYPE_OID;
    key_types[is_grouped] = type->library;
    distinct->table = make_table(budget, key_types, 1 + is_grouped, 0);
    return distinct;
}

Distinct *make_deferred_distinct(Distinct *earlier, Size set_bytes) {
    Distinct *distinct = palloc(sizeof(Distinct));

    *distinct = (Distinct){.call = earlier->call,
                           .type = earlier->type,
                           .memory = earlier->memory,
                           .sort_kilobytes = earlier->sort_kilobytes,
                           .kept = {.isnull = true},
                           .set = make_value_set(&earlier->type, set_bytes),
                           .earlier = earlier,
                           .earlier_group = HEAPSCAN_NO_GROUP};
    return distinct;
}

static inline bool is_long(const Distinct *distinct, Datum value) {
    return !distinct->type.by_value && is_long_value(distinct->type.library, value);
}

static Novelty look_up_in_table(const Distinct *distinct, uint32 group, Datum value) {
    heapscan_value keys[2] = {{.kind = HEAPSCAN_VALUE_WORD, .word = group}};
    heapscan_value *key = &keys[distinct->is_grouped];
    uint32 entry = HEAPSCAN_NO_GROUP;
    bool is_first = false;

    *key = value_of_datum(distinct->type.library, (NullableDatum){.value = value});
    /* A numeric that is too long only by its zeros equals a short one. Any other equals none in the table. */
    if (!table_place(distinct->table, keys, &entry, &is_first)) {
        *key = value_of_datum(distinct->type.library,
                              (NullableDatum){.value = DirectFunctionCall1(numeric_trim_scale, value)});
        table_place(distinct->table, keys, &entry, &is_first);
    }
    return entry == HEAPSCAN_NO_GROUP ? VALUE_UNKNOWN : is_first ? VALUE_NEW : VALUE_SEEN;
}

static bool came_earlier(const Distinct *distinct, Datum value, uint32 hash) {
    Distinct *earlier = distinct->earlier;
    uint32 group = distinct->earlier_group;

    if (group == HEAPSCAN_NO_GROUP)
        return false;
    if (unlikely(earlier->bloom == NULL))
        earlier->bloom = make_bloom(earlier->table, &earlier->type);
    return bloom_may_have(earlier->bloom, group, hash) && look_up_in_table(earlier, group, value) == VALUE_SEEN;
}

static void drop_kept(Distinct *distinct) {
    if (!distinct->kept.isnull && !distinct->type.by_value)
        pfree(DatumGetPointer(distinct->kept.value));
    distinct->kept.isnull = true;
}

static void keep(Distinct *distinct, Datum value) {
    MemoryContext caller = MemoryContextSwitchTo(distinct->memory);

    drop_kept(distinct);
    distinct->kept = (NullableDatum){.value = datumCopy(value, distinct->type.by_value, distinct->type.length)};
    MemoryContextSwitchTo(caller);
}

/* In their order, equal values come together. */
static bool differs_from_last(Distinct *distinct, Datum value) {
    if (!distinct->kept.isnull && are_equal(&distinct->type, distinct->kept.value, value))
        return false;
    keep(distinct, value);
    return true;
}

static Novelty look_up_in_order(Distinct *distinct, Datum value) {
    if (!differs_from_last(distinct, value))
        return VALUE_SEEN;
    if (distinct->earlier_group == HEAPSCAN_NO_GROUP || is_long(distinct, value))
        return VALUE_NEW;
    return came_earlier(distinct, value, hash_value(&distinct->type, value)) ? VALUE_SEEN : VALUE_NEW;
}

Novelty distinct_look_up(Distinct *distinct, uint32 group, Datum value) {
    if (distinct->comes_in_order)
        return look_up_in_order(distinct, value);
    if (is_long(distinct, value))
        return VALUE_UNKNOWN;
    if (distinct->table != NULL)
        return look_up_in_table(distinct, group, value);
    if (distinct->type.length == -1)
        value = PointerGetDatum(PG_DETOAST_DATUM_PACKED(value));

    uint32 hash = hash_value(&distinct->type, value);
    Novelty novelty = value_set_add(distinct->set, value, hash);

    return novelty != VALUE_SEEN && came_earlier(distinct, value, hash) ? VALUE_SEEN : novelty;
}

static void make_slots(Distinct *distinct) {
    TupleDesc descriptor = CreateTemplateTupleDesc(1);

    TupleDescInitEntry(descriptor, 1, NULL, exprType((Node *)first_argument(distinct->call)), -1, 0);
    distinct->unsorted = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
    distinct->sorted = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
}

/* From version 17 on, a sort of datums does not count the bytes that they point to. So those are sorted as rows. */
static void begin_sort(Distinct *distinct) {
    MemoryContext caller = MemoryContextSwitchTo(distinct->memory);
    Oid order = operators_of(distinct)->sortop;

    if (!distinct->type.by_value && distinct->unsorted == NULL)
        make_slots(distinct);
    if (distinct->type.by_value)
        distinct->sort = tuplesort_begin_datum(exprType((Node *)first_argument(distinct->call)), order, InvalidOid,
                                               false, distinct->sort_kilobytes, NULL, TUPLESORT_NONE);
    else
        distinct->sort = tuplesort_begin_heap(distinct->unsorted->tts_tupleDescriptor, 1, (AttrNumber[]){1}, &order,
                                              &distinct->type.collation, (bool[]){false}, distinct->sort_kilobytes,
                                              NULL, TUPLESORT_NONE);
    MemoryContextSwitchTo(caller);
}

static void add_to_sort(Distinct *distinct, Datum value) {
    if (distinct->type.by_value) {
        tuplesort_putdatum(distinct->sort, value, false);
        return;
    }

    TupleTableSlot *row = reuse_virtual_slot(distinct->unsorted);

    row->tts_values[0] = value;
    row->tts_isnull[0] = false;
    tuplesort_puttupleslot(distinct->sort, row);
}

void distinct_put_off(Distinct *distinct, Datum value) {
    Assert(!distinct->is_grouped);
    if (distinct->sort == NULL && distinct->kept.isnull) {
        keep(distinct, value);
        return;
    }
    if (distinct->sort == NULL) {
        begin_sort(distinct);
        add_to_sort(distinct, distinct->kept.value);
        drop_kept(distinct);
    }
    add_to_sort(distinct, value);
}

/* The value is valid until the next call. */
static bool next_sorted(Distinct *distinct, Datum *value) {
    bool is_null;

    if (distinct->type.by_value)
#if PG_VERSION_NUM >= 160000
        return tuplesort_getdatum(distinct->sort, true, false, value, &is_null, NULL);
#else
        return tuplesort_getdatum(distinct->sort, true, value, &is_null, NULL);
#endif
    if (!tuplesort_gettupleslot(distinct->sort, true, false, distinct->sorted, NULL))
        return false;
    *value = slot_getattr(distinct->sorted, 1, &is_null);
    return true;
}

void distinct_finish(Distinct *distinct, MemoryContext scratch, void (*take)(void *, Datum), void *context) {
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    Datum value;

    if (!distinct->kept.isnull && !distinct->comes_in_order)
        take(context, distinct->kept.value);
    if (distinct->sort != NULL)
        tuplesort_performsort(distinct->sort);
    while (distinct->sort != NULL && next_sorted(distinct, &value)) {
        CHECK_FOR_INTERRUPTS();
        if (differs_from_last(distinct, value))
            take(context, value);
        reset_if_used(scratch);
    }
    MemoryContextSwitchTo(caller);
    distinct_release(distinct);
}

void distinct_release(Distinct *distinct) {
    drop_kept(distinct);
    if (distinct->sort != NULL)
        tuplesort_end(distinct->sort);
    if (distinct->set != NULL)
        value_set_clear(distinct->set);
    if (distinct->bloom != NULL)
        pfree(distinct->bloom);
    distinct->sort = NULL;
    distinct->bloom = NULL;
}
