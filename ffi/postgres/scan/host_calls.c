#include "scan/host_calls.h"

#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"

/* For a batch's results that are passed by reference. A row whose result does not fit goes to the server. */
#define RESULTS_SIZE (HEAPSCAN_BATCH_ROWS * 256)

/* One argument for the rows of a batch: a column's datums, or computed values, or else an invariant. */
typedef struct Operand {
    const heapscan_datum *datums;
    heapscan_values *values;
} Operand;

static Datum make_varlena(const void *contents, size_t length) {
    struct varlena *value = palloc(VARHDRSZ + length);

    SET_VARSIZE(value, VARHDRSZ + length);
    memcpy(VARDATA(value), contents, length);
    return PointerGetDatum(value);
}

static Datum computed_datum(const heapscan_values *values, int row) {
    char buffer[HEAPSCAN_NUMERIC_SIZE];
    heapscan_value numeric;

    switch (values->value_type) {
    case HEAPSCAN_TYPE_BOOL:
        return BoolGetDatum(values->truth >> row & 1);
    case HEAPSCAN_TYPE_NUMERIC:
        CALL(heapscan_numeric_write, &values->numerics[row], buffer, sizeof(buffer), &numeric);
        return make_varlena(numeric.bytes, numeric.length);
    default:
        return make_varlena(values->bytes[row].bytes, values->bytes[row].length);
    }
}

/* Returns those of `rows` in which all arguments have a value. The invariants among them are bound. */
static uint64 fetch_operands(const Evaluation *evaluation, const HostCall *call, uint64 rows, Operand *operands) {
    for (int i = 0; i < call->call->nargs; i++) {
        const HostArgument *argument = &call->arguments[i];
        heapscan_vector vector;

        operands[i] = (Operand){0};
        if (argument->column >= 0) {
            CALL_ON(evaluation->page, heapscan_scan_column, evaluation->library, argument->column, &vector);
            operands[i].datums = vector.datums;
            rows &= ~vector.nulls;
        } else if (argument->invariant != NULL) {
            rows = argument->invariant->value.isnull ? 0 : rows;
        } else {
            CALL_ON(evaluation->page, heapscan_scan_values, evaluation->library, argument->node, rows,
                    argument->values);
            rows &= argument->values->rows;
            if (argument->is_word)
                operands[i].datums = argument->values->words;
            else
                operands[i].values = argument->values;
        }
    }
    return rows;
}

static pg_attribute_always_inline Datum call_for_row(const HostCall *host_call, const Operand *operands, int row) {
    FunctionCallInfo call = host_call->call;

    CHECK_FOR_INTERRUPTS();
    for (int i = 0; i < call->nargs; i++) {
        if (operands[i].datums != NULL)
            call->args[i].value = operands[i].datums[row];
        else if (likely(operands[i].values == NULL))
            call->args[i].value = host_call->arguments[i].invariant->value.value;
        else
            call->args[i].value = computed_datum(operands[i].values, row);
    }
    call->isnull = false;
    return FunctionCallInvoke(call);
}

/* A function may have fetched a large value. */
static inline void free_scratch(const Evaluation *evaluation) {
    if (!evaluation->scratch->isReset)
        MemoryContextReset(evaluation->scratch);
}

static void supply(const Evaluation *evaluation, const HostCall *call, uint64 wanted) {
    Operand operands[FUNC_MAX_ARGS];
    heapscan_value results[HEAPSCAN_BATCH_ROWS];
    char contents[RESULTS_SIZE];
    size_t used = 0;
    int count = 0;
    uint64 given = 0;
    uint64 valued = fetch_operands(evaluation, call, wanted, operands);
    MemoryContext caller = MemoryContextSwitchTo(evaluation->scratch);

    for_each_row (row, valued) {
        Datum datum = call_for_row(call, operands, row);
        heapscan_value result = glue_value(datum, call->call->isnull, call->result_length, call->result_by_value);

        if (result.length <= RESULTS_SIZE - used) {
            if (result.bytes != NULL)
                result.bytes = memcpy(contents + used, result.bytes, result.length);
            used += result.length;
            results[count++] = result;
            given |= ROW_BIT(row);
        }
        free_scratch(evaluation);
    }
    MemoryContextSwitchTo(caller);
    CALL_ON(evaluation->page, heapscan_scan_supply, evaluation->library, call->node, given, results);
}

bool supply_host_calls(const Evaluation *evaluation) {
    bool has_supplied = false;
    ListCell *cell;

    foreach (cell, evaluation->host_calls) {
        const HostCall *call = lfirst(cell);
        uint64_t wanted;

        CALL(heapscan_scan_wanted, evaluation->library, call->node, &wanted);
        if (wanted == 0)
            continue;
        supply(evaluation, call, wanted);
        has_supplied = true;
    }
    return has_supplied;
}

static bool has_unbound_argument(const HostCall *call) {
    for (int i = 0; i < call->call->nargs; i++)
        if (call->arguments[i].invariant != NULL && call->arguments[i].invariant->status != INVARIANT_BOUND)
            return true;
    return false;
}

heapscan_outcome test_rows(const Evaluation *evaluation, const HostCall *test, uint64 rows) {
    if (unlikely(has_unbound_argument(test)))
        return evaluate_rows(evaluation, test->node, rows);

    Operand operands[FUNC_MAX_ARGS];
    heapscan_outcome outcome = {0};
    uint64 valued = fetch_operands(evaluation, test, rows, operands);
    MemoryContext caller = MemoryContextSwitchTo(evaluation->scratch);

    for_each_row (row, valued) {
        bool passed = DatumGetBool(call_for_row(test, operands, row));

        outcome.truth |= (uint64)(passed & !test->call->isnull) << row;
        free_scratch(evaluation);
    }
    MemoryContextSwitchTo(caller);
    return outcome;
}
