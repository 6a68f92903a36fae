#include "planner/joins.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "settings.h"
#include "translate/functions.h"
#include "translate/harmless.h"

#define MANY_COLUMNS 64
/* Setting up for a column costs what batches save on about so many rows. */
#define ROWS_PER_COLUMN 32

/* The server copies a build row at once, and the library value by value. */
static bool is_too_wide(const Plan *join, int hashed_columns, double rows) {
    int columns = list_length(join->targetlist);

    return hashed_columns > MANY_COLUMNS || (columns > MANY_COLUMNS && rows < ROWS_PER_COLUMN * columns);
}

static bool has_native_keys(const HashJoin *join) {
    ListCell *operator_id, *collation;
    NativeFunction native;

    forboth (operator_id, join->hashoperators, collation, join->hashcollations)
        if (!find_native_equality(lfirst_oid(operator_id), lfirst_oid(collation), &native))
            return false;
    return true;
}

/* With this test, `input_calls` finds only the nodes that it does not know, such as those that lock or write. */
static bool is_never(Node *expression pg_attribute_unused()) {
    return false;
}

const char *size_refusal(const Plan *join, double outer_rows, double inner_rows, double share) {
    double rows = inner_rows + Max(outer_rows, join->plan_rows) * share;

    if (!setting_enabled)
        return "heapscan.enabled is off";
    if (is_small(rows, join->startup_cost + (join->total_cost - join->startup_cost) * share))
        return "it is expected to be too small for heapscan.min_pages";
    return NULL;
}

const char *join_refusal(const Surroundings *around, const HashJoin *join, double share, JoinOptions *options) {
    const Plan *plan = &join->join.plan;
    const Plan *outer = outerPlan(plan), *inner = outerPlan(innerPlan(plan));
    double rows = inner->plan_rows + Max(outer->plan_rows, plan->plan_rows) * share;
    const char *refusal = size_refusal(plan, outer->plan_rows, inner->plan_rows, share);

    if (refusal != NULL)
        return refusal;
    if (setting_adaptive && is_too_wide(plan, is_loop(options) ? 0 : list_length(inner->targetlist), rows))
        return "its rows have too many columns";
    if (!has_native_keys(join))
        return "a key cannot be compared exactly";
    /* The server evaluates a key again for each pair that it compares. */
    if (around->has_effects && may_be_volatile((Node *)join->hashclauses))
        return "a key may call volatile functions";
    /* A rescan reads that side again only after a spill, and our table would be full at another row, or never. */
    if (input_may_be_volatile(around, inner))
        return "it hashes rows that call volatile functions";
    options->is_quiet = !around->has_effects && !input_calls(around, outer, is_never);
    return NULL;
}

bool can_hash(List *clauses) {
    NativeFunction native;
    ListCell *cell;

    foreach (cell, clauses) {
        const OpExpr *clause = lfirst_node(OpExpr, cell);

        if (!op_hashjoinable(clause->opno, exprType(linitial(clause->args))) ||
            !OidIsValid(get_commutator(clause->opno)) ||
            !find_native_equality(clause->opno, clause->inputcollid, &native))
            return false;
    }
    return clauses != NIL && !has_denied_call(clauses);
}

List *commute(List *clauses) {
    ListCell *cell;

    foreach (cell, clauses) {
        OpExpr *clause = lfirst_node(OpExpr, cell);

        clause->opno = get_commutator(clause->opno);
        clause->opfuncid = get_opcode(clause->opno);
        clause->args = list_make2(lsecond(clause->args), linitial(clause->args));
    }
    return clauses;
}

static Hash *hash_above(Plan *input) {
    Hash *hash = makeNode(Hash);

    hash->plan.targetlist = outputs_passed_on(input);
    hash->plan.lefttree = input;
    hash->plan.startup_cost = input->total_cost;
    hash->plan.total_cost = input->total_cost;
    hash->plan.plan_rows = input->plan_rows;
    hash->plan.plan_width = input->plan_width;
    hash->plan.extParam = input->extParam;
    hash->plan.allParam = input->allParam;
    return hash;
}

HashJoin *hash_join_for(Join other, List *clauses, Plan *outer, Plan *inner) {
    HashJoin *join = makeNode(HashJoin);
    Hash *hash = hash_above(inner);
    ListCell *cell;

    join->join = other;
    NodeSetTag(join, T_HashJoin);
    outerPlan(join) = outer;
    innerPlan(join) = &hash->plan;
    join->hashclauses = clauses;
    foreach (cell, join->hashclauses) {
        const OpExpr *clause = lfirst_node(OpExpr, cell);

        join->hashoperators = lappend_oid(join->hashoperators, clause->opno);
        join->hashcollations = lappend_oid(join->hashcollations, clause->inputcollid);
        join->hashkeys = lappend(join->hashkeys, linitial(clause->args));
        hash->hashkeys = lappend(hash->hashkeys, swap_sides(lsecond(clause->args), NULL));
    }
    return join;
}
