/*
 * A batch is folded in three steps. First its keys and arguments are evaluated, and a row that might fail becomes
 * undecided. Then the rows before the first undecided one are *taken*: each finds its group. Last they are *folded*:
 * each call adds them to their groups' states. That can wait until the batch ends, or a row has to go to the server.
 *
 * A row goes to the server in one of two ways, always after all rows before it have been folded:
 *
 *   undecided   Nothing has been done for it. The aggregate adds it like a row of any other node.
 *   noted       It has been taken, but the table had no room for its group, a call must see it in its turn, or it is
 *               the first of its group and has columns to keep. `Grouping.note` tells the aggregate what is left to do.
 */
#include "aggregate/fold.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/float.h"
#include "utils/lsyscache.h"

#include "aggregate/feeding.h"
#include "aggregate/known_groups.h"

/* Operands are evaluated ahead of row-by-row quals. That is in vain if those pass less than one row in so many. */
#define ROWS_PER_PASSING_ROW 16

typedef struct FoldSink {
    Sink sink;
    Grouping *grouping;
    Operands operands;
    List *passed_nodes; /* Those between the pipeline's node and the aggregate. */
    heapscan_expr *key_nodes;
    KnownGroups known;
    Feeding feeding;
    bool *is_folded;   /* For each transition. */
    bool has_row_work; /* Some transition is not, so the aggregate must see every row. */
    bool may_overflow;

    bool is_folding;        /* In the current batch. Otherwise its rows are returned. */
    int offered, qualified; /* Rows of the last batch, before and after the row-by-row quals. */

    /* The rows that were taken last. */
    heapscan_placed placed;
    uint64 unfolded; /* Those of the batch that have their group, and are yet to be added to it. */
    uint64 noted;    /* Those that the aggregate has still to see. */
    uint64 overflowing_row;
    const Transition *overflowing;
} FoldSink;

static inline FoldSink *fold_of(const Pipeline *pipeline) {
    return (FoldSink *)pipeline->sink;
}

static List *expressions(const Stage *stage, const Pipeline *pipeline pg_attribute_unused()) {
    return expressions_of(((const FoldSink *)stage)->operands);
}

static bool has_all_distinct_calls(const Grouping *grouping, List *calls) {
    int left = grouping->distinct_count;
    ListCell *cell;

    foreach (cell, calls)
        left -= grouping->transitions[((Operand *)lfirst(cell))->number].distinct != NULL;
    return left == 0;
}

static bool prepare(Stage *stage, Pipeline *pipeline, Translator *translator, ColumnUse *use) {
    FoldSink *sink = (FoldSink *)stage;
    Grouping *grouping = sink->grouping;
    int first_own = list_length(translator->constants);
    ListCell *cell;

    if (!translate_operands(translator, &sink->operands) ||
        (grouping->table == NULL && sink->operands.calls == NIL && sink->operands.fed_calls == NIL))
        return false;
    /* They are evaluated for rows that a row-by-row qual may keep the server from bringing to them. */
    if (pipeline->has_row_quals)
        mark_constants_ahead(translator, first_own);
    if (grouping->intake != INTAKE_ALL)
        mark_conditional_constants_ahead(translator, &sink->operands);
    /* Any DISTINCT call may defer a row, which no other call must have had by then. */
    if (grouping->table != NULL && !has_all_distinct_calls(grouping, sink->operands.calls))
        sink->operands.calls = sink->operands.fed_calls = NIL;
    feeding_init(&sink->feeding, grouping, &pipeline->evaluation, &sink->operands);
    sink->key_nodes = palloc(grouping->key_count * sizeof(heapscan_expr));
    foreach (cell, sink->operands.keys)
        sink->key_nodes[foreach_current_index(cell)] = ((Operand *)lfirst(cell))->node;
    known_groups_init(&sink->known, pipeline, expressions_of((Operands){.keys = sink->operands.keys}));
    sink->is_folded = palloc0(grouping->transition_count * sizeof(bool));
    foreach (cell, sink->operands.calls) {
        int number = ((Operand *)lfirst(cell))->number;

        sink->is_folded[number] = true;
        sink->may_overflow |= grouping->transitions[number].native->may_overflow;
    }
    foreach (cell, sink->operands.fed_calls)
        sink->is_folded[((Operand *)lfirst(cell))->number] = true;
    sink->has_row_work = list_length(sink->operands.calls) + sink->feeding.call_count < grouping->transition_count;
    use->takes_rows = !sink->has_row_work;
    use->batched = lappend(use->batched, expressions_of(sink->operands));
    return true;
}

