/*
 * From batch to batch. The sink asks for one, the source offers it, and the policy says whether it goes through the
 * library. If so, each stage narrows it in turn. Otherwise all of its rows are undecided, and cost what they cost in
 * the server's own plan.
 */
#include "pipeline/pipeline.h"

#include "miscadmin.h"

#include "pipeline/membership.h"
#include "pipeline/memo.h"

/* All that a page's compressed values can expand to, so each is decompressed once a batch. */
#define DECOMPRESSION_BUFFER_SIZE (255 * BLCKSZ)

static void start(Pipeline *pipeline) {
    ReadExtent extent = pipeline->options.extent;
    bool may_stop = extent == EXTENT_UNKNOWN || (extent == EXTENT_AS_ASKED && pipeline->statement->is_counted);

    pipeline->instrument = pipeline->options.is_output ? pipeline->node->instrument : NULL;
    if (may_stop || (!pipeline->has_run && pipeline->source->may_be_short))
        policy_warm_up(&pipeline->policy);
    pipeline->has_run = true;
    pipeline->may_stop = may_stop;
    if (pipeline->source->methods->start != NULL)
        pipeline->source->methods->start(pipeline, may_stop);
}

static void clear_memos(const Pipeline *pipeline) {
    ListCell *cell;

    foreach (cell, pipeline->evaluation.memos)
        memo_clear(lfirst(cell));
}

static void unbind(Pipeline *pipeline, bool parameters_too) {
    clear_memos(pipeline);
    unbind_constants(&pipeline->constants, parameters_too);
    pipeline->is_loaded = false;
}

/* A finished node lives on to the end of the query, and a table may have many partitions. */
static void release_memory(Pipeline *pipeline) {
    if (pipeline->decompression_buffer != NULL) {
        CALL(heapscan_scan_set_decompression_buffer, pipeline->evaluation.library, NULL, 0);
        pfree(pipeline->decompression_buffer);
        pipeline->decompression_buffer = NULL;
        end_out_of_line(pipeline->out_of_line, pipeline->evaluation.library);
        pipeline->out_of_line = NULL;
    }
    unbind(pipeline, true);
    ResetExprContext(pipeline->context);
}

static bool is_worth_batching(Pipeline *pipeline, int rows) {
    if (pipeline->batch.is_unbatched || policy_is_warming_up(&pipeline->policy, rows))
        return false;
    if (unlikely(pipeline->evaluation.library == NULL) && !prepare_pipeline(pipeline))
        return false;
    if (pipeline->source->has_memory && may_go_stale(pipeline))
        return false;
    return policy_allows_batch(&pipeline->policy, pipeline->source->methods->is_sparse(pipeline, rows));
}

static void load(Pipeline *pipeline) {
    pipeline->source->methods->load(pipeline);
    pipeline->is_loaded = true;
}

/* The server would not read a value for a row that it never comes to, or that a row-by-row qual has dropped. */
static bool fetch_values(Pipeline *pipeline) {
    int count = pipeline->may_stop || pipeline->has_row_quals ? 0 : fetch_wanted_values(pipeline->out_of_line);

    pipeline->counts[VALUES_FETCHED] += count;
    return count > 0;
}

static void make_buffer(Pipeline *pipeline) {
    MemoryContext query = pipeline->node->state->es_query_cxt;

    pipeline->out_of_line = start_out_of_line(pipeline->evaluation.library, query);
    pipeline->decompression_buffer = MemoryContextAlloc(query, DECOMPRESSION_BUFFER_SIZE);
    CALL(heapscan_scan_set_decompression_buffer, pipeline->evaluation.library, pipeline->decompression_buffer,
         DECOMPRESSION_BUFFER_SIZE);
}

/* Gives the library what it is given only once rows have needed it. True if there was anything. */
static bool supply_library(Pipeline *pipeline) {
    const Batch *batch = &pipeline->batch;
    uint64 waiting = (batch->undecided | batch->left) & ~batch->withheld;

    if (likely(waiting == 0))
        return false;
    if (bind_awaited_lists(&pipeline->constants, pg_popcount64(waiting)))
        return true;
    if (pipeline->decompression_buffer != NULL)
        return fetch_values(pipeline);
    if (pipeline->reads_varlenas)
        make_buffer(pipeline);
    return pipeline->reads_varlenas;
}

static inline void run_stage(Pipeline *pipeline, Stage *stage) {
    Assert(stage->state != STAGE_UNPREPARED);
    if (!is_at_work(stage) || stage->methods->run == NULL)
        return;
    stage->state = STAGE_RUNNING;
    stage->methods->run(stage, pipeline);
    check_masks(&pipeline->batch);
}

static inline void finish_stage(Pipeline *pipeline, Stage *stage) {
    if (stage->state != STAGE_RUNNING)
        return;
    if (stage->methods->finish != NULL)
        stage->methods->finish(stage, pipeline);
    stage->state = STAGE_READY;
}

static void run_stages(Pipeline *pipeline) {
    Batch *batch = &pipeline->batch;
    heapscan_found found;

    CHECK_FOR_INTERRUPTS();
    /* The first stage may have left quals for the library to run here. */
    CALL_FOR(&pipeline->evaluation, heapscan_scan_batch, batch->number, &found);
    batch->passed = found.rows;
    batch->undecided = found.undecided | batch->withheld;
    batch->left = 0;
    for (Stage *stage = pipeline->stages; stage != NULL; stage = stage->next)
        run_stage(pipeline, stage);
    if (batch->passed != 0)
        run_stage(pipeline, &pipeline->sink->stage);
}

