/* A B-tree's matches, taken a leaf page at a time. */
#ifndef HEAPSCAN_INDEX_BTREE_H
#define HEAPSCAN_INDEX_BTREE_H

#include "index/tid_set.h"

#include "access/genam.h"
#include "nodes/execnodes.h"

extern bool is_btree_scan(const PlanState *node);

/* Adds all matches of a scan whose keys are ready. Returns how many there are, and counts the leaves that had any. */
extern int64 add_btree_matches(TidSet *set, IndexScanDesc scan, Relation table, uint64 *leaf_pages);

#endif
