#include "join/side.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

/* A row with a longer key comes singly, so that a batch decompresses little before the table may turn out full. */
#define LONGEST_BATCHED_KEY BLCKSZ

static List *expressions(const Stage *stage, const Pipeline *pipeline pg_attribute_unused()) {
    return ((const SideSink *)stage)->keys;
}

static bool prepare(Stage *stage, Pipeline *pipeline, Translator *translator, ColumnUse *use) {
    SideSink *sink = (SideSink *)stage;
    const Side *side = sink->side;
    int first_own = list_length(translator->constants);
    ListCell *cell;

    row_sink_methods.prepare(stage, pipeline, translator, use);
    sink->key_nodes = palloc(side->key_count * sizeof(heapscan_expr));
    foreach (cell, sink->keys) {
        int number = foreach_current_index(cell);

        if (!translate_expr(translator, lfirst(cell), side->key_types[number], &sink->key_nodes[number]))
            return false;
        /* The server gets to a key only for a row that qualifies, and that has no NULL among the keys before it. */
        if (number > 0 || pipeline->has_row_quals)
            mark_constants_ahead(translator, first_own);
        first_own = list_length(translator->constants);
    }
    sink->column_numbers = palloc(side->column_count * sizeof(uint32));
    foreach (cell, sink->columns) {
        int column = mapped_column(&translator->columns, lfirst(cell));

        if (column < 0 || !ADD(select, column))
            return false;
        sink->column_numbers[foreach_current_index(cell)] = column;
    }
    use->batched = lappend(use->batched, list_make2(sink->keys, side->is_build ? sink->columns : NIL));
    return true;
}

static bool can_offer_runs(const SideSink *sink) {
    const Pipeline *pipeline = sink->pipeline;

    return sink->side->takes_runs && is_at_work(&sink->rows.sink.stage) &&
           (!pipeline->has_row_quals || sink->side->reads_ahead) && !may_go_stale(pipeline);
}

/* A row whose key is undecided comes singly. */
static void evaluate_keys(Stage *stage, Pipeline *pipeline) {
    const SideSink *sink = (SideSink *)stage;
    const Evaluation *evaluation = &pipeline->evaluation;
    Batch *batch = &pipeline->batch;
    ListCell *cell;

    foreach (cell, sink->side->takes_runs ? sink->keys : NIL) {
        int number = foreach_current_index(cell);
        heapscan_expr node = sink->key_nodes[number];
        bool by_value = sink->side->keys[number].by_value;
        heapscan_outcome outcome;

        if (!is_column(lfirst(cell)))
            batch->undecided |= evaluate_rows(evaluation, node, batch->passed & ~batch->undecided).undecided;
        if (by_value)
            continue;
        CALL_FOR(evaluation, heapscan_scan_unpack, node, batch->passed & ~batch->undecided, LONGEST_BATCHED_KEY,
                 &outcome);
        batch->undecided |= outcome.undecided;
    }
}

/* For EXPLAIN. The stand-in counts as one row in each node on its way. */
static void count_run(const SideSink *sink, int rows) {
    ListCell *cell;

    COUNT(sink->pipeline, ROWS_RETURNED, rows);
    foreach (cell, sink->passed_nodes)
        ((PlanState *)lfirst(cell))->instrument->tuplecount += rows;
}

static TupleTableSlot *offer(SideSink *sink, uint64 run) {
    Pipeline *pipeline = sink->pipeline;
    EState *estate = pipeline->node->state;

    if (unlikely(sink->stand_in == NULL)) {
        MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);

        sink->stand_in = ExecInitNullTupleSlot(estate, ExecGetResultType(pipeline->node), &TTSOpsVirtual);
        MemoryContextSwitchTo(caller);
    }
    if (unlikely(pipeline->instrument != NULL))
        count_run(sink, pg_popcount64(run) - 1);
    sink->side->sink = sink;
    sink->side->run = run;
    return sink->stand_in;
}

