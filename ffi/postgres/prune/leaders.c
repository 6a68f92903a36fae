#include "prune/leaders.h"

#include "access/detoast.h"
#include "access/transam.h"
#include "lib/binaryheap.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/sortsupport.h"

#include "pipeline/memo.h"
#include "translate/harmless.h"

/* A longer key is kept, and never leads. Any N of the rows give a bound. */
#define LONGEST_KEY 512

struct Leaders {
    SortSupportData order;
    int count;
    int16 length;
    bool by_value;
    heapscan_type carrier;
    MemoryContext memory, scratch;
    binaryheap *keys; /* Of NullableDatum, with the worst on top. */
    Memo *beaten;     /* The bound only rises, so a key that has lost once always does. */
};

bool can_have_leaders(const Sort *sort, Oid type) {
    bool lacks_collation = type_is_collatable(type) && !OidIsValid(sort->collations[0]);

    return sort->sortOperators[0] < FirstGenbkiObjectId && is_plain_type(getBaseType(type)) && !lacks_collation &&
           !OidIsValid(get_base_element_type(type));
}

static int compare(Leaders *leaders, NullableDatum one, NullableDatum other) {
    return ApplySortComparator(one.value, one.isnull, other.value, other.isnull, &leaders->order);
}

static int compare_in_heap(Datum one, Datum other, void *leaders) {
    return compare(leaders, *(NullableDatum *)DatumGetPointer(one), *(NullableDatum *)DatumGetPointer(other));
}

Leaders *make_leaders(const Sort *sort, Oid type, int count) {
    Leaders *leaders = palloc0(sizeof(Leaders));

    leaders->order.ssup_cxt = leaders->memory = CurrentMemoryContext;
    leaders->order.ssup_collation = sort->collations[0];
    leaders->order.ssup_nulls_first = sort->nullsFirst[0];
    PrepareSortSupportFromOrderingOp(sort->sortOperators[0], &leaders->order);
    leaders->count = count;
    leaders->carrier = glue_carrier(type);
    get_typlenbyval(type, &leaders->length, &leaders->by_value);
    leaders->scratch = AllocSetContextCreate(CurrentMemoryContext, "heapscan compared keys", ALLOCSET_DEFAULT_SIZES);
    leaders->keys = binaryheap_allocate(count, compare_in_heap, leaders);
    if (leaders->carrier != HEAPSCAN_TYPE_INTERVAL && leaders->carrier != HEAPSCAN_TYPE_JSONB)
        leaders->beaten = make_memo(&leaders->carrier, NULL, 1, sizeof(bool));
    return leaders;
}

static inline bool is_complete(const Leaders *leaders) {
    return leaders->keys->bh_size == leaders->count;
}

static inline NullableDatum *worst_of(const Leaders *leaders) {
    return (NullableDatum *)DatumGetPointer(binaryheap_first(leaders->keys));
}

static void copy_key(const Leaders *leaders, NullableDatum *copy, NullableDatum key) {
    MemoryContext caller = MemoryContextSwitchTo(leaders->memory);

    if (!copy->isnull && !leaders->by_value)
        pfree(DatumGetPointer(copy->value));
    *copy = key;
    if (!key.isnull)
        copy->value = datumCopy(key.value, leaders->by_value, leaders->length);
    MemoryContextSwitchTo(caller);
}

void leaders_add(Leaders *leaders, NullableDatum key) {
    if (!key.isnull && leaders->length == -1 &&
        (VARATT_IS_EXTERNAL(DatumGetPointer(key.value)) || toast_raw_datum_size(key.value) > LONGEST_KEY))
        return;

    MemoryContext caller = MemoryContextSwitchTo(leaders->scratch);

    if (!is_complete(leaders)) {
        NullableDatum *copy = MemoryContextAlloc(leaders->memory, sizeof(NullableDatum));

        copy->isnull = true;
        copy_key(leaders, copy, key);
        binaryheap_add(leaders->keys, PointerGetDatum(copy));
    } else if (compare(leaders, key, *worst_of(leaders)) < 0) {
        copy_key(leaders, worst_of(leaders), key);
        binaryheap_replace_first(leaders->keys, binaryheap_first(leaders->keys));
    }
    MemoryContextSwitchTo(caller);
    reset_if_used(leaders->scratch);
}

uint64 leaders_keep(Leaders *leaders, const Evaluation *evaluation, const heapscan_expr *key, uint64 rows) {
    if (!is_complete(leaders))
        return rows;

    uint64 open = rows & ~unpack_rows(evaluation, *key, rows, LONGEST_KEY), beaten = 0;
    heapscan_placed entries;
    heapscan_values values;

    if (leaders->beaten != NULL)
        leaders->beaten->keys = key;

    uint64 listed = memo_look_up(leaders->beaten, evaluation, NULL, open, &entries);
    MemoryContext caller = MemoryContextSwitchTo(leaders->scratch);

    for_each_row (row, listed)
        beaten |= (uint64) * (bool *)memo_entry(leaders->beaten, entries.groups[row]) << row;
    CALL_FOR(evaluation, heapscan_scan_values, *key, open & ~beaten, &values);
    for_each_row (row, values.rows | values.nulls) {
        NullableDatum challenger = {.isnull = values.nulls >> row & 1};

        if (!challenger.isnull)
            challenger.value = glue_datum(&values, row, leaders->length);
        if (compare(leaders, challenger, *worst_of(leaders)) <= 0)
            continue;
        beaten |= ROW_BIT(row);
        if (listed & ROW_BIT(row))
            *(bool *)memo_entry(leaders->beaten, entries.groups[row]) = true;
    }
    MemoryContextSwitchTo(caller);
    reset_if_used(leaders->scratch);
    return rows & ~beaten;
}
