#include "planner/aggregates.h"

#include "access/table.h"
#include "catalog/pg_aggregate.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "aggregate/operands.h"
#include "planner/order.h"
#include "planner/sorted.h"
#include "settings.h"
#include "translate/harmless.h"

/* In the units of `is_worth_batching`. */
#define PLACING_COST 3
/* What a group with a short key and a count takes, with its part of the index. */
#define SMALL_GROUP_BYTES 32
/* A table that holds one group in so many saves about as much as the vain lookups of the others cost. */
#define GROUPS_PER_KEPT_GROUP 4

bool is_grouping_node(const Plan *plan) {
    if (IsA(plan, Unique) || IsA(plan, Group))
        return IsA(plan->lefttree, Sort) || is_batch_index_scan(plan->lefttree);
    return IsA(plan, Agg) && !DO_AGGSPLIT_COMBINE(((const Agg *)plan)->aggsplit);
}

static bool has_batch_scan(const Plan *plan) {
    ListCell *cell;

    if (!passes_rows_through(plan))
        return is_batch_scan(plan);
    foreach (cell, inputs_of(plan))
        if (has_batch_scan(lfirst(cell)))
            return true;
    return false;
}

static Translator start_translation_for(const Plan *scan, List *expressions, List *range_table) {
    if (is_batch_join(scan))
        return start_translation(map_columns_of(expressions), expressions, join_options(scan).settings_hold);
    if (is_batch_index_scan(scan))
        return start_translation(map_columns_of(expressions), expressions, scan_options(scan).settings_hold);

    Index number = ((const Scan *)scan)->scanrelid;
    Relation relation = table_open(rt_fetch(number, range_table)->relid, NoLock);
    /* The descriptor is not read again. */
    Translator translator = start_translation(map_whole_side(number, RelationGetDescr(relation)), expressions,
                                              scan_options(scan).settings_hold);

    table_close(relation, NoLock);
    return translator;
}

/* Whether some scan or join can compute the keys. `numbers` gets those of the calls that it can compute too. */
static bool ask_scans(Plan *plan, Operands operands, List *range_table, List **numbers) {
    ListCell *cell;

    if (!has_pipeline(plan) && !passes_rows_through(plan))
        return false;
    operands = operands_below(operands, plan);
    if (!has_pipeline(plan)) {
        /* Partitions are mostly alike, and there may be thousands. */
        foreach (cell, inputs_of(plan))
            if (ask_scans(lfirst(cell), operands, range_table, numbers) && (operands.keys != NIL || *numbers != NIL))
                return true;
        return false;
    }

    Translator translator = start_translation_for(plan, expressions_of(operands), range_table);
    bool can = translate_operands(&translator, &operands);

    foreach (cell, can ? operands.calls : NIL)
        *numbers = lappend_int(*numbers, ((Operand *)lfirst(cell))->number);
    return can;
}

static bool has_row_quals(const Plan *plan, List *range_table) {
    ListCell *cell;

    if (IsA(plan, Append) && ((const Append *)plan)->appendplans != NIL)
        return has_row_quals(linitial(((const Append *)plan)->appendplans), range_table);
    if (!has_pipeline(plan))
        return plan->lefttree != NULL && has_row_quals(plan->lefttree, range_table);

    List *quals = is_batch_join(plan) ? list_concat_copy(join_quals(plan), join_output_quals(plan)) : scan_quals(plan);
    Translator translator = start_translation_for(plan, quals, range_table);
    bool are_batched = true;
    heapscan_expr node;

    foreach (cell, quals)
        are_batched = are_batched && translate_expr(&translator, lfirst(cell), HEAPSCAN_TYPE_BOOL, &node);
    return !are_batched;
}

/* The server takes such values in sorted order, and any one of those that are equal. Here that must not show. */
static bool can_be_distinct(const Aggref *call, const NativeAggregate *native) {
    if (native == NULL || distinct_type_of(call) == HEAPSCAN_TYPE_OTHER)
        return false;
    return native->type != HEAPSCAN_TYPE_FLOAT4 && native->type != HEAPSCAN_TYPE_FLOAT8 &&
           native->type != HEAPSCAN_TYPE_NUMERIC && native->type != HEAPSCAN_TYPE_BPCHAR;
}

/*
 * Calls without a kernel cost a little more here than in the server's node. Without groups to gain on, the batched
 * ones must make up for that, and one that only counts or adds a by-value column saves little.
 */
static bool is_worth_batching(List *operands, List *batched, int cost) {
    int saved = 0;
    ListCell *cell;

    foreach (cell, operands) {
        const Operand *call = lfirst(cell);
        bool is_cheap = call->condition == NULL && (call->expression == NULL || IsA(call->expression, Var)) &&
                        call->type < HEAPSCAN_TYPE_NUMERIC;

        if (list_member_int(batched, call->number))
            saved += is_cheap ? 1 : 3;
    }
    return saved > cost || !setting_adaptive;
}

