/* Adding single rows and values to groups, and taking their results. */
#include "aggregate/grouping.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/float.h"

#include "aggregate/datums.h"

/* Extras are one for each transition, and then one for each column. These are unset until they are needed. */
static const ServerState unset = {.transValueIsNull = true, .noTransValue = true};

/* Its functions keep their states in the memory that it calls current. */
static inline AggState *server_for(const Grouping *grouping) {
    grouping->server->curaggcontext = grouping->extras_context;
    return grouping->server;
}

static inline ServerState *existing_extras(const Grouping *grouping, uint32 group) {
    return grouping->extras_word < 0 ? NULL : (ServerState *)grouping_words(grouping)[group + grouping->extras_word];
}

static pg_noinline ServerState *make_extras(Grouping *grouping, uint32 group) {
    int count = grouping->transition_count + grouping->column_count;
    ServerState *extras = MemoryContextAlloc(grouping->budget.extras, count * sizeof(ServerState));

    for (int i = 0; i < count; i++) {
        extras[i] = unset;
        if (i < grouping->transition_count && grouping->transitions[i].native == NULL)
            server_state_init(server_for(grouping), grouping->transitions[i].call, &extras[i]);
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
        server_state_combine(server, form, into, partial);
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

/* The two states meet in the row's memory. That may decompress a value, which no group must keep. */
static pg_noinline NullableDatum result_with_long_values(const Output *output, uint32 group) {
    const Transition *transition = output->transition;
    Grouping *grouping = transition->grouping;
    AggState *server = grouping->server;
    ServerState both;

    server->curaggcontext = grouping->node->ss.ps.ps_ExprContext;
    server_state_copy(server, transition->call, &both, &existing_extras(grouping, group)[transition->number]);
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

/* Such a row needs no group here. A DISTINCT value that is computed is found to be long only later. */
static bool has_long_key(const Grouping *grouping) {
    TupleTableSlot *row = grouping->node->ss.ps.ps_ExprContext->ecxt_outertuple;
    NullableDatum key;

    for (int i = 0; i < grouping->key_count; i++) {
        key = input_of(grouping, i);
        if (!key.isnull && is_long_value(grouping->table->types[i], key.value))
            return true;
    }
    for (int i = 0; grouping->has_distinct_calls && i < grouping->transition_count; i++) {
        const Transition *transition = &grouping->transitions[i];

        if (transition->distinct == NULL || transition->column == 0)
            continue;
        key.value = slot_getattr(row, transition->column, &key.isnull);
        if (!key.isnull && is_long_value(transition->distinct->type.library, key.value))
            return true;
    }
    return false;
}

static void place_row(Grouping *grouping, Note *note) {
    note->is_missing = has_long_key(grouping);
    if (note->is_missing)
        return;
    for (int i = 0; i < grouping->key_count; i++)
        grouping->keys[i] = value_of_datum(grouping->table->types[i], input_of(grouping, i));
    if (!table_place(grouping->table, grouping->keys, &note->group, &note->is_first))
        place_long_numerics(grouping, note);
    note->is_missing = note->group == HEAPSCAN_NO_GROUP;
}

/* False if the value is a DISTINCT call's, and has to wait for its group's turn. */
static inline bool add_native_value(Transition *transition, uint32 group, Datum value) {
    Distinct *distinct = transition->distinct;
    Novelty novelty = distinct != NULL ? distinct_look_up(distinct, group, value) : VALUE_NEW;

    if (novelty == VALUE_NEW)
        transition_add(transition, group, value);
    else if (novelty == VALUE_UNKNOWN && !distinct->is_grouped)
        distinct_put_off(distinct, value);
    return novelty != VALUE_UNKNOWN || !distinct->is_grouped;
}

static inline bool add_to_transition(Transition *transition, uint32 group, ExprContext *context) {
    Grouping *grouping = transition->grouping;
    NullableDatum only = {0};
    NullableDatum *argument = transition->native ? &only : server_arguments(grouping->server, transition->call);
    ListCell *cell;

    if (!ExecQual(transition->condition, context))
        return true;
    if (transition->column != 0)
        argument->value = slot_getattr(context->ecxt_outertuple, transition->column, &argument->isnull);
    foreach (cell, transition->arguments) {
        argument->value = ExecEvalExpr(lfirst(cell), context, &argument->isnull);
        argument++;
    }
    if (transition->native != NULL)
        return only.isnull || add_native_value(transition, group, only.value);
    server_state_add(server_for(grouping), transition->call, &extras_of(grouping, group)[transition->number]);
    return true;
}

static inline bool is_folded(const Note *note, const Transition *transition) {
    return note->is_folded != NULL && note->is_folded[transition->number];
}

/* They come before a row's other calls, since only they can take a deferred row a second time. */
static bool add_to_deferring_calls(Grouping *grouping, const Note *note, ExprContext *context) {
    for (Transition *each = grouping->transitions; each < grouping->transitions + grouping->transition_count; each++)
        if (may_defer(each) && !is_folded(note, each) && !add_to_transition(each, note->group, context))
            return false;
    return true;
}

void grouping_check_memory(Grouping *grouping) {
    if (likely(!grouping->is_sorted || grouping->budget.extras->mem_allocated == grouping->checked_extras))
        return;
    grouping->checked_extras = grouping->budget.extras->mem_allocated;
    if (memory_in_use(&grouping->budget) > get_hash_memory_limit())
        grouping->intake = INTAKE_NONE;
}

/* For a row that no scan has done anything for. */
static Note note_for_row(Grouping *grouping) {
    Note note = {0};

    grouping_check_memory(grouping);
    if (grouping->intake != INTAKE_ALL) {
        note.is_missing = true;
    } else if (grouping->table != NULL) {
        place_row(grouping, &note);
    } else {
        note.is_first = !grouping->has_rows;
        grouping->has_rows = true;
    }
    return note;
}

bool grouping_add_row(Grouping *grouping) {
    ExprContext *context = grouping->node->ss.ps.ps_ExprContext;
    Note note = grouping->note.is_folded != NULL ? grouping->note : note_for_row(grouping);

    grouping->note.is_folded = NULL;
    if (note.is_missing)
        return false;
    if (grouping->is_sorted && grouping->has_distinct_calls && !add_to_deferring_calls(grouping, &note, context))
        return false;
    for (int i = grouping->key_count; note.is_first && i < grouping->column_count; i++)
        keep_column(grouping, note.group, i);
    for (Transition *each = grouping->transitions; each < grouping->transitions + grouping->transition_count; each++) {
        if (unlikely(each == note.overflowing))
            float_overflow_error();
        if (!is_folded(&note, each) && !may_defer(each))
            add_to_transition(each, note.group, context);
    }
    return true;
}

void grouping_copy_group(Grouping *single, Grouping *whole, uint32 group) {
    const ServerState *extras = existing_extras(whole, group);

    memcpy(single->only_states, grouping_words(whole) + group, whole->state_words * sizeof(uint64));
    if (extras != NULL)
        single->only_states[single->extras_word] = 0;
    for (int i = 0; i < single->transition_count; i++) {
        Transition *transition = &single->transitions[i];

        if (extras != NULL)
            server_state_copy(server_for(single), transition->call, &extras_of(single, 0)[i], &extras[i]);
        /* A state starts with its count, and one of no values needs no lookups. */
        if (transition->distinct != NULL && (state_of(transition, 0)[0] != 0 || extras != NULL))
            transition->distinct->earlier_group = group;
    }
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
        return result_with_long_values(output, group);
    return server_state_result(server_for(grouping), output->call, &extras_of(grouping, group)[transition->number]);
}
