#include "plan/nodes.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "plan/building.h"

/* Parallel workers tell nodes apart by their numbers. A new child has its parent's and this. */
#define CHILD_NUMBERS (1 << 28)
#define WINNERS_PLACE 5

void make_child(Plan *plan) {
    plan->plan_node_id += CHILD_NUMBERS;
    plan->targetlist = NIL;
    plan->qual = NIL;
    plan->initPlan = NIL;
    /* What its parent's subqueries return comes to it from outside. */
    plan->extParam = plan->allParam;
}

CustomScan *make_custom_plan(const Plan *replaced, const char *name) {
    CustomScan *plan = makeNode(CustomScan);

    plan->scan.plan = *replaced;
    NodeSetTag(plan, T_CustomScan);
    plan->methods = GetCustomScanMethods(name, false);
    return plan;
}

static bool is_named(const Plan *plan, const char *name) {
    return IsA(plan, CustomScan) && strcmp(((const CustomScan *)plan)->methods->CustomName, name) == 0;
}

bool is_batch_scan(const Plan *plan) {
    return is_named(plan, SCAN_NAME);
}

bool is_batch_index_scan(const Plan *plan) {
    return is_named(plan, INDEX_SCAN_NAME);
}

bool is_batch_join(const Plan *plan) {
    return is_named(plan, JOIN_NAME);
}

bool is_batch_aggregate(const Plan *plan) {
    return is_named(plan, AGGREGATE_NAME);
}

bool is_batch_unnest(const Plan *plan) {
    return is_named(plan, UNNEST_NAME);
}

void set_winners(Plan *scan, WinnerOptions winners) {
    lfirst(list_nth_cell(((CustomScan *)scan)->custom_private, WINNERS_PLACE)) =
        list_make3(unconstify(Sort *, winners.sort), winners.key_types, makeInteger(winners.count));
}

static WinnerOptions unpack_winners(List *packed) {
    return packed != NIL ? (WinnerOptions){linitial(packed), lsecond(packed), intVal(lthird(packed))}
                         : (WinnerOptions){0};
}

/* A plan is copied, and sent to workers, so its choices must be nodes. The winners and the rechecks follow these. */
static List *pack_options(BatchScanOptions options) {
    return list_make5(options.outputs, options.fixed_parameters, list_make2_int(options.kind, options.extent),
                      list_make3_int(options.is_below_offset, options.settings_hold, options.is_below_top_n),
                      unconstify(Plan *, options.original));
}

BatchScanOptions scan_options(const Plan *plan) {
    List *packed = ((const CustomScan *)plan)->custom_private;
    List *enumerations = lthird(packed), *flags = lfourth(packed);

    return (BatchScanOptions){.outputs = linitial(packed),
                              .fixed_parameters = lsecond(packed),
                              .original = list_nth(packed, 4),
                              .winners = unpack_winners(list_nth(packed, WINNERS_PLACE)),
                              .kind = linitial_int(enumerations),
                              .extent = lsecond_int(enumerations),
                              .is_below_offset = linitial_int(flags),
                              .settings_hold = lsecond_int(flags),
                              .is_below_top_n = lthird_int(flags)};
}

Plan *make_scan_plan(const Scan *scan, BatchScanOptions options) {
    CustomScan *plan = make_custom_plan(&scan->plan, options.kind == SCAN_INDEX ? INDEX_SCAN_NAME : SCAN_NAME);
    bool is_bitmap = options.kind == SCAN_BITMAP;

    plan->scan.scanrelid = scan->scanrelid;
    plan->scan.plan.qual = NIL;
    plan->custom_exprs = scan->plan.qual;
    plan->custom_private =
        lappend(lappend(pack_options(options), NIL), is_bitmap ? ((const BitmapHeapScan *)scan)->bitmapqualorig : NIL);
    plan->custom_relids = bms_make_singleton(scan->scanrelid);
    plan->flags = options.kind == SCAN_SEQUENTIAL ? CUSTOMPATH_SUPPORT_BACKWARD_SCAN : 0;
    return &plan->scan.plan;
}

