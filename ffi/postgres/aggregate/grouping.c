/* Adding single rows and values to groups, and taking their results. */
#include "aggregate/grouping.h"

#include "executor/executor.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/float.h"

#include "aggregate/datums.h"

/* Extras are one for each transition, and then one for each column. These are unset until they are needed. */
static const ServerState unset = {.transValueIsNull = true, .noTransValue = true};

static inline ServerState *existing_extras(const Grouping *grouping, uint32 group) {
    return grouping->extras_word < 0 ? NULL : (ServerState *)grouping_words(grouping)[group + grouping->extras_word];
}

static pg_noinline ServerState *make_extras(Grouping *grouping, uint32 group) {
    int count = grouping->transition_count + grouping->column_count;
    ServerState *extras = MemoryContextAlloc(grouping->budget.extras, count * sizeof(ServerState));

    for (int i = 0; i < count; i++) {
        extras[i] = unset;
        if (i < grouping->transition_count && grouping->transitions[i].native == NULL)
            server_state_init(grouping->idle, grouping->transitions[i].call, &extras[i]);
    }
    grouping_words(grouping)[group + grouping->extras_word] = (uint64)extras;
    return extras;
}

static inline ServerState *extras_of(Grouping *grouping, uint32 group) {
    ServerState *extras = existing_extras(grouping, group);

    return likely(extras != NULL) ? extras : make_extras(grouping, group);
}

static inline uint64 *state_of(const Transition *transition, uint32 group) {
    return grouping_words(transition->grouping) + group + transition->first_word;
}

static inline bool has_long_values(const Transition *transition, uint32 group) {
    const ServerState *extras = existing_extras(transition->grouping, group);

    return extras != NULL && !extras[transition->number].transValueIsNull;
}

static void add_in_server(Transition *transition, uint32 group, Datum value) {
    AggState *idle = idle_aggregate(transition->grouping);

    *server_arguments(idle, transition->call) = (NullableDatum){.value = value};
    server_state_add(idle, transition->call, &extras_of(transition->grouping, group)[transition->number]);
}

/* Moves what the library holds to the server's state. */
static void drain(Transition *transition, uint32 group) {
    uint64 *state = state_of(transition, group);
    PartialForm form = transition->native->partial;

    if (state[0] == 0)
        return;

    Datum partial = native_partial(transition->aggregate, form, state).value;

    if (form == PARTIAL_RESULT)
        add_in_server(transition, group, partial);
    else
        server_state_combine(idle_aggregate(transition->grouping), form,
                             &extras_of(transition->grouping, group)[transition->number], partial);
    memset(state, 0, heapscan_aggregate_state_words(transition->aggregate) * sizeof(uint64));
}

void transition_add(Transition *transition, uint32 group, Datum datum) {
    const NativeAggregate *native = transition->native;
    uint64 *state = state_of(transition, group);

    /* A state starts with its count. */
    if (native->function == HEAPSCAN_FUNCTION_COUNT) {
        state[0]++;
        return;
    }
    if (native->may_overflow && is_huge_float(native->type, datum))
        transition->grouping->may_have_huge_floats = true;
    /* One long value is seldom alone, and the library would only read each to refuse it. */
    if (!has_long_values(transition, group)) {
        heapscan_value value = value_of_datum(native->type, (NullableDatum){.value = datum});
        heapscan_error failure;
        heapscan_status status = heapscan_aggregate_add(transition->aggregate, state, &value, &failure);

        if (status == HEAPSCAN_OK)
            return;
        if (status != HEAPSCAN_UNDECIDED)
            glue_raise(&failure, NULL, InvalidBlockNumber);
    }
    /* The order of the values decides an extreme's ties. Equal texts cannot be told apart, and sums are exact. */
    if (native->partial == PARTIAL_RESULT && native->type != HEAPSCAN_TYPE_TEXT)
        drain(transition, group);
    add_in_server(transition, group, datum);
}

static NullableDatum input_of(const Grouping *grouping, int number) {
    NullableDatum datum;

    datum.value = slot_getattr(grouping->node->ss.ps.ps_ExprContext->ecxt_outertuple,
                               grouping->outputs[number].input_column + 1, &datum.isnull);
    return datum;
}

static void keep_column(Grouping *grouping, uint32 group, int number) {
    const Output *output = &grouping->outputs[number];
    NullableDatum datum = input_of(grouping, number);
    ServerState *kept = &extras_of(grouping, group)[grouping->transition_count + number];
    MemoryContext caller = MemoryContextSwitchTo(grouping->budget.extras);

    *kept = (ServerState){.transValueIsNull = datum.isnull};
    if (!datum.isnull)
        kept->transValue = datumCopy(datum.value, output->by_value, output->length);
    MemoryContextSwitchTo(caller);
}

/* A numeric that is too long only by its zeros equals a short one. Any other equals none in the table. */
static void place_long_numerics(Grouping *grouping, Note *note) {
    const heapscan_type *types = grouping->table->types;

    for (int i = 0; i < grouping->key_count; i++) {
        NullableDatum key = input_of(grouping, i);

        if (types[i] == HEAPSCAN_TYPE_NUMERIC && !key.isnull) {
            key.value = DirectFunctionCall1(numeric_trim_scale, key.value);
            grouping->keys[i] = value_of_datum(types[i], key);
        }
    }
    table_place(grouping->table, grouping->keys, &note->group, &note->is_first);
    for (int i = 0; note->is_first && i < grouping->key_count; i++)
        if (types[i] == HEAPSCAN_TYPE_NUMERIC)
            keep_column(grouping, note->group, i);
}

