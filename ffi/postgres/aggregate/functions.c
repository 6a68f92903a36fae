#include "aggregate/functions.h"

#include "catalog/pg_aggregate.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/tlist.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "internals/btree.h"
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

/* The server takes such values in sorted order, and any one of those that are equal. Here that must not show. */
static bool can_be_distinct(const Aggref *call, const NativeAggregate *native) {
    return distinct_type_of(call) != HEAPSCAN_TYPE_OTHER && native->type != HEAPSCAN_TYPE_FLOAT4 &&
           native->type != HEAPSCAN_TYPE_FLOAT8 && native->type != HEAPSCAN_TYPE_NUMERIC &&
           native->type != HEAPSCAN_TYPE_BPCHAR;
}

const NativeAggregate *find_native_aggregate(const Aggref *call) {
    NativeFunction order;

    for (const NativeAggregate *native = natives; native < natives + lengthof(natives); native++) {
        if (native->aggregate != call->aggfnoid)
            continue;
        if (call->aggorder != NIL || (call->aggdistinct != NIL && !can_be_distinct(call, native)))
            return NULL;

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

bool transition_may_fail(const Aggref *call) {
    if (has_own_order(call))
        return false;
    return !is_original_aggregate(call->aggfnoid) || !is_extreme(call->aggfnoid) ||
           !is_harmless_function(get_opcode(definition_of(call->aggfnoid).aggsortop), call->inputcollid);
}

bool call_may_fail(const Aggref *call, List *calls) {
    const NativeAggregate *native = shared_native_aggregate(call, calls);

    return (native != NULL ? native->may_overflow : transition_may_fail(call)) ||
           !is_harmless(list_make2(call->args, call->aggfilter));
}

/* Other extremes compare faster than a lookup finds a value, or keep the last of equal values that look different. */
bool ignores_repeats(const Aggref *call) {
    if (call->aggfnoid != F_MIN_TEXT && call->aggfnoid != F_MAX_TEXT)
        return call->aggdistinct != NIL;
    return !transition_may_fail(call) && get_collation_isdeterministic(call->inputcollid);
}

List *arguments_of(const Aggref *call) {
    return get_tlist_exprs(call->args, true);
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

/* A type tells B-trees if its equal values are the same to the bit. */
static heapscan_type type_of_equal_images(Oid equality) {
    Oid type, other;

    op_input_types(equality, &type, &other);

    TypeCacheEntry *known = lookup_type_cache(type, TYPECACHE_EQ_OPR | TYPECACHE_BTREE_OPFAMILY);

    if (known->eq_opr != equality || !OidIsValid(known->btree_opf) || !is_plain_type(type) ||
        (!known->typbyval && known->typlen != -1) || equal_image_function(known->btree_opf, type) != F_BTEQUALIMAGE)
        return HEAPSCAN_TYPE_OTHER;
    return glue_image_type(known->typlen, known->typbyval);
}

heapscan_type key_type_of(Oid equality, Oid collation) {
    NativeFunction native;

    if (!find_native_equality(equality, collation, &native))
        return type_of_equal_images(equality);
    return native.arguments[0] == native.arguments[1] ? native.arguments[0] : HEAPSCAN_TYPE_OTHER;
}

heapscan_type distinct_type_of(const Aggref *call) {
    return key_type_of(linitial_node(SortGroupClause, call->aggdistinct)->eqop,
                       exprCollation((Node *)first_argument(call)));
}
