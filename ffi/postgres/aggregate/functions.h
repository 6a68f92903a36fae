/* Which of the server's aggregates and equalities the library has. */
#ifndef HEAPSCAN_AGGREGATE_FUNCTIONS_H
#define HEAPSCAN_AGGREGATE_FUNCTIONS_H

#include "glue/glue.h"

#include "nodes/primnodes.h"

/* What the server's Finalize Aggregate expects from a partial one. */
typedef enum PartialForm {
    PARTIAL_RESULT,
    PARTIAL_INTEGER_PAIR,    /* int8[]: the count and the sum. */
    PARTIAL_FLOAT_TRIPLE,    /* float8[]: the count, the sum and the squared deviations. */
    PARTIAL_INTEGER_SUM,     /* Serialized: the count and the sum. */
    PARTIAL_INTEGER_SQUARES, /* Those, and the sum of squares. */
    PARTIAL_NUMERIC_SUM,     /* Like the two before, and then counts of the values that are no numbers. */
    PARTIAL_NUMERIC_SQUARES,
} PartialForm;

typedef struct NativeAggregate {
    Oid aggregate;
    heapscan_function function;
    heapscan_type type;
    PartialForm partial;
    bool may_overflow;
} NativeAggregate;

/* NULL unless the library has the call's function, under its collation, and can take its rows in any order. */
extern const NativeAggregate *find_native_aggregate(const Aggref *call);

/* Whether a built-in aggregate is still as it came. One that a superuser has replaced keeps its OID. */
extern bool is_original_aggregate(Oid aggregate);

/* Some of an aggregate's `calls` share a state, and the library has it only if it has them all. */
extern const NativeAggregate *shared_native_aggregate(const Aggref *call, List *calls);

/* Whether a call takes its rows sorted. Without a kernel they are collected, and added when the group is read. */
static inline bool has_own_order(const Aggref *call) {
    return call->aggorder != NIL || call->aggdistinct != NIL;
}

/* Whether adding a row to a call without a kernel may fail, or have an effect. Its arguments do not count. */
extern bool transition_may_fail(const Aggref *call);

/* Whether one of `calls` may fail for a row. What the input computes for it is a column here, and does not count. */
extern bool call_may_fail(const Aggref *call, List *calls);

/* Whether a row makes no difference to a call if its group has had one with the very same arguments. */
extern bool ignores_repeats(const Aggref *call);

/* The function that adds one state to another, or InvalidOid. */
extern Oid combine_function_of(Oid aggregate);

/* Whether it gives its first value in some order, as min and max do. */
extern bool is_extreme(Oid aggregate);

/* The functions that it runs for its rows and results. An aggregate is declared immutable whatever those are. */
extern List *parts_of_aggregate(Oid aggregate);

/* The type as which a group table compares exactly as this operator does, or HEAPSCAN_TYPE_OTHER. */
extern heapscan_type key_type_of(Oid equality, Oid collation);

/* Likewise for the argument of a DISTINCT call. */
extern heapscan_type distinct_type_of(const Aggref *call);

/* Whether the Sort below the aggregate puts a group's rows in the order of this DISTINCT call's values. */
static inline bool is_presorted(const Aggref *call pg_attribute_unused()) {
#if PG_VERSION_NUM >= 160000
    return call->aggpresorted;
#else
    return false;
#endif
}

/* Those that only order its rows too. */
extern List *arguments_of(const Aggref *call);

/* NULL for count(*). */
static inline Expr *first_argument(const Aggref *call) {
    return call->args ? linitial_node(TargetEntry, call->args)->expr : NULL;
}

#endif
