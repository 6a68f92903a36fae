/* `amgetbitmap` fills only the server's own bitmap, one TID at a time. So the index is read as for an index scan. */
#include "index/btree.h"

#include "catalog/pg_am.h"
#include "miscadmin.h"

#include "internals/btree.h"

bool is_btree_scan(const PlanState *node) {
    const BitmapIndexScanState *scan = (const BitmapIndexScanState *)node;

    /* The executor has array keys of its own only for those that the index cannot step through. */
    return IsA(node, BitmapIndexScanState) && scan->biss_RelationDesc->rd_rel->relam == BTREE_AM_OID &&
           scan->biss_NumArrayKeys == 0;
}

int64 add_btree_matches(TidSet *set, IndexScanDesc scan, Relation table, uint64 *leaf_pages) {
    int64 total = 0;

    set_table_of_index_scan(scan, table);
    while (index_getnext_tid(scan, ForwardScanDirection) != NULL) {
        LeafMatches matches = take_from_leaf(scan, ForwardScanDirection, MOST_LEAF_ENTRIES);

        tid_set_add(set, tid_of_match(matches, 0), matches.count, MATCH_STRIDE, scan->xs_recheck);
        total += matches.count;
        ++*leaf_pages;
        CHECK_FOR_INTERRUPTS();
    }
    set_table_of_index_scan(scan, NULL);
    return total;
}
