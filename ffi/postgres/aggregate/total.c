#include "aggregate/total.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "port/pg_bswap.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

/* A serialized sum of numerics is that of int8 values, then a scale and four counts. Both start with N. */
#define NUMERIC_STATE_TRAILER (sizeof(int32) + 4 * sizeof(int64))

static const NullableDatum null_result = {.isnull = true};

static void restart_accumulator(Total *total) {
    CALL(heapscan_accumulator_init, total->memory, heapscan_accumulator_size(), total->native->function,
         total->native->type, &total->accumulator);
}

void total_init(Total *total, const NativeAggregate *native, const Expr *argument, EState *estate) {
    *total = (Total){.native = native, .memory = palloc(heapscan_accumulator_size())};
    if (native->type != HEAPSCAN_TYPE_OTHER)
        get_typlenbyval(exprType((const Node *)argument), &total->length, &total->by_value);
    if (native->type == HEAPSCAN_TYPE_NUMERIC || native->partial == PARTIAL_SERIAL_INT8) {
        /* The server's transition functions want to be called by an Aggregate, for its memory. */
        total->pretended_caller = makeNode(AggState);
        total->pretended_caller->curaggcontext = CreateExprContext(estate);
    }
    restart_accumulator(total);
}

void total_reset(Total *total) {
    restart_accumulator(total);
    total->server_count = 0;
    total->server_state = 0;
    if (total->pretended_caller)
        ResetExprContext(total->pretended_caller->curaggcontext);
}

static bool is_sum(const Total *total) {
    return total->native->function == HEAPSCAN_FUNCTION_SUM || total->native->function == HEAPSCAN_FUNCTION_AVERAGE;
}

static NullableDatum datum_of(heapscan_value value) {
    if (value.kind == HEAPSCAN_VALUE_BYTES)
        return (NullableDatum){.value = PointerGetDatum(cstring_to_text_with_len(value.bytes, value.length))};
    return (NullableDatum){.value = value.word, .isnull = value.kind == HEAPSCAN_VALUE_NULL};
}

static Datum call_on_state(Total *total, PGFunction function, Datum argument) {
    LOCAL_FCINFO(call, 2);

    InitFunctionCallInfoData(*call, NULL, 2, InvalidOid, (Node *)total->pretended_caller, NULL);
    call->args[0] = (NullableDatum){total->server_state, total->server_state == 0};
    call->args[1] = (NullableDatum){argument, false};
    return function(call);
}

static void add_in_server(Total *total, Datum numeric, int64 count) {
    total->server_count += count;
    if (is_sum(total)) {
        total->server_state = call_on_state(total, numeric_avg_accum, numeric);
        return;
    }

    /* Unpacked, so that the function returns the very datum that it is given. */
    numeric = PointerGetDatum(PG_DETOAST_DATUM(numeric));

    Datum previous = total->server_state;
    Datum best = previous ? DirectFunctionCall2(total->native->function == HEAPSCAN_FUNCTION_MIN ? numeric_smaller
                                                                                                 : numeric_larger,
                                                previous, numeric)
                          : numeric;
    MemoryContext caller = MemoryContextSwitchTo(total->pretended_caller->curaggcontext->ecxt_per_tuple_memory);

    if (best != previous)
        total->server_state = datumCopy(best, false, -1);
    MemoryContextSwitchTo(caller);
    if (previous && best != previous)
        pfree(DatumGetPointer(previous));
}

/* Moves what the library holds to the server's state. That keeps the order, which decides ties. */
static void drain(Total *total) {
    heapscan_partial partial;

    if (heapscan_accumulator_count(total->accumulator) == 0)
        return;
    CALL(heapscan_accumulator_partial, total->accumulator, &partial);
    add_in_server(total, datum_of(partial.value).value, partial.count);
    restart_accumulator(total);
}

/* False for a numeric that is too long. */
static bool add_in_library(Total *total, Datum datum) {
    heapscan_error failure;

    if (total->length == -1)
        datum = PointerGetDatum(PG_DETOAST_DATUM_PACKED(datum));

    heapscan_value value = glue_value(datum, false, total->length, total->by_value);
    heapscan_status status = heapscan_accumulator_add(total->accumulator, &value, &failure);

    if (status != HEAPSCAN_OK && status != HEAPSCAN_UNDECIDED)
        glue_raise(&failure, NULL, InvalidBlockNumber);
    return status == HEAPSCAN_OK;
}

void total_add(Total *total, Datum datum) {
    if (total->native->function == HEAPSCAN_FUNCTION_COUNT) {
        total->server_count++;
        return;
    }
    /* One long numeric is seldom alone, and the library would only read each to refuse it. */
    if (total->server_count == 0 && add_in_library(total, datum))
        return;
    /* An exact sum has no order. */
    if (!is_sum(total))
        drain(total);
    add_in_server(total, datum, 1);
}

NullableDatum total_result(Total *total) {
    heapscan_value value;

    if (total->native->function == HEAPSCAN_FUNCTION_COUNT)
        return (NullableDatum){.value = heapscan_accumulator_count(total->accumulator) + total->server_count};
    if (total->server_count == 0) {
        CALL(heapscan_accumulator_result, total->accumulator, &value);
        return datum_of(value);
    }
    drain(total);

    Datum result = is_sum(total) ? call_on_state(total, numeric_sum, 0) : total->server_state;

    if (total->native->function == HEAPSCAN_FUNCTION_AVERAGE)
        result = DirectFunctionCall2(numeric_div, result, NumericGetDatum(int64_to_numeric(total->server_count)));
    return (NullableDatum){.value = result};
}

/* The server serializes a state that holds our whole sum as one value, and we correct its count. */
static NullableDatum serialized_sum(Total *total) {
    drain(total);
    if (total->server_count == 0)
        return null_result;

    bytea *state = DatumGetByteaP(call_on_state(total, numeric_avg_serialize, 0));
    uint64 count = pg_hton64(total->server_count);

    memcpy(VARDATA(state), &count, sizeof(count));
    if (total->native->partial == PARTIAL_SERIAL_INT8)
        SET_VARSIZE(state, VARSIZE(state) - NUMERIC_STATE_TRAILER);
    return (NullableDatum){.value = PointerGetDatum(state)};
}

static NullableDatum array_of(Datum *words, int count, Oid type) {
    return (NullableDatum){.value = PointerGetDatum(construct_array(words, count, type, 8, true, TYPALIGN_DOUBLE))};
}

NullableDatum total_partial(Total *total) {
    heapscan_partial partial;

    /* With no rows the sum is NULL, whose word is the zero that the arrays start from. */
    CALL(heapscan_accumulator_partial, total->accumulator, &partial);
    switch (total->native->partial) {
    case PARTIAL_RESULT:
        return total_result(total);
    case PARTIAL_INTEGER_PAIR:
        return array_of((Datum[]){Int64GetDatum(partial.count), partial.value.word}, 2, INT8OID);
    case PARTIAL_FLOAT_TRIPLE:
        return array_of(
            (Datum[]){Float8GetDatum(partial.count), partial.value.word, Float8GetDatum(partial.squared_deviations)}, 3,
            FLOAT8OID);
    case PARTIAL_SERIAL_INT8:
    case PARTIAL_SERIAL_NUMERIC:
        return serialized_sum(total);
    }
    pg_unreachable();
}
