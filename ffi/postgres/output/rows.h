/* The sink that every node starts with: rows for the executor, in either direction. */
#ifndef HEAPSCAN_OUTPUT_ROWS_H
#define HEAPSCAN_OUTPUT_ROWS_H

#include "output/projection.h"

/* A sink that returns some of its rows in this way starts with this. */
typedef struct RowSink {
    Sink sink;
    Projection projection;
    bool has_direct_rows; /* Neither a qual nor the projection is left to the server. */
    bool has_computed;    /* The projection, for the current batch. */
    Backoff computing;
} RowSink;

extern const StageMethods row_sink_methods;

extern TupleTableSlot *next_output_row(Pipeline *pipeline);

/* The next row of the current batch, which has one ahead. NULL if that does not qualify. */
extern TupleTableSlot *try_output_row(Pipeline *pipeline);

static inline void row_sink_init(RowSink *rows) {
    rows->sink = (Sink){.stage = {&row_sink_methods}, .next_row = next_output_row};
}

#endif
