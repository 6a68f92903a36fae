#include "planner/aggregates.h"

#include "access/table.h"
#include "catalog/pg_aggregate.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "aggregate/operands.h"
#include "planner/order.h"
#include "planner/sorted.h"
#include "settings.h"
#include "translate/harmless.h"

/* In the units of `is_worth_batching`. */
#define PLACING_COST 3
/* What a group with a short key and a count takes, with its part of the index. */
#define SMALL_GROUP_BYTES 32
/* And what a call with its own order adds for a few rows. */
#define COLLECTED_BYTES 112
/* A table that holds one group in so many saves about as much as the vain lookups of the others cost. */
#define GROUPS_PER_KEPT_GROUP 4

bool is_grouping_node(const Plan *plan) {
    if (IsA(plan, Unique) || IsA(plan, Group))
        return IsA(plan->lefttree, Sort) || is_batch_index_scan(plan->lefttree);
    return IsA(plan, Agg) && !DO_AGGSPLIT_COMBINE(((const Agg *)plan)->aggsplit);
}

static int count_calls(Operands operands) {
    return list_length(operands.calls) + list_length(operands.fed_calls);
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

/* Whether some scan or join can compute the keys. `batched` gets the operands that it can compute. */
static bool ask_scans(Plan *plan, Operands operands, List *range_table, Operands *batched) {
    ListCell *cell;

    if (!has_pipeline(plan) && !passes_rows_through(plan))
        return false;
    /* Such a scan is batched only for its prefetching, and has too few rows in a run to repay ours. */
    if (is_batch_index_scan(plan) && is_small(plan->plan_rows, plan->total_cost))
        return false;
    operands = operands_below(operands, plan);
    if (!has_pipeline(plan)) {
        /* Partitions are mostly alike, and there may be thousands. */
        foreach (cell, inputs_of(plan))
            if (ask_scans(lfirst(cell), operands, range_table, batched))
                return true;
        return false;
    }

    Translator translator = start_translation_for(plan, expressions_of(operands), range_table);

    if (has_row_quals(plan, range_table))
        translator.boldest_call = CALL_HARMLESS;
    *batched = operands;
    return translate_operands(&translator, batched) && (batched->keys != NIL || count_calls(*batched) > 0);
}

/*
 * Calls without a kernel cost a little more here than in the server's node. Without groups to gain on, the batched
 * ones must make up for that, and one that only counts or adds a by-value column saves little.
 */
static bool is_worth_batching(Operands batched, int cost) {
    int saved = list_length(batched.fed_calls);
    ListCell *cell;

    foreach (cell, batched.calls) {
        const Operand *call = lfirst(cell);
        bool is_cheap = call->condition == NULL && (call->expression == NULL || IsA(call->expression, Var)) &&
                        call->type < HEAPSCAN_TYPE_NUMERIC;

        saved += is_cheap ? 1 : 3;
    }
    return saved > cost || !setting_adaptive;
}

List *computed_keys(const Plan *plan, Operands operands) {
    List *computed = NIL;
    ListCell *cell;

    operands = operands_below(operands, plan);
    if (IsA(plan, Append) && ((const Append *)plan)->appendplans != NIL)
        return computed_keys(linitial(((const Append *)plan)->appendplans), operands);
    if (passes_rows_through(plan) && plan->lefttree != NULL)
        return computed_keys(plan->lefttree, operands);
    foreach (cell, operands.keys)
        if (!is_column(((Operand *)lfirst(cell))->expression))
            computed = lappend(computed, ((Operand *)lfirst(cell))->expression);
    return computed;
}

static int count_collected(List *fed_calls) {
    int count = 0;
    ListCell *cell;

    foreach (cell, fed_calls)
        count += has_own_order(((Operand *)lfirst(cell))->fed_call);
    return count;
}

/*
 * Rows of groups that do not fit would be looked up in vain, and sorted after all. The estimate is only a guess for
 * an expression, and for several columns up to a tenth of the rows. Those often have far fewer groups.
 */
static bool would_sort_most_rows(const Plan *plan, const Plan *input, Operands operands) {
    double groups = Max(as_aggregate(plan)->numGroups, plan->plan_rows);
    double group_bytes = SMALL_GROUP_BYTES + count_collected(operands.fed_calls) * COLLECTED_BYTES;
    double kept_groups = get_hash_memory_limit() / group_bytes;

    return groups > kept_groups * GROUPS_PER_KEPT_GROUP && groups > input->plan_rows / 8 &&
           computed_keys(input, operands) == NIL;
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

static const char *name_of(const Expr *expression) {
    switch (expression != NULL ? nodeTag(expression) : T_Invalid) {
    case T_Aggref:
        return psprintf("%s()", get_func_name(((const Aggref *)expression)->aggfnoid));
    case T_FuncExpr:
        return psprintf("%s()", get_func_name(((const FuncExpr *)expression)->funcid));
    case T_OpExpr:
        return psprintf("the operator %s", get_opname(((const OpExpr *)expression)->opno));
    case T_SubPlan:
        return "a subquery";
    default:
        return "an expression";
    }
}

/*
 * For an input in which no scan can fold the rows. Packing them pays only if the library then does all the work, or if
 * it spares them a Sort.
 */
static const char *child_refusal(const Surroundings *around, const Plan *child, Operands operands, List *calls,
                                 Operands *batched, AggregateOptions *options) {
    if (is_small(child->plan_rows, child->total_cost))
        return "its input is expected to be too small for heapscan.min_pages";

    ListCell *cell;

    /* The workers sort in any case. The server then only compares each value with the last, which beats hashing. */
    foreach (cell, setting_adaptive && options->sort == NULL && IsA(child, GatherMerge) ? calls : NIL)
        if (is_presorted(lfirst(cell)))
            return "its input is sorted already, and a call has DISTINCT or ORDER BY";

    List *expressions = expressions_of(operands);
    Translator translator = start_translation(map_columns_of(expressions), expressions, options->settings_hold);

    *batched = operands;
    if (!translate_operands(&translator, batched) || count_calls(*batched) < count_calls(operands))
        return psprintf("%s cannot be computed for a batch", name_of(translator.culprit));
    if (operands.fed_calls != NIL && !operands.may_defer_rows)
        return psprintf("%s has no kernel, and no batched scan or join directly below it can compute its operands",
                        name_of((Expr *)((Operand *)linitial(operands.fed_calls))->fed_call));
    if (has_inexact_key(operands.keys) && !operands.may_defer_rows)
        return "a key's type has no kernel, and no batched scan or join directly below it can compute its operands";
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
static const char *streaming_refusal(const Surroundings *around, const Plan *plan, List *keys, bool has_ordered_calls,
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
            return "its input is sorted already, and a key is a numeric or a char(n)";
    if (has_ordered_calls)
        return "its input is sorted already, and a call has DISTINCT or ORDER BY";
    return has_inexact_key(keys) ? "its input is sorted already, and a key's type has no kernel" : NULL;
}

bool can_hash_keys(const Agg *aggregate, const Plan *input) {
    for (int i = 0; i < aggregate->numCols; i++) {
        const TargetEntry *key = list_nth(input->targetlist, aggregate->grpColIdx[i] - 1);
        Oid type = exprType((Node *)key->expr), left, right;

        /* An operator may say that it hashes though it has no function, or its type's elements have none. */
        if (!op_hashjoinable(aggregate->grpOperators[i], type) ||
            !get_op_hash_functions(aggregate->grpOperators[i], &left, &right) ||
            !OidIsValid(lookup_type_cache(type, TYPECACHE_HASH_PROC)->hash_proc))
            return false;
    }
    return true;
}

static const char *collecting_refusal(const Surroundings *around, const Aggref *call, const Plan *input,
                                      const AggregateOptions *options) {
    if (is_presorted(call) && options->sort == NULL)
        return "its input is sorted already, and a call has DISTINCT or ORDER BY";
    if (contain_subplans((Node *)call) || contain_var_clause((Node *)call->aggdirectargs))
        return "a call with ORDER BY or DISTINCT has a subquery, or a direct argument that differs by group";
    /* The server gives such a call its rows as they come, and only its own are known to sort them. */
    if (call->aggkind != AGGKIND_NORMAL && !is_original_aggregate(call->aggfnoid))
        return "a call with WITHIN GROUP is not built in";
    if (call_shows_ties(around, call, input, options->sort != NULL))
        return "a call with ORDER BY or DISTINCT could show the order of rows that tie";
    return NULL;
}

/* Gives each state its operand. */
static const char *calls_refusal(const Surroundings *around, List *calls, const Plan *input,
                                 const AggregateOptions *options, Operands *operands, List **distinct_transitions) {
    List *transitions = NIL;
    ListCell *cell;

    foreach (cell, calls) {
        const Aggref *call = lfirst(cell);
        const NativeAggregate *native = shared_native_aggregate(call, calls);
        const char *refusal =
            native == NULL && has_own_order(call) ? collecting_refusal(around, call, input, options) : NULL;

        if (refusal != NULL)
            return refusal;
        /* The server's aggregate would need a state of its own for the subplan. */
        if (has_groups(*options) && contain_subplans((Node *)call))
            return "a call has a subquery";
        if (!list_member_int(transitions, call->aggtransno))
            add_call_operand(operands, call, native, call->aggtransno);
        transitions = lappend_int(transitions, call->aggtransno);
        if (native != NULL && call->aggdistinct != NIL)
            *distinct_transitions = lappend_int(*distinct_transitions, call->aggtransno);
    }
    return NULL;
}

static bool feeds_fallible_call(Operands operands) {
    ListCell *cell;

    foreach (cell, operands.fed_calls)
        if (transition_may_fail(((Operand *)lfirst(cell))->fed_call))
            return true;
    return false;
}

/* Once it is known which of the operands are batched. */
static const char *gain_refusal(const Surroundings *around, const Plan *plan, const Plan *input, Operands operands,
                                Operands batched, bool has_distinct_calls, const AggregateOptions *options) {
    bool is_sorted = options->sort != NULL, is_grouped = has_groups(*options);
    int row_calls = count_calls(operands) - count_calls(batched);

    if (count_collected(batched.fed_calls) < count_collected(operands.fed_calls))
        return "a call with ORDER BY or DISTINCT has an argument that cannot be batched";
    if (setting_adaptive && is_sorted && would_sort_most_rows(plan, input, operands))
        return "it sorts far more groups than would fit in memory";
    if (is_sorted && options->extent == EXTENT_UNKNOWN && (row_calls > 0 || feeds_fallible_call(operands)))
        return "a call without a kernel could fail for a sorted group that is never read";

    /* Between a qual and a call of the server's, each row finds its group alone. That gains nothing, and costs. */
    bool places_singly = is_grouped && !is_sorted && row_calls > 0 && has_row_quals(input, around->statement->rtable);

    if ((!is_grouped || places_singly) && !has_distinct_calls &&
        !is_worth_batching(batched, row_calls + (places_singly ? PLACING_COST : 0)))
        return "too few of its calls can be batched";
    return NULL;
}

const char *aggregate_refusal(const Surroundings *around, const Plan *parent, Plan *plan, AggregateOptions *options) {
    const Agg *aggregate = as_aggregate(plan);
    bool is_sorted = aggregate->aggstrategy != AGG_HASHED && IsA(plan->lefttree, Sort);
    Plan *input = is_sorted ? plan->lefttree->lefttree : plan->lefttree;
    List *calls = calls_of(aggregate), *distinct_transitions = NIL;
    Operands operands = {0}, batched;
    ListCell *cell;

    options->aggregate = aggregate;
    options->sort = is_sorted ? (Sort *)plan->lefttree : NULL;
    options->streams = aggregate->aggstrategy == AGG_SORTED && !is_sorted && aggregate->numCols > 0 &&
                       (is_batch_index_scan(input) || is_batch_join(input));

    bool is_grouped = has_groups(*options);

    if (!setting_enabled)
        return "heapscan.enabled is off";
    /* A batched scan has no order, so it counts as sorted only by keys that its quals fix. */
    if (aggregate->aggstrategy == AGG_SORTED && !is_sorted && !options->streams && !has_batch_scan(input))
        return "its input is sorted already";
    if (fixed_keys_may_differ(around, aggregate, options->sort, input))
        return "a qual fixes a key that may stand for two local times";
    if (drives_join(parent, plan))
        return "its order is that of a join's rows";
    if (spill_repeats_volatile_calls(around, plan, calls))
        return "it hashes rows that call volatile functions";
    operands.keys = is_grouped ? key_operands(aggregate, input) : NIL;
    operands.may_defer_rows = is_grouped && is_sorted;
    if (has_inexact_key(operands.keys) && !can_hash_keys(aggregate, input))
        return "a key cannot be hashed";

    const char *refusal = calls_refusal(around, calls, input, options, &operands, &distinct_transitions);

    if (refusal == NULL && is_sorted)
        refusal = sort_refusal(around, plan, calls, options);
    if (refusal == NULL && options->streams)
        refusal = streaming_refusal(around, plan, operands.keys,
                                    distinct_transitions != NIL || count_collected(operands.fed_calls) > 0, options);
    if (refusal == NULL && !is_grouped && calls == NIL)
        refusal = "it has no call";
    if (refusal == NULL && !ask_scans(input, operands, around->statement->rtable, &batched))
        refusal = child_refusal(around, input, operands, calls, &batched, options);
    if (refusal == NULL && options->streams && options->input != INPUT_SCANS)
        refusal = "its input is sorted already, and cannot compute its operands";
    if (refusal != NULL)
        return refusal;
    options->native_transitions = list_copy(distinct_transitions);
    foreach (cell, batched.calls)
        options->native_transitions =
            list_append_unique_int(options->native_transitions, ((Operand *)lfirst(cell))->number);
    return gain_refusal(around, plan, input, operands, batched, distinct_transitions != NIL, options);
}
