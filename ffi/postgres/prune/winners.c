#include "prune/winners.h"

#include "miscadmin.h"
#include "optimizer/tlist.h"
#include "utils/datum.h"
#include "utils/sortsupport.h"

#include "glue/prefetch.h"
#include "internals/slots.h"
#include "pipeline/table.h"

#define LONGEST_KEY 512
/* Holding rows pays if so many of them share a key. If keys come in any order, the repeats grow with the rows read. */
#define LEAST_REPEATS 0.2
#define LEAST_REPEATS_BY_PROGRESS 0.5
#define FEWEST_ROWS_JUDGED 8192

/* A row's outputs, and then the bytes that they point to. */
typedef struct Held {
    Size size;
    NullableDatum outputs[FLEXIBLE_ARRAY_MEMBER];
} Held;

/* A key's state in the table: its best rows so far, and which of them is the worst. */
typedef struct Contest {
    int16 count, worst;
    bool is_won; /* Where no rows are held: its first has been returned. */
    Held *rows[FLEXIBLE_ARRAY_MEMBER];
} Contest;

typedef struct WinnerSink {
    Sink sink;
    WinnerOptions options;
    int key_count, order_count;
    heapscan_expr *keys;
    Arguments *outputs;
    SortSupport order; /* The Sort's columns after the keys. */
    Budget budget;
    Table *table;
    MemoryContext batch_memory;
    NullableDatum *challenger;
    TupleTableSlot *slot;

    /* In the current run. */
    double rows_seen; /* Since the table was empty. */
    bool has_given_up, has_ended;
    uint32 releasing; /* The key whose rows are being returned; or HEAPSCAN_NO_GROUP. */

    /* In the current batch. */
    uint64 contestants;
    heapscan_placed placed;
} WinnerSink;

static inline Contest *contest_of(const WinnerSink *sink, uint32 key) {
    return (Contest *)(sink->table->words + key);
}

/* If the Sort has only the keys, no row can beat the first, and that goes on at once. */
static inline bool holds_rows(const WinnerSink *sink) {
    return sink->order_count > 0;
}

static List *outputs_of(const Pipeline *pipeline) {
    return get_tlist_exprs(pipeline->node->plan->targetlist, true);
}

static List *expressions(const Stage *stage pg_attribute_unused(), const Pipeline *pipeline) {
    return list_make2(outputs_of(pipeline), outputs_of(pipeline));
}

static void prepare_order(WinnerSink *sink) {
    const Sort *sort = sink->options.sort;

    sink->order_count = sort->numCols - sink->key_count;
    sink->order = palloc0(sink->order_count * sizeof(SortSupportData));
    for (int i = sink->key_count; i < sort->numCols; i++) {
        SortSupport column = &sink->order[i - sink->key_count];

        column->ssup_cxt = CurrentMemoryContext;
        column->ssup_attno = sort->sortColIdx[i];
        column->ssup_collation = sort->collations[i];
        column->ssup_nulls_first = sort->nullsFirst[i];
        PrepareSortSupportFromOrderingOp(sort->sortOperators[i], column);
    }
}

static bool prepare(Stage *stage, Pipeline *pipeline, Translator *translator, ColumnUse *use) {
    WinnerSink *sink = (WinnerSink *)stage;
    List *outputs = outputs_of(pipeline);
    int first_own = list_length(translator->constants);
    heapscan_type *types = palloc(sink->key_count * sizeof(heapscan_type));

    sink->keys = palloc(sink->key_count * sizeof(heapscan_expr));
    for (int i = 0; i < sink->key_count; i++) {
        types[i] = list_nth_int(sink->options.key_types, i);
        if (!translate_expr(translator, list_nth(outputs, sink->options.sort->sortColIdx[i] - 1), types[i],
                            &sink->keys[i]))
            return false;
    }
    sink->outputs = translate_arguments(translator, outputs, false);
    if (sink->outputs == NULL)
        return false;
    if (pipeline->has_row_quals)
        mark_constants_ahead(translator, first_own);
    prepare_order(sink);
    Assert(holds_rows(sink) || sink->options.count == 1);
    sink->budget = (Budget){.query = CurrentMemoryContext, .expects_extras = holds_rows(sink)};
    sink->budget.extras = AllocSetContextCreate(CurrentMemoryContext, "heapscan winners", 0, ALLOCSET_DEFAULT_INITSIZE,
                                                8 * ALLOCSET_DEFAULT_INITSIZE);
    sink->batch_memory = AllocSetContextCreate(CurrentMemoryContext, "heapscan contestants", ALLOCSET_DEFAULT_SIZES);
    sink->table = make_table(&sink->budget, types, sink->key_count, 1 + (holds_rows(sink) ? sink->options.count : 0));
    sink->challenger = palloc(list_length(outputs) * sizeof(NullableDatum));
    sink->slot = ExecInitExtraTupleSlot(pipeline->node->state, ExecGetResultType(pipeline->node), &TTSOpsVirtual);
    use->takes_rows = true;
    use->batched = lappend(use->batched, outputs);
    return true;
}

