/*
 * The inner scan's filter becomes the first of the join's quals, with outer columns in place of its parameters. Each is
 * then evaluated for the same pairs, and in the same order, as in the server's loop.
 */
#include "planner/loops.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "plan/join_kinds.h"
#include "planner/joins.h"
#include "settings.h"
#include "translate/columns.h"
#include "translate/harmless.h"

typedef struct Restating {
    const NestLoop *loop;
    List *subplans;
    Plan *inner; /* A scan of the whole table. It gets another output for each column that is read. */
    bool hides_parameter;
} Restating;

const Plan *index_scan_of_loop(const NestLoop *loop) {
    const Plan *inner = innerPlan(loop);

    if (IsA(inner, Memoize) && inner->initPlan == NIL)
        inner = outerPlan(inner);
    return loop->nestParams != NIL && is_index_scan(inner) ? inner : NULL;
}

static Bitmapset *parameters_of(const NestLoop *loop) {
    Bitmapset *parameters = NULL;
    ListCell *cell;

    foreach (cell, loop->nestParams)
        parameters = bms_add_member(parameters, lfirst_node(NestLoopParam, cell)->paramno);
    return parameters;
}

static Var *inner_column(Plan *inner, Var *column) {
    ListCell *cell;

    foreach (cell, inner->targetlist)
        if (((Var *)lfirst_node(TargetEntry, cell)->expr)->varattno == column->varattno)
            return makeVarFromTargetEntry(INNER_VAR, lfirst(cell));
    inner->targetlist =
        lappend(inner->targetlist, makeTargetEntry((Expr *)column, list_length(inner->targetlist) + 1, NULL, false));
    return makeVarFromTargetEntry(INNER_VAR, llast(inner->targetlist));
}

/* From an expression over the table and the loop's parameters to one over the join's two sides. */
static Node *restate(Node *node, void *context) {
    Restating *restating = context;
    ListCell *cell;

    if (node == NULL)
        return NULL;
    if (IsA(node, Var))
        return (Node *)inner_column(restating->inner, (Var *)node);
    if (IsA(node, SubPlan)) {
        const Plan *subquery = list_nth(restating->subplans, ((SubPlan *)node)->plan_id - 1);

        restating->hides_parameter |= bms_overlap(subquery->extParam, parameters_of(restating->loop));
    }
    foreach (cell, IsA(node, Param) && ((Param *)node)->paramkind == PARAM_EXEC ? restating->loop->nestParams : NIL)
        if (lfirst_node(NestLoopParam, cell)->paramno == ((Param *)node)->paramid)
            return copyObjectImpl(lfirst_node(NestLoopParam, cell)->paramval);
    return expression_tree_mutator(node, restate, context);
}

static bool reads_outer_side(Node *node, void *context) {
    if (node != NULL && IsA(node, Var))
        return ((Var *)node)->varno == OUTER_VAR;
    return expression_tree_walker(node, reads_outer_side, context);
}

static bool are_columns(List *outputs) {
    ListCell *cell;

    foreach (cell, outputs)
        if (!IsA(lfirst_node(TargetEntry, cell)->expr, Var))
            return false;
    return true;
}

static Plan *scan_of_whole_table(IndexScanView view, const NestLoop *loop, IndexFacts facts) {
    SeqScan *scan = makeNode(SeqScan);
    Plan *plan = &scan->scan.plan;

    scan->scan = *view.scan;
    NodeSetTag(scan, T_SeqScan);
    plan->targetlist = list_copy(over_table(view, plan->targetlist));
    plan->qual = NIL;
    plan->extParam = bms_difference(plan->extParam, parameters_of(loop));
    plan->allParam = bms_difference(plan->allParam, parameters_of(loop));
    plan->plan_rows = facts.table_rows;
    plan->startup_cost = 0;
    plan->total_cost = facts.table_pages * seq_page_cost + facts.table_rows * cpu_tuple_cost;
    return plan;
}

/* Whether the index quals say only that each of the leading columns equals something. */
static bool are_equalities(IndexScanView view) {
    ListCell *cell;

    foreach (cell, view.index_quals) {
        const OpExpr *qual = lfirst(cell);

        if (!IsA(qual, OpExpr) || !op_mergejoinable(qual->opno, exprType(linitial(qual->args))) ||
            ((Var *)without_relabeling(linitial(qual->args)))->varattno != foreach_current_index(cell) + 1)
            return false;
    }
    return true;
}

/* Returns those conditions that compare with an outer column, over the two sides. The others go to the inner scan. */
static List *split_conditions(List *conditions, Restating *restating, LoopOptions *options) {
    List *clauses = NIL;
    ListCell *cell;

    foreach (cell, conditions) {
        OpExpr *condition = copyObjectImpl(lfirst(cell));
        Expr *value = (Expr *)restate(lsecond(condition->args), restating);

        if (!is_column(linitial(condition->args)))
            return NIL;
        if (is_column(value))
            clauses = lappend(clauses, restate((Node *)condition, restating));
        else if (!reads_outer_side((Node *)value, NULL) && is_harmless(condition))
            restating->inner->qual = lappend(restating->inner->qual, lfirst(cell));
        else
            return NIL;
        lsecond(condition->args) = value;
        options->conditions = lappend(options->conditions, condition);
    }
    return clauses;
}

