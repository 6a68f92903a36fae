/*
 * A hash join at work. It is the source of its node's pipeline, and the sink of those below it.
 *
 *                   no outer row, or an empty table that ends the join
 *     UNBUILT ──────────────────────────────────────────────────────────────┐
 *       │  ▲ a rescan that changes the inner side                           ▼
 *       │  └─────────────────────────────────────────────────────────────  DONE ◄─────────────┐
 *       │ reads the inner side into the table                               │ any other rescan │
 *       ├─► PROBING: each outer run or row, then its pairs, 64 at a time ◄──┘                  │
 *       │      └─► FILLING: the inner rows without a match, for a right or full join ──────────┘
 *       └─► HANDED_OVER, if the table is full: the server's join does the work from here on, after rescans too
 *
 * In place of a nested loop it starts PROBING at once, with lookups in the index. Once those have cost as much as a
 * build, it builds between two outer runs. If the table turns out full, it goes on looking up.
 *
 * It reads each side exactly when the server's join would, since that decides which errors a query raises.
 */
#ifndef HEAPSCAN_JOIN_JOIN_H
#define HEAPSCAN_JOIN_JOIN_H

#include "join/key_filter.h"
#include "join/lookups.h"
#include "join/packer.h"
#include "join/shared.h"
#include "plan/join_kinds.h"
#include "source/lazy.h"

typedef enum JoinPhase { JOIN_UNBUILT, JOIN_PROBING, JOIN_FILLING, JOIN_DONE, JOIN_HANDED_OVER } JoinPhase;

/* The server's join, which is started beside the plan. It evaluates the join's quals, but not those of its output. */
typedef struct Handover {
    JoinState *server;
    LateJit jit;
    bool packs_rows;

    bool is_feeding;      /* Its Hash has had the first row, and not yet the last. */
    bool has_stored_rows; /* The table's are still to be fed. */
    uint32 replayed;      /* The last of those that has been. */
    Size discarded;       /* So many of their bytes have been given back. */
    TupleTableSlot *slot; /* Like the inner child's. */
    Datum *values;
    bool *nulls;
} Handover;

typedef struct PairColumn {
    uint64 listing; /* The one that the rest is for. */
    uint64 fetched, nulls;
    Datum datums[HEAPSCAN_BATCH_ROWS];
} PairColumn;

typedef struct Joining {
    Source source;
    Pipeline *pipeline;
    JoinOptions options;
    JoinKind kind;
    /* The scan tuple has the first so many columns of the inner side, and then of the outer. The rest are for keys. */
    int inner_columns, outer_columns;

    Side outer, inner;
    Packer packer;
    JoinTable table;
    Sharing sharing;
    KeyFilter key_filter;
    Handover handover;
    Lookups lookups;

    JoinPhase phase;
    bool is_looking_up;  /* Its pairs come from an index, as it has no table. */
    bool has_built;      /* It has read its inner side since that last changed. */
    bool has_outer_rows; /* In its last run, so it need not look for one before it builds again. */
    bool holds_unprobed; /* What the outer side holds was read before the build. */
    bool is_for_server;  /* Other processes have handed it over in an earlier run, so it does not even try. */
    bool probes_as_fast; /* As its key filter would. */
    Size peak_memory;
    heapscan_join_contents built; /* The table that took that much. */

    /* The pairs that were listed last. */
    heapscan_probe probe;
    heapscan_pairs pairs;
    uint64 probes, listings; /* How many there have been. */
    int most_pairs; /* Of the next listing. It shrinks where most of them come after a first match, and grows back. */
    uint32 last_filled;
    bool is_batchable; /* Otherwise they are streamed: a batch of the pipeline's is then any next 64 pairs. */
    uint64 unoffered;
    bool is_streaming; /* The pipeline's current batch. */
    int pair;          /* The one in the slot. */

    /* Their columns. */
    heapscan_vector *outer_vectors; /* Of the outer run, once a row has been stored from it. */
    bool has_outer_vectors;
    PairColumn *columns;
    LazyInput input;
} Joining;

static inline Joining *join_of(const Pipeline *pipeline) {
    return (Joining *)pipeline->source;
}

/* join.c */

/* The node's children have been started, and JIT is suspended. Its pipeline is made afterwards. */
extern void join_init(Joining *join, Pipeline *pipeline, PlanState *node, JoinOptions options, int flags);

/* Leaves JOIN_UNBUILT. */
extern void join_build(Joining *join);

/* False at the end. */
extern bool list_pairs(Joining *join);

/* Leaves out the pairs after this one that have its outer row, and have not been offered. */
extern void skip_partners(Joining *join, int pair);

extern void join_rescan(Joining *join);

/* Lets go of all that is shared. */
extern void join_leave(Joining *join);

/* Whether an outer row can have several partners. */
static inline bool has_repeats(const Joining *join) {
    return join->is_looking_up || join->table.contents.has_repeats;
}

/* Those after a pair that have the same outer row. */
static inline uint64 later_partners(const heapscan_pairs *pairs, int pair) {
    return rows_before_first(rows_after(pairs->rows, pair), rows_after(pairs->starts, pair));
}

/* pairs.c */

extern const SourceMethods pair_source_methods;

/* handover.c */

/* Starting the server's join checks the rights that it would, so that is done even if it never runs. */
extern void handover_init(Joining *join, PlanState *node, int flags);

/* The server's join is fed the table's rows and then the rest. `has_looked` says that an outer row has been read. */
extern void hand_over_join(Joining *join, bool has_looked);

extern void handover_rescan(Joining *join);

#endif
