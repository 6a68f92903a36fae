#include "aggregate/feeding.h"

#include "miscadmin.h"

static const FedCall *find_twin(const Feeding *feeding, const FedCall *call) {
    for (const FedCall *other = feeding->calls; other < call && call->operand->arguments->image_count > 0; other++)
        if (other->seen != NULL && equal(other->operand->fed_expressions, call->operand->fed_expressions) &&
            equal(other->operand->condition, call->operand->condition))
            return other;
    return NULL;
}

void feeding_init(Feeding *feeding, Grouping *grouping, Evaluation *evaluation, const Operands *operands) {
    *feeding = (Feeding){.grouping = grouping,
                         .evaluation = evaluation,
                         .keys = operands->inexact_keys,
                         .call_count = list_length(operands->fed_calls),
                         .calls = palloc(list_length(operands->fed_calls) * sizeof(FedCall))};
    if (feeding->keys != NULL)
        feeding->groups = add_memo(evaluation, feeding->keys, false, sizeof(uint32));
    for (int i = 0; i < feeding->call_count; i++) {
        const Operand *operand = list_nth(operands->fed_calls, i);
        FedCall *call = &feeding->calls[i];

        *call = (FedCall){.operand = operand, .transition = &grouping->transitions[operand->number]};
        call->twin = find_twin(feeding, call);
        if (call->twin == NULL)
            call->seen = add_memo(evaluation, operand->arguments, grouping->table != NULL, 0);
    }
}

/* A stream starts its table again in the middle of its input. */
static void follow_run(Feeding *feeding) {
    if (likely(feeding->run == feeding->grouping->runs))
        return;
    feeding->run = feeding->grouping->runs;
    if (feeding->groups != NULL)
        memo_clear(feeding->groups);
    for (int i = 0; i < feeding->call_count; i++)
        if (feeding->calls[i].seen != NULL)
            memo_clear(feeding->calls[i].seen);
}

static void fetch_all(const Feeding *feeding, Arguments *arguments, uint64 rows) {
    if (rows != 0 && fetch_arguments(feeding->evaluation, arguments, rows) != rows)
        elog(ERROR, "heapscan: an argument that was evaluated is undecided");
}

static inline void copy_row(NullableDatum *row, const Arguments *arguments, int number) {
    for (int i = 0; i < arguments->count; i++)
        row[i] = argument_at(&arguments->each[i], number);
}

void place_inexact_keys(Feeding *feeding, uint64 rows, heapscan_placed *placed) {
    Grouping *grouping = feeding->grouping;
    heapscan_placed entries;

    follow_run(feeding);

    uint64 listed = memo_look_up(feeding->groups, feeding->evaluation, NULL, rows, &entries);
    MemoryContext caller = MemoryContextSwitchTo(feeding->evaluation->scratch);
    uint64 sought = (rows & ~listed) | entries.first;
    uint32 hashes[HEAPSCAN_BATCH_ROWS];

    fetch_all(feeding, feeding->keys, sought);
    for_each_row (row, sought) {
        copy_row(grouping->key_datums, feeding->keys, row);
        hashes[row] = dictionary_hash(grouping->dictionary, grouping->key_datums);
    }
    for_each_row (row, rows) {
        uint32 unlisted;
        uint32 *group = listed & ROW_BIT(row) ? memo_entry(feeding->groups, entries.groups[row]) : &unlisted;
        bool is_first = false;

        if (sought & ROW_BIT(row)) {
            copy_row(grouping->key_datums, feeding->keys, row);
            *group = dictionary_place(grouping->dictionary, grouping->key_datums, hashes[row], &is_first);
        }
        placed->groups[row] = *group;
        placed->first |= (uint64)is_first << row;
        placed->missing |= (uint64)(*group == HEAPSCAN_NO_GROUP) << row;
    }
    MemoryContextSwitchTo(caller);
    reset_if_used(feeding->evaluation->scratch);
}

static uint64 without_repeats(const Feeding *feeding, const FedCall *call, uint64 rows, const uint32 *groups) {
    heapscan_placed entries;
    uint64 listed = memo_look_up(call->seen, feeding->evaluation, groups, rows, &entries);
    uint64 repeats = listed & ~entries.first;

    feeding->evaluation->counts[CALLS_SPARED] += pg_popcount64(repeats);
    return rows & ~repeats;
}

void feed_calls(Feeding *feeding, uint64 rows, const uint32 *groups) {
    FedCall *end = feeding->calls + feeding->call_count;
    MemoryContext scratch = feeding->evaluation->scratch;
    uint64 fed = 0;

    follow_run(feeding);

    MemoryContext caller = MemoryContextSwitchTo(scratch);

    for (FedCall *call = feeding->calls; call < end; call++) {
        call->rows = call->twin ? call->twin->rows : without_repeats(feeding, call, rows & call->operand->rows, groups);
        fetch_all(feeding, call->operand->arguments, call->rows);
        fed |= call->rows;
    }

    ExprContext *row_context = feeding->grouping->node->ss.ps.ps_ExprContext;

    MemoryContextSwitchTo(row_context->ecxt_per_tuple_memory);
    for_each_row (row, fed) {
        CHECK_FOR_INTERRUPTS();
        for (FedCall *call = feeding->calls; call < end; call++) {
            if (!(call->rows & ROW_BIT(row)))
                continue;
            copy_row(transition_arguments(call->transition), call->operand->arguments, row);
            transition_feed(call->transition, groups != NULL ? groups[row] : 0);
        }
        free_row_garbage(row_context);
    }
    MemoryContextSwitchTo(caller);
    reset_if_used(scratch);
}