/* A build meets rows that no lookup would. So it takes only the leading quals that can neither fail nor leak. */
static void filter_build(Plan *inner, List *quals, List *restated) {
    ListCell *cell, *other;

    forboth (cell, quals, other, restated) {
        if (!is_harmless(lfirst(cell)))
            return;
        if (!reads_outer_side(lfirst(other), NULL))
            inner->qual = lappend(inner->qual, lfirst(cell));
    }
}

static List *places_of_outputs(const Plan *inner, IndexScanView view) {
    List *places = NIL;
    ListCell *cell, *each;

    foreach (cell, inner->targetlist) {
        const Var *column = (Var *)lfirst_node(TargetEntry, cell)->expr;
        int place = column->varattno - 1;

        foreach (each, view.columns)
            if (((Var *)lfirst_node(TargetEntry, each)->expr)->varattno == column->varattno)
                place = foreach_current_index(each);
        places = lappend_int(places, place);
    }
    return places;
}

/* A hash table has an outer row's partners in another order than the index. */
static bool is_order_of_partners_hidden(const Join *join, bool is_order_free) {
    return kind_of_join(join).stops_at_match ? is_harmless(join->joinqual) : is_order_free;
}

static bool have_kernels(List *conditions) {
    ListCell *cell;

    foreach (cell, conditions) {
        Oid type = exprType(linitial(lfirst_node(OpExpr, cell)->args));

        if (!get_typbyval(type) && type != UUIDOID)
            return false;
    }
    return true;
}

/*
 * Memoize runs the inner side, with its filter, once for each key. We keep up with that if a key has one row and is
 * found by a kernel, or if a table that is soon built holds the filtered rows.
 */
static bool keeps_up_with_memoize(const NestLoop *loop, const Plan *inner, List *quals, bool is_unique,
                                  const LoopOptions *options) {
    bool builds_soon = options->may_build && inner->plan_rows <= outerPlan(loop)->plan_rows &&
                       table_bytes(inner) <= get_hash_memory_limit();

    if (!is_harmless(quals))
        return false;
    if (is_unique)
        return builds_soon || have_kernels(options->conditions);
    return builds_soon && !reads_outer_side((Node *)quals, NULL);
}

static const char *loop_refusal(const Surroundings *around, IndexScanView view, IndexFacts *facts) {
    const char *refusal = fetching_refusal(around, view, facts);

    if (refusal != NULL)
        return refusal;
    if (!are_equalities(view) || view.direction == BackwardScanDirection)
        return "its index is searched by more than equalities on its first columns";
    if (!are_columns(view.scan->plan.targetlist) || !are_columns(view.columns) || view.scan->plan.initPlan != NIL)
        return "its inner side computes columns";
    /* Memoize spares some calls. */
    if (around->has_effects && may_be_volatile((Node *)view.scan->plan.qual))
        return "its inner side may call volatile functions";
    return NULL;
}

HashJoin *loop_as_join(const Surroundings *around, const NestLoop *loop, bool is_order_free, LoopOptions *options,
                       const char **refusal) {
    IndexScanView view = view_of_index_scan(index_scan_of_loop(loop));
    IndexFacts facts;

    *refusal = loop_refusal(around, view, &facts);
    if (*refusal != NULL)
        return NULL;

    Plan *inner = scan_of_whole_table(view, loop, facts);
    Restating restating = {.loop = loop, .subplans = around->statement->subplans, .inner = inner};
    List *clauses = split_conditions(over_table(view, view.conditions), &restating, options);
    List *quals = over_table(view, view.scan->plan.qual);
    List *restated = (List *)restate((Node *)quals, &restating);
    Join join = loop->join;

    if (clauses == NIL)
        *refusal = "a key is computed";
    else if (restating.hides_parameter)
        *refusal = "a subquery of its inner side reads the outer row";
    else if (!can_hash(clauses))
        *refusal = "a key cannot be compared exactly";
    if (*refusal != NULL)
        return NULL;
    filter_build(inner, quals, restated);
    join.joinqual = list_concat_copy(restated, join.joinqual);

    bool is_unique = facts.unique_columns > 0 && list_length(view.conditions) >= facts.unique_columns;

    options->index = view.index;
    options->is_index_only = view.columns != NIL;
    options->columns = places_of_outputs(inner, view);
    options->may_build = !facts.is_computed && (is_unique || is_order_of_partners_hidden(&join, is_order_free));
    if (setting_adaptive && IsA(innerPlan(loop), Memoize) &&
        !keeps_up_with_memoize(loop, inner, restated, is_unique, options)) {
        *refusal = "its Memoize spares more than batches would";
        return NULL;
    }
    return hash_join_for(join, commute(clauses), outerPlan(loop), inner);
}