/* A plain column that the parent does not read is only there to save a projection. */
List *outputs_in_use(const Plan *plan) {
    List *wanted = scan_options(plan).outputs;
    ListCell *next_wanted = list_head(wanted);
    List *outputs = NIL;
    ListCell *cell;

    foreach (cell, plan->targetlist) {
        TargetEntry *output = lfirst_node(TargetEntry, cell);
        bool is_wanted = next_wanted != NULL && lfirst_int(next_wanted) == output->resno;

        if (is_wanted)
            next_wanted = lnext(wanted, next_wanted);
        if (is_wanted || !IsA(output->expr, Var) || ((Var *)output->expr)->varattno == 0)
            outputs = lappend(outputs, output->expr);
    }
    return outputs;
}

List *scan_rechecks(const Plan *plan) {
    return llast(((const CustomScan *)plan)->custom_private);
}

static Plan *replaced_scan(const Plan *plan) {
    if (scan_options(plan).original != NULL)
        return copyObjectImpl(scan_options(plan).original);

    bool is_bitmap = scan_options(plan).kind == SCAN_BITMAP;
    Scan *scan = is_bitmap ? &makeNode(BitmapHeapScan)->scan : &makeNode(SeqScan)->scan;
    NodeTag tag = nodeTag(scan);

    *scan = ((const CustomScan *)plan)->scan;
    NodeSetTag(scan, tag);
    scan->plan.qual = scan_quals(plan);
    if (is_bitmap)
        ((BitmapHeapScan *)scan)->bitmapqualorig = scan_rechecks(plan);
    return &scan->plan;
}

static const Agg *sorted_aggregate(const Plan *plan, int count, AttrNumber *columns, Oid *operators, Oid *collations) {
    Agg *aggregate = makeNode(Agg);

    *aggregate = (Agg){.plan = *plan,
                       .aggstrategy = AGG_SORTED,
                       .numCols = count,
                       .grpColIdx = columns,
                       .grpOperators = operators,
                       .grpCollations = collations};
    NodeSetTag(aggregate, T_Agg);
    return aggregate;
}

const Agg *as_aggregate(const Plan *plan) {
    const Unique *unique = (const Unique *)plan;
    const Group *group = (const Group *)plan;

    if (IsA(plan, Unique))
        return sorted_aggregate(plan, unique->numCols, unique->uniqColIdx, unique->uniqOperators,
                                unique->uniqCollations);
    if (IsA(plan, Group))
        return sorted_aggregate(plan, group->numCols, group->grpColIdx, group->grpOperators, group->grpCollations);
    return (const Agg *)plan;
}

/* Gathers the different calls in the order of their numbers. */
static bool gather_calls(Node *node, void *context) {
    List **calls = context;
    int place = 0;

    if (node == NULL)
        return false;
    if (!IsA(node, Aggref))
        return expression_tree_walker(node, gather_calls, calls);
    while (place < list_length(*calls) && list_nth_node(Aggref, *calls, place)->aggno < ((Aggref *)node)->aggno)
        place++;
    if (place == list_length(*calls) || list_nth_node(Aggref, *calls, place)->aggno != ((Aggref *)node)->aggno)
        *calls = list_insert_nth(*calls, place, node);
    return false;
}

List *calls_of(const Agg *aggregate) {
    List *calls = NIL;

    gather_calls((Node *)list_make2(aggregate->plan.targetlist, aggregate->plan.qual), &calls);
    return calls;
}

void append_result(Results *results, void *expression) {
    int place = list_length(results->entries);

    if (IsA(expression, Var))
        note_column(&results->columns, expression, place);
    results->entries = lappend(results->entries, makeTargetEntry(expression, place + 1, NULL, false));
}

