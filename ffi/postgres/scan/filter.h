/* A scan's quals, in the planner's order: a leading run in batches, and the rest row by row. */
#ifndef HEAPSCAN_FILTER_H
#define HEAPSCAN_FILTER_H

#include "translate/translate.h"

#include "scan/pages.h"

typedef struct Filter {
    Translator translator;
    heapscan_scan *scan; /* NULL until `filter_start`. */
    bool running;
    void *decompression_buffer;

    List *native_quals, *scalar_quals, *row_quals;
    List *steps;        /* The batched quals from the first scalar one on. The library runs those before. */
    ExprState *batched; /* The batched quals again, for rows that come back undecided. */
    ExprState *by_row;

    ExprContext *context;
    MemoryContext operand_memory;
    int first_qual_operands; /* How many operands the very first row is sure to need. */
    bool all_bound;
} Filter;

/* Sorts the quals. The library's plan gets room for `spare_nodes` more. */
extern void filter_init(Filter *filter, ScanState *node, List *quals, int spare_nodes);

/* Makes the library's scan. The plan is complete from here on. */
extern void filter_start(Filter *filter, heapscan_backend backend);

/* The large buffer and the operands are held only from the first page with rows to the end, as a table may have many
 * partitions. */
extern void filter_resume(Filter *filter);
extern void filter_pause(Filter *filter);

/* Applies the batched quals to one batch of the library scan's page. */
extern heapscan_found filter_batch(Filter *filter, const Pages *pages, int batch);

/* Before a page that has visible rows: binds the operands that can now be evaluated. */
extern void bind_operands(Filter *filter, PlanState *node);

/* Forgets the values of all but constants, and which were awaited. A rescan's parameters may differ. */
extern void unbind_operands(Filter *filter);

#endif
