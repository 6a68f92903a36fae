#include "internals/aggregate_state.h"

#include "catalog/pg_type.h"
#include "executor/execExpr.h"
#include "executor/executor.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/expandeddatum.h"

#if PG_VERSION_NUM < 160000
#define ExecAggCopyTransValue ExecAggTransReparent
#endif

static Datum kept_copy(AggState *server, AggStatePerTrans functions, Datum value) {
    MemoryContext caller = MemoryContextSwitchTo(server->curaggcontext->ecxt_per_tuple_memory);
    Datum copy = datumCopy(value, functions->transtypeByVal, functions->transtypeLen);

    MemoryContextSwitchTo(caller);
    return copy;
}

void server_state_init(AggState *server, const Aggref *call, ServerState *state) {
    AggStatePerTrans functions = &server->pertrans[call->aggtransno];

    state->transValue = functions->initValueIsNull ? 0 : kept_copy(server, functions, functions->initValue);
    state->transValueIsNull = functions->initValueIsNull;
    state->noTransValue = functions->initValueIsNull;
}

void server_state_add(AggState *server, const Aggref *call, ServerState *state) {
    AggStatePerTrans functions = &server->pertrans[call->aggtransno];
    FunctionCallInfo transition = functions->transfn_fcinfo;

    /* A strict function skips rows with a NULL, starts from the first value, and never leaves a NULL state. */
    if (functions->transfn.fn_strict) {
        for (int i = 1; i <= functions->numTransInputs; i++)
            if (transition->args[i].isnull)
                return;
        if (state->noTransValue) {
            *state = (ServerState){.transValue = kept_copy(server, functions, transition->args[1].value)};
            return;
        }
        if (state->transValueIsNull)
            return;
    }
    transition->args[0] = (NullableDatum){state->transValue, state->transValueIsNull};
    transition->isnull = false;
    server->curpertrans = functions;

    Datum next = FunctionCallInvoke(transition);

    if (!functions->transtypeByVal && next != state->transValue) {
        MemoryContext caller = CurrentMemoryContext;

        /* It leaves the states' context current, where the garbage of the row's later calls would stay. */
        next = ExecAggCopyTransValue(server, functions, next, transition->isnull, state->transValue,
                                     state->transValueIsNull);
        MemoryContextSwitchTo(caller);
    }
    state->transValue = next;
    state->transValueIsNull = transition->isnull;
}

void server_state_combine(AggState *server, bool has_squares, ServerState *state, Datum serialized) {
    LOCAL_FCINFO(call, 2);

    InitFunctionCallInfoData(*call, NULL, 2, InvalidOid, (Node *)server, NULL);
    call->args[0] = (NullableDatum){.value = serialized};
    call->args[1] = (NullableDatum){.value = 0};
    call->args[1].value = has_squares ? numeric_deserialize(call) : numeric_avg_deserialize(call);
    call->args[0] = (NullableDatum){state->transValue, state->transValueIsNull};
    *state = (ServerState){.transValue = has_squares ? numeric_combine(call) : numeric_avg_combine(call)};
}

void server_state_copy(AggState *server, const Aggref *call, Oid combine_function, ServerState *state,
                       const ServerState *other) {
    *state = *other;
    if (other->transValueIsNull)
        return;
    if (call->aggtranstype != INTERNALOID) {
        state->transValue = kept_copy(server, &server->pertrans[call->aggtransno], other->transValue);
        return;
    }

    /* Only the aggregate knows what such a state is made of. Combining it with none gives a copy. */
    FmgrInfo combine;
    LOCAL_FCINFO(combining, 2);

    fmgr_info(combine_function, &combine);
    InitFunctionCallInfoData(*combining, &combine, 2, call->inputcollid, (Node *)server, NULL);
    combining->args[0] = (NullableDatum){.isnull = true};
    combining->args[1] = (NullableDatum){.value = other->transValue};
    state->transValue = FunctionCallInvoke(combining);
}

/* The state is its first argument. Any direct ones follow, and the rest are NULL. */
static NullableDatum call_on_state(AggState *server, FmgrInfo *function, int count, Oid collation, NullableDatum state,
                                   List *direct_arguments) {
    LOCAL_FCINFO(call, FUNC_MAX_ARGS);
    bool has_null = state.isnull;

    InitFunctionCallInfoData(*call, function, count, collation, (Node *)server, NULL);
    call->args[0] = state;
    for (int i = 1; i < count; i++) {
        NullableDatum *argument = &call->args[i];

        *argument = (NullableDatum){.isnull = true};
        if (i <= list_length(direct_arguments))
            argument->value =
                ExecEvalExpr(list_nth(direct_arguments, i - 1), server->ss.ps.ps_ExprContext, &argument->isnull);
        has_null |= argument->isnull;
    }
    if (function->fn_strict && has_null)
        return (NullableDatum){.isnull = true};

    Datum result = FunctionCallInvoke(call);

    return (NullableDatum){result, call->isnull};
}

NullableDatum server_state_result(AggState *server, const Aggref *call, const ServerState *state) {
    AggStatePerAgg final = &server->peragg[call->aggno];
    AggStatePerTrans functions = &server->pertrans[call->aggtransno];
    NullableDatum result = {
        MakeExpandedObjectReadOnly(state->transValue, state->transValueIsNull, functions->transtypeLen),
        state->transValueIsNull};

    server->curperagg = final;
    if (OidIsValid(functions->serialfn_oid))
        result = call_on_state(server, &functions->serialfn, 1, InvalidOid, result, NIL);
    else if (OidIsValid(final->finalfn_oid))
        result = call_on_state(server, &final->finalfn, final->numFinalArgs, functions->aggCollation, result,
                               final->aggdirectargs);
    server->curperagg = NULL;
    result.value = MakeExpandedObjectReadOnly(result.value, result.isnull, final->resulttypeLen);
    return result;
}
