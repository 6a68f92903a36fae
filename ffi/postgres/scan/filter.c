#include "scan/filter.h"

#include "executor/executor.h"
#include "jit/jit.h"
#include "miscadmin.h"
#include "optimizer/clauses.h"

#include "plan/nodes.h"
#include "scan/scalar.h"

typedef struct Step {
    ScalarQual *scalar; /* NULL for a native qual. */
    heapscan_expr native;
} Step;

static void add_step(Filter *filter, ScalarQual *scalar, heapscan_expr native) {
    Step *step = palloc(sizeof(Step));

    *step = (Step){scalar, native};
    filter->steps = lappend(filter->steps, step);
}

static bool batch_qual(Filter *filter, Translator *translator, Expr *qual) {
    int invariant_count = list_length(translator->invariants);
    heapscan_expr node;

    if (translate_expr(translator, qual, HEAPSCAN_TYPE_BOOL, &node) &&
        (filter->steps != NIL || heapscan_plan_filter(translator->plan, node, NULL) == HEAPSCAN_OK)) {
        filter->native_quals = lappend(filter->native_quals, qual);
        if (filter->steps != NIL)
            add_step(filter, NULL, node);
        return true;
    }
    forget_invariants(translator, invariant_count);

    ScalarQual *scalar = make_scalar_qual(translator, qual);

    if (scalar == NULL) {
        forget_invariants(translator, invariant_count);
        return false;
    }
    filter->scalar_quals = lappend(filter->scalar_quals, qual);
    add_step(filter, scalar, HEAPSCAN_NO_ARGUMENT);
    return true;
}

/* Whether a qual compares a plain column with an invariant, which any row therefore needs. */
static bool is_plain_test(const Translator *translator, Expr *qual) {
    List *sides = IsA(qual, OpExpr)              ? ((OpExpr *)qual)->args
                  : IsA(qual, ScalarArrayOpExpr) ? ((ScalarArrayOpExpr *)qual)->args
                                                 : NIL;

    if (list_length(sides) != 2)
        return false;
    return (column_of(linitial(sides)) >= 0 && is_invariant(translator, lsecond(sides))) ||
           (column_of(lsecond(sides)) >= 0 && is_invariant(translator, linitial(sides)));
}

/* Returns how many of the leading quals it could batch, which is at most `most`. */
static int batch_quals(Filter *filter, Translator *translator, List *quals, int most) {
    int count = 0;

    while (count < most && batch_qual(filter, translator, list_nth(quals, count))) {
        if (count == 0 && is_plain_test(translator, linitial(quals)))
            filter->invariants_of_first_row = list_length(translator->invariants);
        count++;
    }
    return count;
}

static ExprState *compile_quals(List *quals, int from, int to, ScanState *node) {
    if (from == to)
        return NULL;
    if (to - from < list_length(quals))
        quals = list_truncate(list_copy_tail(quals, from), to - from);
    return ExecInitQual(quals, &node->ps);
}

/*
 * The head holds all quals that may be batched, and its rest is compiled a second time. So it ends before a
 * subplan, which must have one state only. With JIT a second time is dear, and it is worth finding the exact end.
 */
static int find_head_length(List *quals, ScanState *node) {
    int length = 0;

    while (length < list_length(quals) && !contain_subplans(list_nth(quals, length)))
        length++;
    if (length == 0 || !(node->ps.state->es_jit_flags & PGJIT_PERFORM))
        return length;

    Translator trial =
        start_translation(RelationGetDescr(node->ss_currentRelation), quals, scan_choices(node->ps.plan).settings_hold);

    return batch_quals(&(Filter){0}, &trial, quals, length);
}

void filter_init(Filter *filter, ScanState *node) {
    List *quals = scan_quals(node->ps.plan);

    filter->head_length = find_head_length(quals, node);
    /* Compiling a qual also checks the right to call its functions, native ones included. */
    filter->head = compile_quals(quals, 0, filter->head_length, node);
    filter->tail = compile_quals(quals, filter->head_length, list_length(quals), node);
}

void filter_prepare(Filter *filter, ScanState *node, Translator *translator) {
    List *quals = scan_quals(node->ps.plan);
    int batched = batch_quals(filter, translator, quals, filter->head_length);

    filter->row_quals = list_copy_tail(quals, batched);
    filter->rest_of_head = batched == 0 ? filter->head : compile_quals(quals, batched, filter->head_length, node);
}

heapscan_found filter_batch(const Filter *filter, heapscan_scan *library, const PinnedPage *page, int batch,
                            MemoryContext scratch) {
    heapscan_found found;
    ListCell *cell;

    CALL_ON(page, heapscan_scan_batch, library, batch, &found);
    foreach (cell, filter->steps) {
        const Step *step = lfirst(cell);
        heapscan_outcome outcome;

        if (found.rows == 0)
            break;
        CHECK_FOR_INTERRUPTS();
        if (step->scalar)
            outcome = run_scalar_qual(step->scalar, library, page, found.rows, scratch);
        else
            CALL_ON(page, heapscan_scan_evaluate, library, step->native, found.rows, &outcome);
        found.rows = outcome.truth;
        found.undecided |= outcome.undecided;
        CALL(heapscan_scan_retain, library, found.rows | found.undecided);
    }
    return found;
}
