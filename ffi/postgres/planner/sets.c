#include "planner/sets.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/planner.h"

#include "planner/aggregates.h"
#include "planner/order.h"
#include "translate/harmless.h"
#include "settings.h"

/* With fewer rows in a group, making and combining its states costs more than it saves. */
#define LEAST_ROWS_PER_GROUP 4

/* Each has the longest of its sets as its keys. */
static List *phases_of(const Agg *sets) {
    return lcons(unconstify(Agg *, sets), list_copy(sets->chain));
}

/* How many columns the input is sorted by: those of the first phase that does not hash. */
static int count_sorted_keys(const Agg *sets) {
    ListCell *cell;

    foreach (cell, phases_of(sets)) {
        const Agg *phase = lfirst(cell);

        if (phase->aggstrategy == AGG_SORTED || phase->aggstrategy == AGG_PLAIN)
            return phase->numCols;
    }
    return 0;
}

static bool has_key(const Agg *aggregate, AttrNumber column) {
    for (int i = 0; i < aggregate->numCols; i++)
        if (aggregate->grpColIdx[i] == column)
            return true;
    return false;
}

static void take_all_keys(Agg *partial, const Agg *sets, int most) {
    ListCell *cell;

    partial->numCols = 0;
    partial->grpColIdx = palloc(most * sizeof(AttrNumber));
    partial->grpOperators = palloc(most * sizeof(Oid));
    partial->grpCollations = palloc(most * sizeof(Oid));
    foreach (cell, phases_of(sets)) {
        const Agg *phase = lfirst(cell);

        for (int i = 0; i < phase->numCols; i++) {
            if (has_key(partial, phase->grpColIdx[i]))
                continue;
            partial->grpColIdx[partial->numCols] = phase->grpColIdx[i];
            partial->grpOperators[partial->numCols] = phase->grpOperators[i];
            partial->grpCollations[partial->numCols++] = phase->grpCollations[i];
        }
    }
}

/* `is_a_set` says whether the server would have made these groups too. */
static double estimate_groups(const Agg *partial, const Agg *sets, bool *is_a_set) {
    double product = 1;
    ListCell *cell;

    foreach (cell, phases_of(sets)) {
        const Agg *phase = lfirst(cell);

        *is_a_set = phase->numCols == partial->numCols;
        if (*is_a_set)
            return phase->numGroups;
        product *= Max(phase->numGroups, 1);
    }
    return product;
}

static bool note_shown(Node *node, void *columns) {
    if (node == NULL || IsA(node, Aggref))
        return false;
    if (IsA(node, Var))
        *(Bitmapset **)columns = bms_add_member(*(Bitmapset **)columns, ((Var *)node)->varattno);
    return expression_tree_walker(node, note_shown, columns);
}

/* The input's columns keep their places, which the sets name them by. The states follow. */
static List *partial_outputs(const Agg *partial, const Agg *sets, const Plan *input) {
    List *outputs = outputs_passed_on(input);
    Bitmapset *shown = NULL;
    ListCell *cell;

    note_shown((Node *)list_make2(sets->plan.targetlist, sets->plan.qual), &shown);
    foreach (cell, outputs) {
        TargetEntry *output = lfirst(cell);
        const Var *column = (Var *)output->expr;

        if (!has_key(partial, output->resno) && !bms_is_member(output->resno, shown))
            output->expr = (Expr *)makeNullConst(column->vartype, column->vartypmod, column->varcollid);
    }
    foreach (cell, calls_of(sets)) {
        Aggref *call = copyObjectImpl(lfirst(cell));

        mark_partial_aggref(call, AGGSPLIT_INITIAL_SERIAL);
        outputs = lappend(outputs, makeTargetEntry((Expr *)call, list_length(outputs) + 1, NULL, false));
    }
    return outputs;
}

static Node *combine_states(Node *node, void *partial_outputs) {
    ListCell *cell;

    if (node == NULL || !IsA(node, Aggref))
        return expression_tree_mutator(node, combine_states, partial_outputs);

    Aggref *call = copyObjectImpl(node);

    foreach (cell, (List *)partial_outputs) {
        TargetEntry *state = lfirst(cell);

        if (IsA(state->expr, Aggref) && ((Aggref *)state->expr)->aggno == call->aggno)
            call->args = list_make1(makeTargetEntry((Expr *)makeVarFromTargetEntry(OUTER_VAR, state), 1, NULL, false));
    }
    call->aggfilter = NULL;
    mark_partial_aggref(call, AGGSPLIT_FINAL_DESERIAL);
    return (Node *)call;
}

