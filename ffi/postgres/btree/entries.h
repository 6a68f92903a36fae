/* The rows that an index has led to, before it is known which of them are visible. */
#ifndef HEAPSCAN_BTREE_ENTRIES_H
#define HEAPSCAN_BTREE_ENTRIES_H

#include "internals/btree.h"

typedef struct Entries {
    heapscan_btree_entry *items; /* There is room for a leaf's. */
    int count;
    int lines_prefetched, rows_prefetched;

    /* Only if the columns come from the index. */
    const char *tuples;   /* What the items' positions are in. */
    bool *is_all_visible; /* The item's page in the table was, while its leaf was pinned. */
    Relation table;
    Buffer map_buffer;
} Entries;

/* Takes entries from the server's scan, which sees to keys, predicate locks, workers and a standby's rules. */
typedef struct LeafReader {
    IndexScanDesc scan;
    ScanDirection direction;
    LeafMatches matches;
    Entries entries;
} LeafReader;

extern void entries_init(Entries *entries, Relation table, bool is_index_only);
extern void entries_release(Entries *entries);

static inline void entries_clear(Entries *entries) {
    entries->count = 0;
    entries->lines_prefetched = 0;
    entries->rows_prefetched = 0;
}

static inline ItemPointer tid_of_entry(const Entries *entries, int number) {
    return (ItemPointer)entries->items[number].tid;
}

static inline BlockNumber block_of_entry(const Entries *entries, int number) {
    return ItemPointerGetBlockNumberNoCheck(tid_of_entry(entries, number));
}

/* Reads the visibility map for the entries from this one on. They are from one leaf, which is still pinned. */
extern void settle_entries(Entries *entries, int first);

/* Replaces the entries by the scan's next ones, which are of one leaf and at most so many. False at the end. */
extern bool read_leaf(LeafReader *reader, int most);

/* For one whose row is dead to everyone. */
static inline void kill_entry(LeafReader *reader, int number) {
    kill_match(reader->scan, reader->matches, number);
}

#endif
