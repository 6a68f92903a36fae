/* Running the quals, for a batch and for a row. */
#include "filter/filter.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/clauses.h"

/* Running ahead of the server is in vain if it passes less than this share of the rows. */
#define LEAST_SURVIVORS 0.17
#define LEAST_SURVIVORS_IF_EXPENSIVE 0.75
#define ROWS_JUDGED 32
/* The work that may be in vain stays below what the server's step costs anyway. More expensive rows are left to it. */
#define WORK_AHEAD_PER_ROW 128

static inline heapscan_outcome run_step(const Step *step, const Evaluation *evaluation, uint64 rows) {
    CHECK_FOR_INTERRUPTS();
    return step->test ? test_rows(evaluation, step->test, rows) : evaluate_rows(evaluation, step->node, rows);
}

static heapscan_outcome run_step_ahead(const Step *step, const Evaluation *evaluation, uint64 rows) {
    CALL(heapscan_scan_set_work_limit, evaluation->library, WORK_AHEAD_PER_ROW * pg_popcount64(rows));

    heapscan_outcome outcome = run_step(step, evaluation, rows);

    CALL(heapscan_scan_set_work_limit, evaluation->library, WORK_PER_CALL);
    return outcome;
}

static bool should_run_ahead(Filter *filter) {
    double least = filter->is_expensive_ahead ? LEAST_SURVIVORS_IF_EXPENSIVE : LEAST_SURVIVORS;

    if (filter->has_run_ahead && filter->left != 0) {
        filter->waited += pg_popcount64(filter->left);
        /* However few its rows, a batch costs the library about what one costs the server. */
        filter->survivors_needed += least * pg_popcount64(filter->left) + 1;
    }
    if (filter->waited >= ROWS_JUDGED)
        backoff_note(&filter->running_ahead, filter->survivors < filter->survivors_needed);
    if (filter->waited >= ROWS_JUDGED || !filter->has_run_ahead) {
        filter->waited = 0;
        filter->survivors = 0;
        filter->survivors_needed = 0;
    }
    return !backoff_sits_out(&filter->running_ahead);
}

static void run_leaving_steps(Filter *filter, const Evaluation *evaluation, heapscan_found *found) {
    uint64 open = found->rows;
    ListCell *cell;

    filter->has_run_ahead = should_run_ahead(filter);
    filter->left = 0;
    foreach (cell, filter->leaving_steps) {
        Step *step = lfirst(cell);
        uint64 tried = filter->has_run_ahead ? open : open & ~filter->left;

        step->left = open;
        if (step->node != HEAPSCAN_NO_ARGUMENT && tried != 0) {
            heapscan_outcome outcome = filter->left != 0 && setting_adaptive ? run_step_ahead(step, evaluation, tried)
                                                                             : run_step(step, evaluation, tried);

            step->left = outcome.undecided | (open & ~tried);
            open = outcome.truth | step->left;
        }
        filter->left |= step->left;
    }
    filter->rejected = filter->left & ~open;
    if (found->rows == (open | filter->left))
        return;
    found->rows = open | filter->left;
    CALL(heapscan_scan_retain, evaluation->library, found->rows | found->undecided | filter->exempt);
}

static inline void run_deciding_steps(const Filter *filter, List *steps, const Evaluation *evaluation,
                                      heapscan_found *found) {
    ListCell *cell;

    foreach (cell, steps) {
        if (found->rows == 0)
            break;

        heapscan_outcome outcome = run_step(lfirst(cell), evaluation, found->rows);

        found->rows = outcome.truth;
        found->undecided |= outcome.undecided;
        CALL(heapscan_scan_retain, evaluation->library, found->rows | found->undecided | filter->exempt);
    }
}

/* Returns the rows that fail. */
static uint64 recheck(const Filter *filter, const Evaluation *evaluation, heapscan_found *found) {
    uint64 offered = found->rows;

    run_deciding_steps(filter, filter->recheck_steps, evaluation, found);
    if (!filter->rechecks_all) {
        found->undecided |= found->rows;
        found->rows = 0;
    }
    return offered & ~(found->rows | found->undecided);
}

static void run(Stage *stage, Pipeline *pipeline) {
    Filter *filter = (Filter *)stage;
    const Evaluation *evaluation = &pipeline->evaluation;
    Batch *batch = &pipeline->batch;
    heapscan_found found = {.rows = batch->passed & ~filter->exempt, .undecided = batch->undecided};
    /* The library may have applied the first stage's quals already. */
    uint64 entered = filter->is_first ? batch->offered : found.rows;

    filter->failed_recheck = batch->needs_recheck ? recheck(filter, evaluation, &found) : 0;
    run_deciding_steps(filter, filter->deciding_steps, evaluation, &found);
    if (unlikely(filter->leaving_steps != NIL))
        run_leaving_steps(filter, evaluation, &found);
    batch->passed = found.rows | (batch->passed & filter->exempt);
    batch->undecided = found.undecided;
    batch->left = filter->left;
    filter->removed = entered & ~(found.rows | found.undecided | filter->failed_recheck);
}

