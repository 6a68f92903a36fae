#include "pipeline/evaluation.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "portability/instr_time.h"

#include "internals/slots.h"
#include "pipeline/counts.h"
#include "pipeline/membership.h"
#include "pipeline/memo.h"
#include "translate/harmless.h"

/* A batch's calls end once their results and garbage take so much. Its other rows go to the server. */
#define MOST_SCRATCH (4 * 1024 * 1024)
#define ROWS_PER_PREFETCH_STEP 8

/* What a memo has for a call's arguments. */
typedef struct Remembered {
    bool is_known;
    uint64 first_batch; /* In which they were left to the server; or 0. */
    heapscan_value result;
} Remembered;

/* One call in one batch. */
typedef struct Answers {
    uint64 listed; /* The rows that have an entry in the memo. */
    heapscan_placed entries;
    uint64 given;
    heapscan_value results[HEAPSCAN_BATCH_ROWS];
} Answers;

void raise_for_batch(heapscan_error *failure, const Evaluation *evaluation) {
    if (evaluation != NULL && evaluation->raise != NULL)
        evaluation->raise(failure, evaluation->place);
    glue_raise(failure, NULL, InvalidBlockNumber);
}

uint64 unpack_rows(const Evaluation *evaluation, heapscan_expr node, uint64 rows, uint32 longest) {
    uint64 undecided = evaluate_rows(evaluation, node, rows).undecided;
    heapscan_outcome outcome;

    CALL_FOR(evaluation, heapscan_scan_unpack, node, rows & ~undecided, longest, &outcome);
    return undecided | outcome.undecided;
}

/* A choice may pass on a value that is out of line, which the server might never read. */
uint64 evaluate_arguments(const Evaluation *evaluation, const Arguments *arguments, uint64 rows) {
    uint64 undecided = 0;

    for (const Argument *each = arguments->each; each < arguments->each + arguments->count; each++)
        if (each->column < 0)
            undecided |= unpack_rows(evaluation, each->node, rows & ~undecided, BLCKSZ);
    return undecided;
}

uint64 fetch_arguments(const Evaluation *evaluation, Arguments *arguments, uint64 rows) {
    for (Argument *each = arguments->each; each < arguments->each + arguments->count; each++) {
        heapscan_vector vector;
        heapscan_values values;

        if (each->constant != NULL) {
            each->datums = &each->constant->value.value;
            each->nulls = each->constant->value.isnull ? PG_UINT64_MAX : 0;
        } else if (each->column >= 0) {
            CALL_FOR(evaluation, heapscan_scan_column, each->column, &vector);
            each->datums = (const Datum *)vector.datums;
            each->nulls = vector.nulls;
        } else {
            CALL_FOR(evaluation, heapscan_scan_values, each->node, rows, &values);
            for_each_row (row, values.rows)
                each->computed[row] = glue_datum(&values, row, each->length);
            each->datums = each->computed;
            each->nulls = values.nulls;
            rows &= ~values.undecided;
        }
    }
    return rows;
}

void start_host_calls(Evaluation *evaluation, List *host_calls) {
    ListCell *cell;

    evaluation->host_calls = host_calls;
    foreach (cell, host_calls) {
        HostCall *call = lfirst(cell);

        if (call->membership != NULL)
            continue;
        call->memo = add_memo(evaluation, call->arguments, false, sizeof(Remembered));
        if (call->call != NULL)
            continue;
        call->state = ExecInitExpr(call->shell, NULL);
        call->context = CreateStandaloneExprContext();
        call->context->ecxt_scantuple = reuse_virtual_slot(MakeSingleTupleTableSlot(call->descriptor, &TTSOpsVirtual));
    }
}

