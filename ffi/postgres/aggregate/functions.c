#include "aggregate/functions.h"

#include "catalog/pg_aggregate.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "translate/functions.h"
#include "translate/harmless.h"

/* clang-format off */
#define ROW(name, function, type, partial, may_overflow) \
    {F_##name, HEAPSCAN_FUNCTION_##function, HEAPSCAN_TYPE_##type, PARTIAL_##partial, may_overflow}
#define PLAIN(name, function, type) ROW(name, function, type, RESULT, false)
#define EXTREMES(name, type) ROW(MIN_##name, MIN, type, RESULT, false), ROW(MAX_##name, MAX, type, RESULT, false)
#define BITS(type) PLAIN(BIT_AND_##type, AND, type), PLAIN(BIT_OR_##type, OR, type)
#define SPREADS(type, ...) \
    ROW(VARIANCE_##type, SAMPLE_VARIANCE, type, __VA_ARGS__), ROW(VAR_SAMP_##type, SAMPLE_VARIANCE, type, __VA_ARGS__), \
    ROW(STDDEV_##type, SAMPLE_DEVIATION, type, __VA_ARGS__), ROW(STDDEV_SAMP_##type, SAMPLE_DEVIATION, type, __VA_ARGS__), \
    ROW(VAR_POP_##type, POPULATION_VARIANCE, type, __VA_ARGS__), ROW(STDDEV_POP_##type, POPULATION_DEVIATION, type, __VA_ARGS__)
#define NUMBERS(type, sum, average, spread, may_overflow) \
    EXTREMES(type, type), ROW(SUM_##type, SUM, type, sum, may_overflow), ROW(AVG_##type, AVERAGE, type, average, may_overflow), \
    SPREADS(type, spread, may_overflow)

static const NativeAggregate natives[] = {
    PLAIN(COUNT_, COUNT, OTHER), PLAIN(COUNT_ANY, COUNT, OTHER),
    NUMBERS(INT2, RESULT, INTEGER_PAIR, INTEGER_SQUARES, false),
    NUMBERS(INT4, RESULT, INTEGER_PAIR, INTEGER_SQUARES, false),
    NUMBERS(INT8, INTEGER_SUM, INTEGER_SUM, NUMERIC_SQUARES, false),
    NUMBERS(FLOAT4, RESULT, FLOAT_TRIPLE, FLOAT_TRIPLE, true),
    NUMBERS(FLOAT8, RESULT, FLOAT_TRIPLE, FLOAT_TRIPLE, true),
    NUMBERS(NUMERIC, NUMERIC_SUM, NUMERIC_SUM, NUMERIC_SQUARES, false),
    EXTREMES(OID, OID), EXTREMES(DATE, DATE), EXTREMES(TIME, TIME),
    EXTREMES(TIMESTAMP, TIMESTAMP), EXTREMES(TIMESTAMPTZ, TIMESTAMP),
    EXTREMES(TEXT, TEXT), EXTREMES(BPCHAR, BPCHAR),
    PLAIN(BOOL_AND, AND, BOOL), PLAIN(EVERY, AND, BOOL), PLAIN(BOOL_OR, OR, BOOL),
    BITS(INT2), BITS(INT4), BITS(INT8),
};
/* clang-format on */

const NativeAggregate *find_native_aggregate(const Aggref *call) {
    NativeFunction order;

    for (const NativeAggregate *native = natives; native < natives + lengthof(natives); native++) {
        if (native->aggregate != call->aggfnoid)
            continue;

        bool is_text = native->type == HEAPSCAN_TYPE_TEXT || native->type == HEAPSCAN_TYPE_BPCHAR;

        return !is_text || find_native_function(F_TEXT_LT, call->inputcollid, &order) ? native : NULL;
    }
    return NULL;
}

bool is_original_aggregate(Oid aggregate) {
    HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));

    if (!HeapTupleIsValid(row))
        return false;

    /* Any change makes a new version of the row that initdb wrote. */
    bool is_original = HeapTupleHeaderGetRawXmin(row->t_data) == BootstrapTransactionId;

    ReleaseSysCache(row);
    return is_original;
}

const NativeAggregate *shared_native_aggregate(const Aggref *call, List *calls) {
    ListCell *cell;

    foreach (cell, calls) {
        const Aggref *other = lfirst(cell);

        if (other->aggtransno == call->aggtransno &&
            (find_native_aggregate(other) == NULL || !is_original_aggregate(other->aggfnoid)))
            return NULL;
    }
    return find_native_aggregate(call);
}

bool call_may_fail(const Aggref *call, List *calls) {
    const NativeAggregate *native = shared_native_aggregate(call, calls);

    return native == NULL || native->may_overflow || !is_harmless(list_make2(call->args, call->aggfilter));
}

static FormData_pg_aggregate definition_of(Oid aggregate) {
    HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));

    if (!HeapTupleIsValid(row))
        elog(ERROR, "cache lookup failed for aggregate %u", aggregate);

    FormData_pg_aggregate definition = *(Form_pg_aggregate)GETSTRUCT(row);

    ReleaseSysCache(row);
    return definition;
}

Oid combine_function_of(Oid aggregate) {
    return definition_of(aggregate).aggcombinefn;
}

bool is_extreme(Oid aggregate) {
    return OidIsValid(definition_of(aggregate).aggsortop);
}

List *parts_of_aggregate(Oid aggregate) {
    FormData_pg_aggregate form = definition_of(aggregate);
    Oid parts[] = {form.aggtransfn, form.aggfinalfn, form.aggmtransfn, form.aggminvtransfn, form.aggmfinalfn};
    List *functions = NIL;

    for (size_t i = 0; i < lengthof(parts); i++)
        if (OidIsValid(parts[i]))
            functions = lappend_oid(functions, parts[i]);
    return functions;
}

heapscan_type key_type_of(Oid equality, Oid collation) {
    NativeFunction native;

    if (!find_native_equality(equality, collation, &native) || native.arguments[0] != native.arguments[1])
        return HEAPSCAN_TYPE_OTHER;
    return native.arguments[0];
}

heapscan_type distinct_type_of(const Aggref *call) {
    return key_type_of(linitial_node(SortGroupClause, call->aggdistinct)->eqop,
                       exprCollation((Node *)first_argument(call)));
}
