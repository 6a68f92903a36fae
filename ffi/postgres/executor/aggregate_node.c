/*
 * Custom Scan (HeapBatchAggregate), which takes the place of an aggregate, and of a Sort that is only there for it.
 *
 * Its input stays as planned: a scan, or an Append of partitions with all its pruning and parallelism. The batch
 * scans in there fold their rows straight into this node's groups. Rows that they cannot, and those of any other
 * kind of scan, arrive as usual and are added one by one.
 *
 * When the table is full it is closed, and the rows of all other groups go to the replaced nodes, which can spill.
 * So each group is in one place, and sees its rows in their order.
 */
#include "executor/aggregate_node.h"

#include "executor/executor.h"
#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "aggregate/server_plan.h"
#include "executor/explain.h"
#include "executor/nodes.h"
#include "glue/slots.h"
#include "sink/fold.h"

/* With less, fixed costs spoil the server's estimate of a group's size, and it makes more passes over its files. */
#define LEAST_SERVER_MEMORY (128 * 1024)

static void attach_sinks(Grouping *grouping, PlanState *input, Operands operands) {
    if (is_batch_scan(input->plan)) {
        attach_sink((BatchScan *)input, make_fold_sink(grouping, operands_below(operands, input->plan)));
    } else if (passes_rows_through(input->plan)) {
        operands = operands_below(operands, input->plan);
        if (!IsA(input, AppendState))
            attach_sinks(grouping, outerPlanState(input), operands);
        for (int i = 0; IsA(input, AppendState) && i < ((AppendState *)input)->as_nplans; i++)
            attach_sinks(grouping, ((AppendState *)input)->appendplans[i], operands);
    }
}

static bool note_tested(Node *node, void *is_tested) {
    if (node != NULL && IsA(node, Var))
        ((bool *)is_tested)[((Var *)node)->varattno - 1] = true;
    return expression_tree_walker(node, note_tested, is_tested);
}

static bool note_parameters(Node *node, void *parameters) {
    if (node != NULL && IsA(node, Param) && ((Param *)node)->paramkind == PARAM_EXEC)
        *(Bitmapset **)parameters = bms_add_member(*(Bitmapset **)parameters, ((Param *)node)->paramid);
    return expression_tree_walker(node, note_parameters, parameters);
}

static void begin(CustomScanState *node, EState *estate, int flags) {
    BatchAggregate *aggregate = (BatchAggregate *)node;
    Grouping *grouping = &aggregate->grouping;
    CustomScan *plan = (CustomScan *)node->ss.ps.plan;
    AggregateChoices choices = aggregate_choices(&plan->scan.plan);
    bool is_hashed = choices.aggregate->aggstrategy == AGG_HASHED;
    Operands operands = {.keys = key_operands(choices.aggregate, outerPlan(plan))};

    aggregate->server_flags = flags & EXEC_FLAG_REWIND;
    aggregate->keeps_groups = is_hashed || (choices.sort != NULL && (flags & EXEC_FLAG_REWIND));
    outerPlanState(node) =
        ExecInitNode(outerPlan(plan), estate, aggregate->keeps_groups ? flags & ~EXEC_FLAG_REWIND : flags);
    grouping_init(grouping, node);
    order_init(&aggregate->order, grouping);
    note_parameters((Node *)plan->custom_scan_tlist, &aggregate->call_parameters);
    /* A final function of the server's may fail or have an effect, even for a group that HAVING drops. */
    aggregate->is_tested = palloc(grouping->output_count * sizeof(bool));
    for (int i = 0; i < grouping->output_count; i++)
        aggregate->is_tested[i] = grouping->outputs[i].call != NULL && grouping->outputs[i].native == NULL;
    note_tested((Node *)plan->scan.plan.qual, aggregate->is_tested);
    for (Transition *each = grouping->transitions; each < grouping->transitions + grouping->transition_count; each++)
        if (each->native != NULL)
            operands.calls = lappend(operands.calls, call_operand(each->call, each->native, each->number));
    attach_sinks(grouping, outerPlanState(node), operands);
}

/* A reset costs as much as a cheap call does, so it waits until the rows' garbage has outgrown the first block. */
static inline void free_row_garbage(ExprContext *context) {
    MemoryContext garbage = context->ecxt_per_tuple_memory;

    if (garbage->mem_allocated > ALLOCSET_DEFAULT_INITSIZE || garbage->firstchild != NULL || garbage->reset_cbs != NULL)
        ResetExprContext(context);
}

/* Adds the input's rows up to the next one whose group is not in the table, and returns that. */
static TupleTableSlot *next_row_for_server(void *state) {
    BatchAggregate *aggregate = state;
    PlanState *node = &aggregate->node.ss.ps;
    ExprContext *context = node->ps_ExprContext;
    TupleTableSlot *first = aggregate->first_input;
    bool is_added = true;

    aggregate->first_input = NULL;
    if (first != NULL)
        return first;
    while (is_added) {
        free_row_garbage(context);
        context->ecxt_outertuple = ExecProcNode(outerPlanState(node));
        if (TupIsNull(context->ecxt_outertuple))
            return NULL;

        MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);

        is_added = grouping_add_row(&aggregate->grouping);
        MemoryContextSwitchTo(caller);
    }
    if (node->instrument != NULL)
        node->instrument->ROWS_TO_SERVER++;
    return context->ecxt_outertuple;
}

static void fetch_server_row(BatchAggregate *aggregate) {
    TupleTableSlot *row = ExecProcNode(&aggregate->server->ss.ps);

    aggregate->server_has_ended = TupIsNull(row);
    aggregate->server_row = aggregate->server_has_ended ? NULL : row;
}