static inline NullableDatum call_for_row(const HostCall *call, int row) {
    const Arguments *arguments = call->arguments;
    NullableDatum result;

    CHECK_FOR_INTERRUPTS();
    if (call->call != NULL) {
        for (int i = 0; i < arguments->count; i++)
            call->call->args[i] = argument_at(&arguments->each[i], row);
        call->call->isnull = false;
        result.value = FunctionCallInvoke(call->call);
        result.isnull = call->call->isnull;
        return result;
    }
    for (int i = 0; i < arguments->count; i++) {
        NullableDatum argument = argument_at(&arguments->each[i], row);

        call->context->ecxt_scantuple->tts_values[i] = argument.value;
        call->context->ecxt_scantuple->tts_isnull[i] = argument.isnull;
    }
    result.value = ExecEvalExpr(call->state, call->context, &result.isnull);
    return result;
}

static inline Remembered *entry_of(const HostCall *call, const Answers *answers, int row) {
    return answers->listed & ROW_BIT(row) ? memo_entry(call->memo, answers->entries.groups[row]) : NULL;
}

static void remember(const HostCall *call, Remembered *entry, heapscan_value result) {
    entry->result = result;
    if (result.bytes != NULL)
        entry->result.bytes = memo_copy(call->memo, result.bytes, result.length);
    entry->is_known = result.bytes == NULL || entry->result.bytes != NULL;
}

static pg_noinline void compute(const HostCall *call, uint64 rows, Answers *answers) {
    for_each_row (row, rows) {
        Remembered *entry = entry_of(call, answers, row);

        if (unlikely(memory_allocated(CurrentMemoryContext) > MOST_SCRATCH))
            return;
        if (entry != NULL && entry->is_known) {
            answers->results[row] = entry->result;
        } else {
            NullableDatum result = call_for_row(call, row);

            if (!result.isnull && call->result_length == -1)
                result.value = PointerGetDatum(PG_DETOAST_DATUM_PACKED(result.value));
            glue_set_value(&answers->results[row], result.value, result.isnull, call->result_length,
                           call->result_by_value);
            if (entry != NULL)
                remember(call, entry, answers->results[row]);
        }
        answers->given |= ROW_BIT(row);
    }
}

/* The row that fails is the server's, and so are those after it. */
static void try_to_compute(HostCall *call, uint64 rows, Answers *answers) {
    MemoryContext caller = CurrentMemoryContext;

    PG_TRY();
    { compute(call, rows, answers); }
    PG_CATCH();
    {
        forget_error_of_arguments(caller);
        call->has_failed = true;
    }
    PG_END_TRY();
}

/* Gives the answers that the memo has, and returns the rows for which the call is to be made. */
static uint64 recall(const Evaluation *evaluation, const HostCall *call, uint64 wanted, Answers *answers) {
    uint64 proven = 0;

    answers->listed = memo_look_up(call->memo, evaluation, NULL, wanted, &answers->entries);
    answers->given = 0;
    for_each_row (row, answers->listed) {
        Remembered *entry = memo_entry(call->memo, answers->entries.groups[row]);

        if (likely(entry->is_known)) {
            answers->results[row] = entry->result;
            answers->given |= ROW_BIT(row);
        } else if (entry->first_batch == 0) {
            entry->first_batch = evaluation->batch_count;
        } else if (entry->first_batch < evaluation->batch_count) {
            /* The server has had a row with these arguments since, and has not failed. */
            proven |= ROW_BIT(row);
        }
    }
    evaluation->counts[CALLS_SPARED] += pg_popcount64(answers->given);
    return call->kind == CALL_LEARNT ? proven : wanted & ~answers->given;
}

static void make_calls(HostCall *call, uint64 rows, Answers *answers) {
    bool is_timed = memo_is_waiting(call->memo) && rows != 0;
    instr_time start, end;

    if (is_timed)
        INSTR_TIME_SET_CURRENT(start);
    if (call->kind == CALL_TRIED)
        try_to_compute(call, rows, answers);
    else
        compute(call, rows, answers);
    if (!is_timed)
        return;
    INSTR_TIME_SET_CURRENT(end);
    INSTR_TIME_SUBTRACT(end, start);
    memo_note_time(call->memo, INSTR_TIME_GET_DOUBLE(end), pg_popcount64(rows));
}

