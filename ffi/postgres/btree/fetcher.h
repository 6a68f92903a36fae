/*
 * From an index's entries to a batch of rows, in the entries' order.
 *
 * Each visible tuple is copied to a page of our own, where the deformer takes them all at once. So a batch holds no
 * pin, however scattered its rows are. Where the columns come from the index, its tuples are copied instead.
 */
#ifndef HEAPSCAN_BTREE_FETCHER_H
#define HEAPSCAN_BTREE_FETCHER_H

#include "btree/entries.h"
#include "heap/reader.h"
#include "pipeline/evaluation.h"

#include "nodes/bitmapset.h"

/* The most that a line pointer can reach. */
#define FETCHED_BYTES (32 * 1024)

typedef enum Fetched { FETCHED_ROW, FETCHED_NOTHING, FETCHED_DEAD /* To everyone. */ } Fetched;

typedef struct Fetcher {
    Relation table, index;
    Snapshot snapshot;
    bool is_index_only, is_serializable;
    Reader reader;
    Buffer buffer; /* Pinned and locked between two fetches, until `fetcher_pause`. */
    BlockNumber block;
    bool is_all_visible;
    uint64 pages_visited, rows_visited;

    /* The batch. */
    char *page; /* NULL if no column is wanted. */
    uint32 used;
    uint64 rows;
    uint16 positions[HEAPSCAN_BATCH_ROWS];
    const char *last_tuple; /* Of the index, since the last pause. */
    uint16 last_position;
    BlockNumber blocks[HEAPSCAN_BATCH_ROWS]; /* For a report of damage. */
    OffsetNumber lines[HEAPSCAN_BATCH_ROWS];

    /* Its columns, by their place in the table or the index. */
    heapscan_layout *layout;
    heapscan_deformer *deformer;
    int column_count;
    heapscan_vector *vectors;
    heapscan_datum (*datums)[HEAPSCAN_BATCH_ROWS];
    uint64 deformed;      /* A bit for each column of an index. For a table, it is 1 once all are. */
    bool has_long_values; /* A default that no page could hold. */
    Evaluation damage;
} Fetcher;

/* `columns` count from 0. It lives in the current memory context, and must not move. */
extern void fetcher_init(Fetcher *fetcher, Relation table, Relation index, Snapshot snapshot, bool is_index_only,
                         const Bitmapset *columns, heapscan_backend backend);

/* Starts a batch. */
extern void fetcher_clear(Fetcher *fetcher);

static inline bool fetcher_has_room(const Fetcher *fetcher) {
    return fetcher->used + BLCKSZ <= FETCHED_BYTES;
}

/* Makes an entry a row of the batch, if it is visible. For `row` -1 it only finds out whether it is. */
extern Fetched fetch_entry(Fetcher *fetcher, Entries *entries, int number, int row);

/* Likewise for up to `most` entries side by side that need no look at the table. Returns how many there were. */
extern int fetch_all_visible(Fetcher *fetcher, const Entries *entries, int number, int row, int most);

/* Comes after some fetches, before anything else is done. */
extern void fetcher_pause(Fetcher *fetcher);

/* One of its columns, for all rows of the batch. It raises no error, but is false after one. */
extern bool fetched_vector(Fetcher *fetcher, int column, heapscan_vector *vector, Failure *failure);

#endif
