/*
 * Without its Sort, an aggregate takes a group's rows in the scan's order, and before anyone has asked for the group.
 * The first must not show in a result. The second must not show in an error, which aggregate/deferred.h sees to.
 */
#include "planner/sorted.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "aggregate/functions.h"
#include "planner/order.h"
#include "translate/harmless.h"

static bool is_among(AttrNumber column, const AttrNumber *columns, int count) {
    for (int i = 0; i < count; i++)
        if (columns[i] == column)
            return true;
    return false;
}

/* Where the clocks jump, two local times equal one timestamptz. Only such a comparison is not immutable. */
bool fixed_keys_may_differ(const Surroundings *around, const Agg *aggregate, const Sort *sort, const Plan *input) {
    for (int i = 0; aggregate->aggstrategy == AGG_SORTED && i < aggregate->numCols; i++) {
        AttrNumber key = aggregate->grpColIdx[i];
        Oid type = getBaseType(exprType((Node *)list_nth_node(TargetEntry, input->targetlist, key - 1)->expr));

        if ((type == DATEOID || type == TIMESTAMPOID) &&
            (sort == NULL || !is_among(key, sort->sortColIdx, sort->numCols)))
            return input_calls(around, input, contain_mutable_functions);
    }
    return false;
}

/* Any key that it leaves out is fixed by the quals. */
static bool starts_with_keys(const Sort *sort, const Agg *aggregate) {
    for (int i = 0; i < aggregate->numCols && i < sort->numCols; i++)
        if (!is_among(sort->sortColIdx[i], aggregate->grpColIdx, aggregate->numCols))
            return false;
    return true;
}

const char *sort_refusal(const Surroundings *around, const Plan *plan, List *calls, AggregateOptions *options) {
    const Agg *aggregate = options->aggregate;
    const Sort *sort = options->sort;
    /* Processes that share a scan get its rows by chance, so the server's own sums differ from run to run. */
    bool is_order_by_chance = sort->plan.lefttree->parallel_aware;
    bool orders_within_groups = sort->numCols > aggregate->numCols;
    bool is_sorted_for_call = false, can_fail = false;
    ListCell *cell;

    foreach (cell, calls) {
        const Aggref *call = lfirst(cell);
        bool sorts_anew = has_own_order(call) && shared_native_aggregate(call, calls) == NULL;

        if ((!sorts_anew && (!ignores_order(call) || (rounds(call) && !is_order_by_chance))) ||
            (around->has_effects && may_be_volatile((Node *)call)))
            return "a call may depend on the order of the sort below it";
        options->calls_round |= !sorts_anew && rounds(call);
        is_sorted_for_call |= is_presorted(call);
        can_fail |= call_may_fail(call, calls);
    }
    /* DISTINCT ON keeps the first row of each group, and a subquery may have sorted for reasons of its own. */
    if (!starts_with_keys(sort, aggregate) || (orders_within_groups && !is_sorted_for_call) ||
        (IsA(plan, Unique) && list_length(plan->targetlist) > aggregate->numCols) || sort->plan.initPlan != NIL)
        return "the sort below it is for more than its groups";
    if (orders_within_groups && shows_ties(plan))
        return "a call may depend on the order of the sort below it";
    /* The server makes its volatile calls for all rows, and for the earlier groups, before a group fails. */
    if (can_fail && !has_groups(*options) && input_may_be_volatile(around, sort->plan.lefttree))
        return "a call may depend on the order of the sort below it";
    if (!can_fail || !has_groups(*options))
        options->extent = EXTENT_END;
    else if (around->has_effects)
        options->extent = EXTENT_UNKNOWN;
    options->calls_are_stable = may_follow_settings((Node *)calls);
    options->calls_have_parameters = has_parameters((Node *)calls, NULL);
    return NULL;
}
