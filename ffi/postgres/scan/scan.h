/* Custom Scan (HeapBatchScan), which takes a sequential scan's place. */
#ifndef HEAPSCAN_SCAN_H
#define HEAPSCAN_SCAN_H

#include "glue/glue.h"

#include "nodes/extensible.h"

extern const CustomScanMethods scan_plan_methods;

/* `outputs` are the positions in the target list whose values `parent` reads. */
extern Plan *make_scan_plan(const Scan *scan, const Plan *parent, List *outputs);

static inline bool is_batch_scan(const Plan *plan) {
    return IsA(plan, CustomScan) && ((const CustomScan *)plan)->methods == &scan_plan_methods;
}

/* Whether no one can tell if a node's target list was evaluated for a row. */
extern bool has_plain_outputs(const Plan *plan);

/*
 * An aggregate for a scan to add its rows to, instead of returning them. The scan returns only those
 * that the server must evaluate, after it has folded all before them, so the order of rows is kept.
 */
typedef struct Fold {
    Expr *argument, *condition; /* Over the scan's table. NULL for count(*), and without FILTER. */
    heapscan_type type;
    heapscan_accumulator *accumulator;
    bool may_overflow;
} Fold;

/* For the planner: whether the scan could take these folds. If so, it will keep room for them. */
extern bool scan_plan_folds(Plan *scan, Relation relation, List *folds);

/* Before the scan's first row. If it cannot take them after all, it returns every row as usual. */
extern void scan_offer_folds(PlanState *scan, List *folds);

/* Lets scans skip the rows of an OFFSET above them. */
extern void install_offset_hook(void);

#endif