static uint64 rows_with_huge_floats(Pipeline *pipeline, uint64 rows) {
    FoldSink *sink = fold_of(pipeline);
    heapscan_values values;
    uint64 found = 0;
    ListCell *cell;

    foreach (cell, sink->operands.calls) {
        const Operand *call = lfirst(cell);

        if (!sink->grouping->transitions[call->number].native->may_overflow || (call->rows & rows) == 0)
            continue;
        CALL_FOR(&pipeline->evaluation, heapscan_scan_values, call->node, call->rows & rows, &values);
        for_each_row (row, values.rows)
            if (is_huge_float(call->type, values.words[row]))
                found |= ROW_BIT(row);
    }
    return found;
}

static bool can_fold(const FoldSink *sink) {
    Intake intake = sink->grouping->intake;

    if (intake == INTAKE_NONE || (intake == INTAKE_FOLDED && sink->has_row_work))
        return false;
    return sink->qualified * ROWS_PER_PASSING_ROW >= sink->offered || !setting_adaptive;
}

/* Makes those rows undecided that the aggregate must add itself. */
static void evaluate(Stage *stage, Pipeline *pipeline) {
    FoldSink *sink = (FoldSink *)stage;
    Grouping *grouping = sink->grouping;
    Batch *batch = &pipeline->batch;

    grouping_check_memory(grouping);
    grouping_check_gain(grouping, pg_popcount64(batch->passed));
    sink->is_folding = can_fold(sink);
    if (!sink->is_folding) {
        /* Unless a stage has had work to do, the batch has been in vain. */
        if (pipeline->stages == NULL)
            pipeline->policy.handed_back += pg_popcount64(batch->passed);
        return;
    }
    if (sink->known.origin >= 0)
        recall_groups(&sink->known, pipeline, grouping->runs, batch->passed, sink->placed.groups);
    batch->undecided |= evaluate_operands(&pipeline->evaluation, &sink->operands, batch->passed, sink->known.rows);

    uint64 decided = batch->passed & ~batch->undecided;

    if (sink->may_overflow && grouping->intake == INTAKE_FOLDED)
        batch->undecided |= rows_with_huge_floats(pipeline, decided);
    /* Only a pipeline with row-by-row quals needs to know, so only that takes the time to look. */
    else if (sink->may_overflow && !grouping->may_have_huge_floats)
        grouping->may_have_huge_floats = !pipeline->has_row_quals || rows_with_huge_floats(pipeline, decided) != 0;
}

static inline void find_groups(Pipeline *pipeline, uint64 rows) {
    FoldSink *sink = fold_of(pipeline);
    uint64 unknown = rows & ~sink->known.rows;

    sink->placed.first = 0;
    sink->placed.missing = 0;
    if (unknown == 0)
        return;
    if (sink->grouping->dictionary != NULL) {
        place_inexact_keys(&sink->feeding, unknown, &sink->placed);
        /* The server computes and looks up a missing row's keys again, so its batching has been in vain. */
        pipeline->policy.handed_back += pg_popcount64(sink->placed.missing);
    } else {
        table_place_rows(sink->grouping->table, &pipeline->evaluation, NULL, sink->key_nodes, unknown, &sink->placed);
    }
    remember_groups(&sink->known, unknown & ~sink->placed.missing, sink->placed.groups);
}

/* Gives the server the values that a state or a table of the library's has no room for. */
static pg_noinline void hand_over_values(Pipeline *pipeline, const Operand *call, uint64 rows, bool are_put_off) {
    FoldSink *sink = fold_of(pipeline);
    Transition *transition = &sink->grouping->transitions[call->number];
    MemoryContext scratch = pipeline->context->ecxt_per_tuple_memory;
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    int16 length = get_typlen(exprType((Node *)call->expression));
    heapscan_values values;

    CALL_FOR(&pipeline->evaluation, heapscan_scan_values, call->node, rows, &values);
    for_each_row (row, values.rows) {
        if (are_put_off)
            distinct_put_off(transition->distinct, glue_datum(&values, row, length));
        else
            transition_add(transition, sink->placed.groups[row], glue_datum(&values, row, length));
    }
    count_hand_backs(pipeline, pg_popcount64(values.rows));
    /* A value that a state refuses has been decoded and encoded in vain. */
    if (!are_put_off)
        pipeline->policy.handed_back += pg_popcount64(values.rows);
    MemoryContextSwitchTo(caller);
    MemoryContextReset(scratch);
}

/* The server adds row by row, so its first overflow is that of the earliest row, and there of the earliest call. */
static void note_overflow(FoldSink *sink, const Transition *transition, uint64 rows) {
    uint64 row = ROW_BIT(pg_rightmost_one_pos64(rows));

    if (!sink->has_row_work)
        float_overflow_error();
    if (sink->overflowing == NULL || row < sink->overflowing_row) {
        sink->overflowing = transition;
        sink->overflowing_row = row;
    }
}