/* A row that could fail is returned, and fails in its turn. */
static void evaluate(Stage *stage, Pipeline *pipeline) {
    const WinnerSink *sink = (WinnerSink *)stage;
    Batch *batch = &pipeline->batch;

    if (sink->has_given_up)
        return;
    batch->undecided |= evaluate_arguments(&pipeline->evaluation, sink->outputs, batch->passed);
    for (int i = 0; i < sink->key_count; i++)
        batch->undecided |=
            unpack_rows(&pipeline->evaluation, sink->keys[i], batch->passed & ~batch->undecided, LONGEST_KEY);
}

static void find_contests(Stage *stage, Pipeline *pipeline) {
    WinnerSink *sink = (WinnerSink *)stage;
    uint64 rows = pipeline->batch.passed & ~pipeline->batch.undecided;

    if (sink->has_given_up || rows == 0)
        return;
    if (sink->table->words == NULL) {
        sink->budget.limit = get_hash_memory_limit();
        table_start(sink->table);
    }
    reset_if_used(sink->batch_memory);

    MemoryContext caller = MemoryContextSwitchTo(sink->batch_memory);

    if (holds_rows(sink))
        rows = fetch_arguments(&pipeline->evaluation, sink->outputs, rows);
    MemoryContextSwitchTo(caller);
    table_place_rows(sink->table, &pipeline->evaluation, NULL, sink->keys, rows, &sink->placed);
    sink->contestants = rows & ~sink->placed.missing;
    sink->rows_seen += pg_popcount64(rows);
    for_each_row (row, holds_rows(sink) ? sink->contestants : 0) {
        const Contest *contest = contest_of(sink, sink->placed.groups[row]);

        prefetch(contest->rows[contest->worst]);
        prefetch((char *)contest->rows[contest->worst] + CACHE_LINE);
    }
}

static inline bool comes_before(const WinnerSink *sink, const NullableDatum *one, const NullableDatum *other) {
    for (SortSupport column = sink->order; column < sink->order + sink->order_count; column++) {
        int i = column->ssup_attno - 1;
        int sign = ApplySortComparator(one[i].value, one[i].isnull, other[i].value, other[i].isnull, column);

        if (sign != 0)
            return sign < 0;
    }
    return false;
}

static inline Size size_of_bytes(const Argument *output, NullableDatum value) {
    return output->by_value || value.isnull ? 0 : datumGetSize(value.value, false, output->length);
}

/* Copies the challenger, into the room of the row that it replaces if that has enough. */
static Held *hold(WinnerSink *sink, Held *replaced) {
    const Arguments *outputs = sink->outputs;
    Size head = offsetof(Held, outputs) + outputs->count * sizeof(NullableDatum), size = head;
    Held *held = replaced;

    for (int i = 0; i < outputs->count; i++)
        size += MAXALIGN(size_of_bytes(&outputs->each[i], sink->challenger[i]));
    if (held == NULL || held->size < size) {
        if (held != NULL)
            pfree(held);
        held = MemoryContextAlloc(sink->budget.extras, size);
        held->size = size;
    }

    char *bytes = (char *)held + head;

    for (int i = 0; i < outputs->count; i++) {
        Size length = size_of_bytes(&outputs->each[i], sink->challenger[i]);

        held->outputs[i] = sink->challenger[i];
        if (length != 0)
            held->outputs[i].value = PointerGetDatum(memcpy(bytes, DatumGetPointer(held->outputs[i].value), length));
        bytes += MAXALIGN(length);
    }
    return held;
}

/* Rows that tie are alike, so it does not matter which of them goes. */
static void compete(WinnerSink *sink, Pipeline *pipeline, int row) {
    Contest *contest = contest_of(sink, sink->placed.groups[row]);
    bool is_full = contest->count == sink->options.count;
    int place = is_full ? contest->worst : contest->count++;

    for (int i = 0; i < sink->outputs->count; i++)
        sink->challenger[i] = argument_at(&sink->outputs->each[i], row);
    pipeline->counts[ROWS_BEATEN] += is_full;
    if (is_full && !comes_before(sink, sink->challenger, contest->rows[place]->outputs))
        return;
    contest->rows[place] = hold(sink, is_full ? contest->rows[place] : NULL);
    contest->worst = 0;
    for (int i = 1; contest->count == sink->options.count && i < contest->count; i++)
        if (comes_before(sink, contest->rows[contest->worst]->outputs, contest->rows[i]->outputs))
            contest->worst = i;
}

static void forget_contests(WinnerSink *sink) {
    sink->releasing = HEAPSCAN_NO_GROUP;
    sink->contestants = 0;
    sink->placed.missing = 0;
    if (sink->table == NULL)
        return;
    table_release(sink->table);
    MemoryContextReset(sink->budget.extras);
}

