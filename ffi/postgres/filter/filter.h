/*
 * The stage that applies a node's quals, in the planner's order.
 *
 * One that the library cannot evaluate may fail or have effects, so the server evaluates it for each row in the
 * row's turn. The library's quals do neither. So those that follow it can run ahead for the whole batch, and
 * their answers wait for each row.
 */
#ifndef HEAPSCAN_FILTER_FILTER_H
#define HEAPSCAN_FILTER_FILTER_H

#include "pipeline/pipeline.h"

/* One qual. */
typedef struct Step {
    heapscan_expr node; /* HEAPSCAN_NO_ARGUMENT if the library can do nothing. */
    HostCall *test;     /* If that is all there is to it. */

    /* From the first step on that needs the server. */
    ExprState *by_row;
    List *constants; /* Those that any evaluation of `by_row` evaluates. */
    uint64 left;     /* The rows of the current batch that are left to `by_row`. */
} Step;

typedef struct Filter {
    Stage stage;
    List *quals, *rechecks;
    bool is_after_join; /* Its quals are a join's other ones, which EXPLAIN counts apart. */
    bool may_skip_rows; /* The server need not come to a row that it leaves, as a join ends its search at a match. */
    bool is_first;      /* Of the stages, so that every row meets it. */

    /*
     * For the server to evaluate. A row that was not batched, or came back undecided, takes `head` and `tail`.
     * Any other takes the steps that were left for it, `rest_of_head` and `rest_of_tail`. Each may be NULL.
     */
    ExprState *head, *rest_of_head;
    int head_length;
    List *tail,
        *rest_of_tail;  /* The quals from the first with a subquery on. Each has one state, as a subquery must. */
    ExprState *recheck; /* The indexes' conditions. In a batch that asks for them, they come before `head`. */

    /* From `filter_prepare` on. The quals that are partly native are among `row_quals` too. */
    List *native_quals, *scalar_quals, *partial_quals, *row_quals;
    List *slot_quals; /* All that the server may evaluate for a row that has passed the batch. */

    /* The library runs its plan's own quals. Then come the steps that decide, and those that may leave rows. */
    List *deciding_steps, *leaving_steps;
    bool is_expensive_ahead;

    /* Where a batch asks for them, these come first. Unless they are all, the rows that pass them are undecided. */
    List *recheck_steps, *native_rechecks;
    bool rechecks_all;

    /* The current batch. */
    uint64 exempt;   /* The rows that pass without its quals, if it is part of another stage that says so. */
    uint64 left;     /* The rows that some step has left. */
    uint64 rejected; /* Those of them that a later step rejects. */
    uint64 failed_recheck, removed;
    bool has_run_ahead;

    int waited, survivors; /* Rows that were left since the backoff was last told, and those that the server passed. */
    double survivors_needed;
    Backoff running_ahead;
} Filter;

/* filter.c */

/* Does what the server's node does when it starts, and no more. */
extern void filter_init(Filter *filter, PlanState *node, List *quals, List *rechecks);

/* Likewise for the node's own quals, which the server has started. */
extern void filter_init_from_node(Filter *filter, PlanState *node);

/* steps.c */

/* Sorts the quals, and puts those that can be batched in the library's plan. */
extern void filter_prepare(Filter *filter, PlanState *node, Translator *translator);

/* The state of some of the quals: from the first up to the second, counting from 0. */
extern ExprState *start_quals(const Filter *filter, PlanState *node, int from, int to);

#endif
