#include "aggregate/server_state.h"

#include "executor/execExpr.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/expandeddatum.h"

#if PG_VERSION_NUM < 160000
#define ExecAggCopyTransValue ExecAggTransReparent
#endif

static Datum kept_copy(AggState *idle, AggStatePerTrans functions, Datum value) {
    MemoryContext caller = MemoryContextSwitchTo(idle->curaggcontext->ecxt_per_tuple_memory);
    Datum copy = datumCopy(value, functions->transtypeByVal, functions->transtypeLen);

    MemoryContextSwitchTo(caller);
    return copy;
}

void server_state_init(AggState *idle, const Aggref *call, ServerState *state) {
    AggStatePerTrans functions = &idle->pertrans[call->aggtransno];

    state->transValue = functions->initValueIsNull ? 0 : kept_copy(idle, functions, functions->initValue);
    state->transValueIsNull = functions->initValueIsNull;
    state->noTransValue = functions->initValueIsNull;
}

void server_state_add(AggState *idle, const Aggref *call, ServerState *state) {
    AggStatePerTrans functions = &idle->pertrans[call->aggtransno];
    FunctionCallInfo transition = functions->transfn_fcinfo;

    /* A strict function skips rows with a NULL, starts from the first value, and never leaves a NULL state. */
    if (functions->transfn.fn_strict) {
        for (int i = 1; i <= functions->numTransInputs; i++)
            if (transition->args[i].isnull)
                return;
        if (state->noTransValue) {
            *state = (ServerState){.transValue = kept_copy(idle, functions, transition->args[1].value)};
            return;
        }
        if (state->transValueIsNull)
            return;
    }
    transition->args[0] = (NullableDatum){state->transValue, state->transValueIsNull};
    transition->isnull = false;
    idle->curpertrans = functions;

    Datum next = FunctionCallInvoke(transition);

    if (!functions->transtypeByVal && next != state->transValue) {
        MemoryContext caller = CurrentMemoryContext;

        /* It leaves the states' context current, where the garbage of the row's later calls would stay. */
        next = ExecAggCopyTransValue(idle, functions, next, transition->isnull, state->transValue,
                                     state->transValueIsNull);
        MemoryContextSwitchTo(caller);
    }
    state->transValue = next;
    state->transValueIsNull = transition->isnull;
}

void server_state_combine(AggState *idle, PartialForm form, ServerState *state, Datum serialized) {
    bool has_squares = form == PARTIAL_NUMERIC_SQUARES;
    LOCAL_FCINFO(call, 2);

    InitFunctionCallInfoData(*call, NULL, 2, InvalidOid, (Node *)idle, NULL);
    call->args[0] = (NullableDatum){.value = serialized};
    call->args[1] = (NullableDatum){.value = 0};
    call->args[1].value = has_squares ? numeric_deserialize(call) : numeric_avg_deserialize(call);
    call->args[0] = (NullableDatum){state->transValue, state->transValueIsNull};
    *state = (ServerState){.transValue = has_squares ? numeric_combine(call) : numeric_avg_combine(call)};
}

/* The state is its first argument, and any others are NULL. */
static NullableDatum call_on_state(AggState *idle, FmgrInfo *function, int count, Oid collation, NullableDatum state) {
    LOCAL_FCINFO(call, FUNC_MAX_ARGS);

    if (function->fn_strict && (state.isnull || count > 1))
        return (NullableDatum){.isnull = true};
    InitFunctionCallInfoData(*call, function, count, collation, (Node *)idle, NULL);
    call->args[0] = state;
    for (int i = 1; i < count; i++)
        call->args[i] = (NullableDatum){.isnull = true};

    Datum result = FunctionCallInvoke(call);

    return (NullableDatum){result, call->isnull};
}

NullableDatum server_state_result(AggState *idle, const Aggref *call, const ServerState *state) {
    AggStatePerAgg final = &idle->peragg[call->aggno];
    AggStatePerTrans functions = &idle->pertrans[call->aggtransno];
    NullableDatum result = {
        MakeExpandedObjectReadOnly(state->transValue, state->transValueIsNull, functions->transtypeLen),
        state->transValueIsNull};

    idle->curperagg = final;
    if (OidIsValid(functions->serialfn_oid))
        result = call_on_state(idle, &functions->serialfn, 1, InvalidOid, result);
    else if (OidIsValid(final->finalfn_oid))
        result = call_on_state(idle, &final->finalfn, final->numFinalArgs, functions->aggCollation, result);
    idle->curperagg = NULL;
    result.value = MakeExpandedObjectReadOnly(result.value, result.isnull, final->resulttypeLen);
    return result;
}
