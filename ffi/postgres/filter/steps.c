/* Sorting quals into steps, and compiling what the server evaluates. */
#include "filter/filter.h"

#include "executor/executor.h"
#include "optimizer/clauses.h"

/* What has become of one qual. */
typedef struct Translated {
    Expr *qual;
    heapscan_expr node; /* HEAPSCAN_NO_ARGUMENT if nothing has. */
    bool has_gaps, is_expensive;
    List *constants, *host_calls;
} Translated;

static Translated translate_qual(Translator *translator, Expr *qual) {
    int constant_count = list_length(translator->constants);
    int host_call_count = list_length(translator->host_calls);
    Translated result = {.qual = qual};

    translator->allows_gaps = true;
    translator->gap_count = 0;
    translator->expensive_calls = 0;
    if (!translate_expr(translator, qual, HEAPSCAN_TYPE_BOOL, &result.node)) {
        result.node = HEAPSCAN_NO_ARGUMENT;
        forget_constants(translator, constant_count);
        translator->host_calls = list_truncate(translator->host_calls, host_call_count);
    }
    translator->allows_gaps = false;
    result.is_expensive = result.node != HEAPSCAN_NO_ARGUMENT && translator->expensive_calls > 0;
    result.has_gaps = translator->gap_count > 0;
    result.constants = list_copy_tail(translator->constants, constant_count);
    result.host_calls = list_copy_tail(translator->host_calls, host_call_count);
    return result;
}

/* Translates the first `count` quals. Returns how many there are up to the last that the library has a part in. */
static int translate_quals(Translator *translator, List *quals, int count, Translated *translated) {
    int batched = 0;

    for (int i = 0; i < count; i++) {
        translated[i] = translate_qual(translator, list_nth(quals, i));
        if (translated[i].node == HEAPSCAN_NO_ARGUMENT || translated[i].has_gaps)
            translator->boldest_call = CALL_HARMLESS;
        if (translated[i].node != HEAPSCAN_NO_ARGUMENT)
            batched = i + 1;
    }
    return batched;
}

/* Whether a qual compares a plain column with a run-time constant, which any row therefore needs. */
static bool is_plain_test(const Translator *translator, Expr *qual) {
    List *sides = IsA(qual, OpExpr)              ? ((OpExpr *)qual)->args
                  : IsA(qual, ScalarArrayOpExpr) ? ((ScalarArrayOpExpr *)qual)->args
                                                 : NIL;

    if (list_length(sides) != 2)
        return false;
    return (is_column(linitial(sides)) && is_runtime_constant(translator, lsecond(sides))) ||
           (is_column(lsecond(sides)) && is_runtime_constant(translator, linitial(sides)));
}

ExprState *start_quals(const Filter *filter, PlanState *node, int from, int to) {
    bool is_all = to - from == list_length(filter->quals);

    return ExecInitQual(is_all ? filter->quals : list_truncate(list_copy_tail(filter->quals, from), to - from), node);
}

static bool is_plain_call(const HostCall *call) {
    return call->call != NULL && call->function.fn_strict && !call->arguments->are_computed;
}

static Step *make_step(const Translated *qual) {
    Step *step = palloc0(sizeof(Step));
    HostCall *last = qual->host_calls != NIL ? llast(qual->host_calls) : NULL;

    step->node = qual->node;
    if (last != NULL && last->node == qual->node && is_plain_call(last))
        step->test = last;
    return step;
}

static void add_deciding_qual(Filter *filter, Translator *translator, const Translated *qual) {
    /* The library runs a plan's own quals in one call, which cannot wait for a recheck or the server's functions. */
    if (!filter->is_first || filter->recheck != NULL || filter->deciding_steps != NIL || qual->host_calls != NIL ||
        heapscan_plan_filter(translator->plan, qual->node, NULL) != HEAPSCAN_OK)
        filter->deciding_steps = lappend(filter->deciding_steps, make_step(qual));
}

static void add_leaving_qual(Filter *filter, PlanState *node, const Translator *translator, const Translated *qual,
                             int number) {
    Step *step = make_step(qual);
    ListCell *cell;

    foreach (cell, qual->constants)
        ((RuntimeConstant *)lfirst(cell))->runs_ahead = filter->leaving_steps != NIL;
    filter->is_expensive_ahead |= qual->is_expensive && filter->leaving_steps != NIL;
    if (is_plain_test(translator, qual->qual))
        step->constants = qual->constants;
    step->by_row = number < filter->head_length ? ExecInitQual(list_make1(qual->qual), node)
                                                : list_nth(filter->tail, number - filter->head_length);
    filter->leaving_steps = lappend(filter->leaving_steps, step);
    filter->slot_quals = lappend(filter->slot_quals, qual->qual);
}

static void classify(Filter *filter, const Translated *qual) {
    if (qual->node == HEAPSCAN_NO_ARGUMENT || qual->has_gaps)
        filter->row_quals = lappend(filter->row_quals, qual->qual);
    else if (qual->host_calls != NIL)
        filter->scalar_quals = lappend(filter->scalar_quals, qual->qual);
    else
        filter->native_quals = lappend(filter->native_quals, qual->qual);
    if (qual->node != HEAPSCAN_NO_ARGUMENT && qual->has_gaps)
        filter->partial_quals = lappend(filter->partial_quals, qual->qual);
}

/* As many as the library has a part in, from the first on. */
static void add_rechecks(Filter *filter, List *conditions, Translator *translator) {
    ListCell *cell;

    foreach (cell, conditions) {
        if (contain_subplans(lfirst(cell)))
            return;

        Translated condition = translate_qual(translator, lfirst(cell));

        if (condition.node == HEAPSCAN_NO_ARGUMENT)
            return;
        filter->recheck_steps = lappend(filter->recheck_steps, make_step(&condition));
        filter->native_rechecks = lappend(filter->native_rechecks, condition.qual);
    }
    filter->rechecks_all = true;
}

void filter_prepare(Filter *filter, PlanState *node, Translator *translator) {
    List *quals = filter->quals;
    /* A node's own quals have one state for all, which cannot be taken apart. */
    int count = filter->head_length + list_length(filter->tail) == list_length(quals) ? list_length(quals) : 0;
    Translated *translated = palloc(count * sizeof(Translated));

    translator->subqueries = node->subPlan;
    if (!filter->may_skip_rows)
        translator->boldest_call = CALL_LEARNT;

    int batched = translate_quals(translator, quals, count, translated);
    List *rest = list_copy_tail(quals, batched);
    ListCell *cell;

    bool tests_all_rows = filter->is_first && batched > 0 && is_plain_test(translator, linitial(quals));

    foreach (cell, tests_all_rows ? translated[0].constants : NIL)
        ((RuntimeConstant *)lfirst(cell))->is_in_first_test = true;
    for (const Translated *qual = translated; qual < translated + batched; qual++) {
        classify(filter, qual);
        if (filter->row_quals == NIL)
            add_deciding_qual(filter, translator, qual);
        else
            add_leaving_qual(filter, node, translator, qual, qual - translated);
    }
    translator->subqueries = NIL;
    translator->boldest_call = CALL_TRIED;
    add_rechecks(filter, filter->rechecks, translator);
    filter->row_quals = list_concat(filter->row_quals, rest);
    filter->slot_quals = list_concat(filter->slot_quals, rest);
    filter->rest_of_head =
        batched == 0 ? filter->head : start_quals(filter, node, Min(batched, filter->head_length), filter->head_length);
    filter->rest_of_tail = list_copy_tail(filter->tail, Max(batched - filter->head_length, 0));
}