/* Returns the rows that must be deferred, as their value is missing from a DISTINCT call's closed table. */
static uint64 fold_call(Pipeline *pipeline, const Operand *call, uint64 rows) {
    FoldSink *sink = fold_of(pipeline);
    const Grouping *grouping = sink->grouping;
    const Transition *transition = &grouping->transitions[call->number];
    const uint32 *groups = grouping->table ? sink->placed.groups : NULL;
    size_t word_count = grouping->table ? grouping->table->word_count : (size_t)grouping->state_words;
    uint64 deferred = 0, left;

    /* A state starts with its count, so a plain count(*) needs no call of the library. */
    if (groups == NULL && call->expression == NULL) {
        grouping_words(grouping)[transition->first_word] += pg_popcount64(rows);
        return 0;
    }
    if (transition->distinct != NULL) {
        heapscan_placed seen;

        table_place_rows(transition->distinct->table, &pipeline->evaluation, groups, &call->node, rows, &seen);
        if (groups != NULL)
            deferred = seen.missing;
        else if (seen.missing != 0)
            hand_over_values(pipeline, call, seen.missing, true);
        rows = seen.first;
    }
    CALL_FOR(&pipeline->evaluation, heapscan_scan_fold_rows, transition->aggregate,
             grouping_words(grouping) + transition->first_word, word_count - transition->first_word, groups, call->node,
             rows, &left);
    if (unlikely(left != 0) && transition->native->may_overflow)
        note_overflow(sink, transition, left);
    else if (unlikely(left != 0))
        hand_over_values(pipeline, call, left, false);
    return deferred;
}

/* They come before the other calls, since only they can take a deferred row a second time. Returns those rows. */
static uint64 fold_deferring_calls(Pipeline *pipeline, uint64 rows) {
    FoldSink *sink = fold_of(pipeline);
    uint64 deferred = 0;
    ListCell *cell;

    foreach (cell, sink->operands.calls) {
        const Operand *call = lfirst(cell);
        uint64 its_rows = rows & call->rows & ~deferred;

        if (its_rows != 0 && may_defer(&sink->grouping->transitions[call->number]))
            deferred |= fold_call(pipeline, call, its_rows);
    }
    return deferred;
}

static void fold_placed(Pipeline *pipeline) {
    FoldSink *sink = fold_of(pipeline);
    ListCell *cell;

    foreach (cell, sink->operands.calls) {
        const Operand *call = lfirst(cell);

        if ((sink->unfolded & call->rows) != 0 && !may_defer(&sink->grouping->transitions[call->number]))
            fold_call(pipeline, call, sink->unfolded & call->rows);
    }
    if (sink->feeding.call_count > 0 && sink->unfolded != 0)
        feed_calls(&sink->feeding, sink->unfolded, sink->grouping->table != NULL ? sink->placed.groups : NULL);
    sink->unfolded = 0;
}

/* For EXPLAIN, a row that is folded has passed the scan and each node above it. */
static void count_folded(Pipeline *pipeline, uint64 rows) {
    ListCell *cell;

    COUNT(pipeline, ROWS_RETURNED, pg_popcount64(rows));
    foreach (cell, fold_of(pipeline)->passed_nodes)
        ((PlanState *)lfirst(cell))->instrument->tuplecount += pg_popcount64(rows);
}

/* All of these rows have qualified. Folding them can wait for more, unless it may raise an error. */
static void take_rows(Pipeline *pipeline, uint64 rows) {
    FoldSink *sink = fold_of(pipeline);
    Grouping *grouping = sink->grouping;

    Assert(sink->noted == 0 && (rows & sink->unfolded) == 0 && (rows & pipeline->batch.undecided) == 0);
    if (rows == 0)
        return;
    if (grouping->table == NULL) {
        sink->placed.first = grouping->has_rows ? 0 : ROW_BIT(pg_rightmost_one_pos64(rows));
        grouping->has_rows = true;
    } else {
        find_groups(pipeline, rows);
        if (grouping->distinct_count > 0)
            sink->placed.missing |= fold_deferring_calls(pipeline, rows & ~sink->placed.missing);
    }
    sink->unfolded |= rows & ~sink->placed.missing;
    if (grouping->may_have_huge_floats)
        fold_placed(pipeline);
    sink->noted = sink->has_row_work ? rows : sink->placed.missing;
    if (grouping->column_count > grouping->key_count)
        sink->noted |= sink->placed.first;
    if (unlikely(pipeline->instrument != NULL))
        count_folded(pipeline, rows & ~sink->noted);
}

/* Returns the rows that it has come to. */
static uint64 filter_and_take(Pipeline *pipeline, uint64 rows) {
    FoldSink *sink = fold_of(pipeline);
    uint64 passed = 0;

    for_each_row (row, rows) {
        CHECK_FOR_INTERRUPTS();
        if (!row_qualifies(pipeline, row))
            continue;
        sink->qualified++;
        passed |= ROW_BIT(row);
        /* Whatever may fail or have an effect must come before the quals of the next row. */
        if (sink->grouping->may_have_huge_floats || sink->has_row_work) {
            rows &= ~rows_after(rows, row);
            break;
        }
    }
    take_rows(pipeline, passed);
    return rows;
}

