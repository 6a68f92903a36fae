/* A scan's quals, in the planner's order: a leading run in batches, and the rest row by row. */
#ifndef HEAPSCAN_SCAN_FILTER_H
#define HEAPSCAN_SCAN_FILTER_H

#include "source/page.h"
#include "translate/translate.h"

typedef struct Filter {
    /*
     * For the server to evaluate. A row that was not batched, or came back undecided, takes `head` and `tail`.
     * Any other takes `rest_of_head` and `tail`. Each may be NULL.
     */
    ExprState *head, *rest_of_head, *tail;
    int head_length;

    /* From `filter_prepare` on. */
    List *native_quals, *scalar_quals, *row_quals;
    List *steps; /* The batched quals from the first scalar one on. The library runs those before. */
    int invariants_of_first_row;
} Filter;

/* Does what the server's scan does when it starts, and no more. */
extern void filter_init(Filter *filter, ScanState *node);

/* Sorts the quals, and puts those that can be batched in the library's plan. */
extern void filter_prepare(Filter *filter, ScanState *node, Translator *translator);

/* Applies the batched quals to one batch of the library's page. */
extern heapscan_found filter_batch(const Filter *filter, heapscan_scan *library, const PinnedPage *page, int batch,
                                   MemoryContext scratch);

#endif
