/*
 * A B-tree scan that has returned a TID holds all matches of that leaf page in an array. Once it is moved to the last
 * of them, its next step is the one that it takes after any page: to a neighbour, or down from the root.
 */
#ifndef HEAPSCAN_INTERNALS_BTREE_H
#define HEAPSCAN_INTERNALS_BTREE_H

#include "glue/server.h"

#include "access/nbtree.h"
#include "utils/lsyscache.h"
#include "access/relscan.h"
#include "executor/executor.h"
#include "pgstat.h"
#include "utils/memutils.h"

#define MOST_LEAF_ENTRIES ((int)MaxTIDsPerBTreePage)

typedef struct LeafMatches {
    const BTScanPosItem *first;
    int count;
    int step; /* From one to the next: 1 or -1. */
} LeafMatches;

static inline BTScanOpaque state_of_btree_scan(IndexScanDesc scan) {
    return scan->opaque;
}

/* The TID that a scan has just returned, and those that it would return next from the same leaf: `most` in all. */
static inline LeafMatches take_from_leaf(IndexScanDesc scan, ScanDirection direction, int most) {
    BTScanPos position = &state_of_btree_scan(scan)->currPos;
    int step = ScanDirectionIsBackward(direction) ? -1 : 1;
    int others = step > 0 ? position->lastItem - position->itemIndex : position->itemIndex - position->firstItem;
    LeafMatches matches = {
        .first = &position->items[position->itemIndex], .count = Min(others + 1, most), .step = step};

    position->itemIndex += step * (matches.count - 1);
    pgstat_count_index_tuples(scan->indexRelation, matches.count - 1);
    return matches;
}

static inline const ItemPointerData *tid_of_match(LeafMatches matches, int number) {
    return &matches.first[number * matches.step].heapTid;
}

#define MATCH_STRIDE sizeof(BTScanPosItem)

/* An index-only scan has copied the tuples of its matches. Any other has not, and these two mean nothing. */
static inline const char *tuples_of_matches(IndexScanDesc scan) {
    return state_of_btree_scan(scan)->currTuples;
}

static inline uint16 position_of_match(LeafMatches matches, int number) {
    return matches.first[number * matches.step].tupleOffset;
}

/* What `kill_prior_tuple` does for the last match, for any of them. The scan marks it when it leaves the leaf. */
static inline void kill_match(IndexScanDesc scan, LeafMatches matches, int number) {
    BTScanOpaque state = state_of_btree_scan(scan);

    if (scan->xactStartedInRecovery || state->numKilled >= MOST_LEAF_ENTRIES)
        return;
    if (state->killedItems == NULL)
        state->killedItems = MemoryContextAlloc(GetMemoryChunkContext(state), MOST_LEAF_ENTRIES * sizeof(int));
    state->killedItems[state->numKilled++] = &matches.first[number * matches.step] - state->currPos.items;
}

/* Leaves have level 0. */
static inline uint32 level_of_btree_page(Page page) {
    return BTPageGetOpaque(page)->btpo_level;
}

/* Version 18 counts a scan's searches in `node`, which is an index scan or an index-only scan; or NULL. */
static inline IndexScanDesc begin_index_scan(Relation table, Relation index, Snapshot snapshot, int key_count,
                                             PlanState *node pg_attribute_unused()) {
#if PG_VERSION_NUM >= 180000
    IndexScanInstrumentation *counts = node == NULL                ? NULL
                                       : IsA(node, IndexScanState) ? &((IndexScanState *)node)->iss_Instrument
                                                                   : &((IndexOnlyScanState *)node)->ioss_Instrument;

    return index_beginscan(table, index, snapshot, counts, key_count, 0);
#else
    return index_beginscan(table, index, snapshot, key_count, 0);
#endif
}

/* What the server's node, of either kind, does before its first row. Returns its scan. */
static inline IndexScanDesc ready_index_node(PlanState *node) {
    IndexScanState *plain = (IndexScanState *)node;
    IndexOnlyScanState *only = (IndexOnlyScanState *)node;
    bool is_plain = IsA(node, IndexScanState);
    IndexScanDesc *scan = is_plain ? &plain->iss_ScanDesc : &only->ioss_ScanDesc;
    int key_count = is_plain ? plain->iss_NumScanKeys : only->ioss_NumScanKeys;
    bool awaits_keys = is_plain ? plain->iss_NumRuntimeKeys != 0 && !plain->iss_RuntimeKeysReady
                                : only->ioss_NumRuntimeKeys != 0 && !only->ioss_RuntimeKeysReady;

    if (awaits_keys || node->chgParam != NULL)
        ExecReScan(node);
    if (*scan != NULL)
        return *scan;
    *scan = begin_index_scan(plain->ss.ss_currentRelation, is_plain ? plain->iss_RelationDesc : only->ioss_RelationDesc,
                             node->state->es_snapshot, key_count, node);
    (*scan)->xs_want_itup = !is_plain;
    index_rescan(*scan, is_plain ? plain->iss_ScanKeys : only->ioss_ScanKeys, key_count, NULL, 0);
    return *scan;
}

/* Version 18 asserts that a scan has a table if it is asked for single TIDs, and that a bitmap's has none. */
static inline void set_table_of_index_scan(IndexScanDesc scan, Relation table) {
    scan->heapRelation = table;
}

/* The function that says whether a type's equal values are the same to the bit; or InvalidOid. */
static inline Oid equal_image_function(Oid family, Oid type) {
    return get_opfamily_proc(family, type, type, BTEQUALIMAGE_PROC);
}

#endif
