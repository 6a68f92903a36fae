/* The state of a subquery that the server has hashed. */
#ifndef HEAPSCAN_INTERNALS_SUBPLANS_H
#define HEAPSCAN_INTERNALS_SUBPLANS_H

#include "glue/server.h"

#include "nodes/execnodes.h"

/* Whether its table is that of the current parameters. */
static inline bool is_hashed_now(const SubPlanState *subquery) {
    return subquery->hashtable != NULL && subquery->planstate->chgParam == NULL;
}

/* Those without a NULL. */
static inline uint32 hashed_row_count(const SubPlanState *subquery) {
    return subquery->hashtable->hashtab->members;
}

static inline bool has_rows_with_nulls(const SubPlanState *subquery) {
    return subquery->havenullrows;
}

static inline TupleDesc descriptor_of_hashed_rows(const SubPlanState *subquery) {
    return subquery->descRight;
}

static inline void start_hashed_rows(SubPlanState *subquery, TupleHashIterator *place) {
    InitTupleHashIterator(subquery->hashtable, place);
}

/* NULL after the last. */
static inline MinimalTuple next_hashed_row(SubPlanState *subquery, TupleHashIterator *place) {
    TupleHashEntry entry = ScanTupleHashTable(subquery->hashtable, place);

    return entry != NULL ? entry->firstTuple : NULL;
}

#endif
