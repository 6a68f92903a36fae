#include "source/index.h"

#include "internals/slots.h"
#include "plan/index_scans.h"

/* A batch of fewer rows costs more than its rows do one by one. */
#define FEWEST_ROWS 4
#define HEAP_FETCHES ntuples2

static inline IndexSource *index_of(const Pipeline *pipeline) {
    return (IndexSource *)pipeline->source;
}

static void get_ready(IndexSource *index, heapscan_backend backend) {
    IndexScanDesc scan = index->leaves.scan;
    Relation table = index->node->ss_currentRelation;

    entries_init(&index->leaves.entries, table, scan->xs_want_itup);
    fetcher_init(&index->fetcher, table, scan->indexRelation, scan->xs_snapshot, scan->xs_want_itup, index->columns,
                 backend);
    ExecStoreAllNullTuple(index->source.slot);
    index->is_ready = true;
}

static void start(Pipeline *pipeline, bool may_stop) {
    IndexSource *index = index_of(pipeline);
    MemoryContext caller = MemoryContextSwitchTo(pipeline->node->state->es_query_cxt);

    index->leaves.scan = ready_index_node(outerPlanState(index->node));
    if (!index->is_ready)
        get_ready(index, pipeline->backend);
    MemoryContextSwitchTo(caller);
    index->fetcher.snapshot = index->leaves.scan->xs_snapshot;
    entries_clear(&index->leaves.entries);
    index->next_entry = 0;
    index->has_ended = false;
    index->most_rows = may_stop ? 1 : HEAPSCAN_BATCH_ROWS;
    /* A row that is fetched in vain would still take a predicate lock. */
    index->keeps_to_one_row = may_stop && index->fetcher.is_serializable;
}

static bool read_entries(IndexSource *index) {
    MemoryContext caller = MemoryContextSwitchTo(index->node->ps.state->es_query_cxt);

    fetcher_pause(&index->fetcher);
    index->next_entry = 0;
    index->has_ended =
        !read_leaf(&index->leaves, index->most_rows < HEAPSCAN_BATCH_ROWS ? index->most_rows : MOST_LEAF_ENTRIES);
    MemoryContextSwitchTo(caller);
    return !index->has_ended;
}

static int fetch_rows(IndexSource *index) {
    Fetcher *fetcher = &index->fetcher;
    Entries *entries = &index->leaves.entries;
    int count = 0;

    fetcher_clear(fetcher);
    while (count < index->most_rows && fetcher_has_room(fetcher) &&
           (index->next_entry < entries->count || read_entries(index))) {
        int taken = fetch_all_visible(fetcher, entries, index->next_entry, count, index->most_rows - count);

        index->next_entry += taken;
        count += taken;
        if (taken > 0)
            continue;

        int number = index->next_entry++;
        Fetched fetched = fetch_entry(fetcher, entries, number, count);

        count += fetched == FETCHED_ROW;
        if (unlikely(fetched == FETCHED_DEAD))
            kill_entry(&index->leaves, number);
    }
    fetcher_pause(fetcher);
    return count;
}

static bool finish(IndexSource *index) {
    entries_release(&index->leaves.entries);
    lazy_release(&index->input);
    return false;
}

static bool next(Pipeline *pipeline, bool forward pg_attribute_unused()) {
    IndexSource *index = index_of(pipeline);
    Instrumentation *counts = outerPlanState(index->node)->instrument;

    Assert(forward);
    pipeline->is_loaded = false;
    if (index->has_ended)
        return finish(index);
    if (unlikely(counts != NULL))
        InstrStartNode(counts);

    int count = fetch_rows(index);

    if (unlikely(counts != NULL)) {
        InstrStopNode(counts, count);
        counts->HEAP_FETCHES += index->fetcher.rows_visited;
        index->fetcher.rows_visited = 0;
    }
    if (!index->keeps_to_one_row)
        index->most_rows = Min(2 * index->most_rows, HEAPSCAN_BATCH_ROWS);
    index->has_vectors = false;
    pipeline->batch.offered = first_rows(count);
    pipeline->batch.is_unbatched = index->fetcher.has_long_values || !lazy_can_load(&index->input);
    return count > 0 || finish(index);
}

static bool is_sparse(const Pipeline *pipeline pg_attribute_unused(), int rows) {
    return rows < FEWEST_ROWS;
}

static bool fetch_vector(Pipeline *pipeline, int column, uint64 rows pg_attribute_unused(), heapscan_vector *vector,
                         Failure *failure) {
    static const heapscan_datum nothing[HEAPSCAN_BATCH_ROWS];
    IndexSource *index = index_of(pipeline);

    *vector = (heapscan_vector){.datums = nothing, .nulls = PG_UINT64_MAX};
    return !bms_is_member(column, index->columns) || fetched_vector(&index->fetcher, column, vector, failure);
}

static void load(Pipeline *pipeline) {
    lazy_load(&index_of(pipeline)->input);
}

static bool store_fetched_row(Pipeline *pipeline, int row, RowValues values) {
    IndexSource *index = index_of(pipeline);
    TupleTableSlot *slot = index->source.slot;

    if (values == VALUES_NONE)
        return true;
    reuse_virtual_slot(slot);
    for (int i = 0; !index->has_vectors && i < index->column_count; i++)
        vector_of(pipeline, index->column_numbers[i], pipeline->batch.offered);
    index->has_vectors = true;
    for (int i = 0; i < index->column_count; i++) {
        int column = index->column_numbers[i];

        slot->tts_values[column] = index->fetcher.vectors[column].datums[row];
        slot->tts_isnull[column] = (index->fetcher.vectors[column].nulls & ROW_BIT(row)) != 0;
    }
    return true;
}

static void prepare(Pipeline *pipeline, heapscan_plan *plan pg_attribute_unused(), const ColumnUse *use) {
    lazy_prepare(&index_of(pipeline)->input, pipeline, use);
}

static const SourceMethods methods = {
    .reads_table = true,
    .start = start,
    .next = next,
    .is_sparse = is_sparse,
    .load = load,
    .store_row = store_fetched_row,
    .prepare = prepare,
    .fetch_vector = fetch_vector,
};

void index_source_init(IndexSource *index, ScanState *node) {
    const Plan *plan = node->ps.plan;
    IndexScanView view = view_of_index_scan(outerPlan(plan));
    TupleTableSlot *slot = node->ss_ScanTupleSlot;
    ColumnMap columns =
        map_whole_side(view.columns != NIL ? INDEX_VAR : (int)view.scan->scanrelid, slot->tts_tupleDescriptor);

    index->source = (Source){.methods = &methods, .columns = columns, .slot = slot, .may_be_short = true};
    index->node = node;
    index->leaves.direction = ScanDirectionIsBackward(view.direction) ? BackwardScanDirection : ForwardScanDirection;
    index->columns = mapped_columns(&columns, list_make2(scan_quals(plan), outputs_in_use(plan)));
    index->column_numbers = palloc(bms_num_members(index->columns) * sizeof(int));
    for (int column = -1; (column = bms_next_member(index->columns, column)) >= 0;)
        index->column_numbers[index->column_count++] = column;
}
