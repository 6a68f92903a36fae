/*
 * What a batch aggregate has gathered: its groups, or without GROUP BY the one group 0, and their states.
 *
 * A group's states are the library's. Whatever those cannot hold is among its *extras*: the states of calls without
 * a kernel, values that are too long for one, and columns of its first row.
 */
#ifndef HEAPSCAN_AGGREGATE_GROUPING_H
#define HEAPSCAN_AGGREGATE_GROUPING_H

#include <math.h>

#include "aggregate/distinct.h"
#include "aggregate/server_state.h"
#include "plan/nodes.h"

typedef struct Grouping Grouping;

/* One state of each group, and how rows are added to it. Several calls may share it, as sum and avg do. */
typedef struct Transition {
    Grouping *grouping;
    int number;
    const Aggref *call; /* The first of them. */
    ExprState *condition;
    List *arguments;   /* Of ExprState. */
    AttrNumber column; /* Instead, if there is one argument and it is a column of the input. */

    const NativeAggregate *native; /* NULL if it is the server's alone. */
    heapscan_aggregate *aggregate;
    int first_word;
    Distinct *distinct;
} Transition;

/* A column of the node's scan tuple: a key, a column of the group's first row, or a call. */
typedef struct Output {
    int input_column; /* For the first two, from 0. */
    int16 length;
    bool by_value;
    char *key_buffer;
    size_t key_capacity;

    const Aggref *call;
    Transition *transition;
    const NativeAggregate *native;
    heapscan_aggregate *aggregate;
} Output;

/* What a scan has done already for the row that it returns. */
typedef struct Note {
    const bool *is_folded; /* For each transition. NULL if nothing has been done. */
    bool is_missing;       /* From the closed table. */
    bool is_first;
    uint32 group;
    const Transition *overflowing;
} Note;

struct Grouping {
    CustomScanState *node;
    Output *outputs;
    int key_count, column_count, output_count; /* Each includes those before. */
    Transition *transitions;
    int transition_count;

    Budget budget;
    Table *table; /* NULL without GROUP BY. */
    uint64 *only_states;
    int state_words;
    int extras_word; /* Where a group's states point to its extras, if they can. */
    ExprContext *extras_context;
    AggState *idle; /* Started when it is first needed. */

    heapscan_value *keys;
    bool may_have_huge_floats; /* Until then no sum can overflow. */
    Note note;
};

extern void grouping_init(Grouping *grouping, CustomScanState *node);

/* Before the first row of each run, and after the last. */
extern void grouping_start(Grouping *grouping);
extern void grouping_finish(Grouping *grouping);

extern void grouping_release(Grouping *grouping);

extern AggState *idle_aggregate(Grouping *grouping);

/* The words of all groups. They move when the table grows. */
static inline uint64 *grouping_words(const Grouping *grouping) {
    return grouping->table ? grouping->table->words : grouping->only_states;
}

/* No count of smaller floats has a sum or squares that overflow, even in single precision. */
static inline bool is_huge_float(heapscan_type type, Datum value) {
    return fabs(type == HEAPSCAN_TYPE_FLOAT4 ? DatumGetFloat4(value) : DatumGetFloat8(value)) > 1e18;
}

/* These may leave garbage in the current memory context. */

/* Adds the node's outer tuple. False if its group is not in the table, and never will be. */
extern bool grouping_add_row(Grouping *grouping);

/* Adds a value that is not NULL to a transition that has a kernel. */
extern void transition_add(Transition *transition, uint32 group, Datum value);

/* A key is valid until the next call for that output. */
extern NullableDatum grouping_output(Grouping *grouping, uint32 group, int number);

#endif
