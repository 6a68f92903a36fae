/*
 * A merge join and a hash join stop at different places when a side runs out, and so differ in what they evaluate. Both
 * sides and the keys must therefore be unable to fail.
 */
#include "planner/merges.h"

#include "miscadmin.h"

#include "plan/join_kinds.h"
#include "planner/joins.h"
#include "translate/columns.h"
#include "translate/harmless.h"

/* If the table is full after all, both sides are sorted by these. */
static bool has_plain_keys(const MergeJoin *merge) {
    ListCell *cell;

    foreach (cell, merge->mergeclauses) {
        const OpExpr *clause = lfirst_node(OpExpr, cell);

        if (!is_column(linitial(clause->args)) || !is_column(lsecond(clause->args)))
            return false;
    }
    return true;
}

static bool can_flip(JoinType type) {
    return type == JOIN_INNER || type == JOIN_LEFT || type == JOIN_RIGHT || type == JOIN_FULL;
}

static Join flipped(Join join) {
    join.jointype = join.jointype == JOIN_LEFT ? JOIN_RIGHT : join.jointype == JOIN_RIGHT ? JOIN_LEFT : join.jointype;
    join.inner_unique = false;
    join.joinqual = (List *)swap_sides((Node *)join.joinqual, NULL);
    join.plan.qual = (List *)swap_sides((Node *)join.plan.qual, NULL);
    join.plan.targetlist = (List *)swap_sides((Node *)join.plan.targetlist, NULL);
    return join;
}

static HashJoin *make_hash_join(const MergeJoin *merge, Plan *outer, Plan *inner, bool is_flipped) {
    if (!is_flipped)
        return hash_join_for(merge->join, merge->mergeclauses, outer, inner);

    List *clauses = commute((List *)swap_sides((Node *)merge->mergeclauses, NULL));

    return hash_join_for(flipped(merge->join), clauses, inner, outer);
}

/* One that comes in order by itself may be left early, and is then cheaper to merge. */
static bool is_read_whole(const MergeJoin *merge, const Plan *side) {
    return without_sorting(side) != side || merge->join.plan.total_cost >= side->total_cost;
}

static const char *merge_refusal(const Surroundings *around, const MergeJoin *merge, const Plan *outer,
                                 const Plan *inner) {
    const Join *join = &merge->join;

    if ((outer == outerPlan(merge) && inner == innerPlan(merge)) || !is_read_whole(merge, outerPlan(merge)) ||
        !is_read_whole(merge, innerPlan(merge)))
        return "its sides are not sorted only for it";
    if (!has_plain_keys(merge))
        return "a key is computed";
    if (!can_hash(merge->mergeclauses))
        return "a key cannot be compared exactly";
    if (!is_harmless(merge->mergeclauses) || (kind_of_join(join).stops_at_match && !is_harmless(join->joinqual)) ||
        input_may_fail(around, outer) || input_may_fail(around, inner))
        return "it may stop before a row that would fail";
    return NULL;
}

HashJoin *as_hash_join(const Surroundings *around, const MergeJoin *merge, bool *is_flipped, const char **refusal) {
    Plan *outer = without_sorting(outerPlan(merge)), *inner = without_sorting(innerPlan(merge));

    *is_flipped = can_flip(merge->join.jointype) && table_bytes(outer) < table_bytes(inner);
    *refusal = merge_refusal(around, merge, outer, inner);
    if (*refusal == NULL && table_bytes(*is_flipped ? outer : inner) > get_hash_memory_limit())
        *refusal = "its table is not expected to fit the hash memory";
    return *refusal == NULL ? make_hash_join(merge, outer, inner, *is_flipped) : NULL;
}