/* Keys go in the order of their first rows. A table that is sorted by them stays so, which the Sort notices. */
static void start_releasing(WinnerSink *sink) {
    if (holds_rows(sink) && sink->table->words != NULL)
        sink->releasing = heapscan_groups_next(sink->table->groups, HEAPSCAN_NO_GROUP);
    if (sink->releasing == HEAPSCAN_NO_GROUP)
        forget_contests(sink);
}

static TupleTableSlot *next_held_row(WinnerSink *sink) {
    for (; sink->releasing != HEAPSCAN_NO_GROUP;
         sink->releasing = heapscan_groups_next(sink->table->groups, sink->releasing)) {
        Contest *contest = contest_of(sink, sink->releasing);

        CHECK_FOR_INTERRUPTS();
        if (contest->count == 0)
            continue;

        const Held *held = contest->rows[--contest->count];
        TupleTableSlot *slot = reuse_virtual_slot(sink->slot);

        for (int i = 0; i < sink->outputs->count; i++) {
            slot->tts_values[i] = held->outputs[i].value;
            slot->tts_isnull[i] = held->outputs[i].isnull;
        }
        return slot;
    }
    forget_contests(sink);
    return NULL;
}

/* Between two batches, or before a row for whose key the table had no room. */
static bool must_release(WinnerSink *sink, double planned_rows) {
    if (sink->table == NULL || sink->table->words == NULL)
        return false;

    bool is_full = sink->table->is_closed || memory_in_use(&sink->budget) > sink->budget.limit;
    bool is_judged = setting_adaptive && (is_full || sink->rows_seen >= FEWEST_ROWS_JUDGED);
    double least =
        is_full ? LEAST_REPEATS : Min(LEAST_REPEATS, LEAST_REPEATS_BY_PROGRESS * sink->rows_seen / planned_rows);

    sink->has_given_up = is_judged && heapscan_groups_count(sink->table->groups) > (1 - least) * sink->rows_seen;
    if (is_full)
        sink->rows_seen = 0;
    return is_full || sink->has_given_up;
}

/* Returns the row if it goes to the Sort at once. */
static inline TupleTableSlot *take_row(WinnerSink *sink, Pipeline *pipeline, int row) {
    Contest *contest = sink->contestants & ROW_BIT(row) ? contest_of(sink, sink->placed.groups[row]) : NULL;
    bool competes = contest != NULL && (holds_rows(sink) || contest->is_won);

    CHECK_FOR_INTERRUPTS();
    pipeline->batch.ahead &= ~ROW_BIT(row);
    if ((!competes || pipeline->has_row_quals) && !row_qualifies(pipeline, row))
        return NULL;
    if (!competes) {
        if (contest != NULL)
            contest->is_won = true;
        if (pipeline->use.takes_rows && (pipeline->batch.passed & ROW_BIT(row)))
            store_row(pipeline, row, VALUES_ALL);
        return project_row(pipeline);
    }
    if (!holds_rows(sink)) {
        pipeline->counts[ROWS_BEATEN]++;
        return NULL;
    }

    /* A comparison may decompress. */
    MemoryContext caller = MemoryContextSwitchTo(pipeline->evaluation.scratch);

    compete(sink, pipeline, row);
    MemoryContextSwitchTo(caller);
    reset_if_used(pipeline->evaluation.scratch);
    return NULL;
}

static TupleTableSlot *next_row(Pipeline *pipeline) {
    WinnerSink *sink = (WinnerSink *)pipeline->sink;
    TupleTableSlot *slot = NULL;

    while (slot == NULL) {
        uint64 ahead = pipeline->batch.ahead;

        if (sink->releasing != HEAPSCAN_NO_GROUP) {
            slot = next_held_row(sink);
        } else if (sink->has_ended) {
            return NULL;
        } else if (ahead != 0 && !(sink->placed.missing & ROW_BIT(pg_rightmost_one_pos64(ahead)))) {
            slot = take_row(sink, pipeline, pg_rightmost_one_pos64(ahead));
        } else if (must_release(sink, pipeline->node->plan->plan_rows)) {
            start_releasing(sink);
        } else {
            sink->contestants = 0;
            sink->has_ended = !next_batch(pipeline, true);
            if (sink->has_ended)
                start_releasing(sink);
        }
    }
    return slot;
}

static void restart(Stage *stage) {
    WinnerSink *sink = (WinnerSink *)stage;

    forget_contests(sink);
    sink->rows_seen = 0;
    sink->has_given_up = false;
    sink->has_ended = false;
}

Sink *make_winner_sink(WinnerOptions options) {
    static const StageMethods methods = {
        .expressions = expressions, .prepare = prepare, .run = evaluate, .finish = find_contests, .restart = restart};
    WinnerSink *sink = palloc0(sizeof(WinnerSink));

    sink->sink = (Sink){.stage = {&methods}, .next_row = next_row};
    sink->options = options;
    sink->key_count = list_length(options.key_types);
    return &sink->sink;
}

bool keeps_winners(const Pipeline *pipeline) {
    return pipeline->sink->next_row == next_row && is_at_work(&pipeline->sink->stage);
}
