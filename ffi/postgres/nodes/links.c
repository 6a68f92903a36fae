/*
 * The way down passes only nodes that would not notice a missing row: they keep none for later, count none, and
 * evaluate nothing for it that could fail.
 */
#include "nodes/links.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "nodes/aggregate_node.h"
#include "nodes/join_node.h"
#include "prune/observer.h"
#include "prune/top_n.h"
#include "settings.h"
#include "source/groups.h"
#include "translate/harmless.h"

/* A way down from the node that wants rows dropped. Its expressions are over the outputs of its last node. */
typedef struct PushdownPath {
    List *keys;
    List *numbers; /* Which of the first node's keys those are. */
    List *guards;
    List *joins;
    Pipeline *pipeline; /* Where it ends. The expressions are then over that one's columns. */
} PushdownPath;

static bool reads_inner_side(Node *node, void *context) {
    if (node != NULL && IsA(node, Var))
        return ((Var *)node)->varno == INNER_VAR;
    return expression_tree_walker(node, reads_inner_side, context);
}

/* Restates a way in terms of what a node reads. Keys from the inner side of a join stay behind. */
static PushdownPath path_below(PushdownPath above, const Plan *plan) {
    PushdownPath below = {.guards = (List *)substitute_outputs((Node *)above.guards, plan), .joins = above.joins};
    ListCell *cell;

    foreach (cell, above.keys) {
        Node *key = substitute_outputs(lfirst(cell), plan);

        if (reads_inner_side(key, NULL))
            continue;
        below.keys = lappend(below.keys, key);
        below.numbers = lappend_int(below.numbers, list_nth_int(above.numbers, foreach_current_index(cell)));
    }
    return below;
}

static List *add_guards(List *guards, List *expressions) {
    ListCell *cell;

    foreach (cell, expressions) {
        Expr *expression = IsA(lfirst(cell), TargetEntry) ? lfirst_node(TargetEntry, cell)->expr : lfirst(cell);

        if (!is_harmless(expression))
            guards = lappend(guards, expression);
    }
    return guards;
}

/* A join that returns its unmatched inner rows would return more of them. */
static bool can_pass(const HashJoin *join) {
    return !marks_inner_rows(kind_of_join(&join->join)) &&
           is_harmless(
               list_make4(join->hashclauses, join->join.joinqual, join->join.plan.qual, join->join.plan.targetlist));
}

static bool is_passable(PushdownPath path) {
    return path.keys != NIL && !reads_inner_side((Node *)path.guards, NULL);
}

static List *follow(List *ends, PushdownPath above, PlanState *node);

static List *follow_outer_side(List *ends, PushdownPath above, BatchJoin *join) {
    const HashJoin *replaced = join->joining.options.join;
    PushdownPath path = path_below(above, &replaced->join.plan);

    if (!can_pass(replaced) || !is_passable(path))
        return ends;
    /* A loop has no inner side that its first outer row would set off. */
    if (!is_loop(&join->joining.options))
        path.joins = lappend(list_copy(path.joins), &join->joining.has_built);
    return follow(ends, path, outerPlanState(join));
}

/* The pipeline that a node's rows come out of, if it can drop some. */
static Pipeline *prunable_pipeline(PlanState *node) {
    if (!is_batch_aggregate(node->plan))
        return pipeline_of(node);

    BatchAggregate *aggregate = (BatchAggregate *)node;

    return can_test_groups(&aggregate->aggregation) ? &aggregate->output : NULL;
}

