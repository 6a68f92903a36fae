/*
 * Custom Scan (HeapBatchAggregate), which takes the place of an aggregate, and of a Sort that is only there for it.
 *
 * Its input stays as planned. If that is a batch scan, or an Append of partitions with all its pruning and parallelism,
 * the scans get sinks that fold into this node's groups. Any other child is the source of a pipeline with such a sink.
 *
 * A rescan keeps the groups exactly where the server would not read its input again: a hashed aggregate's unless it has
 * spilled or a parameter has changed, and a sorted one's if its Sort would keep its rows. The server then computes the
 * calls anew from those rows. If that could give other results, the replaced nodes have had all rows from the start.
 */
#include "nodes/aggregate_node.h"

#include "nodes/makefuncs.h"

#include "aggregate/fold.h"
#include "aggregate/server_plan.h"
#include "nodes/explain.h"
#include "nodes/methods.h"
#include "source/child.h"
#include "source/groups.h"

static void attach_sinks(Grouping *grouping, PlanState *input, Operands operands, List *passed_nodes) {
    Pipeline *pipeline = pipeline_of(input);

    if (pipeline != NULL) {
        attach_sink(pipeline, make_fold_sink(grouping, operands_below(operands, input->plan), passed_nodes));
    } else if (passes_rows_through(input->plan)) {
        operands = operands_below(operands, input->plan);
        passed_nodes = lappend(list_copy(passed_nodes), input);
        if (!IsA(input, AppendState))
            attach_sinks(grouping, outerPlanState(input), operands, passed_nodes);
        for (int i = 0; IsA(input, AppendState) && i < ((AppendState *)input)->as_nplans; i++)
            attach_sinks(grouping, ((AppendState *)input)->appendplans[i], operands, passed_nodes);
    }
}

static Operands operands_of(const Aggregation *aggregation) {
    const Grouping *grouping = &aggregation->grouping;
    Operands operands = {.may_defer_rows = grouping->is_sorted};

    if (grouping->table != NULL)
        operands.keys = key_operands(aggregation->options.aggregate, outerPlan(grouping->node->ss.ps.plan));
    for (Transition *each = grouping->transitions; each < grouping->transitions + grouping->transition_count; each++)
        add_call_operand(&operands, each->call, each->native, each->number);
    return operands;
}

/* `rows` is the node's child, or gives such rows from a file. */
static Pipeline *make_input_pipeline(Aggregation *aggregation, PlanState *rows) {
    PlanState *node = &aggregation->grouping.node->ss.ps;
    AggregateOptions options = aggregation->options;
    Operands operands = operands_of(aggregation);
    Bitmapset *read = columns_read(node->plan, options);
    List *columns = NIL;
    Pipeline *pipeline = palloc0(sizeof(Pipeline));

    for (int column = -1; (column = bms_next_member(read, column)) >= 0;)
        columns =
            lappend(columns, makeVarFromTargetEntry(OUTER_VAR, list_nth(outerPlan(node->plan)->targetlist, column)));

    bool is_in_turn = options.input == INPUT_CHILD_IN_TURN && rows == outerPlanState(node);
    List *fallible = is_in_turn ? expressions_of(operands) : NIL;

    pipeline_init(pipeline, node, (PipelineOptions){.extent = EXTENT_END, .settings_hold = options.settings_hold},
                  make_child_source(rows, columns, fallible, NULL),
                  make_fold_sink(&aggregation->grouping, operands, NIL));
    return pipeline;
}

static void begin_output(BatchAggregate *aggregate) {
    PlanState *node = &aggregate->node.ss.ps;
    Aggregation *aggregation = &aggregate->aggregation;
    PipelineOptions options = {
        .extent = EXTENT_UNKNOWN,
        .is_below_top_n = aggregation->options.is_below_top_n,
        .settings_hold = aggregation->options.settings_hold,
        .is_output = true,
    };

    row_sink_init(&aggregate->rows);
    pipeline_init(&aggregate->output, node, options, make_group_source(aggregation), &aggregate->rows.sink);
    aggregate->output.statement->needs_links |= options.is_below_top_n;
    if (node->qual != NULL) {
        filter_init_from_node(&aggregate->having, node);
        append_stage(&aggregate->output, &aggregate->having.stage);
    }
    append_stage(&aggregate->output, make_results_stage());
}

