/*
 * The Limit node stays, and throws rows away until its position passes its offset. The pipeline below drops whole
 * masks of them instead, and moves that position on by as many.
 */
#include "output/offset.h"

#include "internals/nodes.h"
#include "output/rows.h"

typedef struct OffsetSink {
    RowSink rows;
    LimitState *limit;
} OffsetSink;

static TupleTableSlot *skip_offset(Pipeline *pipeline) {
    LimitState *limit = ((const OffsetSink *)pipeline->sink)->limit;
    Batch *batch = &pipeline->batch;

    while (rows_to_skip(limit) > 0) {
        if (batch->ahead == 0 && !next_batch(pipeline, true))
            return NULL;

        int count = pg_popcount64(batch->ahead);
        bool is_decided = !pipeline->has_row_quals && (batch->ahead & batch->undecided) == 0;

        /* The last few rows, and batches with an undecided one, go the ordinary way. */
        if (!is_decided || count > rows_to_skip(limit))
            break;
        skip_rows(limit, count);
        COUNT(pipeline, ROWS_RETURNED, count);
        batch->ahead = 0;
    }
    return next_output_row(pipeline);
}

void skip_offset_in(Pipeline *pipeline, LimitState *limit) {
    /* The server evaluates the select list for the rows that it skips, and that may fail. */
    if (!has_plain_outputs(pipeline->node->plan))
        return;

    OffsetSink *sink = palloc0(sizeof(OffsetSink));

    row_sink_init(&sink->rows);
    sink->rows.sink.next_row = skip_offset;
    sink->limit = limit;
    attach_sink(pipeline, &sink->rows.sink);
}

bool skips_offset(const Pipeline *pipeline) {
    return pipeline->sink->next_row == skip_offset && pipeline->evaluation.library != NULL && !pipeline->has_row_quals;
}
