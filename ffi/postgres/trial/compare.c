/* heapscan_compare(): a user's query with the extension off and on, in turns and under one snapshot. */
#include "glue/glue.h"

#include "access/xact.h"
#include "common/hashfn.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "portability/instr_time.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/plancache.h"
#include "utils/resowner.h"

#include "planner/hooks.h"

#define MOST_RUNS 1000

/* Hashes the rows' texts, as a client would get them. */
typedef struct Answer {
    DestReceiver receiver;
    FmgrInfo *printers;
    MemoryContext row_memory;
    uint64 rows, in_order, in_any_order;
} Answer;

static void start_answer(DestReceiver *receiver, int operation pg_attribute_unused(), TupleDesc descriptor) {
    Answer *answer = (Answer *)receiver;

    answer->printers = palloc(descriptor->natts * sizeof(FmgrInfo));
    answer->row_memory = AllocSetContextCreate(CurrentMemoryContext, "heapscan compared row", ALLOCSET_DEFAULT_SIZES);
    for (int i = 0; i < descriptor->natts; i++) {
        Oid function;
        bool is_varlena;

        getTypeOutputInfo(TupleDescAttr(descriptor, i)->atttypid, &function, &is_varlena);
        fmgr_info(function, &answer->printers[i]);
    }
}

static bool add_row(TupleTableSlot *row, DestReceiver *receiver) {
    Answer *answer = (Answer *)receiver;
    uint64 hash = 0;

    slot_getallattrs(row);

    MemoryContext caller = MemoryContextSwitchTo(answer->row_memory);

    for (int i = 0; i < row->tts_tupleDescriptor->natts; i++) {
        const char *text = row->tts_isnull[i] ? "" : OutputFunctionCall(&answer->printers[i], row->tts_values[i]);

        /* A text's terminator counts, so that NULL differs from the empty one. */
        hash = hash_bytes_extended((const unsigned char *)text, strlen(text) + !row->tts_isnull[i], hash);
    }
    MemoryContextSwitchTo(caller);
    MemoryContextReset(answer->row_memory);
    answer->rows++;
    answer->in_order = hash_combine64(answer->in_order, hash);
    answer->in_any_order += hash;
    return true;
}

static void do_nothing(DestReceiver *receiver pg_attribute_unused()) {
}

static bool only_reads(SPIPlanPtr plan) {
    List *statements = SPI_plan_get_plan_sources(plan);
    const CachedPlanSource *source = list_length(statements) == 1 ? linitial(statements) : NULL;
    const Query *query = source != NULL && list_length(source->query_list) == 1 ? linitial(source->query_list) : NULL;

    return query != NULL && query->commandType == CMD_SELECT && !query->hasModifyingCTE && query->rowMarks == NIL;
}

/* Returns the milliseconds that it took, with its planning. */
static double run(const char *query, bool is_enabled, DestReceiver *receiver) {
    instr_time start, end;

    set_config_option("heapscan.enabled", is_enabled ? "on" : "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true,
                      0, false);
    INSTR_TIME_SET_CURRENT(start);

    SPIPlanPtr plan = SPI_prepare_cursor(query, 0, NULL, CURSOR_OPT_PARALLEL_OK);

    if (!only_reads(plan))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("heapscan_compare takes one SELECT that neither writes nor locks rows"));
    SPI_execute_plan_extended(plan, &(SPIExecuteOptions){.read_only = true, .dest = receiver});
    SPI_freeplan(plan);
    INSTR_TIME_SET_CURRENT(end);
    INSTR_TIME_SUBTRACT(end, start);
    return INSTR_TIME_GET_MILLISEC(end);
}

static Answer answer_of(const char *query, bool is_enabled) {
    Answer answer = {.receiver = {add_row, start_answer, do_nothing, do_nothing, DestNone}};

    run(query, is_enabled, &answer.receiver);
    return answer;
}

static int compare_times(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static double median(double *times, int count) {
    qsort(times, count, sizeof(double), compare_times);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

static const char *verdict(const Answer *stock, const Answer *batched) {
    if (stock->rows != batched->rows || stock->in_any_order != batched->in_any_order)
        return "different";
    return stock->in_order == batched->in_order ? "same" : "same rows in another order";
}

static Datum rounded(double number) {
    Datum exact = DirectFunctionCall1(float8_numeric, Float8GetDatum(number));

    return DirectFunctionCall2(numeric_round, exact, Int32GetDatum(2));
}

typedef struct Trial {
    const char *query;
    int runs;
    Answer stock, batched;
    StringInfo refusals;
    double times[2][MOST_RUNS]; /* Off, and on. */
} Trial;

static void run_trial(Trial *trial) {
    SPI_connect();
    XactReadOnly = true;
    /* These two runs also warm the caches. */
    trial->stock = answer_of(trial->query, false);
    list_refusals_in(trial->refusals);
    trial->batched = answer_of(trial->query, true);
    list_refusals_in(NULL);
    for (int i = 0; i < 2 * trial->runs; i++)
        trial->times[i % 2][i / 2] = run(trial->query, i % 2, None_Receiver);
    SPI_finish();
}

/* A read-only transaction still lets some writes through, such as to temporary tables. This undoes settings too. */
static void run_and_roll_back(Trial *trial) {
    MemoryContext caller = CurrentMemoryContext;
    ResourceOwner owner = CurrentResourceOwner;
    StringInfo outer_refusals = list_refusals_in(NULL);
    ErrorData *volatile error = NULL;

    BeginInternalSubTransaction(NULL);
    PG_TRY();
    { run_trial(trial); }
    PG_CATCH();
    {
        MemoryContextSwitchTo(caller);
        error = CopyErrorData();
        FlushErrorState();
    }
    PG_END_TRY();
    list_refusals_in(outer_refusals);
    RollbackAndReleaseCurrentSubTransaction();
    MemoryContextSwitchTo(caller);
    CurrentResourceOwner = owner;
    if (error != NULL)
        ReThrowError(error);
}

PG_FUNCTION_INFO_V1(heapscan_compare);

Datum heapscan_compare(PG_FUNCTION_ARGS) {
    Trial trial = {
        .query = text_to_cstring(PG_GETARG_TEXT_PP(0)), .runs = PG_GETARG_INT32(1), .refusals = makeStringInfo()};
    TupleDesc descriptor;

    if (trial.runs < 1 || trial.runs > MOST_RUNS)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("runs must be from 1 to %d", MOST_RUNS));
    run_and_roll_back(&trial);

    double stock_time = median(trial.times[0], trial.runs), batched_time = median(trial.times[1], trial.runs);
    Datum values[] = {rounded(stock_time / batched_time),
                      rounded(stock_time),
                      rounded(batched_time),
                      UInt64GetDatum(trial.stock.rows),
                      CStringGetTextDatum(verdict(&trial.stock, &trial.batched)),
                      CStringGetTextDatum(trial.refusals->data)};

    get_call_result_type(fcinfo, NULL, &descriptor);
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(descriptor), values, (bool[lengthof(values)]){0}));
}
