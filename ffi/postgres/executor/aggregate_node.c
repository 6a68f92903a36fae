/*
 * Custom Scan (HeapBatchAggregate), which takes the place of an aggregate, and of a Sort that is only there for it.
 *
 * Its input stays as planned: a scan, or an Append of partitions with all its pruning and parallelism. The batch
 * scans in there fold their rows straight into this node's groups. Rows that they cannot, and those of any other
 * kind of scan, arrive as usual and are added one by one.
 *
 * The rows that the table does not take go to the replaced nodes, which can spill. A hashed aggregate gets whole
 * groups, so each sees its rows in their order. A Sort gets any rows, and aggregate/deferred.h adds them later.
 *
 * A rescan keeps the groups exactly where the server would not read its input again: a hashed aggregate's unless it has
 * spilled or a parameter has changed, and a sorted one's if its Sort would keep its rows. The server then computes the
 * calls anew from those rows. If that could give other results, the replaced nodes have had all rows from the start.
 */
#include "executor/aggregate_node.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "aggregate/server_plan.h"
#include "executor/explain.h"
#include "executor/gather.h"
#include "executor/nodes.h"
#include "glue/slots.h"
#include "settings.h"
#include "sink/fold.h"

static void attach_sinks(Grouping *grouping, PlanState *input, Operands operands, List *passed_nodes) {
    if (is_batch_scan(input->plan)) {
        attach_sink((BatchScan *)input, make_fold_sink(grouping, operands_below(operands, input->plan), passed_nodes));
    } else if (passes_rows_through(input->plan)) {
        operands = operands_below(operands, input->plan);
        passed_nodes = lappend(list_copy(passed_nodes), input);
        if (!IsA(input, AppendState))
            attach_sinks(grouping, outerPlanState(input), operands, passed_nodes);
        for (int i = 0; IsA(input, AppendState) && i < ((AppendState *)input)->as_nplans; i++)
            attach_sinks(grouping, ((AppendState *)input)->appendplans[i], operands, passed_nodes);
    }
}

static Operands operands_of(const BatchAggregate *aggregate) {
    const Grouping *grouping = &aggregate->grouping;
    Operands operands = {0};

    if (grouping->table != NULL)
        operands.keys = key_operands(aggregate->options.aggregate, outerPlan(aggregate->node.ss.ps.plan));
    for (Transition *each = grouping->transitions; each < grouping->transitions + grouping->transition_count; each++)
        if (each->native != NULL)
            operands.calls = lappend(operands.calls, call_operand(each->call, each->native, each->number));
    return operands;
}

static bool note_tested(Node *node, void *is_tested) {
    if (node != NULL && IsA(node, Var))
        ((bool *)is_tested)[((Var *)node)->varattno - 1] = true;
    return expression_tree_walker(node, note_tested, is_tested);
}

static void choose_tested_outputs(BatchAggregate *aggregate) {
    const Grouping *grouping = &aggregate->grouping;

    /* A final function of the server's may fail or have an effect, even for a group that HAVING drops. */
    aggregate->is_tested = palloc(grouping->output_count * sizeof(bool));
    for (int i = 0; i < grouping->output_count; i++)
        aggregate->is_tested[i] = grouping->outputs[i].call != NULL && grouping->outputs[i].native == NULL;
    note_tested((Node *)aggregate->node.ss.ps.plan->qual, aggregate->is_tested);
}

static void begin(CustomScanState *node, EState *estate, int flags) {
    BatchAggregate *aggregate = (BatchAggregate *)node;
    Grouping *grouping = &aggregate->grouping;
    AggregateOptions options = aggregate_options(node->ss.ps.plan);
    bool is_hashed = options.aggregate->aggstrategy == AGG_HASHED;
    Feed feed = {next_row_for_server, aggregate};
    int jit_flags = suspend_jit(estate);

    aggregate->options = options;
    aggregate->jit = start_late_jit(estate, !setting_adaptive);
    aggregate->keeps_groups = is_hashed || (options.sort != NULL && (flags & EXEC_FLAG_REWIND));
    outerPlanState(node) =
        ExecInitNode(outerPlan(node->ss.ps.plan), estate, aggregate->keeps_groups ? flags & ~EXEC_FLAG_REWIND : flags);
    /* The calls' arguments are run over the Sort's rows too, which are in another kind of slot. */
    node->ss.ps.outeropsset = options.sort != NULL;
    grouping_init(grouping, node, options, start_replaced_aggregate(node, options, feed, flags));
    order_init(&aggregate->order, grouping, options.sort);
    if (grouping->is_sorted)
        deferred_init(&aggregate->deferred, grouping, options.aggregate);
    estate->es_jit_flags = jit_flags;
    choose_tested_outputs(aggregate);
    attach_sinks(grouping, outerPlanState(node), operands_of(aggregate), NIL);
}

static void start_output(BatchAggregate *aggregate) {
    const Grouping *grouping = &aggregate->grouping;

    if (aggregate->has_gathered)
        start_rest(aggregate);
    else
        gather_groups(aggregate);
    order_start(&aggregate->order);
    /* Only an aggregate without GROUP BY has a group of no rows. */
    if (grouping->table == NULL && !grouping->has_rows)
        aggregate->order.has_group =
            aggregate->options.aggregate->aggstrategy == AGG_PLAIN && aggregate->rest == REST_NONE;
    aggregate->has_started_output = true;
}

