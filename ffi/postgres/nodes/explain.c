#include "nodes/explain.h"

#include "commands/explain.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/ruleutils.h"

#include "aggregate/fold.h"
#include "internals/aggregate_node.h"
#include "nodes/aggregate_node.h"
#include "nodes/scan_node.h"
#include "output/offset.h"
#include "prune/pruning.h"
#include "source/groups.h"

static void show_quals(const char *label, List *quals, List *context, ExplainState *state) {
    if (quals != NIL)
        ExplainPropertyText(
            label, deparse_expression((Node *)make_ands_explicit(quals), context, state->verbose, false), state);
}

static void show_flag(const char *label, bool value, ExplainState *state) {
    if (value || state->format != EXPLAIN_FORMAT_TEXT)
        ExplainPropertyBool(label, value, state);
}

static void show_columns(const BatchScan *scan, ExplainState *state) {
    const ScanState *node = &scan->base.node.ss;
    TupleDesc descriptor = RelationGetDescr(node->ss_currentRelation);
    List *expressions = list_make2(scan->filter.quals, scan->base.pipeline.use.batched);
    Bitmapset *columns = bms_add_members(columns_of(node, expressions), scan->heap.slot.filled);
    List *names = NIL;
    int column = -1;

    while ((column = bms_next_member(columns, column)) >= 0)
        if (!TupleDescAttr(descriptor, column)->attisdropped)
            names = lappend(names, (char *)quote_identifier(NameStr(TupleDescAttr(descriptor, column)->attname)));
    if (names != NIL || state->format != EXPLAIN_FORMAT_TEXT)
        ExplainPropertyList("Deformed Columns", names, state);
}

static void show_projection(const Pipeline *pipeline, ExplainState *state) {
    show_flag("Native Projection", pipeline->projection != NULL && pipeline->use.projects_rows, state);
}