static const char *calls_refusal(const Surroundings *around, const Agg *sets, ReadExtent extent) {
    List *calls = calls_of(sets);
    /* A set of no keys, or a hashed one, has had all rows before the first group comes out. */
    bool reads_all = extent == EXTENT_END || count_sorted_keys(sets) == 0;
    ListCell *cell;

    if (has_parameters((Node *)calls, NULL) || (around->has_effects && may_be_volatile((Node *)calls)))
        return "it has grouping sets, and a call has a subquery, a parameter or a volatile function";
    foreach (cell, calls) {
        const Aggref *call = lfirst(cell);

        if (has_own_order(call) || !ignores_order(call) || rounds(call))
            return "it has grouping sets, and a call cannot be put together from those of smaller groups";
        if (!reads_all && (call_may_fail(call, calls) || may_follow_settings((Node *)call)))
            return "it has grouping sets, and a call could fail for a sorted group that is never read";
    }
    return shows_ties(&sets->plan) ? "it has grouping sets, and shows one of several equal values" : NULL;
}

static Agg *make_partial(const Agg *sets, Plan *input) {
    Agg *partial = makeNode(Agg);

    *partial = (Agg){.plan = sets->plan,
                     .aggstrategy = AGG_HASHED,
                     .aggsplit = AGGSPLIT_INITIAL_SERIAL,
                     .transitionSpace = sets->transitionSpace};
    make_child(&partial->plan);
    partial->plan.lefttree = input;
    take_all_keys(partial, sets, list_length(input->targetlist));
    partial->plan.targetlist = partial_outputs(partial, sets, input);
    return partial;
}

/* For an expression the planner guesses as many groups as its columns have values. For these that is far too many. */
static bool are_coarse(List *keys) {
    ListCell *cell;

    foreach (cell, keys) {
        const FuncExpr *call = lfirst(cell);
        Oid source = IsA(call, FuncExpr) && call->args != NIL ? exprType(llast(call->args)) : InvalidOid;
        bool rounds_a_time = source == TIMESTAMPOID || source == TIMESTAMPTZOID || source == DATEOID;

        if (!rounds_a_time && exprType(lfirst(cell)) != BOOLOID)
            return false;
    }
    return keys != NIL;
}

static const char *size_refusal(Agg *partial, const Agg *sets, const Plan *input) {
    bool is_a_set;
    double groups = Min(estimate_groups(partial, sets, &is_a_set), input->plan_rows);
    bool is_guess = is_a_set && are_coarse(computed_keys(input, (Operands){.keys = key_operands(partial, input)}));

    partial->plan.plan_rows = groups;
    partial->numGroups = Max(groups, 1);
    if (setting_adaptive && !is_guess && groups * LEAST_ROWS_PER_GROUP > input->plan_rows)
        return "it has grouping sets, whose keys together are expected to leave few rows in a group";
    return NULL;
}

static Plan *combine_above(const Agg *sets, const Sort *sort, Plan *states, List *outputs) {
    Agg *combining = (Agg *)without_input(&sets->plan);

    combining->aggsplit = AGGSPLIT_FINAL_DESERIAL;
    combining->plan.targetlist = (List *)combine_states((Node *)sets->plan.targetlist, outputs);
    combining->plan.qual = (List *)combine_states((Node *)sets->plan.qual, outputs);
    combining->plan.lefttree = sort != NULL ? without_input(&sort->plan) : states;
    if (sort != NULL) {
        combining->plan.lefttree->targetlist = outputs_passed_on(states);
        combining->plan.lefttree->lefttree = states;
    }
    return &combining->plan;
}

Plan *split_grouping_sets(const Surroundings *around, const Agg *sets, ReadExtent extent, const char **refusal) {
    bool needs_order = count_sorted_keys(sets) > 0;
    const Sort *sort = needs_order && IsA(sets->plan.lefttree, Sort) ? (Sort *)sets->plan.lefttree : NULL;
    Plan *input = sort != NULL ? sort->plan.lefttree : sets->plan.lefttree;
    Agg *partial = make_partial(sets, input);
    AggregateOptions options = {.extent = EXTENT_END, .settings_hold = around->settings_hold};

    *refusal = calls_refusal(around, sets, extent);
    if (needs_order && (sort == NULL || sort->numCols > count_sorted_keys(sets)))
        *refusal = "its input is sorted already";
    if (!can_hash_keys(partial, input))
        *refusal = "a key cannot be hashed";
    if (partial->numCols == 0)
        *refusal = "it has grouping sets, and none has a key";
    if (*refusal == NULL)
        *refusal = size_refusal(partial, sets, input);
    if (*refusal == NULL)
        *refusal = aggregate_refusal(around, &sets->plan, &partial->plan, &options);
    if (*refusal != NULL)
        return NULL;
    options.split_nodes = list_make2(without_input(&sets->plan), sort != NULL ? without_input(&sort->plan) : NULL);
    return combine_above(sets, sort, make_aggregate_plan(&partial->plan, options), partial->plan.targetlist);
}