static inline void count_removed(const Filter *filter, Pipeline *pipeline, int count) {
    if (filter->is_after_join)
        COUNT(pipeline, ROWS_REMOVED_AFTER_JOIN, count);
    else
        COUNT(pipeline, ROWS_REMOVED, count);
}

static void finish(Stage *stage, Pipeline *pipeline) {
    const Filter *filter = (Filter *)stage;

    if (unlikely(pipeline->instrument != NULL))
        count_removed(filter, pipeline, pg_popcount64(filter->removed));
    if (filter->failed_recheck != 0)
        pipeline->counts[ROWS_FAILING_RECHECK] += pg_popcount64(filter->failed_recheck);
}

/* For a row of `left`. */
static bool passes_left_steps(Filter *filter, int row, ExprContext *context) {
    ListCell *cell, *each;

    foreach (cell, filter->leaving_steps) {
        const Step *step = lfirst(cell);

        if (!(step->left & ROW_BIT(row)))
            continue;

        bool passes = ExecQual(step->by_row, context);

        foreach (each, step->constants)
            ((RuntimeConstant *)lfirst(each))->has_succeeded = true;
        if (!passes)
            return false;
    }
    filter->survivors++;
    return !(filter->rejected & ROW_BIT(row));
}

static inline bool passes_all(List *states, ExprContext *context) {
    ListCell *cell;

    foreach (cell, states)
        if (!ExecQual(lfirst(cell), context))
            return false;
    return true;
}

static bool accepts_row(Stage *stage, Pipeline *pipeline, int row) {
    Filter *filter = (Filter *)stage;
    ExprContext *context = pipeline->context;
    bool has_passed = pipeline->batch.passed & ROW_BIT(row);

    if (!has_passed && pipeline->batch.needs_recheck && !ExecQual(filter->recheck, context)) {
        pipeline->counts[ROWS_FAILING_RECHECK]++;
        return false;
    }

    bool is_left = has_passed && (filter->left & ROW_BIT(row));

    if ((likely(!is_left) || passes_left_steps(filter, row, context)) &&
        ExecQual(has_passed ? filter->rest_of_head : filter->head, context) &&
        passes_all(has_passed ? filter->rest_of_tail : filter->tail, context))
        return true;
    count_removed(filter, pipeline, 1);
    return false;
}

static List *expressions(const Stage *stage, const Pipeline *pipeline pg_attribute_unused()) {
    const Filter *filter = (const Filter *)stage;

    return list_make2(filter->rechecks, filter->quals);
}

static bool prepare(Stage *stage, Pipeline *pipeline, Translator *translator, ColumnUse *use) {
    Filter *filter = (Filter *)stage;

    use->all = lappend(use->all, expressions(stage, pipeline));
    /* An earlier stage must see each row in its turn, so none can be dropped before. */
    if (pipeline->has_row_quals) {
        filter->rest_of_head = filter->head;
        filter->rest_of_tail = filter->tail;
        use->by_row = lappend(use->by_row, filter->quals);
        return false;
    }
    filter->is_first = stage == pipeline->stages;
    filter_prepare(filter, pipeline->node, translator);
    pipeline->has_row_quals = filter->row_quals != NIL;
    use->batched = list_concat(list_concat(use->batched, filter->native_quals), filter->scalar_quals);
    use->batched = list_concat(use->batched, filter->partial_quals);
    use->by_row = lappend(use->by_row, filter->slot_quals);
    return true;
}

static List *row_expressions(const Stage *stage) {
    const Filter *filter = (const Filter *)stage;
    List *states = list_concat(list_make2(filter->head, filter->recheck), filter->tail);
    ListCell *cell;

    if (filter->rest_of_head != filter->head)
        states = lappend(states, filter->rest_of_head);
    foreach (cell, filter->leaving_steps)
        states = lappend(states, ((Step *)lfirst(cell))->by_row);
    return states;
}

static const StageMethods methods = {
    .expressions = expressions,
    .prepare = prepare,
    .run = run,
    .finish = finish,
    .accepts_row = accepts_row,
    .row_expressions = row_expressions,
};

/* The quals of the head may get a second state. */
static int find_head_length(List *quals) {
    int length = 0;

    while (length < list_length(quals) && !contain_subplans(list_nth(quals, length)))
        length++;
    return length;
}

void filter_init(Filter *filter, PlanState *node, List *quals, List *rechecks) {
    filter->stage.methods = &methods;
    filter->quals = quals;
    filter->rechecks = rechecks;
    filter->head_length = find_head_length(quals);
    /* Compiling a qual also checks the right to call its functions, native ones included. */
    filter->head = start_quals(filter, node, 0, filter->head_length);
    for (int i = filter->head_length; i < list_length(quals); i++)
        filter->tail = lappend(filter->tail, start_quals(filter, node, i, i + 1));
    filter->recheck = ExecInitQual(rechecks, node);
}

void filter_init_from_node(Filter *filter, PlanState *node) {
    filter->stage.methods = &methods;
    filter->quals = node->plan->qual;
    /* Their one state is all head or all tail. */
    if (contain_subplans((Node *)filter->quals)) {
        filter->tail = list_make1(node->qual);
    } else {
        filter->head = node->qual;
        filter->head_length = list_length(filter->quals);
    }
}
