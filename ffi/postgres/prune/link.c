/*
 * The way down passes only nodes that would not notice a missing row: they keep none for later, count none, and
 * evaluate nothing for it that could fail.
 */
#include "prune/link.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "prune/join_keys.h"
#include "prune/observer.h"
#include "prune/top_n.h"
#include "translate/harmless.h"

/* A way down from the node that wants rows dropped. Its expressions are over the outputs of the node that it has come
 * to. */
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
    JoinType type = join->join.jointype;

    return (type == JOIN_INNER || type == JOIN_SEMI || type == JOIN_LEFT || type == JOIN_ANTI) &&
           is_harmless(
               list_make4(join->hashclauses, join->join.joinqual, join->join.plan.qual, join->join.plan.targetlist));
}

/* Appends each way that ends at a scan. */
static List *follow(List *ends, PushdownPath above, PlanState *node) {
    const Plan *plan = node->plan;
    bool is_join = IsA(plan, HashJoin) && can_pass((const HashJoin *)plan);

    if (!is_join && pipeline_of(node) == NULL && !passes_rows_through(plan))
        return ends;

    PushdownPath path = path_below(above, plan);

    if (path.keys == NIL || reads_inner_side((Node *)path.guards, NULL))
        return ends;
    if (pipeline_of(node) != NULL) {
        path.pipeline = pipeline_of(node);
        path.guards = add_guards(path.guards, plan->targetlist);
        return lappend(ends, memcpy(palloc(sizeof(PushdownPath)), &path, sizeof(PushdownPath)));
    }
    if (is_join)
        path.joins = lappend(list_copy(path.joins), node);
    if (!IsA(node, AppendState))
        return follow(ends, path, outerPlanState(node));
    for (int i = 0; i < ((AppendState *)node)->as_nplans; i++)
        ends = follow(ends, path, ((AppendState *)node)->appendplans[i]);
    return ends;
}

static void attach(const PushdownPath *path, Pruner *pruner) {
    Pruning *pruning = palloc0(sizeof(Pruning));

    *pruning = (Pruning){.pruner = pruner, .keys = path->keys, .guards = path->guards, .joins = path->joins};
    if (pruner->start_sharing != NULL && !pruner->has_host && path->pipeline->node->plan->parallel_aware) {
        pruning->hosts_shared = true;
        pruner->has_host = true;
    }
    /* Nodes are linked from the top down, and their filters are tried in the order in which a row would meet them. */
    add_pruning(path->pipeline, pruning);
}

static void link_sort(SortState *sort) {
    const Sort *plan = (const Sort *)sort->ss.ps.plan;
    Var *key = makeVarFromTargetEntry(OUTER_VAR, list_nth(outerPlan(plan)->targetlist, plan->sortColIdx[0] - 1));
    List *ends =
        follow(NIL, (PushdownPath){.keys = list_make1(key), .numbers = list_make1_int(0)}, outerPlanState(sort));
    ListCell *cell;

    if (ends == NIL || !scan_options(((PushdownPath *)linitial(ends))->pipeline->node->plan).is_below_top_n ||
        !can_bound_sort(plan))
        return;

    Pruner *pruner = make_top_n_pruner(sort);

    foreach (cell, ends)
        attach(lfirst(cell), pruner);
}

static bool drops_unmatched_outer_rows(JoinType type) {
#if PG_VERSION_NUM >= 180000
    if (type == JOIN_RIGHT_SEMI)
        return true;
#endif
#if PG_VERSION_NUM >= 160000
    if (type == JOIN_RIGHT_ANTI)
        return true;
#endif
    return type == JOIN_INNER || type == JOIN_SEMI || type == JOIN_RIGHT;
}

static void link_join(HashJoinState *join) {
    const HashJoin *plan = (const HashJoin *)join->js.ps.plan;
    PushdownPath path = {.guards = add_guards(NIL, plan->hashkeys)};
    ListCell *cell;

    for (int key = 0; key < list_length(plan->hashkeys); key++) {
        if (can_filter_by_key(plan, key)) {
            path.keys = lappend(path.keys, list_nth(plan->hashkeys, key));
            path.numbers = lappend_int(path.numbers, key);
        } else if (!is_harmless_function(get_opcode(list_nth_oid(plan->hashoperators, key)),
                                         list_nth_oid(plan->hashcollations, key))) {
            return;
        }
    }

    List *ends = path.keys != NIL ? follow(NIL, path, outerPlanState(join)) : NIL;
    double outer_rows = 0;

    foreach (cell, ends)
        outer_rows += ((PushdownPath *)lfirst(cell))->pipeline->node->plan->plan_rows;
    if (ends == NIL)
        return;

    List *numbers = ((PushdownPath *)linitial(ends))->numbers;

    if (setting_adaptive && !is_worth_gathering(plan, numbers, outer_rows))
        return;

    Pruner *pruner = make_join_pruner(join, numbers);

    foreach (cell, ends)
        if (equal(((PushdownPath *)lfirst(cell))->numbers, numbers))
            attach(lfirst(cell), pruner);
}

/* A subplan that two expressions share is come to twice. */
void link_pruners(PlanState *node) {
    if (IsA(node, SortState) && !is_observed(outerPlanState(node)))
        link_sort((SortState *)node);
    else if (IsA(node, HashJoinState) && drops_unmatched_outer_rows(((const Join *)node->plan)->jointype) &&
             !is_observed(outerPlanState(innerPlanState(node))))
        link_join((HashJoinState *)node);
}
