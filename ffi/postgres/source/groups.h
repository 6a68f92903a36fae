/*
 * The groups of an aggregate, as rows like its node's scan tuple.
 *
 * A group's results are computed in two parts. Those that HAVING or a pruner needs come first. The others come in a
 * stage of their own after these, since a group that is dropped never needs them.
 */
#ifndef HEAPSCAN_SOURCE_GROUPS_H
#define HEAPSCAN_SOURCE_GROUPS_H

#include "aggregate/aggregation.h"

extern Source *make_group_source(Aggregation *aggregation);

static inline bool can_test_groups(const Aggregation *aggregation) {
    return aggregation->grouping.table != NULL && !aggregation->grouping.has_server_calls;
}

/* For a stage that is added later, and drops groups by these expressions. */
extern void will_test_groups(Pipeline *pipeline, List *expressions);

/* For EXPLAIN: whether the library has a part in HAVING or the select list. It prepares the pipeline. */
extern bool can_batch_groups(Pipeline *pipeline);

/* The stage that computes the other results. */
extern Stage *make_results_stage(void);

#endif