static void show_prunings(List *prunings, List *context, ExplainState *state) {
    ListCell *cell, *key;

    if (prunings == NIL)
        return;
    ExplainOpenGroup("Pruning", "Pruning", false, state);
    foreach (cell, prunings) {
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

static void show_filter(const Filter *filter, List *context, ExplainState *state) {
    List *row_quals = is_at_work(&filter->stage) ? filter->row_quals : filter->quals;

    show_quals("Native Recheck", filter->native_rechecks, context, state);
    show_quals("Row-by-Row Recheck", list_difference_ptr(filter->rechecks, filter->native_rechecks), context, state);
    show_quals("Native Filter", filter->native_quals, context, state);
    show_quals("Scalar Filter", filter->scalar_quals, context, state);
    show_quals("Partly Native Filter", filter->partial_quals, context, state);
    show_quals("Row-by-Row Filter", list_difference_ptr(row_quals, filter->partial_quals), context, state);
}

void explain_scan(CustomScanState *node, List *ancestors, ExplainState *state) {
    BatchScan *scan = (BatchScan *)node;
    Pipeline *pipeline = &scan->base.pipeline;
    const Instrumentation *counts = node->ss.ps.instrument;
    List *context = set_deparse_context_plan(state->deparse_cxt, node->ss.ps.plan, ancestors);

    prepare_pipeline(pipeline);
    show_filter(&scan->filter, context, state);
    show_prunings(prunings_of(pipeline), context, state);
    if (state->verbose) {
        show_columns(scan, state);
        show_projection(pipeline, state);
    }
    show_flag("Folds into Aggregate", folds_rows(pipeline), state);
    show_flag("Skips Offset", skips_offset(pipeline), state);
    ExplainPropertyText("Backend", heapscan_backend_name(pipeline->backend), state);
    if (!state->analyze || counts == NULL)
        return;
    report_counts(pipeline);
    ExplainPropertyFloat("Pages", NULL, counts->ALL_PAGES_READ, 0, state);
    if (scan_options(node->ss.ps.plan).kind == SCAN_BITMAP) {
        ExplainPropertyUInteger("Lossy Pages", NULL, pipeline->counts[LOSSY_PAGES], state);
        ExplainPropertyUInteger("Index Pages Batched", NULL, pipeline->counts[LEAF_PAGES], state);
        ExplainPropertyFloat("Rows Removed by Index Recheck", NULL,
                             pipeline->counts[ROWS_FAILING_RECHECK] / Max(counts->nloops, 1), 0, state);
    }
    /* Like the server's own, this one is an average over the loops. */
    ExplainPropertyFloat("Rows Removed by Filter", NULL, counts->ROWS_REMOVED / Max(counts->nloops, 1), 0, state);
    ExplainPropertyFloat("Rows Handed Back", NULL, counts->ALL_ROWS_HANDED_BACK, 0, state);
    if (pipeline->counts[BUCKETS_PREFETCHED] > 0)
        ExplainPropertyUInteger("Buckets Prefetched", NULL, pipeline->counts[BUCKETS_PREFETCHED], state);
    if (scan->heap.pages.reader.buffer_map.passes > 0)
        ExplainPropertyInteger("Passes over Buffer Headers", NULL, scan->heap.pages.reader.buffer_map.passes, state);
    if (pipeline->counts[ROWS_UNBATCHED] > 0 || state->format != EXPLAIN_FORMAT_TEXT)
        ExplainPropertyUInteger("Rows Not Batched", NULL, pipeline->counts[ROWS_UNBATCHED], state);
}

/* The server has shown all of HAVING as the node's filter. */
static void show_output(BatchAggregate *aggregate, List *context, bool has_prefix, ExplainState *state) {
    if (!can_batch_groups(&aggregate->output))
        return;

    List *native = list_concat_copy(aggregate->having.native_quals, aggregate->having.scalar_quals);

    if (native != NIL)
        ExplainPropertyText("Native Filter",
                            deparse_expression((Node *)make_ands_explicit(native), context, has_prefix, false), state);
    if (state->verbose)
        show_projection(&aggregate->output, state);
}

/* Nothing adds these up over parallel workers. */
static void show_batched_rows(const BatchAggregate *aggregate, ExplainState *state) {
    const Pipeline *input = aggregate->aggregation.input;

    if (aggregate->node.ss.ps.worker_instrument != NULL)
        return;
    if (input != NULL)
        ExplainPropertyUInteger("Input Rows Batched", NULL, input->counts[ROWS_BATCHED], state);
    if (aggregate->output.counts[ROWS_BATCHED] > 0)
        ExplainPropertyUInteger("Groups Batched", NULL, aggregate->output.counts[ROWS_BATCHED], state);
}

void explain_aggregate(CustomScanState *node, List *ancestors, ExplainState *state) {
    BatchAggregate *aggregate = (BatchAggregate *)node;
    const Aggregation *aggregation = &aggregate->aggregation;
    const Grouping *grouping = &aggregation->grouping;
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
    if (aggregation->order.plan != NULL || (keys != NIL && state->format != EXPLAIN_FORMAT_TEXT))
        ExplainPropertyBool("Sorts Groups", aggregation->order.plan != NULL, state);
    if (server_calls != NIL)
        ExplainPropertyList("Row-by-Row Calls", server_calls, state);
    show_flag("Batches Input", aggregation->input != NULL, state);
    show_output(aggregate, context, has_prefix, state);
    if (!state->analyze || counts == NULL)
        return;
    show_batched_rows(aggregate, state);
    if (grouping->budget.tables == NIL)
        return;
    if (grouping->table != NULL) {
        ExplainPropertyFloat("Groups", NULL, counts->GROUPS_KEPT, 0, state);
        ExplainPropertyFloat("Rows Handed Back", NULL, counts->ROWS_TO_SERVER, 0, state);
    }
    ExplainPropertyInteger("Peak Memory Usage", "kB", (aggregation->peak_memory + 1023) / 1024, state);
    if (spilled_kilobytes(grouping->server) > 0)
        ExplainPropertyInteger("Disk Usage", "kB", spilled_kilobytes(grouping->server), state);
}
