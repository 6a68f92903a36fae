/* The rows of an index scan or an index-only scan, in the index's order. The server's node below has the keys. */
#ifndef HEAPSCAN_SOURCE_INDEX_H
#define HEAPSCAN_SOURCE_INDEX_H

#include "btree/fetcher.h"
#include "source/lazy.h"

typedef struct IndexSource {
    Source source;
    ScanState *node;
    Bitmapset *columns; /* Those that anything reads. The others stay NULL. */
    int *column_numbers;
    int column_count;
    bool is_ready, has_ended;
    LeafReader leaves;
    int next_entry;
    Fetcher fetcher;
    int most_rows; /* Of the next batch. It starts at one if the run may stop early. */
    bool keeps_to_one_row;
    bool has_vectors;
    LazyInput input;
} IndexSource;

extern void index_source_init(IndexSource *index, ScanState *node);

#endif
