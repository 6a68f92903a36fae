#include "planner/order.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "aggregate/functions.h"
#include "plan/join_kinds.h"
#include "translate/harmless.h"

/* A sum of these may overflow on its way in one order only. Of equal bounds, an intersection keeps the first. */
static bool has_telling_steps(const Aggref *call) {
    if (call->aggtype == CASHOID || call->aggtype == INTERVALOID)
        return !is_extreme(call->aggfnoid);
    return call->aggfnoid == F_RANGE_INTERSECT_AGG_ANYRANGE || call->aggfnoid == F_RANGE_INTERSECT_AGG_ANYMULTIRANGE;
}

/* A built-in aggregate that parallel workers can share gives one result in any order, unless it collects or rounds. */
bool ignores_order(const Aggref *call) {
    Oid function = call->aggfnoid;

    if (function == F_ARRAY_AGG_ANYNONARRAY || function == F_ARRAY_AGG_ANYARRAY || function == F_STRING_AGG_TEXT_TEXT ||
        function == F_STRING_AGG_BYTEA_BYTEA || has_telling_steps(call) || !is_original_aggregate(function))
        return false;
#if PG_VERSION_NUM >= 160000
    if (function == F_ANY_VALUE)
        return false;
#endif
    return OidIsValid(combine_function_of(function));
}

/* A sum of floats is rounded at each row. So are their average, their variance and their correlation. */
bool rounds(const Aggref *call) {
    return call->aggfnoid == F_SUM_FLOAT4 || call->aggfnoid == F_SUM_FLOAT8 || call->aggtranstype == FLOAT8ARRAYOID;
}

/* Whether two values of an expression can be equal and yet look different, as 1.0 and 1.00 do. */
static bool has_visible_ties(const Node *expression) {
    int32 modifier = exprTypmod(expression);
    Oid type = getBaseTypeAndTypmod(exprType(expression), &modifier);
    Oid collation = exprCollation(expression);

    if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
        return true;
    if (type == NUMERICOID || type == BPCHAROID)
        return modifier < 0;
    if (type == FLOAT4OID || type == FLOAT8OID || type == JSONBOID)
        return true;
    if (get_typbyval(type) || type == VARCHAROID || glue_type(type) != HEAPSCAN_TYPE_OTHER)
        return false;

    Oid equality = lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr;

    return !OidIsValid(equality) || key_type_of(equality, collation) == HEAPSCAN_TYPE_OTHER;
}