static TupleTableSlot *next_row(PlanState *node) {
    return run_pipeline(&((BatchAggregate *)node)->output);
}

static void begin(CustomScanState *node, EState *estate, int flags) {
    BatchAggregate *aggregate = (BatchAggregate *)node;
    Aggregation *aggregation = &aggregate->aggregation;
    AggregateOptions options = aggregate_options(node->ss.ps.plan);
    int child_flags = keeps_groups(options, flags) ? flags & ~EXEC_FLAG_REWIND : flags;

    outerPlanState(node) = ExecInitNode(outerPlan(node->ss.ps.plan), estate, child_flags);
    /* The calls' arguments are run over the rows of the Sort or of a batch too, which are in other kinds of slot. */
    node->ss.ps.outeropsset = options.sort != NULL || options.input != INPUT_SCANS;

    int jit_flags = suspend_jit(estate);

    aggregation_init(aggregation, node, options, flags);
    estate->es_jit_flags = jit_flags;
    aggregation->make_input = make_input_pipeline;
    if (options.input == INPUT_SCANS)
        attach_sinks(&aggregation->grouping, outerPlanState(node), operands_of(aggregation), NIL);
    else
        aggregation->input = make_input_pipeline(aggregation, outerPlanState(node));
    begin_output(aggregate);
    node->ss.ps.ExecProcNode = next_row;
}

/* The executor calls the node's own function, set above. This serves whoever goes through the methods. */
static TupleTableSlot *execute(CustomScanState *node) {
    return next_row(&node->ss.ps);
}

static void end(CustomScanState *node) {
    aggregation_end(&((BatchAggregate *)node)->aggregation);
    ExecEndNode(outerPlanState(node));
}

static void rescan(CustomScanState *node) {
    BatchAggregate *aggregate = (BatchAggregate *)node;
    Aggregation *aggregation = &aggregate->aggregation;
    const AggregateOptions *options = &aggregation->options;
    PlanState *child = outerPlanState(node);
    /* The planner lists the calls' parameters for a hashed aggregate, with those that their subqueries read. */
    bool is_same = child->chgParam == NULL && !bms_overlap(node->ss.ps.chgParam, options->aggregate->aggParams);

    restart_pipeline(&aggregate->output);
    /* The server's Sort and hashed aggregate leave an input alone that they have not read. A rescan of it may fail. */
    if (!aggregation->has_gathered && (options->sort != NULL || options->aggregate->aggstrategy == AGG_HASHED))
        return;
    if (keep_groups(aggregation, is_same))
        return;
    if (aggregation->input != NULL)
        restart_pipeline(aggregation->input);
    /* Otherwise it is rescanned at its next row. Either way the scans evaluate our run-time constants again. */
    if (child->chgParam == NULL)
        ExecReScan(child);
}

static const CustomExecMethods exec_methods = {
    .CustomName = AGGREGATE_NAME,
    .BeginCustomScan = begin,
    .ExecCustomScan = execute,
    .EndCustomScan = end,
    .ReScanCustomScan = rescan,
    .ExplainCustomScan = explain_aggregate,
};

static Node *create_state(CustomScan *plan pg_attribute_unused()) {
    CustomScanState *node = (CustomScanState *)newNode(sizeof(BatchAggregate), T_CustomScanState);

    node->methods = &exec_methods;
    return (Node *)node;
}

const CustomScanMethods aggregate_plan_methods = {.CustomName = AGGREGATE_NAME, .CreateCustomScanState = create_state};
