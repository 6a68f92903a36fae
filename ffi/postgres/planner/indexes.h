/* Which index scans are batched, and in which order. */
#ifndef HEAPSCAN_PLANNER_INDEXES_H
#define HEAPSCAN_PLANNER_INDEXES_H

#include "plan/index_scans.h"
#include "planner/inputs.h"

/* What the catalog has on an index and its table. */
typedef struct IndexFacts {
    bool is_computed;       /* It is partial, or has an expression. */
    int unique_columns;     /* So many leading ones tell its rows apart at every moment. 0 if none do. */
    bool has_repeated_keys; /* Its size shows it. */
    double table_rows, table_pages;
    double all_visible; /* The share of those pages. */
} IndexFacts;

/* Why its rows cannot be fetched in batches; or NULL, and then it fills in the facts. */
extern const char *fetching_refusal(const Surroundings *around, IndexScanView view, IndexFacts *facts);

/* Whether one run may well visit several pages of the table. */
extern bool may_have_scattered_rows(IndexScanView view, IndexFacts facts);

/* Whether a bitmap would get its rows sooner. */
extern bool prefers_table_order(IndexScanView view, IndexFacts facts);

#endif
