/* Runs the HOT-update decision beside the server's heap_update, and raises an error at the first difference. */
#ifndef HEAPSCAN_HOT_ORACLE_H
#define HEAPSCAN_HOT_ORACLE_H

#include "glue/glue.h"

#include "executor/tuptable.h"
#include "fmgr.h"
#include "nodes/lockoptions.h"

/* A table and its open indexes, in the server's terms and in the library's. */
typedef struct Table {
    Relation relation;
    int index_count;
    Relation *indexes;
    heapscan_index *descriptions;
} Table;

extern Table describe_table(Relation relation);
extern void close_indexes(const Table *table);
extern heapscan_decider *start_decision(const Table *table, uint32 flags, HeapTuple old, HeapTuple new,
                                        const heapscan_decision **decision);

/* What heap_update did. */
typedef struct Outcome {
    bool same_page;
    bool counted_as_hot;
    bool feeds_indexes;
    LockTupleMode lock;
    bool logged_old_identity;
} Outcome;

/* Returns the final decision. It needs the old row's values out of line, so it runs before the update. */
extern const heapscan_decision *check_expanded(const Table *table, HeapTuple old, HeapTuple new);
extern void check_released(const Table *table, HeapTuple old, HeapTuple new, const Outcome *outcome);
extern void check_lock_and_identity(const heapscan_decision *decision, const Outcome *outcome);

/* By datumIsEqual, or by datum_image_eq. Two NULLs are the same. */
extern bool same_as_stored(TupleDesc descriptor, int column, HeapTuple old, HeapTuple new);
extern bool same_image(TupleDesc descriptor, int column, HeapTuple old, HeapTuple new);

/* Notes that a case came up, so that tests can prove coverage. */
extern void met(const char *name);

#define EXPECT(condition)                                                                                              \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            elog(ERROR, "%s:%d: expected %s", __func__, __LINE__, #condition);                                         \
    } while (0)

#endif
