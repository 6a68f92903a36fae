#include "source/groups.h"

#include "nodes/nodeFuncs.h"

#include "internals/slots.h"
#include "source/vectors.h"

/* A batch of fewer groups costs more than they do one by one. */
#define FEWEST_GROUPS 8

typedef struct GroupSource {
    Source source;
    Aggregation *aggregation;
    bool *is_tested; /* For each column: whether it is computed before HAVING. */
    bool can_batch;
    Vectors vectors;

    /* The current batch. Unless it is packed, each row is the aggregation's next group. */
    bool is_packed;
    uint32 groups[HEAPSCAN_BATCH_ROWS];
    uint64 complete; /* The rows whose vectors have all results. */

    /* The row in the slot. */
    GroupPlace place;
    bool is_complete;
} GroupSource;

static inline GroupSource *groups_of(const Pipeline *pipeline) {
    return (GroupSource *)pipeline->source;
}

static void start(Pipeline *pipeline, bool may_stop pg_attribute_unused()) {
    start_groups(groups_of(pipeline)->aggregation);
}

static bool next(Pipeline *pipeline, bool forward pg_attribute_unused()) {
    GroupSource *source = groups_of(pipeline);

    Assert(forward);
    source->is_packed = false;
    if (!has_next_group(source->aggregation))
        return false;
    pipeline->is_loaded = false;
    pipeline->batch.offered = PG_UINT64_MAX;
    pipeline->batch.is_unbatched = !source->can_batch || !next_group_is_in_table(source->aggregation);
    return true;
}

static bool is_sparse(const Pipeline *pipeline, int rows pg_attribute_unused()) {
    const Table *table = groups_of(pipeline)->aggregation->grouping.table;

    return table == NULL || heapscan_groups_count(table->groups) < FEWEST_GROUPS;
}

/* Packs one part of the results of some rows, and returns those of the rows that could not be packed. */
static uint64 pack_results(Pipeline *pipeline, uint64 rows, bool tested) {
    GroupSource *source = groups_of(pipeline);
    Grouping *grouping = &source->aggregation->grouping;
    MemoryContext caller = MemoryContextSwitchTo(pipeline->context->ecxt_per_tuple_memory);
    uint64 refused = 0;

    for (int column = 0; column < grouping->output_count; column++) {
        if (source->is_tested[column] != tested)
            continue;
        for_each_row (row, rows & ~refused) {
            NullableDatum result = grouping_output(grouping, source->groups[row], column);

            if (!vectors_set(&source->vectors, column, row, result.value, result.isnull))
                refused |= ROW_BIT(row);
        }
    }
    MemoryContextSwitchTo(caller);
    reset_if_used(pipeline->context->ecxt_per_tuple_memory);
    return refused;
}

static void pack_groups(Pipeline *pipeline) {
    GroupSource *source = groups_of(pipeline);
    Aggregation *aggregation = source->aggregation;
    Batch *batch = &pipeline->batch;
    int count = 0;

    for (; count < HEAPSCAN_BATCH_ROWS && next_group_is_in_table(aggregation); count++) {
        source->groups[count] = take_next_group(aggregation).group;
        /* The server's functions may fail, and must wait for the group's turn. */
        if (unlikely(group_has_long_values(&aggregation->grouping, source->groups[count])))
            batch->withheld |= ROW_BIT(count);
    }
    vectors_clear(&source->vectors);
    batch->offered = first_rows(count);
    batch->withheld |= pack_results(pipeline, batch->offered & ~batch->withheld, true);
    pipeline->counts[ROWS_BATCHED] += count;
    source->complete = 0;
    source->is_packed = true;
}

static void load(Pipeline *pipeline) {
    GroupSource *source = groups_of(pipeline);

    if (!source->is_packed)
        pack_groups(pipeline);
    vectors_load(&source->vectors, &pipeline->evaluation, pipeline->batch.offered & ~pipeline->batch.withheld);
}

static inline void compute_results(Pipeline *pipeline, bool tested) {
    GroupSource *source = groups_of(pipeline);
    TupleTableSlot *slot = source->source.slot;
    MemoryContext caller = MemoryContextSwitchTo(pipeline->context->ecxt_per_tuple_memory);

    for (int column = 0; column < slot->tts_nvalid; column++) {
        if (source->is_tested[column] != tested)
            continue;

        NullableDatum result = result_of_group(source->aggregation, source->place, column);

        slot->tts_values[column] = result.value;
        slot->tts_isnull[column] = result.isnull;
    }
    MemoryContextSwitchTo(caller);
}