/* Appends each way that ends at a pipeline, and goes as far down as it can. */
static List *follow(List *ends, PushdownPath above, PlanState *node) {
    const Plan *plan = node->plan;
    Pipeline *pipeline = prunable_pipeline(node);
    int count = list_length(ends);

    if (pipeline == NULL && !passes_rows_through(plan))
        return ends;
    if (is_batch_join(plan))
        ends = follow_outer_side(ends, above, (BatchJoin *)node);
    if (list_length(ends) > count)
        return ends;

    PushdownPath path = path_below(above, plan);

    if (pipeline != NULL) {
        path.pipeline = pipeline;
        path.guards = add_guards(path.guards, plan->targetlist);
        return lappend(ends, memcpy(palloc(sizeof(PushdownPath)), &path, sizeof(PushdownPath)));
    }
    if (!IsA(node, AppendState))
        return follow(ends, path, outerPlanState(node));
    for (int i = 0; i < ((AppendState *)node)->as_nplans; i++)
        ends = follow(ends, path, ((AppendState *)node)->appendplans[i]);
    return ends;
}

static Pruning *attach(const PushdownPath *path, Pruner *pruner) {
    Pruning *pruning = palloc0(sizeof(Pruning));

    *pruning = (Pruning){.pruner = pruner, .keys = path->keys, .guards = path->guards, .joins = path->joins};
    if (is_batch_aggregate(path->pipeline->node->plan))
        will_test_groups(path->pipeline, list_make2(path->keys, path->guards));
    /* Nodes are linked from the top down, and their filters are tried in the order in which a row would meet them. */
    add_pruning(path->pipeline, pruning);
    return pruning;
}

static void link_sort(SortState *sort) {
    const Sort *plan = (const Sort *)sort->ss.ps.plan;
    Var *key = makeVarFromTargetEntry(OUTER_VAR, list_nth(outerPlan(plan)->targetlist, plan->sortColIdx[0] - 1));
    List *ends =
        follow(NIL, (PushdownPath){.keys = list_make1(key), .numbers = list_make1_int(0)}, outerPlanState(sort));
    ListCell *cell;

    if (ends == NIL || !((PushdownPath *)linitial(ends))->pipeline->options.is_below_top_n || !can_bound_sort(plan))
        return;

    Pruner *pruner = make_top_n_pruner(sort);

    foreach (cell, ends)
        attach(lfirst(cell), pruner);
}

static bool gives_runs_to(const Pipeline *pipeline, const Side *side) {
    return pipeline->sink->is_drained == &side->is_drained;
}

static void link_join(Joining *join) {
    const HashJoin *plan = join->options.join;
    PushdownPath path = {.keys = plan->hashkeys, .guards = add_guards(NIL, plan->hashkeys)};
    double outer_rows = 0;
    ListCell *cell;

    if (join->kind.fills_outer || (is_loop(&join->options) && !join->options.loop.may_build) ||
        !can_filter_by_keys(plan))
        return;
    for (int key = 0; key < list_length(plan->hashkeys); key++)
        path.numbers = lappend_int(path.numbers, key);

    List *ends = follow(NIL, path, join->outer.child);

    if (ends == NIL)
        return;
    foreach (cell, ends)
        outer_rows += ((PushdownPath *)lfirst(cell))->pipeline->node->plan->plan_rows;

    List *numbers = ((PushdownPath *)linitial(ends))->numbers;

    if (setting_adaptive && !is_worth_filtering(plan, numbers, outer_rows))
        return;

    Pruner *pruner = use_key_filter(&join->key_filter, plan, numbers);

    foreach (cell, ends) {
        const PushdownPath *end = lfirst(cell);

        if (!equal(end->numbers, numbers))
            continue;

        /* Beside the filters of nodes above, it comes first and spares them rows. */
        bool is_alone =
            setting_adaptive && prunings_of(end->pipeline) == NIL && gives_runs_to(end->pipeline, &join->outer);

        attach(end, pruner)->is_needless = is_alone ? &join->probes_as_fast : NULL;
    }
}

/* A subplan that two expressions share is come to twice. */
void link_pruners(PlanState *node) {
    BatchJoin *join = is_batch_join(node->plan) && pipeline_of(node) != NULL ? (BatchJoin *)node : NULL;

    if (IsA(node, SortState) && !is_observed(outerPlanState(node)))
        link_sort((SortState *)node);
    if (join != NULL && !join->is_linked) {
        join->is_linked = true;
        link_join(&join->joining);
    }
}
