#include "executor/explain.h"

#include "commands/explain.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/ruleutils.h"

#include "executor/aggregate_node.h"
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
    Bitmapset *columns = bms_add_members(columns_of(&scan->node.ss, expressions), scan->slot.filled);
    List *names = NIL;
    int column = -1;

    while ((column = bms_next_member(columns, column)) >= 0)
        if (!TupleDescAttr(descriptor, column)->attisdropped)
            names = lappend(names, (char *)quote_identifier(NameStr(TupleDescAttr(descriptor, column)->attname)));
    if (names != NIL || state->format != EXPLAIN_FORMAT_TEXT)
        ExplainPropertyList("Deformed Columns", names, state);
}

static void show_projection(const BatchScan *scan, ExplainState *state) {
    bool is_native = scan->projection.result != NULL;

    if (is_native || state->format != EXPLAIN_FORMAT_TEXT)
        ExplainPropertyBool("Native Projection", is_native, state);
}

static void show_prunings(const BatchScan *scan, List *context, ExplainState *state) {
    ListCell *cell, *key;

    if (scan->prunings == NIL)
        return;
    ExplainOpenGroup("Pruning", "Pruning", false, state);
    foreach (cell, scan->prunings) {
        const Pruning *pruning = lfirst(cell);
        List *keys = NIL;

        if (!pruning->works)
            continue;
        foreach (key, pruning->keys)
            keys = lappend(keys, deparse_expression(lfirst(key), context, state->verbose, false));
        ExplainOpenGroup("Filter", NULL, true, state);
        ExplainPropertyList(psprintf("Pruned by %s", pruning->pruner->label), keys, state);
        if (state->analyze)
            ExplainPropertyUInteger("Rows Pruned", NULL, pruning->total, state);
        ExplainCloseGroup("Filter", NULL, true, state);
    }
    ExplainCloseGroup("Pruning", "Pruning", false, state);
}

static void show_filter(const BatchScan *scan, List *context, ExplainState *state) {
    const Plan *plan = scan->node.ss.ps.plan;
    const Filter *filter = &scan->filter;
    List *row_quals = scan->library != NULL ? filter->row_quals : scan_quals(plan);

    show_quals("Native Recheck", filter->native_rechecks, context, state);
    show_quals("Row-by-Row Recheck", list_difference_ptr(scan_rechecks(plan), filter->native_rechecks), context, state);
    show_quals("Native Filter", filter->native_quals, context, state);
    show_quals("Scalar Filter", filter->scalar_quals, context, state);
    show_quals("Partly Native Filter", filter->partial_quals, context, state);
    show_quals("Row-by-Row Filter", list_difference_ptr(row_quals, filter->partial_quals), context, state);
}

void explain_scan(CustomScanState *node, List *ancestors, ExplainState *state) {
    BatchScan *scan = (BatchScan *)node;
    const Instrumentation *counts = node->ss.ps.instrument;
    List *context = set_deparse_context_plan(state->deparse_cxt, node->ss.ps.plan, ancestors);

    prepare_scan(scan);
    show_filter(scan, context, state);
    show_prunings(scan, context, state);
    if (state->verbose) {
        show_columns(scan, state);
        show_projection(scan, state);
    }
    show_sink(scan, FOLD_SINK_LABEL, state);
    show_sink(scan, OFFSET_SINK_LABEL, state);
    ExplainPropertyText("Backend", heapscan_backend_name(scan->backend), state);
    if (!state->analyze || counts == NULL)
        return;
    ExplainPropertyFloat("Pages", NULL, counts->PAGES_READ, 0, state);
    if (scan_options(node->ss.ps.plan).kind == SCAN_BITMAP) {
        ExplainPropertyUInteger("Lossy Pages", NULL, scan->counts[LOSSY_PAGES], state);
        ExplainPropertyUInteger("Index Pages Batched", NULL, scan->counts[LEAF_PAGES], state);
        ExplainPropertyFloat("Rows Removed by Index Recheck", NULL,
                             scan->counts[ROWS_FAILING_RECHECK] / Max(counts->nloops, 1), 0, state);
    }
    /* Like the server's own, this one is an average over the loops. */
    ExplainPropertyFloat("Rows Removed by Filter", NULL, counts->ROWS_REMOVED / Max(counts->nloops, 1), 0, state);
    ExplainPropertyFloat("Rows Handed Back", NULL, counts->ROWS_HANDED_BACK, 0, state);
    if (scan->counts[BUCKETS_PREFETCHED] > 0)
        ExplainPropertyUInteger("Buckets Prefetched", NULL, scan->counts[BUCKETS_PREFETCHED], state);
    if (scan->source.reader.buffer_map.passes > 0)
        ExplainPropertyInteger("Passes over Buffer Headers", NULL, scan->source.reader.buffer_map.passes, state);
    if (scan->counts[ROWS_UNBATCHED] > 0 || state->format != EXPLAIN_FORMAT_TEXT)
        ExplainPropertyUInteger("Rows Not Batched", NULL, scan->counts[ROWS_UNBATCHED], state);
}

void explain_aggregate(CustomScanState *node, List *ancestors, ExplainState *state) {
    const BatchAggregate *aggregate = (BatchAggregate *)node;
    const Grouping *grouping = &aggregate->grouping;
    const Instrumentation *counts = node->ss.ps.instrument;
    List *context = set_deparse_context_plan(state->deparse_cxt, node->ss.ps.plan, ancestors);
#if PG_VERSION_NUM >= 180000
    bool has_prefix = state->verbose || state->rtable_size > 1;
#else
    bool has_prefix = state->verbose || list_length(state->rtable) > 1;
#endif
    List *keys = NIL, *server_calls = NIL;

    for (int i = 0; i < grouping->output_count; i++) {
        Expr *output = list_nth_node(TargetEntry, ((CustomScan *)node->ss.ps.plan)->custom_scan_tlist, i)->expr;

        if (i < grouping->key_count)
            keys = lappend(keys, deparse_expression((Node *)output, context, has_prefix, true));
        else if (i >= grouping->column_count && grouping->outputs[i].native == NULL)
            server_calls = lappend(server_calls, deparse_expression((Node *)output, context, has_prefix, false));
    }
    if (keys != NIL)
        ExplainPropertyList("Group Key", keys, state);
    if (aggregate->order.plan != NULL || (keys != NIL && state->format != EXPLAIN_FORMAT_TEXT))
        ExplainPropertyBool("Sorts Groups", aggregate->order.plan != NULL, state);
    if (server_calls != NIL)
        ExplainPropertyList("Row-by-Row Calls", server_calls, state);
    if (!state->analyze || counts == NULL || grouping->budget.tables == NIL)
        return;
    if (grouping->table != NULL) {
        ExplainPropertyFloat("Groups", NULL, counts->GROUPS_KEPT, 0, state);
        ExplainPropertyFloat("Rows Handed Back", NULL, counts->ROWS_TO_SERVER, 0, state);
    }
    ExplainPropertyInteger("Peak Memory Usage", "kB", (aggregate->peak_memory + 1023) / 1024, state);
    if (grouping->server->hash_disk_used > 0)
        ExplainPropertyInteger("Disk Usage", "kB", grouping->server->hash_disk_used, state);
}
