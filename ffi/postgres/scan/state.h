/* What the files of the scan node share. */
#ifndef HEAPSCAN_SCAN_STATE_H
#define HEAPSCAN_SCAN_STATE_H

#include "scan/scan.h"

#include "scan/filter.h"
#include "scan/visibility.h"

/* The items of the plan's custom_private. Its custom_exprs are the quals. */
enum { PRIVATE_OUTPUTS, PRIVATE_PARENT_KIND, PRIVATE_FOLD_NODES };

typedef struct OutputColumn {
    int column;
    heapscan_vector vector;
} OutputColumn;

typedef struct BatchScan {
    CustomScanState node;
    heapscan_backend backend;
    Pages pages;
    Filter filter;

    /* The current batch of the current page. */
    Page page;
    int batch;
    uint64 passed, undecided;
    uint64 ahead; /* Those of both that a forward scan has not come to. */
    int row;      /* The last one returned. */
    bool fetched, checked;

    /* The columns that are put in the slot. Its others are NULL, and nothing reads them. */
    OutputColumn *columns;
    int column_count;
    int last_column;     /* The last that anything may read, or -1. */
    bool returns_tuples; /* The parent wants the rows as stored, not their values. */
    bool slot_has_more;  /* The server has deformed other columns into the slot. */
    HeapTupleData tuple;

    List *folds;
    Bitmapset *folded_columns;
    bool folds_may_overflow;
    LimitState *limit; /* The node above, if the rows of its OFFSET can be skipped. */

    Viewer viewer;
} BatchScan;

/* The server adds up a node's counters over parallel workers. These use the two that scans leave free. */
#define PAGES_READ ntuples2
#define ROWS_HANDED_BACK nfiltered2
#define ROWS_REMOVED nfiltered1
#define COUNT(scan, counter, amount)                                                                                   \
    do {                                                                                                               \
        if (unlikely((scan)->node.ss.ps.instrument))                                                                   \
            (scan)->node.ss.ps.instrument->counter += (amount);                                                        \
    } while (0)

/* Calls the library for the scan's current page. */
#define CALL_FOR(scan, function, ...)                                                                                  \
    CALL_ON_PAGE((scan)->node.ss.ss_currentRelation, (scan)->pages.block, function, (scan)->filter.scan, __VA_ARGS__)

/* batches.c: moves to the next batch that has a row left; false at the end. */
extern bool next_batch(BatchScan *scan, bool forward);

/* rows.c */
extern void choose_columns(BatchScan *scan, bool folding);
extern TupleTableSlot *next_row(PlanState *node);
/* Puts a row of the batch in the scan slot, and applies the quals that it has not passed yet. */
extern bool row_qualifies(BatchScan *scan, int row);
extern TupleTableSlot *project_row(BatchScan *scan);
/* The columns that expressions read, counting from 0. A whole-row reference reads all. */
extern Bitmapset *columns_of(const BatchScan *scan, List *expressions);

/* offset.c */
extern void expect_offset(void);
extern bool skip_offset(BatchScan *scan);

/* explain.c */
extern void explain_scan(CustomScanState *node, List *ancestors, struct ExplainState *state);

#endif