/* `node` is a call, or a column of an input. */
static TargetEntry *find_result(const Results *results, const Node *node) {
    ListCell *cell;

    if (IsA(node, Var))
        return list_nth(results->entries, place_of_column(&results->columns, (const Var *)node));
    foreach (cell, results->entries) {
        const Node *result = (Node *)lfirst_node(TargetEntry, cell)->expr;

        if (IsA(result, Aggref) && ((const Aggref *)result)->aggno == ((const Aggref *)node)->aggno)
            return lfirst(cell);
    }
    elog(ERROR, "an aggregate call is not among the results");
}

bool gather_columns(Node *node, void *context) {
    Results *results = context;

    if (node == NULL || IsA(node, Aggref))
        return false;
    if (IsA(node, Var) && place_of_column(&results->columns, (Var *)node) < 0)
        append_result(results, node);
    return expression_tree_walker(node, gather_columns, results);
}

/* The target list and HAVING are evaluated over the scan tuple. GROUPING() is 0 without grouping sets. */
Node *refer_to_results(Node *node, void *results) {
    if (node != NULL && IsA(node, GroupingFunc))
        return (Node *)makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(0), false, true);
    if (node == NULL || !(IsA(node, Aggref) || IsA(node, Var)))
        return expression_tree_mutator(node, refer_to_results, results);
    return (Node *)makeVarFromTargetEntry(INDEX_VAR, find_result(results, node));
}

Plan *without_input(const Plan *plan) {
    Plan *outer = plan->lefttree, *inner = plan->righttree, *copy;

    unconstify(Plan *, plan)->lefttree = NULL;
    unconstify(Plan *, plan)->righttree = NULL;
    copy = copyObjectImpl(plan);
    unconstify(Plan *, plan)->lefttree = outer;
    unconstify(Plan *, plan)->righttree = inner;
    return copy;
}

/* EXPLAIN calls a custom node disabled if it counts more disabled nodes than its custom plans do. */
void stand_in_for_inputs(CustomScan *plan pg_attribute_unused(), const Plan *replaced pg_attribute_unused()) {
#if PG_VERSION_NUM >= 180000
    Result *stand_in = makeNode(Result);

    stand_in->plan.disabled_nodes = replaced->lefttree->disabled_nodes;
    if (replaced->righttree != NULL)
        stand_in->plan.disabled_nodes += replaced->righttree->disabled_nodes;
    plan->custom_plans = list_make1(stand_in);
#endif
}

Plan *make_aggregate_plan(const Plan *replaced, AggregateOptions options) {
    CustomScan *plan = make_custom_plan(replaced, AGGREGATE_NAME);
    Plan *input = options.sort ? options.sort->plan.lefttree : replaced->lefttree;
    Results results = {0};
    ListCell *cell;

    for (int i = 0; has_groups(options) && i < options.aggregate->numCols; i++) {
        TargetEntry *key = list_nth(input->targetlist, options.aggregate->grpColIdx[i] - 1);

        append_result(&results, makeVarFromTargetEntry(OUTER_VAR, key));
    }
    gather_columns((Node *)list_make2(replaced->targetlist, replaced->qual), &results);
    foreach (cell, calls_of(options.aggregate))
        append_result(&results, lfirst(cell));
    plan->scan.plan.targetlist = (List *)refer_to_results((Node *)replaced->targetlist, &results);
    plan->scan.plan.qual = (List *)refer_to_results((Node *)replaced->qual, &results);
    plan->scan.plan.lefttree = input;
    plan->custom_scan_tlist = results.entries;
    plan->custom_private =
        list_make5(without_input(replaced), options.sort ? without_input(&options.sort->plan) : NULL,
                   options.native_transitions, list_make3_int(options.input, options.extent, options.is_below_top_n),
                   list_make5_int(options.settings_hold, options.calls_are_stable, options.calls_have_parameters,
                                  options.calls_round, options.streams));
    plan->custom_private = lappend(plan->custom_private, options.split_nodes);
    stand_in_for_inputs(plan, replaced);
    return &plan->scan.plan;
}

