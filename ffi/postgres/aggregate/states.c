/* Adding values to a group's states, copying them, and taking their results. */
#include "aggregate/states.h"

#include "catalog/pg_type.h"

#include "aggregate/datums.h"

static const ServerState unset = {.transValueIsNull = true, .noTransValue = true};

ServerState *make_extras(Grouping *grouping, uint32 group) {
    int count = grouping->transition_count + grouping->column_count;
    ServerState *extras = MemoryContextAlloc(grouping->budget.extras, count * sizeof(ServerState));

    for (int i = 0; i < count; i++) {
        extras[i] = unset;
        if (i < grouping->transition_count && grouping->transitions[i].native == NULL &&
            grouping->transitions[i].collector == NULL)
            server_state_init(server_for(grouping), grouping->transitions[i].call, &extras[i]);
    }
    grouping_words(grouping)[group + grouping->extras_word] = (uint64)extras;
    return extras;
}

static inline bool has_long_values(const Transition *transition, uint32 group) {
    const ServerState *extras = existing_extras(transition->grouping, group);

    return extras != NULL && !extras[transition->number].transValueIsNull;
}

static void add_in_server(AggState *server, const Transition *transition, ServerState *into, Datum value) {
    *server_arguments(server, transition->call) = (NullableDatum){.value = value};
    server_state_add(server, transition->call, into);
}

/* Adds what one of the library's states holds to one of the server's. */
static void pour(AggState *server, const Transition *transition, ServerState *into, const uint64 *state) {
    PartialForm form = transition->native->partial;

    if (state[0] == 0)
        return;

    Datum partial = native_partial(transition->aggregate, form, state).value;

    if (form == PARTIAL_RESULT)
        add_in_server(server, transition, into, partial);
    else
        server_state_combine(server, form == PARTIAL_NUMERIC_SQUARES, into, partial);
}

static pg_noinline void add_long_value(Transition *transition, uint32 group, Datum value) {
    const NativeAggregate *native = transition->native;
    ServerState *long_values = &extras_of(transition->grouping, group)[transition->number];
    AggState *server = server_for(transition->grouping);
    uint64 *state = state_of(transition, group);

    /* The order of the values decides an extreme's ties. Equal texts cannot be told apart, and sums are exact. */
    if (native->partial == PARTIAL_RESULT && native->type != HEAPSCAN_TYPE_TEXT) {
        pour(server, transition, long_values, state);
        memset(state, 0, heapscan_aggregate_state_words(transition->aggregate) * sizeof(uint64));
    }
    add_in_server(server, transition, long_values, value);
}

/* Only a state of type internal needs the function. */
static void copy_state(AggState *server, const Aggref *call, ServerState *state, const ServerState *other) {
    bool is_internal = call->aggtranstype == INTERNALOID && !other->transValueIsNull;

    server_state_copy(server, call, is_internal ? combine_function_of(call->aggfnoid) : InvalidOid, state, other);
}

/* The two states meet in the row's memory. That may decompress a value, which no group must keep. */
static pg_noinline NullableDatum result_with_long_values(const Output *output, uint32 group) {
    const Transition *transition = output->transition;
    Grouping *grouping = transition->grouping;
    AggState *server = grouping->server;
    ServerState both;

    keep_states_in(server, grouping->node->ss.ps.ps_ExprContext);
    copy_state(server, transition->call, &both, &existing_extras(grouping, group)[transition->number]);
    pour(server, transition, &both, state_of(transition, group));
    return server_state_result(server, output->call, &both);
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
    if (!has_long_values(transition, group) && !is_long_value(native->type, datum)) {
        heapscan_value value = value_of_datum(native->type, (NullableDatum){.value = datum});
        heapscan_error failure;
        heapscan_status status = heapscan_aggregate_add(transition->aggregate, state, &value, &failure);

        if (status == HEAPSCAN_OK)
            return;
        if (status != HEAPSCAN_UNDECIDED)
            glue_raise(&failure, NULL, InvalidBlockNumber);
    }
    add_long_value(transition, group, datum);
}

/* A call with its own order keeps its group's rows where any other keeps its state. */
static inline Piece **collected_rows(const Transition *transition, uint32 group) {
    return (void *)&extras_of(transition->grouping, group)[transition->number].transValue;
}

/* Without a table no row can be deferred, so the rows go on to the collector's sort, which can spill. */
void transition_feed(Transition *transition, uint32 group) {
    Grouping *grouping = transition->grouping;

    if (transition->collector == NULL)
        server_state_add(server_for(grouping), transition->call, &extras_of(grouping, group)[transition->number]);
    else if (grouping->table != NULL)
        collect_row(transition->collector, collected_rows(transition, group), grouping->budget.extras);
    else
        collector_add_row(transition->collector);
}

static NullableDatum collected_result(const Output *output, uint32 group) {
    const Transition *transition = output->transition;

    if (transition->grouping->table != NULL && !collector_is_at(transition->collector, group)) {
        collector_begin(transition->collector, group);
        collector_add_rows(transition->collector, *collected_rows(transition, group));
    }
    return collector_result(transition->collector, output->call);
}

void grouping_copy_group(Grouping *single, Grouping *whole, uint32 group) {
    const ServerState *extras = existing_extras(whole, group);

    memcpy(single->only_states, grouping_words(whole) + group, whole->state_words * sizeof(uint64));
    if (extras != NULL)
        single->only_states[single->extras_word] = 0;
    for (int i = 0; i < single->transition_count; i++) {
        Transition *transition = &single->transitions[i];

        if (transition->collector != NULL)
            collector_add_rows(transition->collector, *collected_rows(&whole->transitions[i], group));
        else if (extras != NULL)
            copy_state(server_for(single), transition->call, &extras_of(single, 0)[i], &extras[i]);
        /* A state starts with its count, and one of no values needs no lookups. */
        if (transition->distinct != NULL && (state_of(transition, 0)[0] != 0 || extras != NULL))
            transition->distinct->earlier_group = group;
    }
}

bool group_has_long_values(const Grouping *grouping, uint32 group) {
    for (int i = 0; existing_extras(grouping, group) != NULL && i < grouping->transition_count; i++)
        if (has_long_values(&grouping->transitions[i], group))
            return true;
    return false;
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

    if (grouping->dictionary != NULL)
        return dictionary_keys(grouping->dictionary, group)[number];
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
        return result_with_long_values(output, group);
    if (transition->collector != NULL)
        return collected_result(output, group);
    return server_state_result(server_for(grouping), output->call, &extras_of(grouping, group)[transition->number]);
}
