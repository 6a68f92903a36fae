#include "aggregate/total.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "port/pg_bswap.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/numeric.h"

/* A serialized sum of numerics is that of int8 values, then a scale and four counts. Both start with N. */
#define NUMERIC_STATE_TRAILER (sizeof(int32) + 4 * sizeof(int64))

static const NullableDatum null_result = {.isnull = true};

static void restart_accumulator(Total *total) {
    CALL(heapscan_accumulator_init, total->memory, heapscan_accumulator_size(), total->function, total->type,
         &total->accumulator);
}

void total_init(Total *total, heapscan_function function, heapscan_type type, EState *estate) {
    *total = (Total){.function = function, .type = type, .memory = palloc(heapscan_accumulator_size())};
    if (type == HEAPSCAN_TYPE_NUMERIC || type == HEAPSCAN_TYPE_INT8) {
        /* The server's transition functions want to be called by an Aggregate, for its memory. */
        total->pretended_caller = makeNode(AggState);
        total->pretended_caller->curaggcontext = CreateExprContext(estate);
    }
    restart_accumulator(total);
}

void total_reset(Total *total) {
    restart_accumulator(total);
    total->spilled_count = 0;
    total->spilled = 0;
    if (total->pretended_caller)
        ResetExprContext(total->pretended_caller->curaggcontext);
}

static bool is_sum(const Total *total) {
    return total->function == HEAPSCAN_FUNCTION_SUM || total->function == HEAPSCAN_FUNCTION_AVERAGE;
}

static NullableDatum datum_of(heapscan_value value) {
    if (value.kind == HEAPSCAN_VALUE_BYTES)
        return (NullableDatum){.value = PointerGetDatum(cstring_to_text_with_len(value.bytes, value.length))};
    return (NullableDatum){.value = value.word, .isnull = value.kind == HEAPSCAN_VALUE_NULL};
}

static Datum call_on_state(Total *total, PGFunction function, Datum argument) {
    LOCAL_FCINFO(call, 2);

    InitFunctionCallInfoData(*call, NULL, 2, InvalidOid, (Node *)total->pretended_caller, NULL);
    call->args[0] = (NullableDatum){total->spilled, total->spilled == 0};
    call->args[1] = (NullableDatum){argument, false};
    return function(call);
}

static void spill(Total *total, Datum numeric, int64 count) {
    total->spilled_count += count;
    if (is_sum(total)) {
        total->spilled = call_on_state(total, numeric_avg_accum, numeric);
        return;
    }

    Datum previous = total->spilled;
    Datum best = previous
                     ? DirectFunctionCall2(total->function == HEAPSCAN_FUNCTION_MIN ? numeric_smaller : numeric_larger,
                                           previous, numeric)
                     : numeric;
    MemoryContext caller = MemoryContextSwitchTo(total->pretended_caller->curaggcontext->ecxt_per_tuple_memory);

    total->spilled = datumCopy(best, false, -1);
    MemoryContextSwitchTo(caller);
    if (previous)
        pfree(DatumGetPointer(previous));
}

/* Moves what the library holds to the server's state. That keeps the order, which decides ties. */
static void drain(Total *total) {
    heapscan_partial partial;

    CALL(heapscan_accumulator_partial, total->accumulator, &partial);
    if (partial.count > 0)
        spill(total, datum_of(partial.value).value, partial.count);
    restart_accumulator(total);
}

void total_add(Total *total, Datum datum) {
    heapscan_value value = {.kind = HEAPSCAN_VALUE_WORD};
    heapscan_error failure;

    switch (total->type) {
    case HEAPSCAN_TYPE_OTHER:
        break;
    case HEAPSCAN_TYPE_NUMERIC:
        datum = PointerGetDatum(PG_DETOAST_DATUM_PACKED(datum));
        value = glue_value(datum, false, -1, false);
        break;
    case HEAPSCAN_TYPE_INT2:
        value.word = DatumGetInt16(datum);
        break;
    case HEAPSCAN_TYPE_INT4:
    case HEAPSCAN_TYPE_OID:
    case HEAPSCAN_TYPE_FLOAT4:
    case HEAPSCAN_TYPE_DATE:
        value.word = DatumGetInt32(datum);
        break;
    default:
        value.word = datum;
    }

    heapscan_status status = heapscan_accumulator_add(total->accumulator, &value, &failure);

    if (status == HEAPSCAN_UNDECIDED) {
        drain(total);
        spill(total, datum, 1);
    } else if (status != HEAPSCAN_OK) {
        glue_raise(&failure, NULL, InvalidBlockNumber);
    }
}

NullableDatum total_result(Total *total) {
    heapscan_value value;

    if (total->spilled_count == 0) {
        CALL(heapscan_accumulator_result, total->accumulator, &value);
        return datum_of(value);
    }
    drain(total);

    Datum result = is_sum(total) ? call_on_state(total, numeric_sum, 0) : total->spilled;

    if (total->function == HEAPSCAN_FUNCTION_AVERAGE)
        result = DirectFunctionCall2(numeric_div, result, NumericGetDatum(int64_to_numeric(total->spilled_count)));
    return (NullableDatum){.value = result};
}

/* The server serializes a state that holds our whole sum as one value, and we correct its count. */
static NullableDatum serialized_sum(Total *total) {
    drain(total);
    if (total->spilled_count == 0)
        return null_result;

    bytea *state = DatumGetByteaP(call_on_state(total, numeric_avg_serialize, 0));
    uint64 count = pg_hton64(total->spilled_count);

    memcpy(VARDATA(state), &count, sizeof(count));
    if (total->type == HEAPSCAN_TYPE_INT8)
        SET_VARSIZE(state, VARSIZE(state) - NUMERIC_STATE_TRAILER);
    return (NullableDatum){.value = PointerGetDatum(state)};
}

NullableDatum total_partial(Total *total) {
    heapscan_partial partial;

    if (is_sum(total) && (total->type == HEAPSCAN_TYPE_NUMERIC || total->type == HEAPSCAN_TYPE_INT8))
        return serialized_sum(total);
    if (total->function != HEAPSCAN_FUNCTION_AVERAGE)
        return total_result(total);
    CALL(heapscan_accumulator_partial, total->accumulator, &partial);

    /* With no rows the sum is NULL, whose word is the zero that these states start from. */
    bool floats = total->type == HEAPSCAN_TYPE_FLOAT4 || total->type == HEAPSCAN_TYPE_FLOAT8;
    Datum state[] = {floats ? Float8GetDatum(partial.count) : Int64GetDatum(partial.count), partial.value.word,
                     Float8GetDatum(partial.squared_deviations)};

    return (NullableDatum){.value = PointerGetDatum(construct_array(state, floats ? 3 : 2, floats ? FLOAT8OID : INT8OID,
                                                                    8, true, TYPALIGN_DOUBLE))};
}
