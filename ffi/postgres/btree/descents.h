/*
 * Finds the entries of a batch of keys with the library's searches.
 *
 * It takes only the plain case: a key whose matches all lie in the leaf that its descent ends at. Any other key is left
 * to the server's scan, as it is after a concurrent split or deletion.
 *
 * Inner pages that are passed often are copied. A copy may go stale, but keys only ever move to the right, which the
 * leaf's high key shows. And no deleted page is used again while the snapshot lasts that is older than the copy.
 */
#ifndef HEAPSCAN_BTREE_DESCENTS_H
#define HEAPSCAN_BTREE_DESCENTS_H

#include "btree/entries.h"
#include "heap/reader.h"

typedef heapscan_btree_key DescentKey[HEAPSCAN_BTREE_KEY_PARTS];

typedef struct Descents {
    Reader reader; /* Of the index. */
    BlockNumber root;
    uint32 root_level;
    bool skips_dead;
    struct inner_pages_hash *inner_pages;
    Size copied_bytes;
    struct RecentKey *recent; /* Only for a key of one word. */

    int part_count;
    DescentKey keys[HEAPSCAN_BATCH_ROWS]; /* The caller sets their datums. */
    uint16 shares[HEAPSCAN_BATCH_ROWS];   /* Where each should lie in its next page. */
    uint64 leaves_visited;

    /* What was found for each row lies between these two of the entries. */
    Entries entries;
    uint16 firsts[HEAPSCAN_BATCH_ROWS], ends[HEAPSCAN_BATCH_ROWS];
    char *tuples; /* NULL unless their copies are wanted. */
    uint32 tuple_bytes;
} Descents;

/* For equalities with values of these types. NULL if the index must be searched with its own comparisons. */
extern Descents *start_descents(Relation table, Relation index, const Oid *types, int count, bool is_index_only,
                                bool wants_tuples);

/* Replaces the entries by those of these rows' keys. Returns the rows that it leaves to the server. */
extern uint64 find_entries(Descents *descents, uint64 rows);

#endif
