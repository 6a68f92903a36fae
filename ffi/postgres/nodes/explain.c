#include "nodes/explain.h"

#include "commands/explain.h"
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "aggregate/fold.h"
#include "internals/aggregate_node.h"
#include "nodes/aggregate_node.h"
#include "nodes/index_node.h"
#include "nodes/join_node.h"
#include "nodes/scan_node.h"
#include "output/offset.h"
#include "prune/pruning.h"
#include "prune/winners.h"
#include "source/groups.h"

/* How a node's expressions are written. */
typedef struct Deparsing {
    List *context;
    bool has_prefix;
} Deparsing;

/* Above a scan, a column is named with its table if the query has several. */
static Deparsing deparsing_of(const PlanState *node, List *ancestors, const ExplainState *state) {
#if PG_VERSION_NUM >= 180000
    bool has_several = state->rtable_size > 1;
#else
    bool has_several = list_length(state->rtable) > 1;
#endif

    return (Deparsing){set_deparse_context_plan(state->deparse_cxt, node->plan, ancestors),
                       state->verbose || (has_several && ((Scan *)node->plan)->scanrelid == 0)};
}

static char *deparse(void *expression, Deparsing how) {
    return deparse_expression(expression, how.context, how.has_prefix, false);
}

static void show_quals(const char *label, List *quals, Deparsing how, ExplainState *state) {
    if (quals != NIL)
        ExplainPropertyText(label, deparse(make_ands_explicit(quals), how), state);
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

static void show_prunings(List *prunings, Deparsing how, ExplainState *state) {
    ListCell *cell, *key;

    if (prunings == NIL)
        return;
    ExplainOpenGroup("Pruning", "Pruning", false, state);
    foreach (cell, prunings) {
        const Pruning *pruning = lfirst(cell);
        List *keys = NIL;

        if (!is_pruning(pruning))
            continue;
        foreach (key, pruning->keys)
            keys = lappend(keys, deparse(lfirst(key), how));
        ExplainOpenGroup("Filter", NULL, true, state);
        ExplainPropertyList(psprintf("Pruned by %s", pruning->pruner->label), keys, state);
        if (state->analyze)
            ExplainPropertyUInteger("Rows Pruned", NULL, pruning->total, state);
        ExplainCloseGroup("Filter", NULL, true, state);
    }
    ExplainCloseGroup("Pruning", "Pruning", false, state);
}

static void show_filter(const char *name, const Filter *filter, Deparsing how, ExplainState *state) {
    List *row_quals = is_at_work(&filter->stage) ? filter->row_quals : filter->quals;

    show_quals("Native Recheck", filter->native_rechecks, how, state);
    show_quals("Row-by-Row Recheck", list_difference_ptr(filter->rechecks, filter->native_rechecks), how, state);
    show_quals(psprintf("Native %s", name), filter->native_quals, how, state);
    show_quals(psprintf("Scalar %s", name), filter->scalar_quals, how, state);
    show_quals(psprintf("Partly Native %s", name), filter->partial_quals, how, state);
    show_quals(psprintf("Row-by-Row %s", name), list_difference_ptr(row_quals, filter->partial_quals), how, state);
}

/* Like the server's own, it is an average over the loops. */
static void show_removed(const char *label, double rows, const Instrumentation *counts, ExplainState *state) {
    ExplainPropertyFloat(label, NULL, rows / Max(counts->nloops, 1), 0, state);
}

static void show_count(const char *label, uint64 count, ExplainState *state) {
    if (count > 0 || state->format != EXPLAIN_FORMAT_TEXT)
        ExplainPropertyUInteger(label, NULL, count, state);
}

void explain_scan(CustomScanState *node, List *ancestors, ExplainState *state) {
    BatchScan *scan = (BatchScan *)node;
    Pipeline *pipeline = &scan->base.pipeline;
    const Instrumentation *counts = node->ss.ps.instrument;
    Deparsing how = deparsing_of(&node->ss.ps, ancestors, state);

    prepare_pipeline(pipeline);
    show_flag("Replaces Index Scan", scan_options(node->ss.ps.plan).original != NULL, state);
    show_filter("Filter", &scan->filter, how, state);
    show_prunings(prunings_of(pipeline), how, state);
    if (state->verbose) {
        show_columns(scan, state);
        show_projection(pipeline, state);
    }
    show_flag("Folds into Aggregate", folds_rows(pipeline), state);
    if (keeps_winners(pipeline))
        ExplainPropertyInteger("Best Rows per Key", NULL, scan_options(node->ss.ps.plan).winners.count, state);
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
    show_removed("Rows Removed by Filter", counts->ROWS_REMOVED, counts, state);
    ExplainPropertyFloat("Rows Handed Back", NULL, counts->ALL_ROWS_HANDED_BACK, 0, state);
    if (scan->heap.pages.reader.buffer_map.passes > 0)
        ExplainPropertyInteger("Passes over Buffer Headers", NULL, scan->heap.pages.reader.buffer_map.passes, state);
    show_count("Rows Not Batched", pipeline->counts[ROWS_UNBATCHED], state);
    show_count("Calls Spared", pipeline->counts[CALLS_SPARED], state);
    show_count("Values Fetched", pipeline->counts[VALUES_FETCHED], state);
    if (keeps_winners(pipeline))
        ExplainPropertyUInteger("Rows Beaten", NULL, pipeline->counts[ROWS_BEATEN], state);
}

void explain_index_scan(CustomScanState *node, List *ancestors, ExplainState *state) {
    BatchIndexScan *scan = (BatchIndexScan *)node;
    Pipeline *pipeline = &scan->base.pipeline;
    const Instrumentation *counts = node->ss.ps.instrument;
    Deparsing how = deparsing_of(&node->ss.ps, ancestors, state);

    prepare_pipeline(pipeline);
    show_filter("Filter", &scan->filter, how, state);
    show_prunings(prunings_of(pipeline), how, state);
    if (state->verbose)
        show_projection(pipeline, state);
    show_flag("Folds into Aggregate", folds_rows(pipeline), state);
    if (!state->analyze || counts == NULL)
        return;
    ExplainPropertyFloat("Rows Batched", NULL, counts->LAZY_ROWS_BATCHED, 0, state);
    show_removed("Rows Removed by Filter", counts->ROWS_REMOVED, counts, state);
}

static void show_conditions(const JoinOptions *options, Deparsing how, ExplainState *state) {
    show_flag("Replaces Merge Join", options->original != NULL && IsA(options->original, MergeJoin), state);
    if (!is_loop(options)) {
        show_quals("Hash Cond", options->join->hashclauses, how, state);
        return;
    }
    ExplainPropertyText("Looks Up In", get_rel_name(options->loop.index), state);
    show_flag("Index Only", options->loop.is_index_only, state);
    show_quals("Index Cond", options->loop.conditions, how, state);
}

static void show_table(struct JoinReport report, ExplainState *state) {
    if (report.has_built) {
        ExplainPropertyText("Table", report.is_direct ? "direct" : "hashed", state);
        ExplainPropertyUInteger("Table Rows", NULL, report.rows, state);
        ExplainPropertyInteger("Peak Memory Usage", "kB", (report.memory + 1023) / 1024, state);
    }
    show_flag("Handed Over", report.is_handed_over, state);
    if (report.server_batches > 0)
        ExplainPropertyInteger("Hash Batches", NULL, report.server_batches, state);
}

void explain_join(CustomScanState *node, List *ancestors, ExplainState *state) {
    BatchJoin *join = (BatchJoin *)node;
    Pipeline *pipeline = &join->base.pipeline;
    const Instrumentation *counts = node->ss.ps.instrument;
    Deparsing how = deparsing_of(&node->ss.ps, ancestors, state);

    prepare_pipeline(pipeline);
    ExplainPropertyText("Join Type", join->joining.kind.name, state);
    show_conditions(&join->joining.options, how, state);
    show_filter("Join Filter", &join->match.filter, how, state);
    show_filter("Filter", &join->output_filter, how, state);
    show_prunings(prunings_of(pipeline), how, state);
    if (state->verbose)
        show_projection(pipeline, state);
    show_flag("Folds into Aggregate", folds_rows(pipeline), state);
    if (!state->analyze || counts == NULL)
        return;
    report_join(join);
    /* Nothing adds these up over parallel workers. */
    if (is_loop(&join->joining.options) && node->ss.ps.worker_instrument == NULL) {
        ExplainPropertyUInteger("Lookups", NULL, join->joining.lookups.count, state);
        ExplainPropertyUInteger("Lookups by Server", NULL, join->joining.lookups.count_by_server, state);
    }
    show_table(join->report, state);
    ExplainPropertyFloat("Pairs Batched", NULL, counts->LAZY_ROWS_BATCHED, 0, state);
    if (join->match.filter.quals != NIL)
        show_removed("Rows Removed by Join Filter", counts->ROWS_REMOVED, counts, state);
    if (join->output_filter.quals != NIL)
        show_removed("Rows Removed by Filter", counts->ROWS_REMOVED_AFTER_JOIN, counts, state);
}

/* The server has shown all of HAVING as the node's filter. */
static void show_output(BatchAggregate *aggregate, Deparsing how, ExplainState *state) {
    if (!can_batch_groups(&aggregate->output))
        return;

    List *native = list_concat_copy(aggregate->having.native_quals, aggregate->having.scalar_quals);

    show_quals("Native Filter", native, how, state);
    show_prunings(prunings_of(&aggregate->output), how, state);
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
    Deparsing how = deparsing_of(&node->ss.ps, ancestors, state);
    List *keys = NIL, *server_calls = NIL;

    for (int i = 0; i < grouping->output_count; i++) {
        Expr *output = list_nth_node(TargetEntry, ((CustomScan *)node->ss.ps.plan)->custom_scan_tlist, i)->expr;

        if (i < grouping->key_count)
            keys = lappend(keys, deparse_expression((Node *)output, how.context, how.has_prefix, true));
        else if (i >= grouping->column_count && grouping->outputs[i].native == NULL)
            server_calls = lappend(server_calls, deparse(output, how));
    }
    if (keys != NIL)
        ExplainPropertyList("Group Key", keys, state);
    if (aggregation->order.plan != NULL || (keys != NIL && state->format != EXPLAIN_FORMAT_TEXT))
        ExplainPropertyBool("Sorts Groups", aggregation->order.plan != NULL, state);
    if (server_calls != NIL)
        ExplainPropertyList("Row-by-Row Calls", server_calls, state);
    show_flag("Batches Input", aggregation->input != NULL, state);
    show_output(aggregate, how, state);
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
    if (aggregation->spill != NULL)
        ExplainPropertyUInteger("Rows Spilled", NULL, aggregation->spill->rows_written, state);
    if (disk_kilobytes(aggregation) > 0)
        ExplainPropertyUInteger("Disk Usage", "kB", disk_kilobytes(aggregation), state);
}