/* Then a rescan must gather again. */
static bool server_has_spilled(const BatchAggregate *aggregate) {
    return aggregate->rest == REST_SERVER && aggregate->grouping.server->hash_ever_spilled;
}

static inline void compute_outputs(BatchAggregate *aggregate, bool is_deferred, bool tested) {
    TupleTableSlot *results = aggregate->node.ss.ss_ScanTupleSlot;
    MemoryContext caller = MemoryContextSwitchTo(aggregate->node.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);

    for (int i = 0; i < aggregate->grouping.output_count; i++) {
        if (aggregate->is_tested[i] != tested)
            continue;

        NullableDatum output = is_deferred ? deferred_output(&aggregate->deferred, i)
                                           : grouping_output(&aggregate->grouping, aggregate->order.group, i);

        results->tts_values[i] = output.value;
        results->tts_isnull[i] = output.isnull;
    }
    MemoryContextSwitchTo(caller);
}

/* These two put the next group in the scan slot if it passes HAVING. */
static bool take_own_group(BatchAggregate *aggregate) {
    PlanState *node = &aggregate->node.ss.ps;
    GroupOrder *order = &aggregate->order;
    TupleTableSlot *deferred_row = aggregate->deferred.next;
    int sign = deferred_row == NULL ? -1 : order->has_group ? order_compare(order, deferred_row) : 1;
    bool is_in_table = sign <= 0, is_deferred = sign >= 0;

    if (is_deferred)
        deferred_take_group(&aggregate->deferred, is_in_table ? order->group : HEAPSCAN_NO_GROUP);
    compute_outputs(aggregate, is_deferred, true);

    bool passes = ExecQual(node->qual, node->ps_ExprContext);

    if (passes)
        compute_outputs(aggregate, is_deferred, false);
    if (is_in_table)
        order_advance(order);
    return passes;
}

static bool take_server_group(BatchAggregate *aggregate) {
    PlanState *node = &aggregate->node.ss.ps;
    TupleTableSlot *results = aggregate->node.ss.ss_ScanTupleSlot;
    const TupleTableSlot *row = aggregate->server_row;

    for (int i = 0; i < aggregate->grouping.output_count; i++) {
        results->tts_values[i] = row->tts_values[i];
        results->tts_isnull[i] = row->tts_isnull[i];
    }
    aggregate->server_row = NULL;
    return ExecQual(node->qual, node->ps_ExprContext);
}

static bool find_server_group(BatchAggregate *aggregate) {
    if (server_has_spilled(aggregate) && aggregate->grouping.table->words != NULL)
        grouping_release(&aggregate->grouping);
    if (aggregate->server_row == NULL && !aggregate->server_has_ended)
        fetch_server_row(aggregate);
    return !aggregate->server_has_ended;
}

static TupleTableSlot *execute(CustomScanState *node) {
    BatchAggregate *aggregate = (BatchAggregate *)node;
    ExprContext *context = node->ss.ps.ps_ExprContext;

    if (unlikely(!aggregate->has_started_output))
        start_output(aggregate);
    for (;;) {
        bool is_own = aggregate->order.has_group || aggregate->deferred.next != NULL;

        Assert(aggregate->has_gathered && (aggregate->deferred.next == NULL || aggregate->rest == REST_DEFERRED));
        CHECK_FOR_INTERRUPTS();
        if (!context->ecxt_per_tuple_memory->isReset)
            ResetExprContext(context);
        if (!is_own && !find_server_group(aggregate))
            return NULL;
        context->ecxt_scantuple = reuse_virtual_slot(node->ss.ss_ScanTupleSlot);
        if (is_own ? take_own_group(aggregate) : take_server_group(aggregate))
            return node->ss.ps.ps_ProjInfo ? ExecProject(node->ss.ps.ps_ProjInfo) : node->ss.ss_ScanTupleSlot;
        InstrCountFiltered1(node, 1);
    }
}

static void end(CustomScanState *node) {
    BatchAggregate *aggregate = (BatchAggregate *)node;

    order_end(&aggregate->order);
    deferred_end(&aggregate->deferred);
    grouping_release(&aggregate->grouping);
    ExecEndNode(&aggregate->grouping.server->ss.ps);
    ExecEndNode(outerPlanState(node));
}

static void rescan(CustomScanState *node) {
    BatchAggregate *aggregate = (BatchAggregate *)node;
    PlanState *input = outerPlanState(node);
    /* The planner lists the calls' parameters for a hashed aggregate, with those that their subqueries read. */
    bool is_same =
        input->chgParam == NULL && !bms_overlap(node->ss.ps.chgParam, aggregate->options.aggregate->aggParams);

    aggregate->has_started_output = false;
    if (aggregate->has_gathered && aggregate->keeps_groups && is_same && !server_has_spilled(aggregate)) {
        if (aggregate->rest != REST_NONE)
            ExecReScan(&aggregate->grouping.server->ss.ps);
        return;
    }
    aggregate->has_gathered = false;
    /* Otherwise it is rescanned at its next row. Either way the scans evaluate our run-time constants again. */
    if (input->chgParam == NULL)
        ExecReScan(input);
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
