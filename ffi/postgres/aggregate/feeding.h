/* The part of folding a batch that the server's functions do: inexact keys, and the calls without a kernel. */
#ifndef HEAPSCAN_AGGREGATE_FEEDING_H
#define HEAPSCAN_AGGREGATE_FEEDING_H

#include "aggregate/grouping.h"
#include "aggregate/operands.h"
#include "pipeline/memo.h"

typedef struct FedCall {
    const Operand *operand;
    Transition *transition;
    Memo *seen;                 /* Unless NULL: the arguments that each group has had, and need not have again. */
    const struct FedCall *twin; /* Instead: an earlier call that skips the same rows, as min does for max. */
    uint64 rows;                /* Of those that are being fed. */
} FedCall;

typedef struct Feeding {
    Grouping *grouping;
    const Evaluation *evaluation;
    uint64 run; /* The grouping's, for which the memos hold. */
    Arguments *keys;
    Memo *groups; /* Of those keys. */
    int call_count;
    FedCall *calls;
} Feeding;

/* `operands` have been translated. */
extern void feeding_init(Feeding *feeding, Grouping *grouping, Evaluation *evaluation, const Operands *operands);

/* Like `table_place_rows`, through the grouping's dictionary. */
extern void place_inexact_keys(Feeding *feeding, uint64 rows, heapscan_placed *placed);

/* Adds rows to the calls, in the server's order: row by row. `groups` is NULL without a table. */
extern void feed_calls(Feeding *feeding, uint64 rows, const uint32 *groups);

#endif
