#include "planner/joins.h"

#include "settings.h"
#include "translate/functions.h"

#define MANY_COLUMNS 64
/* Setting up for a column costs what batches save on about so many rows. */
#define ROWS_PER_COLUMN 32

/* The server copies a build row at once, and the library value by value. */
static bool is_too_wide(const Plan *join, const Plan *inner, double rows) {
    int columns = list_length(join->targetlist);

    return list_length(inner->targetlist) > MANY_COLUMNS ||
           (columns > MANY_COLUMNS && rows < ROWS_PER_COLUMN * columns);
}

static bool has_native_keys(const HashJoin *join) {
    ListCell *operator_id, *collation;
    NativeFunction native;

    forboth (operator_id, join->hashoperators, collation, join->hashcollations)
        if (!find_native_equality(lfirst_oid(operator_id), lfirst_oid(collation), &native))
            return false;
    return true;
}

static bool is_never(Node *expression pg_attribute_unused()) {
    return false;
}

const char *join_refusal(const Surroundings *around, const HashJoin *join, double share, JoinOptions *options) {
    const Plan *plan = &join->join.plan;
    const Plan *outer = outerPlan(plan), *inner = outerPlan(innerPlan(plan));
    double rows = inner->plan_rows + Max(outer->plan_rows, plan->plan_rows) * share;

    if (!setting_enabled)
        return "heapscan.enabled is off";
    if (is_small(rows, plan->startup_cost + (plan->total_cost - plan->startup_cost) * share))
        return "it is expected to be too small for heapscan.min_pages";
    if (setting_adaptive && is_too_wide(plan, inner, rows))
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
