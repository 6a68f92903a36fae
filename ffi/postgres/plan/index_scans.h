/* The server's index scans and index-only scans, seen alike, and the nodes that can stand for them. */
#ifndef HEAPSCAN_PLAN_INDEX_SCANS_H
#define HEAPSCAN_PLAN_INDEX_SCANS_H

#include "plan/nodes.h"

#include "access/sdir.h"

typedef struct IndexScanView {
    const Scan *scan;
    Oid index;
    ScanDirection direction;
    bool has_distances; /* An operator orders its rows. */
    List *index_quals;  /* As the index takes them. */
    List *conditions;   /* The same over the scan tuple. */
    List *columns;      /* For an index-only scan: what its scan tuple has, as target entries over the table. */
} IndexScanView;

static inline bool is_index_scan(const Plan *plan) {
    return IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan);
}

extern IndexScanView view_of_index_scan(const Plan *plan);

/* Restates an expression over its scan tuple, or a list of them, over the table. */
extern List *over_table(IndexScanView view, List *expressions);

/* A scan of the same rows in the table's order. */
extern BitmapHeapScan *as_bitmap_scan(IndexScanView view);

/* Its scan tuple is that of the replaced node. That runs below it, without its quals and outputs. */
extern Plan *make_index_scan_plan(IndexScanView view, BatchScanOptions options);

#endif
