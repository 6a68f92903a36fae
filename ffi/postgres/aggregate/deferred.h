/*
 * The rows that a sorted aggregate has not added to its table. They wait in the replaced Sort, and are added when
 * their group is read, as all rows are in the server's plan.
 *
 * So a row's error comes only if its group is read, and what does not fit in the table takes the memory of one group.
 * A group may have rows in both places.
 */
#ifndef HEAPSCAN_AGGREGATE_DEFERRED_H
#define HEAPSCAN_AGGREGATE_DEFERRED_H

#include "aggregate/grouping.h"

typedef struct Deferred {
    Grouping *whole;
    PlanState *sort;
    ExprState *is_same_group;
    bool sorts_within_groups;
    TupleTableSlot *next; /* The first row of the next group. NULL if there is none. */

    /* The group that was taken last. */
    TupleTableSlot *first_row;
    Grouping *single;
} Deferred;

extern void deferred_init(Deferred *deferred, Grouping *whole, const Agg *aggregate);

/* Before the Sort takes new rows. `key_columns` of its columns are keys, and any others a DISTINCT call's argument. */
extern void deferred_choose_order(Deferred *deferred, const Sort *planned, int key_columns);

/* Goes to the first row. A Sort that is new to its rows reads them all for that. */
extern void deferred_start(Deferred *deferred);

/* Adds the rows of the next group to what `group` of the table has, or to nothing for HEAPSCAN_NO_GROUP. */
extern void deferred_take_group(Deferred *deferred, uint32 group);

/* Like `grouping_output`, for the group that was taken last. */
extern NullableDatum deferred_output(Deferred *deferred, int number);

extern void deferred_end(Deferred *deferred);

#endif
