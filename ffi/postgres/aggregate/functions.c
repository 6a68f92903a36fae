#include "aggregate/functions.h"

#include "utils/fmgroids.h"
#include "utils/syscache.h"

/* clang-format off */
#define ROW(name, function, type, partial, may_overflow) \
    {F_##name, HEAPSCAN_FUNCTION_##function, HEAPSCAN_TYPE_##type, PARTIAL_##partial, may_overflow}
#define EXTREMES(name, type) ROW(MIN_##name, MIN, type, RESULT, false), ROW(MAX_##name, MAX, type, RESULT, false)
#define NUMBERS(type, sum, average, may_overflow) \
    EXTREMES(type, type), ROW(SUM_##type, SUM, type, sum, may_overflow), ROW(AVG_##type, AVERAGE, type, average, may_overflow)

static const NativeAggregate natives[] = {
    ROW(COUNT_, COUNT, OTHER, RESULT, false),
    ROW(COUNT_ANY, COUNT, OTHER, RESULT, false),
    NUMBERS(INT2, RESULT, INTEGER_PAIR, false),
    NUMBERS(INT4, RESULT, INTEGER_PAIR, false),
    NUMBERS(INT8, SERIAL_INT8, SERIAL_INT8, false),
    NUMBERS(FLOAT4, RESULT, FLOAT_TRIPLE, true),
    NUMBERS(FLOAT8, RESULT, FLOAT_TRIPLE, true),
    NUMBERS(NUMERIC, SERIAL_NUMERIC, SERIAL_NUMERIC, false),
    EXTREMES(OID, OID), EXTREMES(DATE, DATE), EXTREMES(TIME, TIME),
    EXTREMES(TIMESTAMP, TIMESTAMP), EXTREMES(TIMESTAMPTZ, TIMESTAMP),
};
/* clang-format on */

const NativeAggregate *find_native_aggregate(Oid aggregate) {
    for (size_t i = 0; i < lengthof(natives); i++)
        if (natives[i].aggregate == aggregate)
            return &natives[i];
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

Fold *fold_of(const Aggref *call, const NativeAggregate *native) {
    Fold *fold = palloc0(sizeof(Fold));

    fold->argument = call->args ? linitial_node(TargetEntry, call->args)->expr : NULL;
    fold->condition = call->aggfilter;
    fold->type = native->type;
    fold->may_overflow = native->may_overflow;
    return fold;
}
