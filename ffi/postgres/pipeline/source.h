/* Where a pipeline's rows come from. A source with a state of its own starts with a Source. */
#ifndef HEAPSCAN_PIPELINE_SOURCE_H
#define HEAPSCAN_PIPELINE_SOURCE_H

#include "pipeline/batch.h"
#include "pipeline/evaluation.h"
#include "translate/columns.h"

#include "executor/tuptable.h"

typedef struct Pipeline Pipeline;

/* What the stages and the sink will read. Each is a list of expressions. */
typedef struct ColumnUse {
    List *batched;      /* The library evaluates these. */
    List *by_row;       /* The server evaluates these for rows that have passed the batch. */
    List *all;          /* It may evaluate any of these for other rows. */
    bool takes_rows;    /* The sink does, so few need the columns of the node's outputs. */
    bool projects_rows; /* It makes most of the node's rows without the server's projection. */
    bool needs_buffer;  /* A stage computes bytes, and would not say that it has no room for them. */
} ColumnUse;

/* Which of a row's values the slot needs. */
typedef enum RowValues {
    VALUES_NONE,
    VALUES_PLANNED, /* Those of `by_row`, and the outputs' unless the sink takes rows. For a row that has passed. */
    VALUES_ALL,
} RowValues;

typedef struct SourceMethods {
    bool reads_table; /* Only such a source's rows count in the statistics, so that each counts once. */

    /* Optional. Before the first batch of a run. `may_stop` says that the run may end before the rows do. */
    void (*start)(Pipeline *pipeline, bool may_stop);

    /*
     * Fills in the source's part of the next batch, and is false at the end. Where that batch is another input for the
     * library, it clears `is_loaded`. A source that must read rows to count them may offer too many: `load` then
     * corrects that, or `store_row` finds the end.
     */
    bool (*next)(Pipeline *pipeline, bool forward);

    /* Whether so many rows are too few to pay for a batch's fixed cost. */
    bool (*is_sparse)(const Pipeline *pipeline, int rows);

    /* Starts the library on the batch's input. It may be called again for the same. */
    void (*load)(Pipeline *pipeline);

    /* Puts a row in the slot. False if an unbatched batch turns out to have no more rows. */
    bool (*store_row)(Pipeline *pipeline, int row, RowValues values);

    /* Once, when the library's plan has all its expressions. */
    void (*prepare)(Pipeline *pipeline, heapscan_plan *plan, const ColumnUse *use);

    void (*restart)(Pipeline *pipeline); /* Optional. */

    /* For a sink that returns rows: whether VALUES_PLANNED come from vectors in this batch. NULL for always. */
    bool (*has_vectors)(Pipeline *pipeline);

    /* A column that the library's plan selects, for rows that are left. It raises no error, but is false after one. */
    bool (*fetch_vector)(Pipeline *pipeline, int column, uint64 rows, heapscan_vector *vector, Failure *failure);

    /* These two are optional. Which join, counting down from 0, has all of these columns from its build side; or -1. */
    int (*find_origin)(Pipeline *pipeline, const Bitmapset *columns);
    /* The ids of that join's build rows, for rows that are left. Returns how many ids it has, which may be 0. */
    size_t (*identify_rows)(Pipeline *pipeline, int origin, uint64 rows, uint32 *ids);
} SourceMethods;

typedef struct Source {
    const SourceMethods *methods;
    ColumnMap columns;
    TupleTableSlot *slot; /* Where `store_row` has put its row. */
    bool may_be_short;    /* Whatever was planned, its first run may have too few rows to pay for the library's plan. */
    bool has_memory;      /* What it offers depends on what became of earlier rows, so no batch can be decided anew. */
} Source;

#endif
