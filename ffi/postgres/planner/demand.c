#include "planner/demand.h"

/* How much of its outer input a node is expected to read, if `share` of its own output is read. */
static double share_of_input(const Plan *plan, double share) {
    const Plan *input = plan->lefttree;

    switch (nodeTag(plan)) {
    case T_Limit:
        /* The planner has already worked the count and the offset into the node's cost. */
        return input->total_cost > input->startup_cost
                   ? (plan->total_cost - input->startup_cost) / (input->total_cost - input->startup_cost)
                   : 1;
    case T_Append:
    case T_HashJoin:
    case T_NestLoop:
    case T_Result:
    case T_SubqueryScan:
        return share;
    default:
        return 1;
    }
}

static ReadExtent extent_of_outer(const Plan *plan, ReadExtent extent) {
    switch (nodeTag(plan)) {
    case T_Hash:
    case T_ModifyTable:
    case T_Sort:
        return EXTENT_END;
    case T_Agg:
        return ((const Agg *)plan)->aggstrategy == AGG_PLAIN || ((const Agg *)plan)->aggstrategy == AGG_HASHED
                   ? EXTENT_END
                   : extent;
    case T_Limit:
        return ((const Limit *)plan)->limitCount ? EXTENT_UNKNOWN : extent;
    case T_MergeJoin:
        return EXTENT_UNKNOWN;
    case T_SetOp:
        return ((const SetOp *)plan)->strategy == SETOP_SORTED ? EXTENT_UNKNOWN : extent;
    case T_WindowAgg:
        return ((const WindowAgg *)plan)->runCondition != NIL ? EXTENT_UNKNOWN : extent;
    default:
        return extent;
    }
}

static ReadExtent extent_of_inner(const Plan *plan, ReadExtent extent) {
    if (!IsA(plan, NestLoop))
        return extent_of_outer(plan, extent);

    const Join *join = (const Join *)plan;
    bool stops_at_match = join->jointype == JOIN_SEMI || join->jointype == JOIN_ANTI || join->inner_unique;

    return stops_at_match ? EXTENT_UNKNOWN : extent;
}

/* Any node that is not listed may leave rows unread. A hash join does if it finds its table empty, for example. */
static ReadExtent sure_extent_of_outer(const Plan *plan, ReadExtent extent) {
    switch (nodeTag(plan)) {
    case T_Agg:
    case T_Append:
    case T_Gather:
    case T_GatherMerge:
    case T_Group:
    case T_Hash:
    case T_IncrementalSort:
    case T_Limit:
    case T_Material:
    case T_MergeAppend:
    case T_ModifyTable:
    case T_NestLoop:
    case T_ProjectSet:
    case T_Result:
    case T_Sort:
    case T_SubqueryScan:
    case T_Unique:
    case T_WindowAgg:
        return extent_of_outer(plan, extent);
    default:
        return EXTENT_UNKNOWN;
    }
}

static bool passes_place_on(const Plan *plan) {
    return IsA(plan, Append) || IsA(plan, Limit) || IsA(plan, LockRows) || IsA(plan, ModifyTable) ||
           IsA(plan, Result) || IsA(plan, SubqueryScan);
}

/* A Limit's bound reaches no Sort below a node that reads all of its input. */
Demand demand_on_outer(const Plan *plan, Demand demand, OrderUse order_of_input) {
    return (Demand){.share = share_of_input(plan, demand.share),
                    .extent = extent_of_outer(plan, demand.extent),
                    .sure_extent = sure_extent_of_outer(plan, demand.sure_extent),
                    .is_limited = IsA(plan, Limit) || (demand.is_limited && !IsA(plan, Sort) && !IsA(plan, Agg)),
                    .is_top_n = IsA(plan, Sort) ? demand.is_limited : demand.is_top_n,
                    .order = order_of_input,
                    .aggregate = groups_rows(plan) ? plan : demand.aggregate,
                    .needs_place = demand.needs_place && passes_place_on(plan)};
}

Demand demand_on_inner(const Plan *plan, Demand demand) {
    return (Demand){.share = 1,
                    .extent = extent_of_inner(plan, demand.extent),
                    .sure_extent = IsA(plan, NestLoop) ? extent_of_inner(plan, demand.sure_extent) : EXTENT_UNKNOWN,
                    .order = use_of_inner_order(plan, demand.order),
                    .aggregate = demand.aggregate,
                    .needs_place = IsA(plan, MergeJoin) && !((const MergeJoin *)plan)->skip_mark_restore};
}
