#include "aggregate/server_plan.h"

#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

/* The node at the bottom. Of each row it passes on the columns that the aggregate reads, and NULL for the rest. */
typedef struct Feeder {
    CustomScanState node;
    Feed feed;
    int *columns; /* Ascending, from 0. */
    int column_count;
} Feeder;

static void begin(CustomScanState *node, EState *estate pg_attribute_unused(), int flags pg_attribute_unused()) {
    TupleTableSlot *slot = node->ss.ps.ps_ResultTupleSlot;

    memset(slot->tts_isnull, true, slot->tts_tupleDescriptor->natts);
}

static TupleTableSlot *execute(CustomScanState *node) {
    const Feeder *feeder = (Feeder *)node;
    TupleTableSlot *row = feeder->feed.next_row(feeder->feed.context);
    TupleTableSlot *slot = ExecClearTuple(node->ss.ps.ps_ResultTupleSlot);

    if (row == NULL)
        return slot;
    if (feeder->column_count > 0)
        slot_getsomeattrs(row, feeder->columns[feeder->column_count - 1] + 1);
    for (const int *column = feeder->columns; column < feeder->columns + feeder->column_count; column++) {
        slot->tts_values[*column] = row->tts_values[*column];
        slot->tts_isnull[*column] = row->tts_isnull[*column];
    }
    return ExecStoreVirtualTuple(slot);
}

static void do_nothing(CustomScanState *node pg_attribute_unused()) {
}

static const CustomExecMethods exec_methods = {.CustomName = "HeapBatchFeeder",
                                               .BeginCustomScan = begin,
                                               .ExecCustomScan = execute,
                                               .EndCustomScan = do_nothing,
                                               .ReScanCustomScan = do_nothing};

static Node *create_state(CustomScan *plan pg_attribute_unused()) {
    CustomScanState *node = (CustomScanState *)newNode(sizeof(Feeder), T_CustomScanState);

    node->methods = &exec_methods;
    return (Node *)node;
}

static const CustomScanMethods plan_methods = {.CustomName = "HeapBatchFeeder", .CreateCustomScanState = create_state};

static Plan *make_feeder(const Plan *input) {
    CustomScan *plan = makeNode(CustomScan);
    ListCell *cell;

    foreach (cell, input->targetlist) {
        Expr *column = (Expr *)makeVarFromTargetEntry(INDEX_VAR, lfirst(cell));

        plan->custom_scan_tlist =
            lappend(plan->custom_scan_tlist, makeTargetEntry(column, foreach_current_index(cell) + 1, NULL, false));
    }
    plan->scan.plan.targetlist = plan->custom_scan_tlist;
    plan->scan.plan.plan_width = input->plan_width;
    plan->methods = &plan_methods;
    return &plan->scan.plan;
}

static bool note_columns(Node *node, void *columns) {
    if (node != NULL && IsA(node, Var))
        *(Bitmapset **)columns = bms_add_member(*(Bitmapset **)columns, ((Var *)node)->varattno - 1);
    return expression_tree_walker(node, note_columns, columns);
}

/* A copy without HAVING, projection and subplans, which are the batch node's. */
static Agg *bare_aggregate(const Plan *plan, List *outputs) {
    Agg *aggregate = makeNode(Agg);

    *aggregate = *aggregate_choices(plan).aggregate;
    aggregate->plan.targetlist = outputs;
    aggregate->plan.qual = NIL;
    aggregate->plan.initPlan = NIL;
    aggregate->plan.lefttree = make_feeder(plan->lefttree);
    return aggregate;
}

AggState *start_replaced_aggregate(CustomScanState *node, Feed feed, int flags) {
    const Plan *plan = node->ss.ps.plan;
    MemoryContext caller = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);
    Agg *aggregate = bare_aggregate(plan, ((const CustomScan *)plan)->custom_scan_tlist);
    const Sort *replaced_sort = aggregate_choices(plan).sort;
    Bitmapset *columns = NULL;

    note_columns((Node *)aggregate->plan.targetlist, &columns);
    if (replaced_sort != NULL) {
        Sort *sort = makeNode(Sort);

        *sort = *replaced_sort;
        sort->plan.lefttree = aggregate->plan.lefttree;
        aggregate->plan.lefttree = &sort->plan;
        for (int i = 0; i < sort->numCols; i++)
            columns = bms_add_member(columns, sort->sortColIdx[i] - 1);
    }

    PlanState *state = ExecInitNode(&aggregate->plan, node->ss.ps.state, flags);
    Feeder *feeder = (Feeder *)outerPlanState(replaced_sort != NULL ? outerPlanState(state) : state);

    feeder->feed = feed;
    feeder->columns = palloc(bms_num_members(columns) * sizeof(int));
    for (int column = -1; (column = bms_next_member(columns, column)) >= 0;)
        feeder->columns[feeder->column_count++] = column;
    MemoryContextSwitchTo(caller);
    return castNode(AggState, state);
}

AggState *start_idle_aggregate(CustomScanState *node) {
    const Plan *plan = node->ss.ps.plan;
    MemoryContext caller = MemoryContextSwitchTo(node->ss.ps.state->es_query_cxt);
    Agg *aggregate = bare_aggregate(plan, ((const CustomScan *)plan)->custom_scan_tlist);

    aggregate->aggstrategy = AGG_PLAIN;
    aggregate->numCols = 0;

    PlanState *state = ExecInitNode(&aggregate->plan, node->ss.ps.state, 0);

    MemoryContextSwitchTo(caller);
    return castNode(AggState, state);
}

/* A node takes new rows if a parameter of its input has changed. Which one does not matter. */
void note_new_input(AggState *aggregate) {
    for (PlanState *below = outerPlanState(aggregate); below != NULL; below = outerPlanState(below))
        below->chgParam = bms_add_member(below->chgParam, 0);
}
