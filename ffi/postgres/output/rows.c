#include "output/rows.h"

#include "miscadmin.h"

/* Fewer rows are projected faster one by one. */
#define FEWEST_COMPUTED_ROWS 8

static List *expressions(const Stage *stage pg_attribute_unused(), const Pipeline *pipeline) {
    return computed_outputs(pipeline);
}

static bool prepare(Stage *stage, Pipeline *pipeline, Translator *translator, ColumnUse *use) {
    RowSink *sink = (RowSink *)stage;

    /* The server's quals read the source's slot. */
    if (pipeline->has_row_quals)
        return false;
    sink->has_direct_rows = pipeline->projection == NULL || prepare_projection(&sink->projection, pipeline, translator);
    use->projects_rows = sink->has_direct_rows;
    use->batched = list_concat(use->batched, sink->projection.computed);
    return sink->projection.computed != NIL;
}

static void compute_outputs(Stage *stage, Pipeline *pipeline) {
    RowSink *sink = (RowSink *)stage;
    Batch *batch = &pipeline->batch;
    bool has_enough = pg_popcount64(batch->passed) >= FEWEST_COMPUTED_ROWS || !setting_adaptive;

    sink->has_computed = has_enough && !backoff_sits_out(&sink->computing);
    if (sink->has_computed)
        batch->left = evaluate_projection(&sink->projection, &pipeline->evaluation, batch->passed);
}

static void judge_computing(Stage *stage, Pipeline *pipeline) {
    RowSink *sink = (RowSink *)stage;

    if (sink->has_computed)
        backoff_note(&sink->computing, 2 * pg_popcount64(pipeline->batch.left) > pg_popcount64(pipeline->batch.passed));
}

const StageMethods row_sink_methods = {
    .expressions = expressions,
    .prepare = prepare,
    .run = compute_outputs,
    .finish = judge_computing,
};

static pg_noinline bool step_backward(Pipeline *pipeline) {
    Batch *batch = &pipeline->batch;
    uint64 behind = rows_before_first(batch->passed | batch->undecided, ROW_BIT(batch->row));

    if (behind == 0) {
        if (!next_batch(pipeline, false))
            return false;
        behind = batch->passed | batch->undecided;
    }
    batch->row = pg_leftmost_one_pos64(behind);
    batch->ahead = rows_after(batch->passed | batch->undecided, batch->row);
    return true;
}

static inline bool step_forward(Pipeline *pipeline) {
    if (pipeline->batch.ahead == 0 && !next_batch(pipeline, true))
        return false;
    pipeline->batch.row = pg_rightmost_one_pos64(pipeline->batch.ahead);
    pipeline->batch.ahead &= ~ROW_BIT(pipeline->batch.row);
    return true;
}

/* Before a batch's first row: finds those that are direct. They allocate nothing, so this frees for them all. */
static pg_noinline void begin_batch(Pipeline *pipeline) {
    RowSink *sink = (RowSink *)pipeline->sink;
    Batch *batch = &pipeline->batch;

    batch->has_begun = true;
    if (!sink->has_direct_rows || batch->passed == 0)
        return;
    if (sink->projection.computed != NIL ? !sink->has_computed : !source_has_vectors(pipeline))
        return;
    reset_if_used(pipeline->context->ecxt_per_tuple_memory);
    batch->direct = batch->passed & ~batch->left;
    if (sink->projection.result != NULL)
        fetch_projection(&sink->projection, pipeline, batch->direct);
}

static inline TupleTableSlot *direct_row(Pipeline *pipeline, int row) {
    const Projection *projection = &((RowSink *)pipeline->sink)->projection;

    if (projection->result == NULL) {
        store_row(pipeline, row, VALUES_PLANNED);
        return pipeline->source->slot;
    }
    /* The source's slot still has to say which row this is, for WHERE CURRENT OF. */
    store_row(pipeline, row, VALUES_NONE);
    return project_from_vectors(projection, row);
}

/* The row that the batch has been moved to, or NULL if it does not qualify. */
static pg_attribute_always_inline TupleTableSlot *current_row(Pipeline *pipeline) {
    Batch *batch = &pipeline->batch;

    CHECK_FOR_INTERRUPTS();
    if (unlikely(!batch->has_begun))
        begin_batch(pipeline);
    if (batch->direct & ROW_BIT(batch->row))
        return direct_row(pipeline, batch->row);
    return row_qualifies(pipeline, batch->row) ? project_row(pipeline) : NULL;
}

TupleTableSlot *try_output_row(Pipeline *pipeline) {
    Assert(pipeline->batch.ahead != 0);
    step_forward(pipeline);
    return current_row(pipeline);
}

TupleTableSlot *next_output_row(Pipeline *pipeline) {
    bool is_backward = ScanDirectionIsBackward(pipeline->node->state->es_direction);
    TupleTableSlot *row = NULL;

    while (row == NULL && (unlikely(is_backward) ? step_backward(pipeline) : step_forward(pipeline)))
        row = current_row(pipeline);
    return row;
}
