/*
 * One table for all processes of a Parallel Hash. They go through these phases together, and one that starts late joins
 * in wherever the others are:
 *
 *   GATHERING    Each reads its part of the inner side into its own memory.
 *   ALLOCATING   One allocates a shared block for all rows.
 *   COPYING      Each moves its rows there.
 *   INDEXING     One makes the index.
 *   PROBING      Each reads its part of the outer side.
 *   FILLING      The last to finish returns the inner rows without a match, and frees the table.
 *
 * From PROBING on nobody waits, since a process that has returned a row may be held up by its reader.
 *
 * If the table does not fit, the next phase is HANDING OVER instead. A process that holds rows must then get to feed
 * them to the server's Hash, which would end without one that came late. So all wait for each other at their first row.
 * If only the index does not fit, each feeds its own rows from the shared block, and the last to finish frees that.
 */
#ifndef HEAPSCAN_JOIN_SHARED_H
#define HEAPSCAN_JOIN_SHARED_H

#include "join/table.h"

#include "storage/barrier.h"
#include "utils/dsa.h"

typedef struct SharedTable {
    Barrier phases;
    uint64 seed;
    PooledMemory pool;
    pg_atomic_uint32 handover_phase; /* The one that is HANDING OVER; or 0. */
    pg_atomic_uint64 row_words;
    pg_atomic_uint32 holders; /* The processes that have yet to feed their rows from the shared block. */
    dsa_pointer rows, index, marks;
    size_t index_words;
    bool was_left; /* A process has not finished probing, so the marks are incomplete. */
} SharedTable;

/* One process's part in it. */
typedef struct Sharing {
    SharedTable *shared; /* NULL outside a Parallel Hash. */
    dsa_area *area;
    enum { SHARING_DETACHED, SHARING_PROBES, SHARING_IS_LAST, SHARING_HANDS_OVER } role;
    bool holds_rows; /* While it hands over: those that it has moved to the shared block. */
} Sharing;

typedef enum Built {
    BUILT_TABLE,
    BUILT_TOO_LARGE, /* The table and the inner side hold what this process must hand over. */
    BUILT_TOO_LATE,  /* The others have done the whole join. */
} Built;

/* By the leader, before any worker starts, and again for a rescan. */
extern void shared_table_init(SharedTable *shared, int processes);

extern Built build_together(Sharing *sharing, JoinTable *table, dsa_area *area);

/* After the outer side's end. True if this is the last process, and all others got that far too. */
extern bool end_probing_together(Sharing *sharing);

/* Before the first row that the server's Hash is fed. */
extern void await_other_feeds(Sharing *sharing);

/* At any time. It frees whatever nobody else can need, so the table is then empty. */
extern void stop_sharing(Sharing *sharing, JoinTable *table);

#endif
