/*
 * The values that a DISTINCT call has seen. Short ones are in a table, until that is closed.
 *
 * With one group, the others go to the server's sort, which can spill, and come back at the end without their
 * duplicates. With several, a row that has such a value is deferred, and is then part of one group.
 */
#ifndef HEAPSCAN_AGGREGATE_DISTINCT_H
#define HEAPSCAN_AGGREGATE_DISTINCT_H

#include "aggregate/table.h"

#include "nodes/primnodes.h"
#include "utils/tuplesort.h"

typedef struct Distinct Distinct;

struct Distinct {
    const Aggref *call;
    bool is_grouped; /* Then a row's group is the table's first key. */
    heapscan_type type;
    Oid collation;
    int16 length;
    bool by_value;
    Table *table; /* NULL if the values come in their order. */
    Tuplesortstate *sort;

    /* For values that come in their order. */
    MemoryContext memory;
    FmgrInfo equality;
    NullableDatum last;

    /* For deferred rows: the values that their group has had before, if it is not HEAPSCAN_NO_GROUP. */
    const Distinct *earlier;
    uint32 earlier_group;
};

typedef enum Novelty { VALUE_NEW, VALUE_SEEN, VALUE_UNKNOWN } Novelty;

extern Distinct *make_distinct(const Aggref *call, bool is_grouped, bool is_ordered, Budget *budget);

/* For a value that is not NULL. It is unknown if the table neither has it nor takes it. */
extern Novelty distinct_look_up(Distinct *distinct, uint32 group, Datum value);

/* For such a value, if there is one group. */
extern void distinct_put_off(Distinct *distinct, Datum value);

/* Gives each different value that was put off to `take`, in `scratch`, which is reset. */
extern void distinct_finish(Distinct *distinct, MemoryContext scratch, void (*take)(void *, Datum), void *context);

/* Forgets what is not in the table. */
extern void distinct_reset(Distinct *distinct);

#endif
