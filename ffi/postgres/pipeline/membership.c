#include "pipeline/membership.h"

#include "common/pg_prng.h"
#include "executor/executor.h"
#include "miscadmin.h"

#include "glue/poll.h"
#include "internals/subplans.h"
#include "settings.h"

/* Copying so many of the subquery's rows costs what the server does for one probe. */
#define COPIED_PER_WAITING_ROW 2
#define FEWEST_WAITING_ROWS 128
#define FIRST_WORDS 512

/* A copy that is being made, in the current memory context. */
typedef struct Copy {
    heapscan_join *table;
    uint64 *words;
    size_t count, most;
} Copy;

static bool add_row(Copy *copy, TupleTableSlot *row, heapscan_value *keys) {
    int count = row->tts_tupleDescriptor->natts;
    bool is_added = false;

    slot_getallattrs(row);
    for (int i = 0; i < count; i++) {
        Form_pg_attribute attribute = TupleDescAttr(row->tts_tupleDescriptor, i);

        keys[i] = glue_value(row->tts_values[i], row->tts_isnull[i], attribute->attlen, attribute->attbyval);
    }
    while (heapscan_join_add(copy->table, keys, count, NULL, 0, &is_added, NULL) == HEAPSCAN_OK && !is_added &&
           copy->count < copy->most) {
        copy->count = Min(2 * copy->count, copy->most);
        copy->words = repalloc_huge(copy->words, copy->count * sizeof(uint64));
        CALL(heapscan_join_move, copy->table, copy->words, copy->count);
    }
    return is_added;
}

static bool add_index(const Copy *copy) {
    heapscan_join_contents contents;
    heapscan_error failure;

    CALL(heapscan_join_info, copy->table, &contents);

    size_t count = Min(contents.index_words, copy->most - contents.row_words);
    uint64 *index = MemoryContextAllocHuge(CurrentMemoryContext, count * sizeof(uint64));
    heapscan_status status = heapscan_join_index(copy->table, index, count, serve_interrupts, NULL, &failure);

    if (status != HEAPSCAN_OK && status != HEAPSCAN_BUFFER_TOO_SMALL)
        raise_polled(&failure);
    return status == HEAPSCAN_OK;
}

/* NULL if it would pass the hash memory, or a key is compressed or too long. */
static heapscan_join *copy_table(const Membership *membership) {
    SubPlanState *subquery = membership->subquery;
    heapscan_layout *no_columns = glue_layout(CreateTemplateTupleDesc(0));
    size_t size = heapscan_join_size(membership->key_count, no_columns);
    /* A copy of the descriptor is not counted, so the slot need not be dropped. */
    TupleTableSlot *row =
        MakeSingleTupleTableSlot(CreateTupleDescCopy(descriptor_of_hashed_rows(subquery)), &TTSOpsMinimalTuple);
    heapscan_value *keys = palloc(membership->key_count * sizeof(heapscan_value));
    Copy copy = {.words = palloc(FIRST_WORDS * sizeof(uint64)),
                 .count = FIRST_WORDS,
                 .most = get_hash_memory_limit() / sizeof(uint64)};
    TupleHashIterator place;
    MinimalTuple tuple;

    CALL(heapscan_join_init, palloc(size), size, membership->row_types, membership->key_count, no_columns,
         HEAPSCAN_JOIN_FIRST_MATCH, pg_prng_uint64(&pg_global_prng_state), &copy.table);
    CALL(heapscan_join_move, copy.table, copy.words, copy.count);
    start_hashed_rows(subquery, &place);
    while ((tuple = next_hashed_row(subquery, &place)) != NULL) {
        CHECK_FOR_INTERRUPTS();
        if (!add_row(&copy, ExecStoreMinimalTuple(tuple, row, false), keys))
            return NULL;
    }
    return add_index(&copy) ? copy.table : NULL;
}

