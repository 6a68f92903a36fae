#include "executor/explain.h"

#include "commands/explain.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/ruleutils.h"

#include "sink/fold.h"
#include "sink/offset.h"

static void show_quals(const char *label, List *quals, List *context, ExplainState *state) {
    if (quals != NIL)
        ExplainPropertyText(
            label, deparse_expression((Node *)make_ands_explicit(quals), context, state->verbose, false), state);
}

static void show_sink(const BatchScan *scan, const char *label, ExplainState *state) {
    bool is_at_work = scan->sink_works && strcmp(scan->sink->label, label) == 0;

    if (is_at_work || state->format != EXPLAIN_FORMAT_TEXT)
        ExplainPropertyBool(label, is_at_work, state);
}

static void show_columns(const BatchScan *scan, ExplainState *state) {
    TupleDesc descriptor = RelationGetDescr(scan->node.ss.ss_currentRelation);
    List *expressions = list_make2(scan_quals(scan->node.ss.ps.plan), scan->sink_works ? scan->sink->expressions : NIL);
    Bitmapset *columns = columns_of(&scan->node.ss, expressions);
    List *names = NIL;
    int column = -1;

    for (int i = 0; i < scan->slot.column_count; i++)
        columns = bms_add_member(columns, scan->slot.columns[i].column);
    while ((column = bms_next_member(columns, column)) >= 0)
        if (!TupleDescAttr(descriptor, column)->attisdropped)
            names = lappend(names, (char *)quote_identifier(NameStr(TupleDescAttr(descriptor, column)->attname)));
    if (names != NIL || state->format != EXPLAIN_FORMAT_TEXT)
        ExplainPropertyList("Deformed Columns", names, state);
}

void explain_scan(CustomScanState *node, List *ancestors, ExplainState *state) {
    BatchScan *scan = (BatchScan *)node;
    const Instrumentation *counts = node->ss.ps.instrument;
    List *context = set_deparse_context_plan(state->deparse_cxt, node->ss.ps.plan, ancestors);

    prepare_scan(scan);
    show_quals("Native Filter", scan->filter.native_quals, context, state);
    show_quals("Scalar Filter", scan->filter.scalar_quals, context, state);
    show_quals("Partly Native Filter", scan->filter.partial_quals, context, state);
    show_quals("Row-by-Row Filter", list_difference_ptr(scan->filter.row_quals, scan->filter.partial_quals), context,
               state);
    if (state->verbose)
        show_columns(scan, state);
    show_sink(scan, FOLD_SINK_LABEL, state);
    show_sink(scan, OFFSET_SINK_LABEL, state);
    ExplainPropertyText("Backend", heapscan_backend_name(scan->backend), state);
    if (!state->analyze || counts == NULL)
        return;
    ExplainPropertyFloat("Pages", NULL, counts->PAGES_READ, 0, state);
    /* Like the server's own, this one is an average over the loops. */
    ExplainPropertyFloat("Rows Removed by Filter", NULL, counts->ROWS_REMOVED / Max(counts->nloops, 1), 0, state);
    ExplainPropertyFloat("Rows Handed Back", NULL, counts->ROWS_HANDED_BACK, 0, state);
    if (scan->rows_unbatched > 0 || state->format != EXPLAIN_FORMAT_TEXT)
        ExplainPropertyUInteger("Rows Not Batched", NULL, scan->rows_unbatched, state);
}
