#include "planner/unnest.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "glue/column_index.h"

/* The argument of a call of unnest that gives scalars; NULL for any other expression. */
static Expr *unnested_array(const Node *expression) {
    const FuncExpr *call = (const FuncExpr *)expression;

    if (!IsA(call, FuncExpr) || call->funcid != F_UNNEST_ANYARRAY || type_is_rowtype(call->funcresulttype))
        return NULL;
    return without_relabeling(linitial(call->args));
}

static Plan *rewrite_set_projection(Plan *plan) {
    Expr *call = NULL;
    ListCell *cell;

    foreach (cell, plan->targetlist) {
        Expr *output = lfirst_node(TargetEntry, cell)->expr;

        if (IsA(output, Var) || IsA(output, Const))
            continue;
        if (call != NULL)
            return plan;
        call = output;
    }

    const Var *array = call != NULL ? (Var *)unnested_array((Node *)call) : NULL;

    if (array == NULL || !IsA(array, Var))
        return plan;
    return make_unnest_plan(plan, call, NIL, (UnnestOptions){.array_column = array->varattno});
}

static bool has_only_the_element(const Plan *plan) {
    const Var *element =
        list_length(plan->targetlist) == 1 ? (Var *)linitial_node(TargetEntry, plan->targetlist)->expr : NULL;

    return plan->initPlan == NIL &&
           (plan->targetlist == NIL || (element != NULL && IsA(element, Var) && element->varattno == 1));
}

/* Restates an expression of the inner scan's over the loop's two sides. The scan's one output is its one column. */
static Node *as_joined(Node *node, void *loop) {
    ListCell *cell;

    foreach (cell, node != NULL && IsA(node, Param) && ((Param *)node)->paramkind == PARAM_EXEC
                       ? ((NestLoop *)loop)->nestParams
                       : NIL)
        if (lfirst_node(NestLoopParam, cell)->paramno == ((Param *)node)->paramid)
            return (Node *)lfirst_node(NestLoopParam, cell)->paramval;

    Node *copy = expression_tree_mutator(node, as_joined, loop);

    if (copy != NULL && IsA(copy, Var))
        ((Var *)copy)->varno = INNER_VAR;
    return copy;
}

static bool reads_whole_row(Node *node, void *context) {
    if (node != NULL && IsA(node, Var))
        return ((Var *)node)->varattno != 1;
    return expression_tree_walker(node, reads_whole_row, context);
}

/* The server's scan stores each array's elements first. With a Memoize above it, it runs the quals for fewer rows. */
static Plan *rewrite_loop(NestLoop *loop) {
    Plan *plan = &loop->join.plan, *inner = plan->righttree;
    const FunctionScan *scan = (FunctionScan *)(IsA(inner, Memoize) ? inner->lefttree : inner);
    bool fills_outer = loop->join.jointype == JOIN_LEFT;

    if (!IsA(scan, FunctionScan) || list_length(scan->functions) != 1 || scan->funcordinality ||
        (loop->join.jointype != JOIN_INNER && !fills_outer) || loop->join.inner_unique ||
        !has_only_the_element(inner) || !has_only_the_element(&scan->scan.plan))
        return plan;

    Node *call = as_joined(linitial_node(RangeTblFunction, scan->functions)->funcexpr, loop);
    const Var *array = (Var *)unnested_array(call);
    Node *own_quals = (Node *)scan->scan.plan.qual;
    List *conditions = list_concat((List *)as_joined(own_quals, loop), loop->join.joinqual);

    if (array == NULL || !IsA(array, Var) || (fills_outer && conditions != NIL))
        return plan;
    if (own_quals != NULL && (IsA(inner, Memoize) || inner->targetlist == NIL || contain_subplans(own_quals) ||
                              reads_whole_row(own_quals, NULL)))
        return plan;
    return make_unnest_plan(plan, NULL, conditions,
                            (UnnestOptions){.array_column = array->varattno, .fills_outer = fills_outer});
}

Plan *rewrite_unnest(Plan *plan) {
    return IsA(plan, NestLoop) ? rewrite_loop((NestLoop *)plan) : rewrite_set_projection(plan);
}