/* Returns the row if it qualifies. The slot has been filled for the quals at most, and not for the aggregate. */
static TupleTableSlot *hand_over(Pipeline *pipeline, int row) {
    CHECK_FOR_INTERRUPTS();
    pipeline->batch.row = row;
    pipeline->batch.ahead &= ~ROW_BIT(row);
    if (!row_qualifies(pipeline, row))
        return NULL;
    fold_of(pipeline)->qualified++;
    /* A row that only an operand left undecided counts once it qualifies: row security may yet hide it. */
    if (pipeline->batch.passed & pipeline->batch.undecided & ROW_BIT(row))
        note_hand_backs(pipeline, 1);
    if (pipeline->use.takes_rows && (pipeline->batch.passed & ROW_BIT(row)))
        store_row(pipeline, row, VALUES_ALL);
    return project_row(pipeline);
}

/* Returns a row that has been through `take_rows`, and tells the aggregate what is left to do. */
static inline TupleTableSlot *hand_over_noted(Pipeline *pipeline) {
    FoldSink *sink = fold_of(pipeline);
    int row = pg_rightmost_one_pos64(sink->noted);

    CHECK_FOR_INTERRUPTS();
    sink->noted &= ~ROW_BIT(row);
    if (pipeline->projection != NULL)
        ResetExprContext(pipeline->context);
    store_row(pipeline, row, pipeline->use.takes_rows ? VALUES_ALL : VALUES_PLANNED);
    sink->grouping->note = (FoldedRow){.is_folded = sink->is_folded,
                                       .is_missing = sink->placed.missing >> row & 1,
                                       .is_first = sink->placed.first >> row & 1,
                                       .group = sink->placed.groups[row],
                                       .overflowing = sink->overflowing_row == ROW_BIT(row) ? sink->overflowing : NULL};
    return project_row(pipeline);
}

static pg_noinline TupleTableSlot *fold_up_to_next_row(Pipeline *pipeline) {
    FoldSink *sink = fold_of(pipeline);
    Batch *batch = &pipeline->batch;

    /* An aggregate reads its input to the end, so nothing is noted when a scan starts again. */
    while (sink->noted == 0) {
        if (batch->ahead == 0) {
            fold_placed(pipeline);
            if (!next_batch(pipeline, true))
                return NULL;
            sink->offered = pipeline->has_row_quals ? pg_popcount64(batch->ahead) : 0;
            sink->qualified = 0;
        }

        uint64 returned = batch->ahead & (sink->is_folding ? batch->undecided : PG_UINT64_MAX);
        uint64 folded = rows_before_first(batch->ahead, returned);

        if (folded == 0) {
            if (sink->unfolded != 0)
                fold_placed(pipeline);

            TupleTableSlot *slot = hand_over(pipeline, pg_rightmost_one_pos64(returned));

            if (slot != NULL)
                return slot;
        } else if (pipeline->has_row_quals) {
            batch->ahead &= ~filter_and_take(pipeline, folded);
        } else {
            take_rows(pipeline, folded);
            batch->ahead &= ~folded;
        }
    }
    if (sink->grouping->streams && (sink->noted & sink->placed.missing))
        fold_placed(pipeline);
    return hand_over_noted(pipeline);
}

/* The rows of an unbatched batch should cost little more than they do in the server, so they take a short way. */
static TupleTableSlot *next_row(Pipeline *pipeline) {
    Batch *batch = &pipeline->batch;

    while (batch->is_unbatched && batch->ahead != 0) {
        CHECK_FOR_INTERRUPTS();
        batch->row = pg_rightmost_one_pos64(batch->ahead);
        batch->ahead &= ~ROW_BIT(batch->row);
        if (row_qualifies(pipeline, batch->row)) {
            fold_of(pipeline)->qualified++;
            return project_row(pipeline);
        }
    }
    return fold_up_to_next_row(pipeline);
}

Sink *make_fold_sink(Grouping *grouping, Operands operands, List *passed_nodes) {
    static const StageMethods methods = {.expressions = expressions, .prepare = prepare, .run = evaluate};
    FoldSink *sink = palloc0(sizeof(FoldSink));

    sink->sink = (Sink){.stage = {&methods}, .next_row = next_row};
    sink->grouping = grouping;
    sink->operands = operands;
    sink->passed_nodes = passed_nodes;
    return &sink->sink;
}

bool folds_rows(const Pipeline *pipeline) {
    return pipeline->sink->next_row == next_row && is_at_work(&pipeline->sink->stage);
}