static TypeCacheEntry *order_of_type(const void *expression) {
    return lookup_type_cache(exprType(expression), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
}

List *append_sort_key(List *keys, Expr *key, Oid sort_operator) {
    TypeCacheEntry *order = order_of_type(key);

    return sort_operator == order->lt_opr || sort_operator == order->gt_opr ? lappend(keys, key) : keys;
}

static bool include_primary_key(const Surroundings *around, const Plan *plan, List *keys) {
    Bitmapset *columns = NULL;
    Oid constraint;
    ListCell *cell;

    keys = (List *)substitute_outputs((Node *)keys, plan);
    if (IsA(plan, Result) && passes_rows_through(plan))
        return include_primary_key(around, plan->lefttree, keys);
    if (!is_batch_scan(plan) && !is_batch_index_scan(plan))
        return false;

    int table = ((const Scan *)plan)->scanrelid;

    foreach (cell, keys) {
        const Var *column = (Var *)without_relabeling(lfirst(cell));
        Oid collation = exprCollation(lfirst(cell));

        /* What is unique as a text need not be so as a citext. */
        if (IsA(column, Var) && column->varno == table &&
            order_of_type(column)->lt_opr == order_of_type(lfirst(cell))->lt_opr &&
            (!OidIsValid(collation) || get_collation_isdeterministic(collation)))
            columns = bms_add_member(columns, number_in_index(column));
    }

    Bitmapset *primary = get_primary_key_attnos(rt_fetch(table, around->statement->rtable)->relid, false, &constraint);

    return primary != NULL && bms_is_subset(primary, columns);
}

bool are_ties_alike(const Surroundings *around, const Plan *plan, List *keys, List *shown) {
    ListCell *cell;

    foreach (cell, shown)
        if (!IsA(lfirst(cell), Const) && (!list_member(keys, lfirst(cell)) || has_visible_ties(lfirst(cell))))
            return include_primary_key(around, plan, keys);
    return true;
}

bool call_shows_ties(const Surroundings *around, const Aggref *call, const Plan *input, bool loses_sort) {
    List *keys = NIL;
    ListCell *cell;

    /* It sorts for itself. A percentile of floats may show either zero, as an extreme may. */
    if (call->aggkind != AGGKIND_NORMAL) {
        Node *sorted = (Node *)first_argument(call);
        bool is_float = exprType(sorted) == FLOAT4OID || exprType(sorted) == FLOAT8OID;

        return call->aggkind == AGGKIND_ORDERED_SET && loses_sort && !is_float && has_visible_ties(sorted);
    }
    foreach (cell, call->aggdistinct != NIL ? call->aggdistinct : call->aggorder)
        keys = append_sort_key(keys, get_sortgroupclause_tle(lfirst(cell), call->args)->expr,
                               lfirst_node(SortGroupClause, cell)->sortop);
    return call->aggfnoid != F_COUNT_ANY && !are_ties_alike(around, input, keys, arguments_of(call));
}

/* A group shows the columns of its first row, and the last of its equal extremes. */
static bool keeps_a_tie(Node *node, void *context) {
    if (node == NULL)
        return false;
    if (IsA(node, Aggref))
        return is_extreme(((Aggref *)node)->aggfnoid) && has_visible_ties((Node *)first_argument((Aggref *)node));
    return IsA(node, Var) ? has_visible_ties(node) : expression_tree_walker(node, keeps_a_tie, context);
}

bool shows_ties(const Plan *aggregate) {
    return keeps_a_tie((Node *)list_make2(aggregate->targetlist, aggregate->qual), NULL);
}

static bool is_free_of_order(const Aggref *call) {
    /* Of equal values, a DISTINCT call takes any one. */
    if (call->aggdistinct != NIL && call->aggfnoid != F_COUNT_ANY && has_visible_ties((Node *)first_argument(call)))
        return false;
    return call->aggkind == AGGKIND_NORMAL && call->aggorder == NIL && ignores_order(call) && !rounds(call);
}

static OrderUse use_in_aggregate(const Plan *plan) {
    const Agg *aggregate = as_aggregate(plan);
    bool needs_keys = aggregate->aggstrategy == AGG_SORTED;
    ListCell *cell;

    /* DISTINCT ON keeps the first row of each group. */
    if (aggregate->groupingSets != NIL || (IsA(plan, Unique) && list_length(plan->targetlist) > aggregate->numCols))
        return ORDER_SHOWS;
    foreach (cell, calls_of(aggregate)) {
        if (!is_free_of_order(lfirst(cell)))
            return ORDER_SHOWS;
        needs_keys |= is_presorted(lfirst(cell));
    }
    if (shows_ties(plan))
        return ORDER_SHOWS;
    return needs_keys ? ORDER_OF_KEYS : ORDER_FREE;
}

/* Where a search ends at a match, the order decides for which pairs the quals are evaluated. */
static bool evaluates_all_or_harmless(const Join *join) {
    JoinKind kind = kind_of_join(join);

    return (!kind.stops_at_match && !kind.takes_inner_once) || is_harmless(join->joinqual);
}

/* A hash join with an empty table ends after one outer row. Their order then decides whether a failing one is met. */
static bool is_first_row_like_any(const Surroundings *around, const Join *join) {
    JoinKind kind = kind_of_join(join);

    if (kind.takes_inner_once && !is_harmless(join->joinqual))
        return false;
    return kind.fills_outer || kind.fills_inner || !input_may_fail(around, outerPlan(join));
}

OrderUse use_of_outer_order(const Surroundings *around, const Plan *plan, OrderUse own) {
    OrderUse passed = own == ORDER_FREE ? ORDER_FREE : ORDER_SHOWS;

    if (around->has_effects)
        return ORDER_SHOWS;
    switch (nodeTag(plan)) {
    case T_Agg:
    case T_Group:
    case T_Unique:
        return use_in_aggregate(plan);
    case T_Sort:
        return own != ORDER_SHOWS ? ORDER_FREE : ORDER_SHOWS;
    case T_HashJoin:
        return passed == ORDER_FREE && is_first_row_like_any(around, (const Join *)plan) ? ORDER_FREE : ORDER_SHOWS;
    case T_NestLoop:
    case T_Append:
    case T_Gather:
    case T_Hash:
    case T_ProjectSet:
    case T_Result:
    case T_SubqueryScan:
        return passed;
    default:
        return ORDER_SHOWS;
    }
}

OrderUse use_of_inner_order(const Plan *plan, OrderUse own) {
    bool is_free = own == ORDER_FREE && IsA(plan, HashJoin) && evaluates_all_or_harmless((const Join *)plan);

    return is_free ? ORDER_FREE : ORDER_SHOWS;
}

bool forget_presorting(Node *node, void *context) {
#if PG_VERSION_NUM >= 160000
    if (node != NULL && IsA(node, Aggref))
        ((Aggref *)node)->aggpresorted = false;
#endif
    return expression_tree_walker(node, forget_presorting, context);
}

bool may_fail_for_a_row(const Surroundings *around, const Plan *aggregate) {
    List *calls = calls_of(as_aggregate(aggregate));
    ListCell *cell;

    foreach (cell, calls)
        if (call_may_fail(lfirst(cell), calls))
            return true;
    return input_may_fail(around, aggregate->lefttree);
}
