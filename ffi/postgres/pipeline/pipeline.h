/* A source, a chain of stages and a sink, and the driver that runs them. The extension's README has its states. */
#ifndef HEAPSCAN_PIPELINE_PIPELINE_H
#define HEAPSCAN_PIPELINE_PIPELINE_H

#include "glue/glue.h"

#include "executor/executor.h"

#include "internals/jit.h"
#include "internals/memory.h"
#include "pipeline/counts.h"
#include "pipeline/evaluation.h"
#include "pipeline/out_of_line.h"
#include "pipeline/policy.h"
#include "pipeline/runtime_constants.h"
#include "pipeline/stage.h"
#include "pipeline/statement.h"
#include "plan/nodes.h"

typedef struct PipelineOptions {
    ReadExtent extent;      /* A guess. */
    ReadExtent sure_extent; /* What errors can rely on. */
    bool is_below_top_n;
    bool settings_hold;
    List *fixed_parameters;
    bool is_output; /* Its rows are the node's own: they take its projection, and count in its instrumentation. */
} PipelineOptions;

static inline PipelineOptions options_of_scan_pipeline(BatchScanOptions options) {
    return (PipelineOptions){.extent = options.extent,
                             .sure_extent = EXTENT_UNKNOWN,
                             .is_below_top_n = options.is_below_top_n,
                             .settings_hold = options.settings_hold,
                             .fixed_parameters = options.fixed_parameters,
                             .is_output = true};
}

typedef enum PipelineState {
    PIPELINE_AT_START, /* Also after a rescan. */
    PIPELINE_RUNNING,
    PIPELINE_AT_END, /* A cursor may still turn around. */
} PipelineState;

struct Pipeline {
    PlanState *node;
    PipelineOptions options;
    ExprContext *context;
    ProjectionInfo *projection;  /* NULL if the source's slot is the result. */
    Instrumentation *instrument; /* From the first run on; or NULL. */
    Statement *statement;
    uint64 last_run; /* Of the statement. */
    Oid user;        /* Whose rights were checked when it started. */
    heapscan_backend backend;
    LateJit jit;

    Source *source;
    Stage *stages; /* The first of them, or NULL. */
    Sink *sink;

    PipelineState state;
    bool has_run;
    bool may_stop;  /* The current run may end before the rows do. */
    bool went_back; /* To the current batch. */
    Batch batch;
    BatchingPolicy policy;
    uint64 counts[OWN_COUNTS];

    /* The rest is made for the first batch that goes through the library. */
    List *expressions; /* All that its plan needs room for. */
    Evaluation evaluation;
    RuntimeConstants constants;
    void *decompression_buffer;
    OutOfLine *out_of_line; /* While there is that buffer. */
    bool is_loaded;         /* The library is on the current batch's input. */
    bool has_bound_since_resuming;
    bool reads_varlenas;
    bool has_row_quals; /* Some stage has to see every row that passes the batch, and may yet drop it. */
    ColumnUse use;
};

/* A plan node whose pipeline the nodes above may give their stages and sinks. Its state starts with this. */
typedef struct PipelineNode {
    CustomScanState node;
    Pipeline pipeline;
    int jit_flags; /* Those that its maker has suspended, until it has begun. */
} PipelineNode;

/* NULL for any other node, and for one that only runs the node that it has replaced. */
static inline Pipeline *pipeline_of(PlanState *node) {
    Pipeline *pipeline = has_pipeline(node->plan) ? &((PipelineNode *)node)->pipeline : NULL;

    return pipeline != NULL && pipeline->node != NULL ? pipeline : NULL;
}

/* prepare.c */

/* At the executor's start. It has no stage yet. */
extern void pipeline_init(Pipeline *pipeline, PlanState *node, PipelineOptions options, Source *source, Sink *sink);

/* These two come before the first row. */
extern void append_stage(Pipeline *pipeline, Stage *stage);
extern void attach_sink(Pipeline *pipeline, Sink *sink);

/* Makes the library's plan and scan, unless that has been done. False if the pipeline must do without for now. */
extern bool prepare_pipeline(Pipeline *pipeline);

/* driver.c */

/* Moves to the next batch that has a row left; false at the end. */
extern bool next_batch(Pipeline *pipeline, bool forward);

/* For a statement that has been run again since the last row: nothing stable can be relied on. */
extern void resume_pipeline(Pipeline *pipeline);

extern void restart_pipeline(Pipeline *pipeline);

/* The next row that leaves it, or NULL. */
static inline TupleTableSlot *run_pipeline(Pipeline *pipeline) {
    if (unlikely(pipeline->last_run != pipeline->statement->runs))
        resume_pipeline(pipeline);
    return pipeline->sink->next_row(pipeline);
}

/* Whether all of its rows are sure to be read, unless an error comes first. */
static inline bool is_drained(const Pipeline *pipeline) {
    ReadExtent extent = pipeline->options.sure_extent;

    if (pipeline->sink->is_drained != NULL)
        return *pipeline->sink->is_drained;
    return extent == EXTENT_END || (extent == EXTENT_AS_ASKED && !pipeline->statement->is_counted);
}

/* Whether a cursor's next fetch could find other stable values than those that the current batch was decided with. */
static inline bool may_go_stale(const Pipeline *pipeline) {
    return pipeline->constants.have_stable && pipeline->statement->is_counted && !is_drained(pipeline);
}

static inline bool source_has_vectors(Pipeline *pipeline) {
    return pipeline->source->methods->has_vectors == NULL || pipeline->source->methods->has_vectors(pipeline);
}

static inline heapscan_vector vector_of(Pipeline *pipeline, int column, uint64 rows) {
    heapscan_vector vector;
    Failure failure;

    if (unlikely(!pipeline->source->methods->fetch_vector(pipeline, column, rows, &vector, &failure)))
        raise_for_batch(&failure.error, failure.evaluation);
    return vector;
}

static inline void count_hand_backs(Pipeline *pipeline, int count) {
    pipeline->counts[ROWS_HANDED_BACK] += count;
    pipeline->statement->totals[TOTAL_HANDED_BACK] += count;
}

/* These also speak against further batches. */
static inline void note_hand_backs(Pipeline *pipeline, int count) {
    pipeline->policy.handed_back += count;
    count_hand_backs(pipeline, count);
}

static inline bool store_row(Pipeline *pipeline, int row, RowValues values) {
    return pipeline->source->methods->store_row(pipeline, row, values);
}

/* Puts a row of the batch in the slot, and lets each stage decide what it has not decided yet. */
static pg_attribute_always_inline bool row_qualifies(Pipeline *pipeline, int row) {
    Batch *batch = &pipeline->batch;
    bool has_passed = batch->passed & ROW_BIT(row);

    Assert(pipeline->state == PIPELINE_RUNNING && ((batch->passed | batch->undecided) & ROW_BIT(row)));
    reset_if_used(pipeline->context->ecxt_per_tuple_memory);
    if (unlikely(!store_row(pipeline, row, has_passed ? VALUES_PLANNED : VALUES_ALL))) {
        Assert(batch->is_unbatched);
        batch->ahead = 0;
        return false;
    }
    if (has_passed && !pipeline->has_row_quals)
        return true;
    if (!has_passed && !batch->is_unbatched)
        note_hand_backs(pipeline, 1);
    for (Stage *stage = pipeline->stages; stage != NULL; stage = stage->next)
        if (!stage->methods->accepts_row(stage, pipeline, row))
            return false;
    return true;
}

static inline TupleTableSlot *project_row(Pipeline *pipeline) {
    return pipeline->projection != NULL ? ExecProject(pipeline->projection) : pipeline->source->slot;
}

#endif
