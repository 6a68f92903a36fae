/*
 * `amgetbitmap` fills only the server's own bitmap, and with one TID at a time. But a B-tree scan that has returned a
 * TID holds all matches of that leaf page in an array. We take the array, and move the scan to its last item. Its
 * next step is then the one that it takes after any page, to a neighbour or down from the root for the next key.
 */
#include "index/btree.h"

#include "access/nbtree.h"
#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "pgstat.h"

bool is_btree_scan(const PlanState *node) {
    const BitmapIndexScanState *scan = (const BitmapIndexScanState *)node;

    /* The executor has array keys of its own only for those that the index cannot step through. */
    return IsA(node, BitmapIndexScanState) && scan->biss_RelationDesc->rd_rel->relam == BTREE_AM_OID &&
           scan->biss_NumArrayKeys == 0;
}

int64 add_btree_matches(TidSet *set, IndexScanDesc scan, Relation table, uint64 *leaf_pages) {
    BTScanPos position = &((BTScanOpaque)scan->opaque)->currPos;
    int64 total = 0;

    /* Version 18 asserts that a scan has a table if it is asked for single TIDs, and otherwise has none. */
    scan->heapRelation = table;
    while (index_getnext_tid(scan, ForwardScanDirection) != NULL) {
        int others = position->lastItem - position->itemIndex;

        tid_set_add(set, &position->items[position->itemIndex].heapTid, others + 1, sizeof(BTScanPosItem),
                    scan->xs_recheck);
        position->itemIndex = position->lastItem;
        pgstat_count_index_tuples(scan->indexRelation, others);
        total += others + 1;
        ++*leaf_pages;
        CHECK_FOR_INTERRUPTS();
    }
    scan->heapRelation = NULL;
    return total;
}
