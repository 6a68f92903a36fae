/*
 * A scan's quals, in the planner's order.
 *
 * One that the library cannot evaluate may fail or have effects, so the server evaluates it for each row in the
 * row's turn. The library's quals do neither. So those that follow it can run ahead for the whole batch, and
 * their answers wait for each row.
 */
#ifndef HEAPSCAN_SCAN_FILTER_H
#define HEAPSCAN_SCAN_FILTER_H

#include "scan/backoff.h"
#include "scan/host_calls.h"

/* About 20 ms of the slowest kernel, and several times what a page's values can decompress to. */
#define WORK_PER_CALL (8 * 1024 * 1024)

/* One qual. */
typedef struct Step {
    heapscan_expr node;   /* HEAPSCAN_NO_ARGUMENT if the library can do nothing. */
    const HostCall *test; /* If that is all there is to it. */

    /* From the first step on that needs the server. */
    ExprState *by_row;
    List *constants; /* Those that any evaluation of `by_row` evaluates. */
    uint64 left;     /* The rows of the current batch that are left to `by_row`. */
} Step;

typedef struct Filter {
    /*
     * For the server to evaluate. A row that was not batched, or came back undecided, takes `head` and `tail`.
     * Any other takes the steps that were left for it, `rest_of_head` and `tail`. Each may be NULL.
     */
    ExprState *head, *rest_of_head, *tail;
    int head_length;
    ExprState *recheck; /* The indexes' conditions. On a bitmap's page that asks for them, they come before `head`. */

    /* From `filter_prepare` on. The quals that are partly native are among `row_quals` too. */
    List *native_quals, *scalar_quals, *partial_quals, *row_quals;
    List *slot_quals; /* All that the server may evaluate for a row that has passed the batch. */
    int constants_of_first_row;

    /* The library runs its plan's own quals. Then come the steps that decide, and those that may leave rows. */
    List *deciding_steps, *leaving_steps;
    bool is_expensive_ahead;

    /* Where a page asks for them, these come first. Unless they are all, the rows that pass them are undecided. */
    List *recheck_steps, *native_rechecks;
    bool rechecks_all;

    /* The current batch. */
    uint64 left;     /* The rows that some step has left. */
    uint64 rejected; /* Those of them that a later step rejects. */
    uint64 failed_recheck;
    bool has_run_ahead;

    int waited, survivors; /* Rows that were left since the backoff was last told, and those that the server passed. */
    double survivors_needed;
    Backoff running_ahead;
} Filter;

/* filter_plan.c */

/* Does what the server's scan does when it starts, and no more. */
extern void filter_init(Filter *filter, ScanState *node);

/* Sorts the quals, and puts those that can be batched in the library's plan. */
extern void filter_prepare(Filter *filter, ScanState *node, Translator *translator);

/* Each ExprState that the server may run for a row. Some may be NULL. */
extern List *filter_expressions(const Filter *filter);

/* filter.c */

/* Applies the quals to one batch of the library's page. The rows that it finds include those of `left`. */
extern heapscan_found filter_batch(Filter *filter, const Evaluation *evaluation, int batch);

/* For a row of `left`, which is in the slot. */
extern bool passes_left_steps(Filter *filter, int row, ExprContext *context);

#endif