/* The server takes the rest of the input before it returns its first group. */
static void let_server_take_over(BatchAggregate *aggregate) {
    Size limit = get_hash_memory_limit();
    Size taken = Min(memory_in_use(&aggregate->grouping.budget), aggregate->grouping.budget.limit);

    if (aggregate->server == NULL) {
        Feed feed = {next_row_for_server, aggregate};

        aggregate->server = start_replaced_aggregate(&aggregate->node, feed, aggregate->server_flags);
    } else {
        note_new_input(aggregate->server);
        ExecReScan(&aggregate->server->ss.ps);
    }
    /* This holds for its first pass. It sets the whole limit for the later ones, when our table has gone. */
    aggregate->server->hash_mem_limit = Max(limit - Min(taken, limit), Min(limit / 4 * 3, LEAST_SERVER_MEMORY));
    fetch_server_row(aggregate);
}

static void gather(BatchAggregate *aggregate) {
    PlanState *node = &aggregate->node.ss.ps;
    Grouping *grouping = &aggregate->grouping;

    grouping_start(grouping);
    /* A cursor may stop before the group for which a sorted plan would raise an error. */
    if (aggregate_choices(node->plan).needs_all_groups_read && find_statement(node->state) != NULL &&
        find_statement(node->state)->is_counted)
        table_stop_adding(grouping->table);
    aggregate->first_input = next_row_for_server(aggregate);
    aggregate->server_has_rows = aggregate->first_input != NULL;
    aggregate->server_has_ended = true;
    aggregate->server_row = NULL;
    if (aggregate->server_has_rows)
        let_server_take_over(aggregate);
    grouping_finish(grouping);
    aggregate->peak_memory = Max(aggregate->peak_memory, memory_in_use(&grouping->budget));
    if (node->instrument != NULL && grouping->table != NULL)
        node->instrument->GROUPS_KEPT += heapscan_groups_count(grouping->table->groups);
    aggregate->has_gathered = true;
}

/* Then a rescan must gather again. */
static bool server_has_spilled(const BatchAggregate *aggregate) {
    return aggregate->server_has_rows && aggregate->server->hash_ever_spilled;
}

static inline void compute_outputs(BatchAggregate *aggregate, bool tested) {
    TupleTableSlot *results = aggregate->node.ss.ss_ScanTupleSlot;
    MemoryContext caller = MemoryContextSwitchTo(aggregate->node.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);

    for (int i = 0; i < aggregate->grouping.output_count; i++) {
        if (aggregate->is_tested[i] != tested)
            continue;

        NullableDatum output = grouping_output(&aggregate->grouping, aggregate->order.group, i);

        results->tts_values[i] = output.value;
        results->tts_isnull[i] = output.isnull;
    }
    MemoryContextSwitchTo(caller);
}

/* These two put the next group in the scan slot if it passes HAVING. */
static bool take_own_group(BatchAggregate *aggregate) {
    PlanState *node = &aggregate->node.ss.ps;

    compute_outputs(aggregate, true);

    bool passes = ExecQual(node->qual, node->ps_ExprContext);

    if (passes)
        compute_outputs(aggregate, false);
    order_advance(&aggregate->order);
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

static TupleTableSlot *execute(CustomScanState *node) {
    BatchAggregate *aggregate = (BatchAggregate *)node;
    ExprContext *context = node->ss.ps.ps_ExprContext;
    GroupOrder *order = &aggregate->order;

    if (unlikely(!aggregate->has_started_output)) {
        if (!aggregate->has_gathered)
            gather(aggregate);
        order_start(order);
        aggregate->has_started_output = true;
    }
    for (;;) {
        CHECK_FOR_INTERRUPTS();
        if (!context->ecxt_per_tuple_memory->isReset)
            ResetExprContext(context);
        if (!order->has_group && aggregate->server_row != NULL && server_has_spilled(aggregate) &&
            aggregate->grouping.table->words != NULL)
            grouping_release(&aggregate->grouping);
        if (aggregate->server_row == NULL && !aggregate->server_has_ended)
            fetch_server_row(aggregate);
        if (!order->has_group && aggregate->server_has_ended)
            return NULL;
        context->ecxt_scantuple = reuse_virtual_slot(node->ss.ss_ScanTupleSlot);

        bool is_own = order->has_group && (aggregate->server_has_ended || order_precedes(order, aggregate->server_row));

        if (is_own ? take_own_group(aggregate) : take_server_group(aggregate))
            return node->ss.ps.ps_ProjInfo ? ExecProject(node->ss.ps.ps_ProjInfo) : node->ss.ss_ScanTupleSlot;
        InstrCountFiltered1(node, 1);
    }
}

static void end(CustomScanState *node) {
    BatchAggregate *aggregate = (BatchAggregate *)node;

    order_end(&aggregate->order);
    grouping_release(&aggregate->grouping);
    ExecEndNode((PlanState *)aggregate->server);
    ExecEndNode(outerPlanState(node));
}

static void rescan(CustomScanState *node) {
    BatchAggregate *aggregate = (BatchAggregate *)node;
    PlanState *input = outerPlanState(node);
    bool is_same = input->chgParam == NULL && !bms_overlap(node->ss.ps.chgParam, aggregate->call_parameters);

    aggregate->has_started_output = false;
    if (aggregate->has_gathered && aggregate->keeps_groups && is_same && !server_has_spilled(aggregate)) {
        if (aggregate->server_has_rows)
            ExecReScan(&aggregate->server->ss.ps);
        aggregate->server_row = NULL;
        aggregate->server_has_ended = !aggregate->server_has_rows;
        return;
    }
    aggregate->has_gathered = false;
    /* Otherwise it is rescanned at its next row. Either way the scans evaluate our invariants again. */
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