static void run_batch(Pipeline *pipeline) {
    Batch *batch = &pipeline->batch;

    pipeline->evaluation.batch_count++;
    if (pipeline->out_of_line != NULL)
        forget_values(pipeline->out_of_line);
    if (!pipeline->is_loaded) {
        if (unlikely(!pipeline->constants.are_settled))
            bind_constants(&pipeline->constants, !batch->needs_recheck);
        if (unlikely(pipeline->use.needs_buffer) && pipeline->decompression_buffer == NULL)
            make_buffer(pipeline);
        pipeline->has_bound_since_resuming = true;
        load(pipeline);
    }
    for (;;) {
        run_stages(pipeline);
        if (!supply_library(pipeline))
            break;
        load(pipeline);
    }
    batch->ahead = batch->passed | batch->undecided;
    for (Stage *stage = pipeline->stages; stage != NULL; stage = stage->next)
        finish_stage(pipeline, stage);
    finish_stage(pipeline, &pipeline->sink->stage);
    pipeline->policy.batch_rows = pg_popcount64(batch->offered);
}

static void leave_batch_to_server(Batch *batch) {
    batch->is_unbatched = true;
    batch->passed = 0;
    batch->left = 0;
    batch->direct = 0;
    batch->undecided = batch->offered;
    batch->ahead = batch->offered;
}

/* Of the current batch, those that the server will run a qual or the projection for. */
static uint64 rows_for_server(const Pipeline *pipeline) {
    bool is_projected = pipeline->projection != NULL && !pipeline->use.takes_rows && !pipeline->use.projects_rows;

    return pipeline->has_row_quals || is_projected ? pipeline->batch.ahead : pipeline->batch.undecided;
}

static pg_noinline void compile_if_due(Pipeline *pipeline) {
    if (!is_jit_due(&pipeline->jit, pg_popcount64(rows_for_server(pipeline))))
        return;

    List *expressions = list_make1(pipeline->projection != NULL ? &pipeline->projection->pi_state : NULL);

    for (const Stage *stage = pipeline->stages; stage != NULL; stage = stage->next)
        if (stage->methods->row_expressions != NULL)
            expressions = list_concat(expressions, stage->methods->row_expressions(stage));
    compile_late(&pipeline->jit, pipeline->node->state, expressions);
}

bool next_batch(Pipeline *pipeline, bool forward) {
    Batch *batch = &pipeline->batch;

    if (unlikely(pipeline->state == PIPELINE_AT_START))
        start(pipeline);
    pipeline->state = PIPELINE_RUNNING;
    /* A cursor that turns may have left a row that awaits a run-time constant, and the server never evaluated it. */
    if (unlikely(!forward) && !pipeline->constants.are_settled)
        unbind(pipeline, false);
    /* Likewise a row whose arguments a memo takes to have been tried. */
    if (unlikely(!forward || pipeline->went_back))
        clear_memos(pipeline);
    pipeline->went_back = !forward;
    do {
        *batch = (Batch){0};
        if (!pipeline->source->methods->next(pipeline, forward)) {
            pipeline->state = PIPELINE_AT_END;
            release_memory(pipeline);
            return false;
        }
        Assert(batch->offered != 0);

        int rows = pg_popcount64(batch->offered);
        int table_rows = pipeline->source->methods->reads_table ? rows : 0;

        if (is_worth_batching(pipeline, rows)) {
            run_batch(pipeline);
            pipeline->statement->totals[TOTAL_BATCHED] += table_rows;
        } else {
            leave_batch_to_server(batch);
            pipeline->counts[ROWS_UNBATCHED] += rows;
            pipeline->statement->totals[TOTAL_UNBATCHED] += table_rows;
        }
    } while (batch->ahead == 0);
    check_masks(batch);
    if (unlikely(pipeline->jit.rows_left != 0))
        compile_if_due(pipeline);
    return true;
}

void resume_pipeline(Pipeline *pipeline) {
    Batch *batch = &pipeline->batch;

    pipeline->last_run = pipeline->statement->runs;
    if (!pipeline->constants.have_stable)
        return;
    /* The next fetch may be as short as the last. */
    policy_warm_up(&pipeline->policy);
    if (pipeline->has_bound_since_resuming)
        unbind(pipeline, false);
    pipeline->has_bound_since_resuming = false;
    leave_batch_to_server(batch);
    batch->ahead = rows_after(batch->offered, batch->row);
}

void restart_pipeline(Pipeline *pipeline) {
    if (pipeline->source->methods->restart != NULL)
        pipeline->source->methods->restart(pipeline);
    for (Stage *stage = pipeline->stages; stage != NULL; stage = stage->next)
        if (stage->methods->restart != NULL)
            stage->methods->restart(stage);
    if (pipeline->sink->stage.methods->restart != NULL)
        pipeline->sink->stage.methods->restart(&pipeline->sink->stage);
    restart_memberships(&pipeline->evaluation);
    unbind(pipeline, true);
    pipeline->batch = (Batch){0};
    pipeline->state = PIPELINE_AT_START;
    pipeline->last_run = pipeline->statement->runs;
}
