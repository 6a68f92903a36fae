/* Running a scan's quals. */
#include "scan/filter.h"

#include "executor/executor.h"
#include "miscadmin.h"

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
    CALL(heapscan_scan_retain, evaluation->library, found->rows | found->undecided);
}

static inline void run_deciding_steps(List *steps, const Evaluation *evaluation, heapscan_found *found) {
    ListCell *cell;

    foreach (cell, steps) {
        if (found->rows == 0)
            break;

        heapscan_outcome outcome = run_step(lfirst(cell), evaluation, found->rows);

        found->rows = outcome.truth;
        found->undecided |= outcome.undecided;
        CALL(heapscan_scan_retain, evaluation->library, found->rows | found->undecided);
    }
}

/* Returns the rows that fail. */
static uint64 recheck(const Filter *filter, const Evaluation *evaluation, heapscan_found *found) {
    uint64 offered = found->rows;

    run_deciding_steps(filter->recheck_steps, evaluation, found);
    if (!filter->rechecks_all) {
        found->undecided |= found->rows;
        found->rows = 0;
    }
    return offered & ~(found->rows | found->undecided);
}

heapscan_found filter_batch(Filter *filter, const Evaluation *evaluation, int batch) {
    heapscan_found found;

    CALL_ON(evaluation->page, heapscan_scan_batch, evaluation->library, batch, &found);
    filter->failed_recheck = needs_recheck(evaluation->page) ? recheck(filter, evaluation, &found) : 0;
    run_deciding_steps(filter->deciding_steps, evaluation, &found);
    if (unlikely(filter->leaving_steps != NIL))
        run_leaving_steps(filter, evaluation, &found);
    return found;
}

bool passes_left_steps(Filter *filter, int row, ExprContext *context) {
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
