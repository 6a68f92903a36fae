#include "source/heap.h"

#include "glue/prefetch.h"

/* Below this, a batch of by-value columns costs more than its rows do one by one. */
#define FEWEST_ROWS 4

static inline HeapSource *heap_of(const Pipeline *pipeline) {
    return (HeapSource *)pipeline->source;
}

static void start(Pipeline *pipeline, bool may_stop) {
    HeapSource *heap = heap_of(pipeline);
    MemoryContext caller = MemoryContextSwitchTo(heap->node->ps.state->es_query_cxt);

    /* A parallel-aware node runs alone when it got no shared state. */
    if (!pages_has_begun(&heap->pages))
        pages_begin(&heap->pages, heap->node, NULL, &pipeline->counts[LEAF_PAGES]);
    if (!heap->visibility.is_ready)
        visibility_init(&heap->visibility, heap->pages.page.snapshot, pipeline->backend);
    MemoryContextSwitchTo(caller);
    if (!may_stop)
        pages_expect_end(&heap->pages);
}

void heap_source_share(Pipeline *pipeline, void *shared) {
    HeapSource *heap = heap_of(pipeline);
    MemoryContext caller = MemoryContextSwitchTo(heap->node->ps.state->es_query_cxt);

    pages_end(&heap->pages);
    pages_begin(&heap->pages, heap->node, shared, &pipeline->counts[LEAF_PAGES]);
    MemoryContextSwitchTo(caller);
    /* The collector points into the snapshot, and a parallel scan has its own copy of that. */
    heap->visibility.is_ready = false;
    pipeline->state = PIPELINE_AT_START;
}

/* Memory would otherwise stand idle while the server pins and locks. */
static void prefetch_step(const Pipeline *pipeline) {
    if (pipeline->is_loaded)
        CALL(heapscan_scan_prefetch_step, pipeline->evaluation.library);
}

static void count_page(Pipeline *pipeline) {
    const HeapSource *heap = heap_of(pipeline);

    pipeline->counts[PAGES_READ]++;
    count_hand_backs(pipeline, heap->visibility.handed_back);
    if (heap->pages.page.entry != NULL)
        pipeline->counts[LOSSY_PAGES] += heap->pages.page.entry->lossy;
}

static void leave_page(HeapSource *heap) {
    slot_clear(&heap->slot);
    heap->visibility.batch_count = 0;
    heap->batch = 0;
}

static bool next_page(Pipeline *pipeline, bool forward) {
    HeapSource *heap = heap_of(pipeline);

    leave_page(heap);
    prefetch_step(pipeline);
    if (!pages_advance(&heap->pages, forward))
        return false;
    prefetch_step(pipeline);
    pipeline->is_loaded = false;
    find_visible_rows(&heap->visibility, &heap->pages.page);
    if (unlikely(pipeline->instrument != NULL))
        count_page(pipeline);
    heap->contents = BufferGetPage(heap->pages.page.buffer);
    heap->batch = forward ? -1 : heap->visibility.batch_count;
    return true;
}

static bool next(Pipeline *pipeline, bool forward) {
    HeapSource *heap = heap_of(pipeline);
    Batch *batch = &pipeline->batch;

    /* A batch without rows is passed over. A page that was new a moment ago may be half set up, and look damaged. */
    while (batch->offered == 0) {
        heap->batch += forward ? 1 : -1;
        if (heap->batch >= 0 && heap->batch < heap->visibility.batch_count)
            batch->offered = heap->visibility.visible->words[heap->batch];
        else if (!next_page(pipeline, forward))
            return false;
    }
    batch->number = heap->batch;
    batch->needs_recheck = needs_recheck(&heap->pages.page);
    heap->has_chosen_filling = false;
    return true;
}

static HeapTupleHeader tuple_of(const HeapSource *heap, int row) {
    OffsetNumber line = line_of_row(&heap->pages.page, heap->batch, row);

    return (HeapTupleHeader)PageGetItem(heap->contents, PageGetItemId(heap->contents, line));
}

/* Kernels for text and numerics gain on a single row. A long walk to a column needs many to gain anything. */
static bool is_sparse(const Pipeline *pipeline, int rows) {
    if (rows * (SERVER_COLUMN_COST - LIBRARY_ROW_COST) >= LIBRARY_STEP_COST)
        return false;

    const HeapSource *heap = heap_of(pipeline);
    Depth depth = heap->batched_depth;
    int walk = walk_cost(depth, tuple_of(heap, pg_rightmost_one_pos64(pipeline->batch.offered)), rows);
    /* A page that has just been read is in the CPU's cache, so prefetching makes up for nothing. */
    int fewest = guesses_fail(&heap->pages.reader) ? 2 * FEWEST_ROWS : FEWEST_ROWS;
    int spare = pipeline->reads_varlenas ? fewest : 0;

    return walk + fewest * LIBRARY_STEP_COST >
           rows * depth.columns * SERVER_COLUMN_COST + (rows + spare) * LIBRARY_STEP_COST;
}