static bool store_group(Pipeline *pipeline, int row, RowValues values) {
    GroupSource *source = groups_of(pipeline);
    TupleTableSlot *slot = source->source.slot;

    if (values == VALUES_NONE)
        return true;
    if (!source->is_packed && !has_next_group(source->aggregation))
        return false;
    reuse_virtual_slot(slot);
    source->is_complete = source->is_packed && (source->complete & ROW_BIT(row));
    if (source->is_complete) {
        for (int column = 0; column < slot->tts_nvalid; column++)
            vectors_get(&source->vectors, column, row, slot, column);
        return true;
    }
    source->place =
        source->is_packed ? (GroupPlace){GROUP_IN_TABLE, source->groups[row]} : take_next_group(source->aggregation);
    compute_results(pipeline, true);
    return true;
}

static void prepare(Pipeline *pipeline, heapscan_plan *plan pg_attribute_unused(), const ColumnUse *use) {
    GroupSource *source = groups_of(pipeline);

    vectors_init(&source->vectors, source->source.columns.descriptor);
    source->can_batch = source->can_batch && use->batched != NIL;
}

static bool fetch_vector(Pipeline *pipeline, int column, uint64 rows pg_attribute_unused(), heapscan_vector *vector,
                         Failure *failure pg_attribute_unused()) {
    *vector = groups_of(pipeline)->vectors.vectors[column];
    return true;
}

static const SourceMethods source_methods = {
    .start = start,
    .next = next,
    .is_sparse = is_sparse,
    .load = load,
    .store_row = store_group,
    .prepare = prepare,
    .fetch_vector = fetch_vector,
};

static bool note_tested(Node *node, void *is_tested) {
    if (node != NULL && IsA(node, Var))
        ((bool *)is_tested)[((Var *)node)->varattno - 1] = true;
    return expression_tree_walker(node, note_tested, is_tested);
}

Source *make_group_source(Aggregation *aggregation) {
    const Grouping *grouping = &aggregation->grouping;
    const Plan *plan = grouping->node->ss.ps.plan;
    TupleTableSlot *slot = grouping->node->ss.ss_ScanTupleSlot;
    GroupSource *source = palloc0(sizeof(GroupSource));

    source->source = (Source){
        .methods = &source_methods, .columns = map_whole_side(INDEX_VAR, slot->tts_tupleDescriptor), .slot = slot};
    source->aggregation = aggregation;
    /* A final function of the server's may fail or have an effect, even for a group that HAVING drops. */
    source->is_tested = palloc(grouping->output_count * sizeof(bool));
    for (int i = 0; i < grouping->output_count; i++)
        source->is_tested[i] = grouping->outputs[i].call != NULL && grouping->outputs[i].native == NULL;
    note_tested((Node *)plan->qual, source->is_tested);
    source->can_batch = can_test_groups(aggregation) && (plan->qual != NIL || !has_plain_outputs(plan));
    return &source->source;
}

void will_test_groups(Pipeline *pipeline, List *expressions) {
    GroupSource *source = groups_of(pipeline);

    Assert(can_test_groups(source->aggregation) && pipeline->evaluation.library == NULL);
    note_tested((Node *)expressions, source->is_tested);
    source->can_batch = true;
}

bool can_batch_groups(Pipeline *pipeline) {
    const GroupSource *source = groups_of(pipeline);

    return source->can_batch && prepare_pipeline(pipeline) && source->can_batch;
}

static List *no_expressions(const Stage *stage pg_attribute_unused(), const Pipeline *pipeline pg_attribute_unused()) {
    return NIL;
}

/* After a row-by-row qual, each row's results wait for its turn. */
static bool prepare_results(Stage *stage pg_attribute_unused(), Pipeline *pipeline,
                            Translator *translator pg_attribute_unused(), ColumnUse *use pg_attribute_unused()) {
    return !pipeline->has_row_quals;
}

static void pack_other_results(Stage *stage pg_attribute_unused(), Pipeline *pipeline) {
    GroupSource *source = groups_of(pipeline);
    Batch *batch = &pipeline->batch;
    uint64 refused = pack_results(pipeline, batch->passed & ~source->complete, false);

    batch->passed &= ~refused;
    batch->undecided |= refused;
    batch->withheld |= refused;
    source->complete |= batch->passed;
}

static bool compute_other_results(Stage *stage pg_attribute_unused(), Pipeline *pipeline,
                                  int row pg_attribute_unused()) {
    if (!groups_of(pipeline)->is_complete)
        compute_results(pipeline, false);
    return true;
}

Stage *make_results_stage(void) {
    static const StageMethods methods = {.stays_last = true,
                                         .expressions = no_expressions,
                                         .prepare = prepare_results,
                                         .run = pack_other_results,
                                         .accepts_row = compute_other_results};
    Stage *stage = palloc0(sizeof(Stage));

    stage->methods = &methods;
    return stage;
}