static void place_row(Grouping *grouping, Note *note) {
    for (int i = 0; i < grouping->key_count; i++)
        grouping->keys[i] = value_of_datum(grouping->table->types[i], input_of(grouping, i));
    if (!table_place(grouping->table, grouping->keys, &note->group, &note->is_first))
        place_long_numerics(grouping, note);
    note->is_missing = note->group == HEAPSCAN_NO_GROUP;
}

static inline void add_to_transition(Transition *transition, uint32 group, ExprContext *context) {
    Grouping *grouping = transition->grouping;
    NullableDatum only = {0};
    NullableDatum *argument = transition->native ? &only : server_arguments(grouping->idle, transition->call);
    ListCell *cell;

    if (!ExecQual(transition->condition, context))
        return;
    if (transition->column != 0)
        argument->value = slot_getattr(context->ecxt_outertuple, transition->column, &argument->isnull);
    foreach (cell, transition->arguments) {
        argument->value = ExecEvalExpr(lfirst(cell), context, &argument->isnull);
        argument++;
    }
    if (transition->native == NULL)
        server_state_add(grouping->idle, transition->call, &extras_of(grouping, group)[transition->number]);
    else if (!only.isnull && (transition->distinct == NULL || distinct_admits(transition->distinct, group, only.value)))
        transition_add(transition, group, only.value);
}

bool grouping_add_row(Grouping *grouping) {
    Note *note = &grouping->note;
    const bool *is_folded = note->is_folded;

    note->is_folded = NULL;
    if (is_folded == NULL)
        *note = (Note){0};
    if (is_folded == NULL && grouping->table != NULL)
        place_row(grouping, note);
    if (note->is_missing)
        return false;
    for (int i = grouping->key_count; note->is_first && i < grouping->column_count; i++)
        keep_column(grouping, note->group, i);
    for (int i = 0; i < grouping->transition_count; i++) {
        if (unlikely(&grouping->transitions[i] == note->overflowing))
            float_overflow_error();
        if (is_folded == NULL || !is_folded[i])
            add_to_transition(&grouping->transitions[i], note->group, grouping->node->ss.ps.ps_ExprContext);
    }
    return true;
}

static void make_key_buffer(const Grouping *grouping, Output *output, size_t capacity) {
    if (output->key_buffer != NULL)
        pfree(output->key_buffer);
    output->key_capacity = Max(capacity + capacity / 2, HEAPSCAN_NUMERIC_SIZE + NAMEDATALEN);
    output->key_buffer = MemoryContextAllocHuge(grouping->budget.query, VARHDRSZ + output->key_capacity);
}

/* A key's bytes are read to just after room for a header. */
static NullableDatum key_of(Grouping *grouping, uint32 group, int number) {
    Output *output = &grouping->outputs[number];
    int header = output->length == -1 ? VARHDRSZ : 0;
    heapscan_value value;
    heapscan_error failure;

    if (unlikely(output->key_buffer == NULL))
        make_key_buffer(grouping, output, 0);
    while (heapscan_groups_key(grouping->table->groups, group, number, output->key_buffer + header,
                               output->key_capacity, &value, &failure) != HEAPSCAN_OK) {
        if (failure.status != HEAPSCAN_BUFFER_TOO_SMALL)
            glue_raise(&failure, NULL, InvalidBlockNumber);
        make_key_buffer(grouping, output, value.length);
    }
    if (value.kind != HEAPSCAN_VALUE_BYTES)
        return (NullableDatum){.value = value.word, .isnull = value.kind == HEAPSCAN_VALUE_NULL};
    if (output->length == -1)
        SET_VARSIZE(output->key_buffer, VARHDRSZ + value.length);
    else
        memset(output->key_buffer + value.length, 0, output->length - value.length);
    return (NullableDatum){.value = PointerGetDatum(output->key_buffer)};
}

NullableDatum grouping_output(Grouping *grouping, uint32 group, int number) {
    const Output *output = &grouping->outputs[number];
    Transition *transition = output->transition;

    if (transition == NULL) {
        const ServerState *extras = existing_extras(grouping, group);
        const ServerState *kept = extras ? &extras[grouping->transition_count + number] : &unset;

        return kept->noTransValue ? key_of(grouping, group, number)
                                  : (NullableDatum){kept->transValue, kept->transValueIsNull};
    }
    if (output->native != NULL && !has_long_values(transition, group)) {
        const uint64 *state = state_of(transition, group);

        if (output->native->function == HEAPSCAN_FUNCTION_COUNT)
            return (NullableDatum){.value = Int64GetDatum(state[0])};
        return DO_AGGSPLIT_SKIPFINAL(output->call->aggsplit)
                   ? native_partial(output->aggregate, output->native->partial, state)
                   : native_result(output->aggregate, state);
    }
    if (output->native != NULL)
        drain(transition, group);
    return server_state_result(grouping->idle, output->call, &extras_of(grouping, group)[transition->number]);
}