static void load(Pipeline *pipeline) {
    const HeapSource *heap = heap_of(pipeline);
    const Evaluation *evaluation = &pipeline->evaluation;
    const PinnedPage *page = &heap->pages.page;

    if (page->lines != NULL)
        CALL_FOR(evaluation, heapscan_scan_lines, heap->contents, BLCKSZ, page->lines, heap->visibility.visible_count);
    else
        CALL_FOR(evaluation, heapscan_scan_rows, heap->contents, BLCKSZ, heap->visibility.visible);
    if (page->following != NULL)
        CALL(heapscan_scan_prefetch, evaluation->library, page->following, BLCKSZ);
}

/* The server would wait for memory at each row. This way the waits overlap. */
static void prefetch_tuples(const HeapSource *heap, uint64 rows) {
    for_each_row (row, rows)
        prefetch((char *)tuple_of(heap, row) + SizeofHeapTupleHeader);
}

/* It waits for the first row that goes in the slot, as a sink may need none. */
static pg_noinline void choose_filling(Pipeline *pipeline) {
    HeapSource *heap = heap_of(pipeline);
    const Batch *batch = &pipeline->batch;
    uint64 rows = batch->passed | batch->undecided;

    if (batch->is_unbatched)
        slot_start_unbatched(&heap->slot);
    else
        slot_start_batch(&heap->slot, tuple_of(heap, pg_rightmost_one_pos64(rows)), pg_popcount64(rows));
    if (!heap->slot.is_filled && !heap->slot.needs_check && pipeline->policy.warm_up <= 0)
        prefetch_tuples(heap, batch->ahead);
    heap->has_chosen_filling = true;
}

static bool store_tuple(Pipeline *pipeline, int row, RowValues values) {
    HeapSource *heap = heap_of(pipeline);
    ScanSlot *slot = &heap->slot;
    const PinnedPage *page = &heap->pages.page;

    if (unlikely(!heap->has_chosen_filling))
        choose_filling(pipeline);
    slot_store(slot, page, heap->contents, line_of_row(page, heap->batch, row));
    if (values == VALUES_PLANNED && slot->is_filled) {
        slot_fill(slot, pipeline->evaluation.library, page, row);
    } else if (values == VALUES_NONE) {
        slot_leave_unfilled(slot);
    } else {
        /* A cursor's next fetch may have taken the batch from the library. */
        if (unlikely(slot->needs_check) && !pipeline->batch.is_unbatched)
            slot_check(slot, pipeline->evaluation.library, page);
        slot_leave_to_server(slot);
    }
    return true;
}

static bool has_vectors(Pipeline *pipeline) {
    HeapSource *heap = heap_of(pipeline);

    if (!heap->has_chosen_filling)
        choose_filling(pipeline);
    return heap->slot.is_filled;
}

static bool fetch_vector(Pipeline *pipeline, int column, uint64 rows pg_attribute_unused(), heapscan_vector *vector,
                         Failure *failure) {
    failure->evaluation = &pipeline->evaluation;
    return heapscan_scan_column(pipeline->evaluation.library, column, vector, &failure->error) == HEAPSCAN_OK;
}

static void prepare(Pipeline *pipeline, heapscan_plan *plan, const ColumnUse *use) {
    HeapSource *heap = heap_of(pipeline);
    ScanState *node = heap->node;
    List *outputs = outputs_in_use(node->ps.plan);
    Bitmapset *filled = columns_of(node, list_make2(use->by_row, use->takes_rows ? NIL : outputs));

    slot_prepare(&heap->slot, node, plan, filled, columns_of(node, list_make2(use->all, outputs)));
    heap->batched_depth = depth_of(node, columns_of(node, use->batched));
    pipeline->evaluation.raise = raise_on_page;
    pipeline->evaluation.place = &heap->pages.page;
}

static void restart(Pipeline *pipeline) {
    HeapSource *heap = heap_of(pipeline);

    leave_page(heap);
    pages_restart(&heap->pages);
}

static const SourceMethods methods = {
    .reads_table = true,
    .start = start,
    .next = next,
    .is_sparse = is_sparse,
    .load = load,
    .store_row = store_tuple,
    .prepare = prepare,
    .restart = restart,
    .has_vectors = has_vectors,
    .fetch_vector = fetch_vector,
};

void heap_source_init(HeapSource *heap, ScanState *node, ScanKind kind) {
    pages_init(&heap->pages, kind);
    heap->source = (Source){
        .methods = &methods,
        .columns = map_whole_side(((Scan *)node->ps.plan)->scanrelid, RelationGetDescr(node->ss_currentRelation)),
        .slot = node->ss_ScanTupleSlot,
        /* However large its table, a bitmap may turn out to have few rows. */
        .may_be_short = !heap->pages.methods->is_sequential};
    heap->node = node;
    heap->slot.slot = node->ss_ScanTupleSlot;
}
