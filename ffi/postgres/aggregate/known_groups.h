/*
 * Where all keys come from one join's build side, each build row has one group. It is looked up for the row's first
 * pair, and the others need neither fetch nor hash a key.
 */
#ifndef HEAPSCAN_AGGREGATE_KNOWN_GROUPS_H
#define HEAPSCAN_AGGREGATE_KNOWN_GROUPS_H

#include "pipeline/pipeline.h"

typedef struct KnownGroups {
    int origin; /* That join, as the source numbers it; or -1. */

    /* For one run of the aggregate, during which no table is built again. */
    uint64 run;
    size_t rows_seen;
    uint32 *groups; /* By id. NULL until enough rows have come to pay for clearing them. */

    /* The current batch. */
    bool has_ids;
    uint64 rows; /* Those whose group was known. */
    uint32 ids[HEAPSCAN_BATCH_ROWS];
} KnownGroups;

/* `keys` are expressions over the pipeline's columns. */
extern void known_groups_init(KnownGroups *known, Pipeline *pipeline, List *keys);

/* Sets `known->rows`, and their entries of `groups`. */
extern void recall_groups(KnownGroups *known, Pipeline *pipeline, uint64 run, uint64 rows, uint32 *groups);

static inline void remember_groups(KnownGroups *known, uint64 rows, const uint32 *groups) {
    for_each_row (row, known->has_ids ? rows : 0)
        known->groups[known->ids[row]] = groups[row];
}

#endif
