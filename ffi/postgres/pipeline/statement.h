/* What the batch nodes of one running statement share. */
#ifndef HEAPSCAN_PIPELINE_STATEMENT_H
#define HEAPSCAN_PIPELINE_STATEMENT_H

#include "glue/glue.h"

#include "nodes/execnodes.h"

#include "operation/statistics.h"

typedef struct Statement {
    MemoryContextCallback mark;
    uint64 runs;      /* A cursor runs it once for each fetch, and anything may happen in between. */
    bool is_counted;  /* The current run is for so many rows only. */
    bool needs_links; /* One of its pipelines may work for a node above: an OFFSET, a top-N sort or a join. */
    Author author;
    uint64 totals[TOTALS];
    List *observers;
    List *fixed_lists; /* Of HashedList. */
} Statement;

/* NULL for a statement without a batch node. */
extern Statement *find_statement(const EState *estate);

extern Statement *join_statement(EState *estate);

#endif
