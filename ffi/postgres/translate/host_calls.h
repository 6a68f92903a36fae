/* Functions that the library lacks, and that the server may compute for a whole batch between the library's calls. */
#ifndef HEAPSCAN_TRANSLATE_HOST_CALLS_H
#define HEAPSCAN_TRANSLATE_HOST_CALLS_H

#include "translate/translate.h"

typedef struct HostArgument {
    heapscan_expr node;
    int column;                /* -1 unless it is a plain column. */
    RuntimeConstant *constant; /* NULL unless it is one. */

    /* For any other: room for its values. */
    heapscan_values *values;
} HostArgument;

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
    FunctionCallInfo call;
    FmgrInfo function;
    int16 result_length;
    bool result_by_value;
    bool has_computed_arguments;
    HostArgument arguments[FLEXIBLE_ARRAY_MEMBER];
} HostCall;

/* For a FuncExpr or an OpExpr. False unless its function can be called for a row ahead of the row's turn. */
extern bool translate_host_call(Translator *translator, Expr *source, heapscan_expr *node);

/* False unless it is hashed by keys that the library has, and its state is among the translator's. */
extern bool translate_subquery(Translator *translator, SubPlan *subquery, heapscan_expr *node);

#endif