/* The answers may point into the scratch memory. */
static void answer(const Evaluation *evaluation, HostCall *call, uint64 wanted, Answers *answers) {
    uint64 due = recall(evaluation, call, wanted, answers);

    if (due == 0 || call->has_failed)
        return;

    MemoryContext caller = MemoryContextSwitchTo(evaluation->scratch);

    make_calls(call, fetch_arguments(evaluation, call->arguments, due), answers);
    MemoryContextSwitchTo(caller);
}

static void supply(const Evaluation *evaluation, HostCall *call, uint64 wanted) {
    Answers answers;
    int count = 0;

    answer(evaluation, call, wanted, &answers);
    for_each_row (row, answers.given)
        answers.results[count++] = answers.results[row];
    CALL_FOR(evaluation, heapscan_scan_supply, call->node, answers.given, answers.results);
    reset_if_used(evaluation->scratch);
}

bool supply_host_calls(const Evaluation *evaluation) {
    bool has_supplied = false;
    ListCell *cell;

    foreach (cell, evaluation->host_calls) {
        HostCall *call = lfirst(cell);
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

static bool has_unbound_argument(const Arguments *arguments) {
    for (const Argument *each = arguments->each; each < arguments->each + arguments->count; each++)
        if (each->constant != NULL && each->constant->status != CONSTANT_BOUND)
            return true;
    return false;
}

/* The usual test. With its one column in registers, the loop costs little beside the function. */
static uint64 test_column(const Evaluation *evaluation, FunctionCallInfo call, int place, const Datum *datums,
                          uint64 rows) {
    PGFunction function = call->flinfo->fn_addr;
    uint64 truth = 0;
    int count = 0;

    for_each_row (row, rows) {
        CHECK_FOR_INTERRUPTS();
        /* Memory would otherwise stand idle for most of the page's time. */
        if (count++ % ROWS_PER_PREFETCH_STEP == 0)
            CALL(heapscan_scan_prefetch_step, evaluation->library);
        call->args[place].value = datums[row];
        call->isnull = false;

        bool passed = DatumGetBool(function(call));

        truth |= (uint64)(passed & !call->isnull) << row;
        reset_if_used(evaluation->scratch);
    }
    return truth;
}

static heapscan_outcome test_by_answers(const Evaluation *evaluation, HostCall *test, uint64 rows) {
    Answers answers;
    uint64 truth = 0;

    answer(evaluation, test, rows, &answers);
    for_each_row (row, answers.given)
        truth |= (uint64)(answers.results[row].word != 0) << row;
    reset_if_used(evaluation->scratch);
    return (heapscan_outcome){.truth = truth, .undecided = rows & ~answers.given};
}

heapscan_outcome test_rows(const Evaluation *evaluation, HostCall *test, uint64 rows) {
    Arguments *arguments = test->arguments;
    int column_count = 0, place = 0;

    if (unlikely(has_unbound_argument(arguments)))
        return evaluate_rows(evaluation, test->node, rows);
    fetch_arguments(evaluation, arguments, rows);
    for (int i = 0; i < arguments->count; i++) {
        rows &= ~arguments->each[i].nulls;
        test->call->args[i] = (NullableDatum){.value = arguments->each[i].datums[0]};
        if (arguments->each[i].constant == NULL) {
            column_count++;
            place = i;
        }
    }
    if (test->kind != CALL_HARMLESS || test->memo != NULL || column_count != 1)
        return test_by_answers(evaluation, test, rows);

    MemoryContext caller = MemoryContextSwitchTo(evaluation->scratch);
    uint64 truth = test_column(evaluation, test->call, place, arguments->each[place].datums, rows);

    MemoryContextSwitchTo(caller);
    return (heapscan_outcome){.truth = truth};
}
