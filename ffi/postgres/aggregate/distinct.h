/*
 * The values that a DISTINCT call has seen. Short ones are in a table, until that is closed.
 *
 * With one group, the others go to the server's sort, which can spill, and come back at the end without their
 * duplicates. With several, a row that has such a value is deferred. When a group is read, each different
 * one of its deferred values counts unless the table has it.
 */
#ifndef HEAPSCAN_AGGREGATE_DISTINCT_H
#define HEAPSCAN_AGGREGATE_DISTINCT_H

#include "aggregate/bloom.h"

#include "nodes/primnodes.h"
#include "utils/tuplesort.h"

typedef struct Distinct Distinct;

struct Distinct {
    const Aggref *call;
    ValueType type;
    bool is_grouped; /* Then a row's group is the table's first key. */
    Table *table;    /* NULL for deferred rows. */
    Bloom *bloom;    /* Of the table, once deferred rows ask. */

    /* The values that are put off. A lone one needs no sort, and is never read. */
    MemoryContext memory;
    NullableDatum kept;
    Tuplesortstate *sort;
    int sort_kilobytes;
    TupleTableSlot *unsorted, *sorted;

    /* For deferred rows. Their group has had values before, unless it is HEAPSCAN_NO_GROUP. */
    ValueSet *set;
    bool comes_in_order; /* Then it needs neither the set nor a sort, and keeps only the last value. */
    Distinct *earlier;
    uint32 earlier_group;
};

extern Distinct *make_distinct(const Aggref *call, bool is_grouped, int sort_kilobytes, Budget *budget);
extern Distinct *make_deferred_distinct(Distinct *earlier, Size set_bytes);

/* For a value that is not NULL. It is unknown if the table neither has it nor takes it. */
extern Novelty distinct_look_up(Distinct *distinct, uint32 group, Datum value);

/* For such a value, if there is one group. */
extern void distinct_put_off(Distinct *distinct, Datum value);

/* Gives each different value that was put off to `take`, in `scratch`, which is reset. */
extern void distinct_finish(Distinct *distinct, MemoryContext scratch, void (*take)(void *, Datum), void *context);

/* Frees all but the table. */
extern void distinct_release(Distinct *distinct);

#endif
