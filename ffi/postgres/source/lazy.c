#include "source/lazy.h"

#include "source/vectors.h"

static bool give_vector(void *context, uint32_t column, uint64_t rows, heapscan_vector *vector) {
    LazyInput *input = context;

    input->has_failed =
        !input->pipeline->source->methods->fetch_vector(input->pipeline, column, rows, vector, &input->failure);
    return !input->has_failed;
}

/* Damage that is found below is reported with its page. */
static void raise_cause(heapscan_error *failure pg_attribute_unused(), const void *place) {
    LazyInput *input = unconstify(LazyInput *, (const LazyInput *)place);

    if (input->has_failed)
        raise_for_batch(&input->failure.error, input->failure.evaluation);
}

void lazy_prepare(LazyInput *input, Pipeline *pipeline, const ColumnUse *use) {
    const ColumnMap *columns = &pipeline->source->columns;
    Bitmapset *read = mapped_columns(columns, use->batched);
    Size size = 0;

    for (int column = -1; (column = bms_next_member(read, column)) >= 0;)
        if (!TupleDescAttr(columns->descriptor, column)->attbyval)
            size += HEAPSCAN_BATCH_ROWS * BLCKSZ;
    *input = (LazyInput){.pipeline = pipeline, .area_size = pg_nextpower2_size_t(Max(size, SMALLEST_AREA))};
    pipeline->evaluation.raise = raise_cause;
    pipeline->evaluation.place = input;
}

void lazy_load(LazyInput *input) {
    Pipeline *pipeline = input->pipeline;

    if (unlikely(input->area == NULL))
        input->area = MemoryContextAllocHuge(pipeline->node->state->es_query_cxt, input->area_size);
    if (unlikely(pipeline->instrument != NULL) && !pipeline->is_loaded)
        COUNT(pipeline, LAZY_ROWS_BATCHED, pg_popcount64(pipeline->batch.offered));
    CALL_FOR(&pipeline->evaluation, heapscan_scan_lazy_vectors, give_vector, input, pipeline->batch.offered,
             input->area, input->area_size);
}

void lazy_release(LazyInput *input) {
    if (input->area != NULL && input->area_size > SMALLEST_AREA) {
        pfree(input->area);
        input->area = NULL;
    }
}
