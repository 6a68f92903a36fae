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

static Answer answer_with_refusals(const char *query, StringInfo refusals) {
    StringInfo outer = list_refusals_in(refusals);
    Answer answer;

    PG_TRY();
    { answer = answer_of(query, true); }
    PG_FINALLY();
    { list_refusals_in(outer); }
    PG_END_TRY();
    return answer;
}

PG_FUNCTION_INFO_V1(heapscan_compare);

Datum heapscan_compare(PG_FUNCTION_ARGS) {
    const char *query = text_to_cstring(PG_GETARG_TEXT_PP(0));
    int runs = PG_GETARG_INT32(1);
    double times[2][MOST_RUNS];
    StringInfo refusals = makeStringInfo();
    TupleDesc descriptor;

    if (runs < 1 || runs > MOST_RUNS)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("runs must be from 1 to %d", MOST_RUNS));
    SPI_connect();

    int settings = NewGUCNestLevel();
    bool was_read_only = XactReadOnly;

    /* After an error, the end of the transaction or of its savepoint sets this back. */
    XactReadOnly = true;

    /* These two runs also warm the caches. */
    Answer stock = answer_of(query, false), batched = answer_with_refusals(query, refusals);

    for (int i = 0; i < 2 * runs; i++)
        times[i % 2][i / 2] = run(query, i % 2, None_Receiver);
    XactReadOnly = was_read_only;
    AtEOXact_GUC(false, settings);
    SPI_finish();

    double stock_time = median(times[0], runs), batched_time = median(times[1], runs);
    Datum values[] = {rounded(stock_time / batched_time),
                      rounded(stock_time),
                      rounded(batched_time),
                      UInt64GetDatum(stock.rows),
                      CStringGetTextDatum(verdict(&stock, &batched)),
                      CStringGetTextDatum(refusals->data)};

    get_call_result_type(fcinfo, NULL, &descriptor);
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(descriptor), values, (bool[lengthof(values)]){0}));
}
