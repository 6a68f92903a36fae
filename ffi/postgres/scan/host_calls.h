/* Evaluating an expression for a batch, with the server computing the functions in it that the library lacks. */
#ifndef HEAPSCAN_SCAN_HOST_CALLS_H
#define HEAPSCAN_SCAN_HOST_CALLS_H

#include "source/page.h"
#include "translate/host_calls.h"

typedef struct Evaluation {
    heapscan_scan *library;
    const PinnedPage *page;
    List *host_calls;
    MemoryContext scratch; /* Is reset after each call of a function. */
} Evaluation;

/* Computes the calls that rows have reached. False if there was none. */
extern bool supply_host_calls(const Evaluation *evaluation);

static inline heapscan_outcome evaluate_rows(const Evaluation *evaluation, heapscan_expr node, uint64 rows) {
    heapscan_outcome outcome;

    do
        CALL_ON(evaluation->page, heapscan_scan_evaluate, evaluation->library, node, rows, &outcome);
    while (unlikely(outcome.undecided != 0) && supply_host_calls(evaluation));
    return outcome;
}

/* `evaluate_rows` for a qual that is one call without computed arguments, and so needs only its columns. */
extern heapscan_outcome test_rows(const Evaluation *evaluation, const HostCall *test, uint64 rows);

#endif
