#include "pipeline/evaluation.h"

#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "pipeline/membership.h"

/* For a batch's results that are passed by reference. A row whose result does not fit goes to the server. */
#define RESULTS_SIZE (HEAPSCAN_BATCH_ROWS * 256)

#define ROWS_PER_PREFETCH_STEP 8

/* An argument that differs from row to row: datums, or else computed values. */
typedef struct Operand {
    Datum *argument;
    const heapscan_datum *datums;
    const heapscan_values *values;
} Operand;

typedef struct Operands {
    int count;
    Operand varying[FUNC_MAX_ARGS];
} Operands;

void raise_for_batch(heapscan_error *failure, const Evaluation *evaluation) {
    if (evaluation != NULL && evaluation->raise != NULL)
        evaluation->raise(failure, evaluation->place);
    glue_raise(failure, NULL, InvalidBlockNumber);
}

/* Returns those of `rows` in which all arguments have a value. The run-time constants among them are bound. */
static uint64 fetch_operands(const Evaluation *evaluation, const HostCall *call, uint64 rows, Operands *operands) {
    operands->count = 0;
    for (int i = 0; i < call->call->nargs; i++) {
        const HostArgument *argument = &call->arguments[i];
        Operand operand = {.argument = &call->call->args[i].value};
        heapscan_vector vector;

        if (argument->constant != NULL) {
            *operand.argument = argument->constant->value.value;
            rows = argument->constant->value.isnull ? 0 : rows;
            continue;
        }
        if (argument->column >= 0) {
            CALL_FOR(evaluation, heapscan_scan_column, argument->column, &vector);
            operand.datums = vector.datums;
            rows &= ~vector.nulls;
        } else {
            CALL_FOR(evaluation, heapscan_scan_values, argument->node, rows, argument->values);
            operand.values = argument->values;
            rows &= argument->values->rows;
        }
        operands->varying[operands->count++] = operand;
    }
    return rows;
}

static pg_attribute_always_inline Datum call_for_row(FunctionCallInfo call, const Operands *operands, int row) {
    CHECK_FOR_INTERRUPTS();
    for (const Operand *each = operands->varying; each < operands->varying + operands->count; each++)
        *each->argument = likely(each->datums != NULL) ? each->datums[row] : glue_datum(each->values, row);
    call->isnull = false;
    return FunctionCallInvoke(call);
}

static void supply(const Evaluation *evaluation, const HostCall *call, uint64 wanted) {
    Operands operands;
    heapscan_value results[HEAPSCAN_BATCH_ROWS];
    char contents[RESULTS_SIZE];
    size_t used = 0;
    int count = 0;
    uint64 given = 0;
    uint64 valued = fetch_operands(evaluation, call, wanted, &operands);
    MemoryContext caller = MemoryContextSwitchTo(evaluation->scratch);

    for_each_row (row, valued) {
        Datum datum = call_for_row(call->call, &operands, row);

        if (!call->call->isnull && call->result_length == -1 && is_in_memory(datum))
            datum = PointerGetDatum(PG_DETOAST_DATUM_PACKED(datum));

        heapscan_value result = glue_value(datum, call->call->isnull, call->result_length, call->result_by_value);

        if (result.length <= RESULTS_SIZE - used) {
            if (result.bytes != NULL)
                result.bytes = memcpy(contents + used, result.bytes, result.length);
            used += result.length;
            results[count++] = result;
            given |= ROW_BIT(row);
        }
        reset_if_used(evaluation->scratch);
    }
    MemoryContextSwitchTo(caller);
    CALL_FOR(evaluation, heapscan_scan_supply, call->node, given, results);
}

bool supply_host_calls(const Evaluation *evaluation) {
    bool has_supplied = false;
    ListCell *cell;

    foreach (cell, evaluation->host_calls) {
        const HostCall *call = lfirst(cell);
        uint64_t wanted;

        CALL(heapscan_scan_wanted, evaluation->library, call->node, &wanted);
        if (wanted == 0 || (call->membership != NULL && call->membership->is_supplying))
            continue;
        if (call->membership != NULL)
            supply_membership(evaluation, call, wanted);
        else
            supply(evaluation, call, wanted);
        has_supplied = true;
    }
    return has_supplied;
}

static bool has_unbound_argument(const HostCall *call) {
    for (int i = 0; i < call->call->nargs; i++)
        if (call->arguments[i].constant != NULL && call->arguments[i].constant->status != CONSTANT_BOUND)
            return true;
    return false;
}

/* The usual test. With its one operand in registers, the loop costs little beside the function. */
static uint64 test_column(const Evaluation *evaluation, FunctionCallInfo call, Operand column, uint64 rows) {
    PGFunction function = call->flinfo->fn_addr;
    uint64 truth = 0;
    int count = 0;

    for_each_row (row, rows) {
        CHECK_FOR_INTERRUPTS();
        /* Memory would otherwise stand idle for most of the page's time. */
        if (count++ % ROWS_PER_PREFETCH_STEP == 0)
            CALL(heapscan_scan_prefetch_step, evaluation->library);
        *column.argument = column.datums[row];
        call->isnull = false;

        bool passed = DatumGetBool(function(call));

        truth |= (uint64)(passed & !call->isnull) << row;
        reset_if_used(evaluation->scratch);
    }
    return truth;
}

static uint64 test_operands(const Evaluation *evaluation, FunctionCallInfo call, const Operands *operands,
                            uint64 rows) {
    uint64 truth = 0;

    for_each_row (row, rows) {
        bool passed = DatumGetBool(call_for_row(call, operands, row));

        truth |= (uint64)(passed & !call->isnull) << row;
        reset_if_used(evaluation->scratch);
    }
    return truth;
}

heapscan_outcome test_rows(const Evaluation *evaluation, const HostCall *test, uint64 rows) {
    if (unlikely(has_unbound_argument(test)))
        return evaluate_rows(evaluation, test->node, rows);

    Operands operands;
    uint64 valued = fetch_operands(evaluation, test, rows, &operands);
    MemoryContext caller = MemoryContextSwitchTo(evaluation->scratch);
    uint64 truth = operands.count == 1 ? test_column(evaluation, test->call, operands.varying[0], valued)
                                       : test_operands(evaluation, test->call, &operands, valued);

    MemoryContextSwitchTo(caller);
    return (heapscan_outcome){.truth = truth};
}
