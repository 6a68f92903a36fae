#include "join/packer.h"

#include "miscadmin.h"

#include "settings.h"

/* Copying a by-reference value costs about what so many others do. */
#define BY_REFERENCE_WEIGHT 3
/* Copying so many values costs what a batch saves: for a row that will likely have no partner, and for any other. */
#define MOST_WEIGHT_IN_VAIN 12
#define MOST_WEIGHT 40
/* Runs of so many rows are batches as they are. */
#define LONG_RUN 16
/* A batch of fewer rows was not worth packing. */
#define FEWEST_ROWS 8

static inline Packer *packer_of(const Pipeline *pipeline) {
    return (Packer *)pipeline->source;
}

static bool next(Pipeline *pipeline, bool forward pg_attribute_unused()) {
    Packer *packer = packer_of(pipeline);

    Assert(packer->count > 0);
    pipeline->is_loaded = false;
    pipeline->batch.offered = first_rows(packer->count);
    packer->count = 0;
    return true;
}

static bool is_sparse(const Pipeline *pipeline pg_attribute_unused(), int rows pg_attribute_unused()) {
    return false;
}

static void load(Pipeline *pipeline) {
    vectors_load(&packer_of(pipeline)->vectors, &pipeline->evaluation, pipeline->batch.offered);
}

static bool store_packed_row(Pipeline *pipeline, int row, RowValues values pg_attribute_unused()) {
    Packer *packer = packer_of(pipeline);
    TupleTableSlot *slot = reuse_virtual_slot(packer->source.slot);

    for (int i = 0; i < packer->vectors.count; i++)
        vectors_get(&packer->vectors, i, row, slot, packer->side->slot_columns[i]);
    return true;
}

static void prepare(Pipeline *pipeline, heapscan_plan *plan pg_attribute_unused(),
                    const ColumnUse *use pg_attribute_unused()) {
    Packer *packer = packer_of(pipeline);

    vectors_init(&packer->vectors, packer->source.columns.descriptor);
    /* The columns that nothing reads stay NULL. */
    packer->source.slot =
        ExecInitNullTupleSlot(pipeline->node->state, ExecGetResultType(packer->side->child), &TTSOpsVirtual);
}

static bool fetch_vector(Pipeline *pipeline, int column, uint64 rows pg_attribute_unused(), heapscan_vector *vector,
                         Failure *failure pg_attribute_unused()) {
    *vector = packer_of(pipeline)->vectors.vectors[column];
    return true;
}

static const SourceMethods methods = {
    .next = next,
    .is_sparse = is_sparse,
    .load = load,
    .store_row = store_packed_row,
    .prepare = prepare,
    .fetch_vector = fetch_vector,
};

void packer_init(Packer *packer, Side *side, PlanState *node, bool settings_hold) {
    SideSink *sink = make_side_sink(side, &packer->pipeline, side->key_expressions, side->columns);
    bool most_match = 2 * node->plan->plan_rows >= side->child->plan->plan_rows;
    int weight = 0;

    packer->source = (Source){.methods = &methods, .columns = map_columns_of(side->columns)};
    packer->side = side;
    for (int i = 0; setting_adaptive && i < side->column_count; i++)
        weight += TupleDescAttr(packer->source.columns.descriptor, i)->attbyval ? 1 : BY_REFERENCE_WEIGHT;
    packer->takes_rows = weight <= (most_match ? MOST_WEIGHT : MOST_WEIGHT_IN_VAIN);
    packer->takes_runs = weight <= MOST_WEIGHT;
    packer->warm_up = setting_adaptive ? WARM_UP_ROWS : 0;
    pipeline_init(&packer->pipeline, node, (PipelineOptions){.extent = EXTENT_END, .settings_hold = settings_hold},
                  &packer->source, &sink->rows.sink);
}

static bool pack_row(Packer *packer) {
    const Side *side = packer->side;
    TupleTableSlot *row = side->row;

    slot_getsomeattrs(row, side->depth);
    for (int i = 0; i < side->column_count; i++) {
        int column = side->slot_columns[i];

        if (unlikely(
                !vectors_set(&packer->vectors, i, packer->count, row->tts_values[column], row->tts_isnull[column])))
            return false;
    }
    packer->count++;
    return true;
}

/* Returns the first so many of `rows`, for which there was room. */
static inline uint64 pack_column(Packer *packer, int column, heapscan_vector vector, uint64 rows) {
    int place = packer->count;

    for_each_row (row, rows) {
        bool is_null = (vector.nulls & ROW_BIT(row)) != 0;

        if (place == HEAPSCAN_BATCH_ROWS ||
            !vectors_set(&packer->vectors, column, place++, vector.datums[row], is_null))
            return rows_before_first(rows, ROW_BIT(row));
    }
    return rows;
}

/* False if some of its rows are left. */
static bool pack_run(Packer *packer) {
    Side *side = packer->side;
    const SideSink *sink = side->sink;
    uint64 rows = side->run;

    for (int i = 0; i < side->column_count; i++)
        rows = pack_column(packer, i, vector_of(sink->pipeline, sink->column_numbers[i], side->run), rows);
    packer->count += pg_popcount64(rows);
    side->run &= ~rows;
    return side->run == 0;
}

static inline int note_length(Packer *packer) {
    int rows = packer->side->sink != NULL ? pg_popcount64(packer->side->run) : 1;

    packer->usual_run = (3 * packer->usual_run + rows + 1) / 4;
    return rows;
}

static inline bool can_take(const Packer *packer) {
    const Side *side = packer->side;

    return side->sink != NULL ? packer->takes_runs && packer->usual_run < LONG_RUN : packer->takes_rows;
}

/* What the side holds at the end of this has not been packed. */
static void pack(Packer *packer) {
    Side *side = packer->side;

    vectors_clear(&packer->vectors);
    while (side->sink != NULL ? pack_run(packer) : pack_row(packer)) {
        CHECK_FOR_INTERRUPTS();
        if (packer->count == HEAPSCAN_BATCH_ROWS || !side_read(side))
            return;
        note_length(packer);
        if (!can_take(packer))
            break;
    }
    packer->has_waiting = true;
    packer->waiting_sink = side->sink;
    packer->waiting_run = side->run;
    packer->waiting_row = side->row;
}

static bool is_worth_packing(Packer *packer) {
    int rows = note_length(packer);

    if (!packer->side->reads_ahead || !can_take(packer))
        return false;
    if (packer->warm_up > 0) {
        packer->warm_up -= rows;
        return false;
    }
    if (backoff_sits_out(&packer->packing) || !prepare_pipeline(&packer->pipeline))
        return false;
    /* The library may lack a part of a key. */
    return is_at_work(&packer->pipeline.sink->stage);
}

static bool take_waiting(Packer *packer) {
    Side *side = packer->side;

    packer->has_waiting = false;
    side->sink = packer->waiting_sink;
    side->run = packer->waiting_run;
    side->row = packer->waiting_row;
    return true;
}

bool read_through_packer(Packer *packer) {
    Side *side = packer->side;

    if (packer->pipeline.batch.ahead == 0) {
        if (!(packer->has_waiting ? take_waiting(packer) : side_read(side)))
            return false;
        if (!is_worth_packing(packer))
            return true;
        pack(packer);
        backoff_note(&packer->packing, packer->count < FEWEST_ROWS);
        if (packer->count == 0)
            return take_waiting(packer);
    }
    side->sink = NULL;
    return side_take(side, run_pipeline(&packer->pipeline));
}

void packer_restart(Packer *packer) {
    packer->has_waiting = false;
    restart_pipeline(&packer->pipeline);
}
