/* What the files of this folder share. */
#ifndef HEAPSCAN_PLAN_BUILDING_H
#define HEAPSCAN_PLAN_BUILDING_H

#include "glue/column_index.h"
#include "plan/nodes.h"

extern CustomScan *make_custom_plan(const Plan *replaced, const char *name);

extern void stand_in_for_inputs(CustomScan *plan, const Plan *replaced);

/* A scan tuple is described by its *results*: target entries for the columns and calls that the node has. */
typedef struct Results {
    List *entries;
    ColumnIndex columns;
} Results;

extern void append_result(Results *results, void *expression);

/* A walker that adds the columns of an expression to the results that `context` points to. */
extern bool gather_columns(Node *node, void *context);

/* A mutator that restates an expression over the scan tuple. */
extern Node *refer_to_results(Node *node, void *results);

extern Plan *replaced_join(const Plan *plan);
extern Plan *replaced_unnest(const Plan *plan);

#endif
