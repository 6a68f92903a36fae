/*
 * Without its Sort, an aggregate takes a group's rows in the scan's order, and before anyone has asked for the group.
 * The first must not show in a result. The second must not show in an error, which aggregate/deferred.h sees to.
 */
#include "planner/sorted.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "aggregate/functions.h"
#include "translate/harmless.h"

bool input_calls(const Plan *plan, bool (*test)(Node *)) {
    List *quals = is_batch_scan(plan) ? scan_quals(plan) : plan->qual;
    ListCell *cell;

    foreach (cell, inputs_of(plan))
        if (input_calls(lfirst(cell), test))
            return true;
    return test((Node *)list_make2(quals, plan->targetlist));
}

/* A built-in aggregate that parallel workers can share gives one result in any order, unless it collects or rounds. */
static bool ignores_order(const Aggref *call) {
    Oid function = call->aggfnoid;

    if (function == F_ARRAY_AGG_ANYNONARRAY || function == F_ARRAY_AGG_ANYARRAY || function == F_STRING_AGG_TEXT_TEXT ||
        function == F_STRING_AGG_BYTEA_BYTEA || !is_original_aggregate(function))
        return false;
#if PG_VERSION_NUM >= 160000
    if (function == F_ANY_VALUE)
        return false;
#endif
    return OidIsValid(combine_function_of(function));
}

/* A sum of floats is rounded at each row. So are their average, their variance and their correlation. */
static bool rounds(const Aggref *call) {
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
    if (type == FLOAT4OID || type == FLOAT8OID)
        return true;
    return !get_typbyval(type) && glue_type(type) == HEAPSCAN_TYPE_OTHER;
}

static bool is_extreme(const Aggref *call) {
    HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(call->aggfnoid));
    bool has_order = OidIsValid(((Form_pg_aggregate)GETSTRUCT(row))->aggsortop);

    ReleaseSysCache(row);
    return has_order;
}

/* A group shows the columns of its first row, and the last of its equal extremes. */
static bool shows_ties(Node *node, void *context) {
    if (node == NULL)
        return false;
    if (IsA(node, Aggref))
        return is_extreme((Aggref *)node) && has_visible_ties((Node *)first_argument((Aggref *)node));
    return IsA(node, Var) ? has_visible_ties(node) : expression_tree_walker(node, shows_ties, context);
}

/* Whether the Sort below the aggregate puts a group's rows in the order of this DISTINCT call's values. */
static bool is_presorted(const Aggref *call pg_attribute_unused()) {
#if PG_VERSION_NUM >= 160000
    return call->aggpresorted;
#else
    return false;
#endif
}

static bool starts_with_keys(const Sort *sort, const Agg *aggregate) {
    Bitmapset *keys = NULL, *leading = NULL;

    for (int i = 0; i < aggregate->numCols && i < sort->numCols; i++) {
        keys = bms_add_member(keys, aggregate->grpColIdx[i]);
        leading = bms_add_member(leading, sort->sortColIdx[i]);
    }
    return sort->numCols >= aggregate->numCols && bms_equal(keys, leading);
}

/* What the scan computes for the Sort is a column here, and fails for any row as it would there. */
static bool may_fail(const Aggref *call, List *calls) {
    const NativeAggregate *native = shared_native_aggregate(call, calls);

    return native == NULL || native->may_overflow || !is_harmless(list_make2(call->args, call->aggfilter));
}

static bool has_parameters(Node *node, void *context) {
    if (node == NULL)
        return false;
    if (IsA(node, SubPlan) || (IsA(node, Param) && ((Param *)node)->paramkind == PARAM_EXEC))
        return true;
    return expression_tree_walker(node, has_parameters, context);
}

const char *sort_refusal(const Plan *plan, List *calls, AggregateChoices *choices) {
    const Agg *aggregate = choices->aggregate;
    const Sort *sort = choices->sort;
    /* Processes that share a scan get its rows by chance, so the server's own sums differ from run to run. */
    bool is_order_by_chance = sort->plan.lefttree->parallel_aware;
    bool orders_within_groups = sort->numCols > aggregate->numCols;
    bool is_sorted_for_call = false, can_fail = false;
    ListCell *cell;

    foreach (cell, calls) {
        const Aggref *call = lfirst(cell);

        if (!ignores_order(call) || (rounds(call) && !is_order_by_chance) || contain_volatile_functions((Node *)call))
            return "a call may depend on the order of the sort below it";
        is_sorted_for_call |= is_presorted(call);
        can_fail |= may_fail(call, calls);
    }
    /* DISTINCT ON keeps the first row of each group, and a subquery may have sorted for reasons of its own. */
    if (!starts_with_keys(sort, aggregate) || (orders_within_groups && !is_sorted_for_call) ||
        (IsA(plan, Unique) && list_length(plan->targetlist) > aggregate->numCols) || sort->plan.initPlan != NIL)
        return "the sort below it is for more than its groups";
    if (orders_within_groups && shows_ties((Node *)list_make2(plan->targetlist, plan->qual), NULL))
        return "a call may depend on the order of the sort below it";

    /* The server makes those calls for all rows, and for the earlier groups, before a group fails. */
    bool has_volatile_calls = input_calls(sort->plan.lefttree, contain_volatile_functions) ||
                              contain_volatile_functions((Node *)list_make2(plan->targetlist, plan->qual));

    if (can_fail && has_volatile_calls && !has_groups(*choices))
        return "a call may depend on the order of the sort below it";
    if (!can_fail || !has_groups(*choices))
        choices->reach = REACH_END;
    else if (has_volatile_calls)
        choices->reach = REACH_UNKNOWN;
    choices->calls_are_stable = contain_mutable_functions((Node *)calls);
    choices->calls_have_parameters = has_parameters((Node *)calls, NULL);
    return NULL;
}
