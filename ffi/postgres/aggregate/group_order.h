/* The order in which a batch aggregate's groups come out: that of their first rows, or that of the replaced Sort. */
#ifndef HEAPSCAN_AGGREGATE_GROUP_ORDER_H
#define HEAPSCAN_AGGREGATE_GROUP_ORDER_H

#include "aggregate/grouping.h"

typedef struct GroupOrder {
    Grouping *grouping;
    bool has_group;
    uint32 group; /* The next to come out. */

    /* For a sorted plan with keys. The rows that are sorted have `keys`, and then the group. */
    const Sort *plan;
    int count;
    int *keys; /* Those that the Sort starts with, in its order. */
    AttrNumber *columns;
    SortSupport comparators;
    Tuplesortstate *sort;
    TupleTableSlot *unsorted, *sorted;
} GroupOrder;

extern void order_init(GroupOrder *order, Grouping *grouping, const Sort *plan);

/* Goes to the first group, once all have been gathered. */
extern void order_start(GroupOrder *order);
extern void order_advance(GroupOrder *order);
extern void order_end(GroupOrder *order);

/* Negative, zero or positive, as the next group comes before a row of the input, has it, or comes after it. */
extern int order_compare(GroupOrder *order, TupleTableSlot *row);

#endif