/* Moves past these rows, and returns those of them that qualify. */
static uint64 take_run(Pipeline *pipeline, uint64 rows) {
    Batch *batch = &pipeline->batch;
    uint64 run = rows;

    batch->ahead &= ~rows;
    batch->row = pg_leftmost_one_pos64(rows);
    for_each_row (row, pipeline->has_row_quals ? rows : 0) {
        CHECK_FOR_INTERRUPTS();
        if (!row_qualifies(pipeline, row))
            run &= ~ROW_BIT(row);
    }
    return run;
}

static TupleTableSlot *next_given_back(SideSink *sink) {
    int row = pg_rightmost_one_pos64(sink->given_back);

    sink->given_back &= ~ROW_BIT(row);
    store_row(sink->pipeline, row, VALUES_ALL);
    return project_row(sink->pipeline);
}

static TupleTableSlot *next_run_or_row(Pipeline *pipeline) {
    SideSink *sink = (SideSink *)pipeline->sink;
    Batch *batch = &pipeline->batch;
    TupleTableSlot *row = NULL;

    if (unlikely(sink->given_back != 0))
        return next_given_back(sink);
    while (row == NULL && (batch->ahead != 0 || next_batch(pipeline, true))) {
        uint64 run = rows_before_first(batch->ahead, batch->undecided);

        if (run == 0 || !can_offer_runs(sink)) {
            row = try_output_row(pipeline);
            continue;
        }
        run = take_run(pipeline, run);
        row = run != 0 ? offer(sink, run) : NULL;
    }
    return row;
}

static void restart(Stage *stage) {
    ((SideSink *)stage)->given_back = 0;
}

SideSink *make_side_sink(Side *side, Pipeline *pipeline, List *keys, List *columns) {
    static const StageMethods methods = {
        .expressions = expressions, .prepare = prepare, .run = evaluate_keys, .restart = restart};
    SideSink *sink = palloc0(sizeof(SideSink));

    sink->rows.sink = (Sink){.stage = {&methods}, .next_row = next_run_or_row, .is_drained = &side->is_drained};
    sink->side = side;
    sink->pipeline = pipeline;
    sink->keys = keys;
    sink->columns = columns;
    return sink;
}

static bool are_columns(List *expressions) {
    ListCell *cell;

    foreach (cell, expressions)
        if (!is_column(lfirst(cell)))
            return false;
    return true;
}

static void attach_sinks(Side *side, PlanState *node, List *keys, List *columns, List *passed_nodes) {
    Pipeline *pipeline = pipeline_of(node);

    if (pipeline == NULL && !passes_rows_through(node->plan))
        return;
    keys = (List *)substitute_outputs((Node *)keys, node->plan);
    columns = (List *)substitute_outputs((Node *)columns, node->plan);
    if (pipeline == NULL) {
        passed_nodes = lappend(list_copy(passed_nodes), node);
        if (!IsA(node, AppendState))
            attach_sinks(side, outerPlanState(node), keys, columns, passed_nodes);
        for (int i = 0; IsA(node, AppendState) && i < ((AppendState *)node)->as_nplans; i++)
            attach_sinks(side, ((AppendState *)node)->appendplans[i], keys, columns, passed_nodes);
    } else if (has_plain_outputs(node->plan) && are_columns(columns)) {
        SideSink *sink = make_side_sink(side, pipeline, keys, columns);

        sink->passed_nodes = passed_nodes;
        side->sinks = lappend(side->sinks, sink);
        attach_sink(pipeline, &sink->rows.sink);
    }
}

static SideKey make_key(Expr *expression, PlanState *node) {
    SideKey key = {0};

    get_typlenbyval(exprType((Node *)expression), &key.length, &key.by_value);
    if (is_column(expression))
        key.column = ((Var *)without_relabeling(expression))->varattno;
    else
        key.state = ExecInitExpr(expression, node);
    return key;
}

