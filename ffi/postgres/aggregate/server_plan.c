#include "aggregate/server_plan.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"

/* The server's hash table starts with room for no more groups than this. */
#define FIRST_GROUPS 16

static bool note_columns(Node *node, void *columns) {
    if (node != NULL && IsA(node, Var))
        *(Bitmapset **)columns = bms_add_member(*(Bitmapset **)columns, ((Var *)node)->varattno - 1);
    return expression_tree_walker(node, note_columns, columns);
}

/* Below a Sort all columns are read, since the planner has left it no others. */
Bitmapset *columns_read(const Plan *plan, AggregateOptions options) {
    Bitmapset *columns = NULL;

    if (options.sort != NULL)
        return bms_add_range(NULL, 0, list_length(plan->lefttree->targetlist) - 1);
    note_columns((Node *)((const CustomScan *)plan)->custom_scan_tlist, &columns);
    for (int i = 0; i < options.aggregate->numCols; i++)
        columns = bms_add_member(columns, options.aggregate->grpColIdx[i] - 1);
    return columns;
}

static AttrNumber number_in_feeder(AttrNumber number_in_input, Bitmapset *columns) {
    return bms_member_index(columns, number_in_input - 1) + 1;
}

static AttrNumber *keys_in_feeder(const AttrNumber *keys, int count, Bitmapset *columns) {
    AttrNumber *numbers = palloc(count * sizeof(AttrNumber));

    for (int i = 0; i < count; i++)
        numbers[i] = number_in_feeder(keys[i], columns);
    return numbers;
}

static Node *refer_to_feeder(Node *node, void *columns) {
    Node *copy = expression_tree_mutator(node, refer_to_feeder, columns);

    if (copy != NULL && IsA(copy, Var))
        ((Var *)copy)->varattno = number_in_feeder(((Var *)copy)->varattno, columns);
    return copy;
}

/* A copy without HAVING, projection and subplans, which are the batch node's. */
static Agg *bare_aggregate(const Plan *plan, const Agg *replaced, Bitmapset *columns) {
    Agg *aggregate = makeNode(Agg);

    *aggregate = *replaced;
    aggregate->grpColIdx = keys_in_feeder(aggregate->grpColIdx, aggregate->numCols, columns);
    aggregate->plan.targetlist =
        (List *)refer_to_feeder((Node *)((const CustomScan *)plan)->custom_scan_tlist, columns);
    aggregate->plan.qual = NIL;
    aggregate->plan.initPlan = NIL;
    /* With only the columns that are read, a row is cheap to write to disk. */
    aggregate->plan.lefttree = make_feeder(plan->lefttree, columns, true);
    return aggregate;
}

static Plan *sort_above(Plan *feeder, const Sort *replaced) {
    Sort *sort = makeNode(Sort);

    *sort = *replaced;
    sort->plan.targetlist = feeder->targetlist;
    sort->plan.lefttree = feeder;
    return &sort->plan;
}

/*
 * The server makes a hash table for all the groups that it expects, up to the whole limit. Beside ours that would take
 * too much memory, and stay empty. It reads the estimate again when it spills, to choose the number of files.
 */
static PlanState *start_with_small_table(Agg *aggregate, EState *estate, int flags) {
    long expected_groups = aggregate->numGroups;

    aggregate->numGroups = Min(expected_groups, FIRST_GROUPS);

    PlanState *state = ExecInitNode(&aggregate->plan, estate, flags);

    aggregate->numGroups = expected_groups;
    return state;
}

AggState *start_replaced_aggregate(CustomScanState *node, AggregateOptions options, Feed feed, int flags) {
    const Plan *plan = node->ss.ps.plan;
    Bitmapset *columns = columns_read(plan, options);
    Agg *aggregate = bare_aggregate(plan, options.aggregate, columns);

    if (options.sort != NULL)
        aggregate->plan.lefttree = sort_above(aggregate->plan.lefttree, options.sort);

    PlanState *state = start_with_small_table(aggregate, node->ss.ps.state, flags);

    connect_feeder(outerPlanState(options.sort != NULL ? outerPlanState(state) : state), feed);
    return castNode(AggState, state);
}