AggregateOptions aggregate_options(const Plan *plan) {
    List *packed = ((const CustomScan *)plan)->custom_private;
    List *enumerations = lfourth(packed), *flags = list_nth(packed, 4);

    return (AggregateOptions){.aggregate = as_aggregate(linitial(packed)),
                              .sort = lsecond(packed),
                              .native_transitions = lthird(packed),
                              .split_nodes = llast(packed),
                              .input = linitial_int(enumerations),
                              .extent = lsecond_int(enumerations),
                              .is_below_top_n = lthird_int(enumerations),
                              .settings_hold = linitial_int(flags),
                              .calls_are_stable = lsecond_int(flags),
                              .calls_have_parameters = lthird_int(flags),
                              .calls_round = lfourth_int(flags),
                              .streams = llast_int(flags)};
}

/* `sort` may be NULL. */
static Plan *stack(Plan *aggregate, Plan *sort, Plan *input) {
    aggregate->lefttree = sort ? sort : input;
    if (sort != NULL)
        sort->lefttree = input;
    return aggregate;
}

Plan *replaced_plan(Plan *plan) {
    if (is_batch_join(plan))
        return replaced_join(plan);
    if (is_batch_unnest(plan))
        return replaced_unnest(plan);
    if (is_batch_aggregate(plan)) {
        List *packed = ((CustomScan *)plan)->custom_private;

        return stack(linitial(packed), lsecond(packed), plan->lefttree);
    }
    /* The planner itself never combines states for grouping sets. */
    if (IsA(plan, Agg) && ((Agg *)plan)->groupingSets != NIL && DO_AGGSPLIT_COMBINE(((Agg *)plan)->aggsplit)) {
        const Plan *partial = IsA(plan->lefttree, Sort) ? plan->lefttree->lefttree : plan->lefttree;
        List *planned = aggregate_options(partial).split_nodes;

        return stack(linitial(planned), lsecond(planned), partial->lefttree);
    }
    return is_batch_scan(plan) || is_batch_index_scan(plan) ? replaced_scan(plan) : plan;
}

static Node *substitute(Node *node, void *input) {
    if (node && IsA(node, Var) && ((Var *)node)->varno == OUTER_VAR)
        return (Node *)list_nth_node(TargetEntry, ((Plan *)input)->targetlist, ((Var *)node)->varattno - 1)->expr;
    return expression_tree_mutator(node, substitute, input);
}

Node *substitute_outputs(Node *expression, const Plan *input) {
    return substitute(expression, unconstify(Plan *, input));
}

bool has_plain_outputs(const Plan *plan) {
    ListCell *cell;

    foreach (cell, plan->targetlist) {
        Expr *output = without_relabeling(lfirst_node(TargetEntry, cell)->expr);

        if (!IsA(output, Var) && !IsA(output, Const))
            return false;
    }
    return true;
}

List *outputs_passed_on(const Plan *input) {
    List *outputs = NIL;
    ListCell *cell;

    foreach (cell, input->targetlist) {
        TargetEntry *output = lfirst(cell);
        Var *column = makeVarFromTargetEntry(OUTER_VAR, output);

        outputs = lappend(outputs, makeTargetEntry((Expr *)column, output->resno, NULL, false));
    }
    return outputs;
}

List *inputs_of(const Plan *plan) {
    if (IsA(plan, Append))
        return ((const Append *)plan)->appendplans;
    return plan->lefttree != NULL ? list_make1(plan->lefttree) : NIL;
}

bool passes_rows_through(const Plan *plan) {
    /* An asynchronous Append interleaves its children by timing, which folding would change. */
    if (IsA(plan, Append))
        return ((const Append *)plan)->nasyncplans == 0;
    return IsA(plan, Result) && plan->lefttree && plan->qual == NIL && has_plain_outputs(plan);
}
