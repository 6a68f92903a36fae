/*
 * What a batch aggregate has gathered: its groups, or without GROUP BY the one group 0, and their states.
 *
 * A group's states are the library's. Whatever those cannot hold is among its *extras*: the states of calls without
 * a kernel, the rows that those collect, values that are too long for one, and columns of its first row.
 */
#ifndef HEAPSCAN_AGGREGATE_GROUPING_H
#define HEAPSCAN_AGGREGATE_GROUPING_H

#include <math.h>

#include "aggregate/collector.h"
#include "aggregate/dictionary.h"
#include "aggregate/distinct.h"
#include "aggregate/functions.h"
#include "internals/aggregate_state.h"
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
    Collector *collector; /* For a call of the server's that has its own order. */
} Transition;

/* A DISTINCT call of several groups defers a row whose value its table neither has nor takes. */
static inline bool may_defer(const Transition *transition) {
    return transition->distinct != NULL && transition->distinct->is_grouped;
}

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
typedef struct FoldedRow {
    const bool *is_folded; /* For each transition. NULL if nothing has been done. */
    bool is_missing;       /* It is not added. */
    bool is_first;
    uint32 group;
    const Transition *overflowing;
} FoldedRow;

/* Which rows are added to the groups. The others go to the replaced nodes. */
typedef enum Intake {
    INTAKE_ALL,
    INTAKE_FOLDED, /* Only what a scan can fold, since that cannot fail. */
    INTAKE_NONE,
} Intake;

struct Grouping {
    CustomScanState *node;
    bool is_sorted; /* It has a table, and has replaced a Sort. Any row can then be deferred. */
    bool streams;   /* Its rows come sorted, so all groups are complete once a row finds none. */
    Output *outputs;
    int key_count, column_count, output_count; /* Each includes those before. */
    Transition *transitions;
    int transition_count, distinct_count;
    bool has_server_calls, has_collectors;
    bool server_calls_may_fail; /* When they are given a row. */

    Budget budget;
    Table *table;           /* NULL without GROUP BY. */
    Dictionary *dictionary; /* Unless the library can compare all keys. */
    uint64 *only_states;
    int state_words;
    int extras_word; /* Where a group's states point to its extras, if they can. */
    ExprContext *extras_context;
    AggState *server; /* The replaced aggregate, for the functions of the calls. */

    /* In the current run. */
    uint64 runs; /* How many there have been. */
    Intake intake;
    Size checked_extras;  /* Their size when it was last held against the limit. */
    double rows_to_judge; /* After so many, a table of nearly as many groups ends the intake. 0 for never. */
    double rows_offered;
    bool has_rows; /* Kept only without a table. */
    heapscan_value *keys;
    NullableDatum *key_datums;
    bool may_have_huge_floats; /* Until then no sum can overflow. */
    FoldedRow note;
};

extern void grouping_init(Grouping *grouping, CustomScanState *node, AggregateOptions options, AggState *server);

/* A grouping of one group at a time, with the calls of `whole`. It is for deferred rows, in the Sort's order. */
extern Grouping *make_single_grouping(const Grouping *whole);

/* Before the first row of each run, and after the last. */
extern void grouping_start(Grouping *grouping, Intake intake);
extern void grouping_finish(Grouping *grouping);

extern void grouping_release(Grouping *grouping);

/* States grow with their values. Where rows can be deferred, this ends the intake once they have outgrown memory. */
extern void grouping_check_memory(Grouping *grouping);

/* Before a batch's rows are added. Deferring rows costs less than finding, and then sorting, a group for each. */
extern void grouping_check_gain(Grouping *grouping, int rows);

/* Makes the one group of `single` what a group of `whole` is. That stays as it was, for a rescan. */
extern void grouping_copy_group(Grouping *single, Grouping *whole, uint32 group);

/* Whether the server's functions have a part in its results, beside those of the calls without a kernel. */
extern bool group_has_long_values(const Grouping *grouping, uint32 group);

/* The words of all groups. They move when the table grows. */
static inline uint64 *grouping_words(const Grouping *grouping) {
    return grouping->table ? grouping->table->words : grouping->only_states;
}

/* No count of smaller floats has a sum or squares that overflow, even in single precision. */
static inline bool is_huge_float(heapscan_type type, Datum value) {
    return fabs(type == HEAPSCAN_TYPE_FLOAT4 ? DatumGetFloat4(value) : DatumGetFloat8(value)) > 1e18;
}

/* These may leave garbage in the current memory context. */

/* Adds the node's outer tuple. False if the table does not take it. */
extern bool grouping_add_row(Grouping *grouping);

/* Raises the error that the calls' arguments have for that tuple. `is_tried` is NULL, or names calls to skip. */
extern void grouping_try_arguments(Grouping *grouping, const bool *is_tried);

/* Adds a value that is not NULL to a transition that has a kernel. */
extern void transition_add(Transition *transition, uint32 group, Datum value);

/* Where the arguments of a row go, for a transition without a kernel. */
static inline NullableDatum *transition_arguments(const Transition *transition) {
    return transition->collector != NULL ? collector_arguments(transition->collector)
                                         : server_arguments(transition->grouping->server, transition->call);
}

/* Adds that row. */
extern void transition_feed(Transition *transition, uint32 group);

/* A key is valid until the next call for that output. */
extern NullableDatum grouping_output(Grouping *grouping, uint32 group, int number);

#endif