void side_init(Side *side, PlanState *node, PlanState *child, List *keys, heapscan_type *key_types, List *columns) {
    ListCell *cell;

    side->child = child;
    side->context = CreateExprContext(node->state);
    side->takes_runs = true;
    side->key_expressions = keys;
    side->key_count = list_length(keys);
    side->key_types = key_types;
    side->keys = palloc(side->key_count * sizeof(SideKey));
    side->key_values = palloc(side->key_count * sizeof(heapscan_value));
    foreach (cell, keys)
        side->keys[foreach_current_index(cell)] = make_key(lfirst(cell), node);
    side->columns = columns;
    side->column_count = list_length(columns);
    side->slot_columns = palloc(side->column_count * sizeof(int));
    foreach (cell, columns) {
        AttrNumber number = lfirst_node(Var, cell)->varattno;

        side->slot_columns[foreach_current_index(cell)] = number - 1;
        side->depth = Max(side->depth, number);
    }
    attach_sinks(side, child, keys, columns, NIL);
}

static inline heapscan_value evaluate_key(Side *side, const SideKey *key) {
    bool is_null;
    Datum datum = likely(key->state == NULL) ? slot_getattr(side->context->ecxt_outertuple, key->column, &is_null)
                                             : ExecEvalExprSwitchContext(key->state, side->context, &is_null);

    if (likely(key->by_value && !is_null))
        return (heapscan_value){.kind = HEAPSCAN_VALUE_WORD, .word = glue_word(datum, key->length)};
    if (!is_null && key->length == -1 &&
        (VARATT_IS_COMPRESSED(DatumGetPointer(datum)) || VARATT_IS_EXTERNAL(DatumGetPointer(datum)))) {
        MemoryContext caller = MemoryContextSwitchTo(side->context->ecxt_per_tuple_memory);

        datum = PointerGetDatum(PG_DETOAST_DATUM_PACKED(datum));
        MemoryContextSwitchTo(caller);
    }
    return glue_value(datum, is_null, key->length, key->by_value);
}

void side_evaluate_keys(Side *side, TupleTableSlot *row) {
    bool is_over = false;

    reset_if_used(side->context->ecxt_per_tuple_memory);
    side->context->ecxt_outertuple = row;
    for (int i = 0; i < side->key_count; i++) {
        side->key_values[i] =
            is_over ? (heapscan_value){.kind = HEAPSCAN_VALUE_NULL} : evaluate_key(side, &side->keys[i]);
        is_over = side->key_values[i].kind == HEAPSCAN_VALUE_NULL && !side->needs_all_keys;
    }
}

void side_trim_keys(Side *side) {
    MemoryContext caller = MemoryContextSwitchTo(side->context->ecxt_per_tuple_memory);

    for (int i = 0; i < side->key_count; i++) {
        heapscan_value *key = &side->key_values[i];

        if (side->key_types[i] == HEAPSCAN_TYPE_NUMERIC && key->kind != HEAPSCAN_VALUE_NULL)
            *key = glue_value(DirectFunctionCall1(numeric_trim_scale, PointerGetDatum(key->bytes)), false, -1, false);
    }
    MemoryContextSwitchTo(caller);
}

void side_stop_runs(Side *side) {
    side->takes_runs = false;
    if (side->sink == NULL)
        return;
    side->sink->given_back = side->run;
    if (side->sink->pipeline->instrument != NULL)
        count_run(side->sink, -pg_popcount64(side->run));
    side->sink = NULL;
}

TupleTableSlot *side_next_row(Side *side) {
    Assert(!side->takes_runs);
    if (side->row == NULL)
        side_read(side);

    TupleTableSlot *row = side->row;

    side->row = NULL;
    return row;
}

void side_rescan(Side *side) {
    side_let_go(side);
    side->has_ended = false;
    /* Otherwise it is rescanned at its next row. */
    if (side->child->chgParam == NULL)
        ExecReScan(side->child);
}