static bool keys_are_columns(const Plan *plan, Operands operands) {
    ListCell *cell;

    operands = operands_below(operands, plan);
    if (IsA(plan, Append) && ((const Append *)plan)->appendplans != NIL)
        return keys_are_columns(linitial(((const Append *)plan)->appendplans), operands);
    if (passes_rows_through(plan) && plan->lefttree != NULL)
        return keys_are_columns(plan->lefttree, operands);
    foreach (cell, operands.keys)
        if (!is_column(((Operand *)lfirst(cell))->expression))
            return false;
    return true;
}

/*
 * Rows of groups that do not fit would be looked up in vain, and sorted after all. The estimate is only a guess for
 * an expression, and for several columns up to a tenth of the rows. Those often have far fewer groups.
 */
static bool would_sort_most_rows(const Plan *plan, const Plan *input, Operands operands) {
    double groups = Max(as_aggregate(plan)->numGroups, plan->plan_rows);
    double kept_groups = (double)get_hash_memory_limit() / SMALL_GROUP_BYTES;

    return groups > kept_groups * GROUPS_PER_KEPT_GROUP && groups > input->plan_rows / 8 &&
           keys_are_columns(input, operands);
}

/*
 * The server evaluates a spilled row's arguments twice, and a rescan reads the input again only after a spill.
 * Our table would be full at another row, or never.
 */
static bool spill_repeats_volatile_calls(const Surroundings *around, const Plan *plan, List *calls) {
    return as_aggregate(plan)->aggstrategy == AGG_HASHED && around->has_effects &&
           (may_be_volatile((Node *)calls) || input_may_be_volatile(around, plan->lefttree));
}

bool drives_join(const Plan *parent, const Plan *plan) {
    return parent != NULL && (IsA(parent, NestLoop) || IsA(parent, HashJoin)) && parent->righttree != plan &&
           IsA(plan, Agg) && ((const Agg *)plan)->aggstrategy == AGG_HASHED && calls_of((const Agg *)plan) == NIL;
}

static bool is_not_built_in(Node *expression) {
    return !is_built_in(expression);
}

/*
 * A batch reads rows from the child before the calls have seen the earlier ones. If no call can fail, nobody can tell.
 * Otherwise the child must have no effect ahead of time, and its error must wait for theirs. That error is caught
 * without a rollback, which is sound only if both what it leaves and what runs meanwhile merely compute.
 */
static const char *reading_ahead_refusal(const Surroundings *around, const Plan *child, List *calls, List *expressions,
                                         AggregateOptions *options) {
    bool can_fail = false;
    ListCell *cell;

    foreach (cell, calls)
        can_fail |= call_may_fail(lfirst(cell), calls);
    /* A Sort reads all of the child's rows first, as a batch does some. */
    options->input = can_fail && options->sort == NULL ? INPUT_CHILD_IN_TURN : INPUT_CHILD;
    if (options->input != INPUT_CHILD_IN_TURN)
        return NULL;
    if (input_may_be_volatile(around, child) || input_calls(around, child, is_not_built_in))
        return "a call may fail, and its input does more than compute with built-in functions";
    if (!is_built_in(expressions))
        return "a call above a node that is not batched has a function that is not built in";
    return NULL;
}

/* For an input in which no scan can fold the rows. Packing them pays only if the library then does all the work. */
static const char *child_refusal(const Surroundings *around, const Plan *child, Operands operands, List *calls,
                                 int transition_count, AggregateOptions *options) {
    if (is_small(child->plan_rows, child->total_cost))
        return "its input is expected to be too small for heapscan.min_pages";

    List *expressions = expressions_of(operands);
    Translator translator = start_translation(map_columns_of(expressions), expressions, options->settings_hold);
    ListCell *cell;

    if (!translate_operands(&translator, &operands) || list_length(operands.calls) < transition_count)
        return "a call has no kernel, and no batched scan or join is directly below it";
    options->native_transitions = NIL;
    foreach (cell, operands.calls)
        options->native_transitions = lappend_int(options->native_transitions, ((Operand *)lfirst(cell))->number);
    return reading_ahead_refusal(around, child, calls, expressions, options);
}

static bool computes_from_results(const Plan *plan) {
    ListCell *cell;

    foreach (cell, plan->targetlist)
        if (!IsA(lfirst_node(TargetEntry, cell)->expr, Aggref) && !is_harmless(lfirst_node(TargetEntry, cell)->expr))
            return true;
    return plan->qual != NIL;
}

