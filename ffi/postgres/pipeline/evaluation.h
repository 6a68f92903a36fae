/* Evaluating an expression for a batch, with the server computing the functions in it that the library lacks. */
#ifndef HEAPSCAN_PIPELINE_EVALUATION_H
#define HEAPSCAN_PIPELINE_EVALUATION_H

#include "internals/memory.h"
#include "translate/host_calls.h"

/* About 20 ms of the slowest kernel, and several times what a page's values can decompress to. */
#define WORK_PER_CALL (8 * 1024 * 1024)

typedef struct Evaluation {
    heapscan_scan *library; /* NULL until the pipeline is prepared. */
    List *host_calls;
    List *memos;           /* They hold for as long as the run-time constants do. */
    MemoryContext scratch; /* Is reset after a batch's calls of a function. */
    uint64 batch_count;    /* So far, with the current one. */
    uint64 *counts;        /* The pipeline's. */

    /* Optional. Raises a failure with the place of the row that it names. */
    void (*raise)(heapscan_error *failure, const void *place);
    const void *place;
} Evaluation;

/* One that is raised later, as it has happened in a callback of the library's. */
typedef struct Failure {
    heapscan_error error;
    const Evaluation *evaluation; /* May be NULL. */
} Failure;

extern void raise_for_batch(heapscan_error *failure, const Evaluation *evaluation) __attribute__((noreturn));

/* Calls a function of the library's scan, without its first and last arguments, for the current batch. */
#define CALL_FOR(evaluation, function, ...)                                                                            \
    CALL_OR(raise_for_batch(&failure_, evaluation), function, (evaluation)->library, __VA_ARGS__)

/* Once the library's plan has them all. It checks the rights to their functions. */
extern void start_host_calls(Evaluation *evaluation, List *host_calls);

/* Computes the calls that rows have reached. False if there was none. */
extern bool supply_host_calls(const Evaluation *evaluation);

static inline heapscan_outcome evaluate_rows(const Evaluation *evaluation, heapscan_expr node, uint64 rows) {
    heapscan_outcome outcome;

    do
        CALL_FOR(evaluation, heapscan_scan_evaluate, node, rows, &outcome);
    while (unlikely(outcome.undecided != 0) && supply_host_calls(evaluation));
    return outcome;
}

/* Likewise, and makes the contents of bytes available. Returns the rows that are undecided or longer than `longest`. */
extern uint64 unpack_rows(const Evaluation *evaluation, heapscan_expr node, uint64 rows, uint32 longest);

/* Returns the rows that are undecided. The datums of the others can then be fetched. */
extern uint64 evaluate_arguments(const Evaluation *evaluation, const Arguments *arguments, uint64 rows);

/* Computed datums are made in the current memory context. Returns the rows that have them all. */
extern uint64 fetch_arguments(const Evaluation *evaluation, Arguments *arguments, uint64 rows);

/* `evaluate_rows` for a qual that is one strict function of columns and constants. A NULL counts as false. */
extern heapscan_outcome test_rows(const Evaluation *evaluation, HostCall *test, uint64 rows);

#endif
