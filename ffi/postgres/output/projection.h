/*
 * A select list that needs neither a filled slot nor the server's interpreter. Each output is a column, a constant, or
 * an expression that the library computes for a whole batch.
 */
#ifndef HEAPSCAN_OUTPUT_PROJECTION_H
#define HEAPSCAN_OUTPUT_PROJECTION_H

#include "internals/slots.h"
#include "pipeline/pipeline.h"

typedef struct ProjectedColumn {
    int column;             /* The source's, or -1. */
    heapscan_expr node;     /* Otherwise this, unless it is a constant and so HEAPSCAN_NO_ARGUMENT. */
    heapscan_vector vector; /* In the current batch. */
    Datum *datums;          /* What that points to, unless it is the source's. */
    char *numerics;         /* What those point to, for that type. */
} ProjectedColumn;

typedef struct Projection {
    TupleTableSlot *result; /* NULL if the server must project, or nobody needs to. */
    ProjectedColumn *outputs;
    List *computed; /* The expressions of those that have a node. */
} Projection;

/* The outputs that are neither columns nor constants. */
extern List *computed_outputs(const Pipeline *pipeline);

/* False, and no `result`, if the server must project. */
extern bool prepare_projection(Projection *projection, const Pipeline *pipeline, Translator *translator);

/* Computes the outputs for rows that have passed, and returns those that only the server can. */
extern uint64 evaluate_projection(const Projection *projection, const Evaluation *evaluation, uint64 rows);

/* Gets the vectors of the other rows. */
extern void fetch_projection(Projection *projection, Pipeline *pipeline, uint64 rows);

static inline TupleTableSlot *project_from_vectors(const Projection *projection, int row) {
    TupleTableSlot *result = reuse_virtual_slot(projection->result);
    const ProjectedColumn *outputs = projection->outputs;
    Datum *values = result->tts_values;
    bool *nulls = result->tts_isnull;

    for (int i = 0, count = result->tts_nvalid; i < count; i++) {
        values[i] = outputs[i].vector.datums[row];
        nulls[i] = (outputs[i].vector.nulls & ROW_BIT(row)) != 0;
    }
    return result;
}

#endif