static bool has_table(Membership *membership, uint64 wanted) {
    SubPlanState *subquery = membership->subquery;

    if (membership->is_refused || !is_hashed_now(subquery))
        return false;
    if (likely(membership->table != NULL))
        return true;
    membership->rows_waited += pg_popcount64(wanted);
    if (setting_adaptive &&
        membership->rows_waited < FEWEST_WAITING_ROWS + hashed_row_count(subquery) / COPIED_PER_WAITING_ROW)
        return false;
    if (membership->memory == NULL)
        membership->memory = AllocSetContextCreate(subquery->planstate->state->es_query_cxt, "heapscan subquery",
                                                   ALLOCSET_DEFAULT_SIZES);

    MemoryContext caller = MemoryContextSwitchTo(membership->memory);

    membership->table = copy_table(membership);
    MemoryContextSwitchTo(caller);
    membership->is_refused = membership->table == NULL;
    if (membership->is_refused)
        MemoryContextReset(membership->memory);
    return !membership->is_refused;
}

/* Returns those of `rows` whose keys are all decided, and gives those among them that have a NULL. */
static uint64 evaluate_keys(const Evaluation *evaluation, const Membership *membership, uint64 rows, uint64 *nulls) {
    *nulls = 0;
    for (int i = 0; i < membership->key_count; i++) {
        rows &= ~unpack_rows(evaluation, membership->keys[i], rows, BLCKSZ);
        *nulls |= evaluate_rows(evaluation, membership->keys[i], rows).nulls;
    }
    *nulls &= rows;
    return rows;
}

/*
 * A row without a match is false, unless a NULL on either side may stand for one. With one key the result is then NULL.
 * With several it depends on the others, which the server finds out.
 */
static heapscan_outcome probe_rows(const Evaluation *evaluation, const Membership *membership, uint64 wanted) {
    const SubPlanState *subquery = membership->subquery;
    heapscan_probe probe;
    uint64 nulls;

    if (hashed_row_count(subquery) == 0 && !has_rows_with_nulls(subquery))
        return (heapscan_outcome){0};

    uint64 rows = evaluate_keys(evaluation, membership, wanted, &nulls);

    CALL_FOR(evaluation, heapscan_scan_probe, membership->table, membership->keys, membership->key_count, rows, &probe);

    heapscan_outcome outcome = {.truth = probe.ahead, .undecided = wanted & ~rows};
    uint64 unknown = has_rows_with_nulls(subquery) ? rows & ~probe.ahead : nulls;

    if (subquery->subplan->unknownEqFalse)
        return outcome;
    if (membership->key_count == 1)
        outcome.nulls = unknown;
    else
        outcome.undecided |= unknown;
    return outcome;
}

void supply_membership(const Evaluation *evaluation, const HostCall *call, uint64 wanted) {
    heapscan_value results[HEAPSCAN_BATCH_ROWS];
    heapscan_outcome outcome = {.undecided = wanted};
    int count = 0;

    if (has_table(call->membership, wanted)) {
        /* Evaluating a key may ask for other calls, and must not come back to this one. */
        call->membership->is_supplying = true;
        outcome = probe_rows(evaluation, call->membership, wanted);
        call->membership->is_supplying = false;
    }
    for_each_row (row, wanted & ~outcome.undecided) {
        results[count].kind = outcome.nulls & ROW_BIT(row) ? HEAPSCAN_VALUE_NULL : HEAPSCAN_VALUE_WORD;
        results[count++].word = outcome.truth >> row & 1;
    }
    CALL_FOR(evaluation, heapscan_scan_supply, call->node, wanted & ~outcome.undecided, results);
}

void restart_memberships(const Evaluation *evaluation) {
    ListCell *cell;

    foreach (cell, evaluation->host_calls) {
        Membership *membership = ((HostCall *)lfirst(cell))->membership;

        if (membership == NULL || membership->subquery->planstate->chgParam == NULL)
            continue;
        if (membership->memory != NULL)
            MemoryContextReset(membership->memory);
        membership->table = NULL;
        membership->rows_waited = 0;
        membership->is_refused = false;
    }
}
