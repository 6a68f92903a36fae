/* Adding single rows to groups. */
#include "aggregate/states.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/float.h"

#include "aggregate/datums.h"

#define MOST_GROUPS_PER_ROW 0.9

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
static void place_long_numerics(Grouping *grouping, FoldedRow *note) {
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

    for (int i = 0; grouping->dictionary == NULL && i < grouping->key_count; i++) {
        key = input_of(grouping, i);
        if (!key.isnull && is_long_value(grouping->table->types[i], key.value))
            return true;
    }
    for (int i = 0; grouping->distinct_count > 0 && i < grouping->transition_count; i++) {
        const Transition *transition = &grouping->transitions[i];

        if (transition->distinct == NULL || transition->column == 0)
            continue;
        key.value = slot_getattr(row, transition->column, &key.isnull);
        if (!key.isnull && is_long_value(transition->distinct->type.library, key.value))
            return true;
    }
    return false;
}

static void place_exact_keys(Grouping *grouping, FoldedRow *note) {
    for (int i = 0; i < grouping->key_count; i++)
        grouping->keys[i] = value_of_datum(grouping->table->types[i], input_of(grouping, i));
    if (!table_place(grouping->table, grouping->keys, &note->group, &note->is_first))
        place_long_numerics(grouping, note);
}

static void place_by_dictionary(Grouping *grouping, FoldedRow *note) {
    for (int i = 0; i < grouping->key_count; i++)
        grouping->key_datums[i] = input_of(grouping, i);

    uint32 hash = dictionary_hash(grouping->dictionary, grouping->key_datums);

    note->group = dictionary_place(grouping->dictionary, grouping->key_datums, hash, &note->is_first);
}

static void place_row(Grouping *grouping, FoldedRow *note) {
    if (!has_long_key(grouping))
        (grouping->dictionary != NULL ? place_by_dictionary : place_exact_keys)(grouping, note);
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
    NullableDatum only = {0};
    NullableDatum *argument = transition->native ? &only : transition_arguments(transition);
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
    transition_feed(transition, group);
    return true;
}

static inline bool is_folded(const FoldedRow *note, const Transition *transition) {
    return note->is_folded != NULL && note->is_folded[transition->number];
}

/* They come before a row's other calls, since only they can take a deferred row a second time. */
static bool add_to_deferring_calls(Grouping *grouping, const FoldedRow *note, ExprContext *context) {
    for (Transition *each = grouping->transitions; each < grouping->transitions + grouping->transition_count; each++)
        if (may_defer(each) && !is_folded(note, each) && !add_to_transition(each, note->group, context))
            return false;
    return true;
}

void grouping_check_memory(Grouping *grouping) {
    if (likely(!grouping->is_sorted || memory_allocated(grouping->budget.extras) == grouping->checked_extras))
        return;
    grouping->checked_extras = memory_allocated(grouping->budget.extras);
    if (memory_in_use(&grouping->budget) > get_hash_memory_limit())
        grouping->intake = INTAKE_NONE;
}

void grouping_check_gain(Grouping *grouping, int rows) {
    if (likely(grouping->rows_to_judge == 0))
        return;
    if (grouping->rows_offered < grouping->rows_to_judge) {
        grouping->rows_offered += rows;
        return;
    }
    if (heapscan_groups_count(grouping->table->groups) > MOST_GROUPS_PER_ROW * grouping->rows_offered)
        grouping->intake = INTAKE_NONE;
    grouping->rows_to_judge = 0;
}

/* For a row that no sink has done anything for. */
static void note_row(Grouping *grouping, FoldedRow *note) {
    *note = (FoldedRow){0};
    grouping_check_memory(grouping);
    if (grouping->intake != INTAKE_ALL) {
        note->is_missing = true;
    } else if (grouping->table != NULL) {
        place_row(grouping, note);
    } else {
        note->is_first = !grouping->has_rows;
        grouping->has_rows = true;
    }
}

static inline bool add_noted_row(Grouping *grouping, const FoldedRow *note) {
    ExprContext *context = grouping->node->ss.ps.ps_ExprContext;

    if (grouping->is_sorted && grouping->distinct_count > 0 && !add_to_deferring_calls(grouping, note, context))
        return false;
    for (int i = grouping->key_count; note->is_first && i < grouping->column_count; i++)
        keep_column(grouping, note->group, i);
    for (Transition *each = grouping->transitions; each < grouping->transitions + grouping->transition_count; each++) {
        if (unlikely(each == note->overflowing))
            float_overflow_error();
        if (!is_folded(note, each) && !may_defer(each))
            add_to_transition(each, note->group, context);
    }
    return true;
}

void grouping_try_arguments(Grouping *grouping, const bool *is_tried) {
    ExprContext *context = grouping->node->ss.ps.ps_ExprContext;
    ListCell *cell;
    bool is_null;

    for (Transition *each = grouping->transitions; each < grouping->transitions + grouping->transition_count; each++) {
        if ((is_tried != NULL && is_tried[each->number]) || !ExecQual(each->condition, context))
            continue;
        foreach (cell, each->arguments)
            ExecEvalExpr(lfirst(cell), context, &is_null);
    }
}

bool grouping_add_row(Grouping *grouping) {
    FoldedRow *note = &grouping->note;

    /* The table may have been emptied since the row has missed it. */
    if (note->is_folded == NULL || (grouping->streams && note->is_missing))
        note_row(grouping, note);

    bool is_added = !note->is_missing && add_noted_row(grouping, note);

    note->is_folded = NULL;
    return is_added;
}
