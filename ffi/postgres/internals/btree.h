/*
 * A B-tree scan that has returned a TID holds all matches of that leaf page in an array. Once it is moved to the last
 * of them, its next step is the one that it takes after any page: to a neighbour, or down from the root.
 */
#ifndef HEAPSCAN_INTERNALS_BTREE_H
#define HEAPSCAN_INTERNALS_BTREE_H

#include "glue/server.h"

#include "access/nbtree.h"
#include "access/relscan.h"
#include "pgstat.h"

typedef struct LeafMatches {
    const ItemPointerData *first;
    int count;
    size_t stride; /* In bytes. */
} LeafMatches;

/* For a forward scan: the TID that it has just returned, and those that it would return from the same leaf. */
static inline LeafMatches take_rest_of_leaf(IndexScanDesc scan) {
    BTScanPos position = &((BTScanOpaque)scan->opaque)->currPos;
    LeafMatches matches = {.first = &position->items[position->itemIndex].heapTid,
                           .count = position->lastItem - position->itemIndex + 1,
                           .stride = sizeof(BTScanPosItem)};

    position->itemIndex = position->lastItem;
    pgstat_count_index_tuples(scan->indexRelation, matches.count - 1);
    return matches;
}

/* Version 18 asserts that a scan has a table if it is asked for single TIDs, and that a bitmap's has none. */
static inline void set_table_of_index_scan(IndexScanDesc scan, Relation table) {
    scan->heapRelation = table;
}

#endif