/* It reads some groups ahead. A long key goes to the server, where it must not equal one that the table has had. */
static const char *streaming_refusal(const Surroundings *around, const Plan *plan, List *keys, bool has_distinct_calls,
                                     const AggregateOptions *options) {
    ListCell *cell;

    /* Below a cursor the server's aggregate does the work, and that reads one row more than a Unique or a Group. */
    if (around->has_effects || options->extent == EXTENT_UNKNOWN || (!IsA(plan, Agg) && options->extent != EXTENT_END))
        return "its input is sorted already, and reading ahead in it could show";
    if (computes_from_results(plan) && may_fail_for_a_row(around, plan))
        return "its input is sorted already, and reading ahead in it could show";
    foreach (cell, keys)
        if (((Operand *)lfirst(cell))->type == HEAPSCAN_TYPE_NUMERIC ||
            ((Operand *)lfirst(cell))->type == HEAPSCAN_TYPE_BPCHAR)
            return "its input is sorted already";
    return has_distinct_calls ? "its input is sorted already" : NULL;
}

const char *aggregate_refusal(const Surroundings *around, const Plan *parent, Plan *plan, AggregateOptions *options) {
    List *range_table = around->statement->rtable;
    const Agg *aggregate = as_aggregate(plan);
    bool is_sorted = aggregate->aggstrategy != AGG_HASHED && IsA(plan->lefttree, Sort);
    Plan *input = is_sorted ? plan->lefttree->lefttree : plan->lefttree;
    List *calls = calls_of(aggregate), *transitions = NIL, *distinct_transitions = NIL;
    Operands operands = {0};
    ListCell *cell;

    options->aggregate = aggregate;
    options->sort = is_sorted ? (Sort *)plan->lefttree : NULL;
    options->streams = aggregate->aggstrategy == AGG_SORTED && !is_sorted && aggregate->numCols > 0 &&
                       (is_batch_index_scan(input) || is_batch_join(input));

    bool is_grouped = has_groups(*options);

    if (!setting_enabled)
        return "heapscan.enabled is off";
    if (aggregate->groupingSets != NIL)
        return "it has grouping sets";
    /* A batched scan has no order, so it counts as sorted only by keys that its quals fix. */
    if (aggregate->aggstrategy == AGG_SORTED && !is_sorted && !options->streams && !has_batch_scan(input))
        return "its input is sorted already";
    if (fixed_keys_may_differ(around, aggregate, options->sort, input))
        return "its input is sorted already";
    if (drives_join(parent, plan))
        return "its order is that of a join's rows";
    if (spill_repeats_volatile_calls(around, plan, calls))
        return "it hashes rows that call volatile functions";
    operands.keys = is_grouped ? key_operands(aggregate, input) : NIL;
    foreach (cell, operands.keys)
        if (((Operand *)lfirst(cell))->type == HEAPSCAN_TYPE_OTHER)
            return "a key cannot be compared exactly";
    foreach (cell, calls) {
        const Aggref *call = lfirst(cell);
        const NativeAggregate *native = shared_native_aggregate(call, calls);

        if (call->aggorder != NIL || call->aggkind != AGGKIND_NORMAL)
            return "a call has ORDER BY";
        if (call->aggdistinct != NIL && !can_be_distinct(call, native))
            return "a DISTINCT call has no kernel";
        /* The server's aggregate would need a state of its own for the subplan. */
        if (is_grouped && contain_subplans((Node *)call))
            return "a call has a subquery";
        if (native != NULL && !list_member_int(transitions, call->aggtransno))
            operands.calls = lappend(operands.calls, call_operand(call, native, call->aggtransno));
        transitions = list_append_unique_int(transitions, call->aggtransno);
        if (call->aggdistinct != NIL)
            distinct_transitions = lappend_int(distinct_transitions, call->aggtransno);
    }

    const char *refusal = is_sorted ? sort_refusal(around, plan, calls, options) : NULL;

    if (options->streams)
        refusal = streaming_refusal(around, plan, operands.keys, distinct_transitions != NIL, options);

    if (refusal != NULL)
        return refusal;
    if (!is_grouped && operands.calls == NIL)
        return "no function has a kernel";
    if (!ask_scans(input, operands, range_table, &options->native_transitions) ||
        (!is_grouped && options->native_transitions == NIL))
        refusal = child_refusal(around, input, operands, calls, list_length(transitions), options);
    if (refusal == NULL && options->streams && options->input != INPUT_SCANS)
        refusal = "its input is sorted already";
    if (refusal != NULL)
        return refusal;
    if (setting_adaptive && is_sorted && would_sort_most_rows(plan, input, operands))
        return "it sorts far more groups than would fit in memory";

    int row_calls = list_length(transitions) - list_length(options->native_transitions);

    if (is_sorted && options->extent == EXTENT_UNKNOWN && row_calls > 0)
        return "a call without a kernel could fail for a sorted group that is never read";

    /* Between a qual and a call of the server's, each row finds its group alone. That gains nothing, and costs. */
    bool places_singly = is_grouped && !is_sorted && row_calls > 0 && has_row_quals(input, range_table);

    if ((!is_grouped || places_singly) && distinct_transitions == NIL &&
        !is_worth_batching(operands.calls, options->native_transitions, row_calls + (places_singly ? PLACING_COST : 0)))
        return "too few of its calls can be batched";
    options->native_transitions = list_concat_unique_int(options->native_transitions, distinct_transitions);
    return NULL;
}
