/* What an aggregate wants a pipeline to compute: its keys, and the arguments and conditions of its calls. */
#ifndef HEAPSCAN_AGGREGATE_OPERANDS_H
#define HEAPSCAN_AGGREGATE_OPERANDS_H

#include "aggregate/functions.h"
#include "pipeline/pipeline.h"

typedef struct Operand {
    Expr *expression; /* NULL for count(*). */
    heapscan_type type;
    const Aggref *fed_call; /* Instead of those two, for a call without a kernel. */
    List *fed_expressions;
    Expr *condition; /* A call's FILTER. */
    int number;      /* The caller's own, for a call. */

    /* Each pipeline has a copy, and fills in the rest. */
    heapscan_expr node, condition_node; /* Each may be HEAPSCAN_NO_ARGUMENT. */
    bool may_be_undecided, is_bytes;
    Arguments *arguments; /* Of a fed call. */
    uint64 rows;          /* Those of the current batch that pass the condition. */
} Operand;

typedef struct Operands {
    List *keys;
    List *calls;
    List *fed_calls;     /* They have no kernel. The server's functions are given their arguments' datums. */
    List *outputs;       /* What else the scan computes for each row, which could raise an error. */
    bool may_defer_rows; /* The aggregate replaces a Sort, and may add a row only when its group is read. */

    /* From their translation on. */
    Arguments *inexact_keys;    /* All keys, if the library cannot compare one of them. */
    int constants_before_calls; /* How many the translator had by then. */
} Operands;

/* Over the aggregate's input. */
extern List *key_operands(const Agg *aggregate, const Plan *input);

/* `native` may be NULL. */
extern void add_call_operand(Operands *operands, const Aggref *call, const NativeAggregate *native, int number);

extern bool has_inexact_key(List *keys);

/* Copies operands over `input`'s output, and restates them in terms of what `input` itself reads. */
extern Operands operands_below(Operands operands, const Plan *input);

extern List *expressions_of(Operands operands);

/* Drops the calls that must see each row in its turn. False if the library cannot compute a key or another output. */
extern bool translate_operands(Translator *translator, Operands *operands);

/* For groups that may never be read. Whichever is read first evaluates the other run-time constants of the calls. */
extern void mark_conditional_constants_ahead(Translator *translator, const Operands *operands);

/* Evaluates them for some rows of the batch, and returns those that are undecided. `grouped` need no keys. */
extern uint64 evaluate_operands(const Evaluation *evaluation, const Operands *operands, uint64 rows, uint64 grouped);

#endif
