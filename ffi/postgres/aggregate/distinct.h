/*
 * The values that a DISTINCT call has seen in each group. Once their table is closed, those that are not in it go
 * to the server's sort, which can spill, and come back at the end without their duplicates.
 */
#ifndef HEAPSCAN_AGGREGATE_DISTINCT_H
#define HEAPSCAN_AGGREGATE_DISTINCT_H

#include "aggregate/table.h"

#include "executor/tuptable.h"
#include "nodes/execnodes.h"
#include "utils/tuplesort.h"

typedef struct Distinct {
    const Aggref *call;
    EState *estate;
    bool is_grouped; /* Then a row's group is the table's first key, and is sorted by too. */
    heapscan_type type;
    Table *table;
    Tuplesortstate *sort;
    TupleTableSlot *unsorted, *sorted;
} Distinct;

extern Distinct *make_distinct(const Aggref *call, bool is_grouped, Budget *budget, EState *estate);

/* Whether the call takes this value now. It is not NULL. */
extern bool distinct_admits(Distinct *distinct, uint32 group, Datum value);

/* For a value that is missing from the closed table. */
extern void distinct_put_off(Distinct *distinct, uint32 group, Datum value);

/* Gives each different value that was put off to `take`, in `scratch`, which is reset. */
extern void distinct_finish(Distinct *distinct, MemoryContext scratch, void (*take)(void *, uint32, Datum),
                            void *context);

extern void distinct_drop_sort(Distinct *distinct);

#endif
