/* Giving the library the values that are the same for every row. */
#ifndef HEAPSCAN_PIPELINE_RUNTIME_CONSTANTS_H
#define HEAPSCAN_PIPELINE_RUNTIME_CONSTANTS_H

#include "translate/translate.h"

typedef struct RuntimeConstants {
    List *all;
    bool are_settled; /* None is waiting to become safe. */
    bool have_stable;
    heapscan_scan *library;
    PlanState *node;
} RuntimeConstants;

extern void constants_init(RuntimeConstants *constants, List *all, List *fixed_parameters, heapscan_scan *library,
                           PlanState *node);

/*
 * Before an input's first batch: binds what can now be evaluated. `meets_first_qual` says that its first row is sure
 * to get that far. Like the two below, it ends the library's input.
 */
extern void bind_constants(RuntimeConstants *constants, bool meets_first_qual);

/* After a batch with so many undecided rows: binds the lists that enough rows have needed. True if there was one. */
extern bool bind_awaited_lists(RuntimeConstants *constants, int undecided_count);

/* Forgets the values that may have changed, and which were awaited. Parameters change only with a rescan. */
extern void unbind_constants(RuntimeConstants *constants, bool parameters_too);

#endif
