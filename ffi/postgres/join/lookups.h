/*
 * An outer run's pairs from an index, in place of a table's probe. They come in the outer rows' order, and each row's
 * in the index's.
 */
#ifndef HEAPSCAN_JOIN_LOOKUPS_H
#define HEAPSCAN_JOIN_LOOKUPS_H

#include "btree/descents.h"
#include "btree/fetcher.h"
#include "join/side.h"
#include "pipeline/backoff.h"

typedef struct LookupKey {
    int column;       /* Among the outer side's; or -1. */
    ExprState *value; /* If so. */
    int16 length;
    bool by_value;
    Datum datums[HEAPSCAN_BATCH_ROWS];
} LookupKey;

typedef struct Lookups {
    LoopOptions options;
    Side *outer;
    heapscan_join_rules rules;
    bool stops_at_match;
    Relation table, index; /* NULL in a plain EXPLAIN. */
    int *places;           /* Where the fetcher has each of the join's inner columns. */
    Bitmapset *columns;    /* The same as a set. */

    int key_count;
    LookupKey *keys;
    ScanKey scan_keys;
    Oid *key_types;

    /* From the first outer row on. */
    bool is_ready;
    BlockNumber table_pages;
    Descents *descents; /* May be NULL. */
    Backoff descending;
    LeafReader leaves; /* The server's scan, once a key has needed it. */
    Fetcher fetcher;

    /* The outer run. */
    uint64 with_entries, for_server;

    /* Its first row that has pairs to come. */
    int row; /* -1 until it has been begun. */
    Entries *entries;
    int next_entry, end_entry;
    bool has_pair, has_killed;
    int quota; /* How many more of its pairs are listed before the join gets to say whether it has a match. */

    uint64 count, count_by_server;
    int64 reads; /* Of blocks that were not in the buffers. */
    int cost_of_built_row;
    double spent; /* About so many nanoseconds. */
} Lookups;

/* `inner_columns` are Vars over the outputs of the join's inner child, which scans the table. */
extern void lookups_init(Lookups *lookups, PlanState *node, LoopOptions options, Side *outer, List *inner_columns,
                         heapscan_join_rules rules, bool stops_at_match, int flags);

/* Starts on the run or the row that the outer side holds. Returns the rows that may have pairs. */
extern uint64 look_up(Lookups *lookups, const Pipeline *pipeline);

/* Lists up to so many pairs, which may be none, and takes the rows that it is done with from `ahead`. */
extern void list_looked_up(Lookups *lookups, uint64 *ahead, int most, heapscan_pairs *pairs);

/* Whether the join should now build a table from `inner`, its scan of all rows. */
extern bool is_build_due(const Lookups *lookups, const Plan *inner);

extern void lookups_end(Lookups *lookups);

#endif
