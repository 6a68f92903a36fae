/* Functions that the library lacks, and that the server may compute for a whole batch between the library's calls. */
#ifndef HEAPSCAN_TRANSLATE_HOST_CALLS_H
#define HEAPSCAN_TRANSLATE_HOST_CALLS_H

#include "translate/arguments.h"

/* `keys IN (SELECT ...)`, for a subquery that the server hashes. */
typedef struct Membership {
    SubPlanState *subquery;
    int key_count;
    heapscan_expr *keys;
    heapscan_type *row_types;

    /* Our copy of the server's table, while that stays. */
    MemoryContext memory;
    heapscan_join *table;
    uint64 rows_waited;
    bool is_refused; /* It does not fit, or has a key that the library cannot take. */
    bool is_supplying;
} Membership;

typedef struct HostCall {
    heapscan_expr node;
    Membership *membership; /* If it has one, it has none of the rest. */
    CallKind kind;
    bool has_failed; /* It may have left its own state half made, as a hashed IN does, so it is not made again. */
    Arguments *arguments;
    int16 result_length;
    bool result_by_value;
    struct Memo *memo; /* From the pipeline's preparation on, if the arguments have images. */

    /* A function is called directly. */
    FunctionCallInfo call;
    FmgrInfo function;

    /* Any other node is evaluated over a slot of its arguments. */
    Expr *shell;
    TupleDesc descriptor;
    ExprState *state;
    ExprContext *context;
} HostCall;

/* Has the server compute one node, from the values of those below it. False unless its kind of call is allowed. */
extern bool translate_host_call(Translator *translator, Expr *source, heapscan_expr *node);

/* False unless it is hashed by keys that the library has, and its state is among the translator's. */
extern bool translate_subquery(Translator *translator, SubPlan *subquery, heapscan_expr *node);

#endif
