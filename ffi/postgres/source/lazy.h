/* An input of the library's whose columns come from the source's `fetch_vector`, when a row first needs them. */
#ifndef HEAPSCAN_SOURCE_LAZY_H
#define HEAPSCAN_SOURCE_LAZY_H

#include "pipeline/pipeline.h"

/* No value of a page is longer, and none that a source gives this way may be. */
#define LONGEST_LAZY_VALUE (BLCKSZ - 16)

/* One of the server's counters, so that it is added up over parallel workers. */
#define LAZY_ROWS_BATCHED ntuples2

typedef struct LazyInput {
    Pipeline *pipeline;
    void *area; /* The library's. Nearly all of it is never touched. */
    Size area_size;
    bool has_failed; /* To give the library a column. */
    Failure failure;
} LazyInput;

/* For a source's `prepare`. */
extern void lazy_prepare(LazyInput *input, Pipeline *pipeline, const ColumnUse *use);

/* The library takes no larger area. */
static inline bool lazy_can_load(const LazyInput *input) {
    return input->area_size <= (Size)1 << 30;
}

extern void lazy_load(LazyInput *input);

/* A finished node lives on to the end of the query, and a table may have many partitions. */
extern void lazy_release(LazyInput *input);

#endif
