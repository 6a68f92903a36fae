#include "plan/nodes.h"

#include "access/stratnum.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "plan/building.h"

static void append_side(Results *results, List *columns, int side) {
    ListCell *cell;

    foreach (cell, columns)
        if (((Var *)lfirst_node(TargetEntry, cell)->expr)->varno == side)
            append_result(results, lfirst_node(TargetEntry, cell)->expr);
}

Plan *without_sorting(const Plan *side) {
    const Plan *sort = IsA(side, Material) && side->initPlan == NIL ? side->lefttree : side;

    return IsA(sort, Sort) && sort->initPlan == NIL ? sort->lefttree : unconstify(Plan *, side);
}

/* A copy of the nodes from one side of a merge join down to the input of its Sort. NULL if it has none. */
static Plan *copy_sorting(const Plan *side, const Plan *input) {
    Plan *copy = side != input ? without_input(side) : NULL;

    if (copy != NULL)
        copy->lefttree = copy_sorting(side->lefttree, input);
    return copy;
}

static Plan *bare_original(const Plan *join) {
    Plan *bare = without_input(join);

    if (IsA(join, NestLoop)) {
        bare->righttree = join->righttree;
        return bare;
    }
    bare->lefttree = copy_sorting(join->lefttree, without_sorting(join->lefttree));
    bare->righttree = copy_sorting(join->righttree, without_sorting(join->righttree));
    return bare;
}

static List *pack_loop(LoopOptions loop) {
    return list_make4(list_make1_oid(loop.index), list_make2_int(loop.is_index_only, loop.may_build), loop.conditions,
                      loop.columns);
}

static LoopOptions unpack_loop(List *packed) {
    return (LoopOptions){.index = linitial_oid(linitial(packed)),
                         .is_index_only = linitial_int(lsecond(packed)),
                         .may_build = lsecond_int(lsecond(packed)),
                         .conditions = lthird(packed),
                         .columns = lfourth(packed)};
}

static void put_at_bottom(Plan **side, Plan *input) {
    while (*side != NULL)
        side = &(*side)->lefttree;
    *side = input;
}

Plan *make_join_plan(const HashJoin *join, JoinOptions options) {
    const Plan *replaced = &join->join.plan;
    CustomScan *plan = make_custom_plan(replaced, JOIN_NAME);
    Plan *bare = without_input(replaced);
    List *quals = list_make2(join->join.joinqual, replaced->qual);
    Results read = {0}, columns = {0};

    gather_columns((Node *)list_make2(replaced->targetlist, quals), &read);
    append_side(&columns, read.entries, INNER_VAR);
    append_side(&columns, read.entries, OUTER_VAR);
    bare->righttree = without_input(replaced->righttree);
    plan->scan.plan.targetlist = (List *)refer_to_results((Node *)replaced->targetlist, &columns);
    plan->scan.plan.qual = NIL;
    plan->scan.plan.righttree = replaced->righttree->lefttree;
    plan->custom_scan_tlist = columns.entries;
    plan->custom_exprs = (List *)refer_to_results((Node *)quals, &columns);
    plan->custom_private =
        list_make5(bare, options.fixed_parameters, list_make2_int(options.extent, options.sure_extent),
                   list_make4_int(options.settings_hold, options.is_below_top_n, options.is_quiet, options.is_flipped),
                   options.original != NULL ? bare_original(options.original) : NULL);
    plan->custom_private = lappend(plan->custom_private, pack_loop(options.loop));
    stand_in_for_inputs(plan, options.original != NULL ? options.original : replaced);
    return &plan->scan.plan;
}

JoinOptions join_options(const Plan *plan) {
    List *packed = ((const CustomScan *)plan)->custom_private;
    List *extents = lthird(packed), *flags = lfourth(packed);

    return (JoinOptions){.join = linitial(packed),
                         .fixed_parameters = lsecond(packed),
                         .extent = linitial_int(extents),
                         .sure_extent = lsecond_int(extents),
                         .settings_hold = linitial_int(flags),
                         .is_below_top_n = lsecond_int(flags),
                         .is_quiet = lthird_int(flags),
                         .is_flipped = lfourth_int(flags),
                         .original = list_nth(packed, 4),
                         .loop = unpack_loop(llast(packed))};
}

static HashJoin *hash_join_above(const HashJoin *bare, Plan *outer, Plan *inner) {
    HashJoin *join = makeNode(HashJoin);
    Hash *hash = makeNode(Hash);

    *join = *bare;
    *hash = *(const Hash *)innerPlan(bare);
    outerPlan(join) = outer;
    innerPlan(join) = &hash->plan;
    outerPlan(hash) = inner;
    return join;
}

Node *swap_sides(Node *node, void *context) {
    Node *copy = expression_tree_mutator(node, swap_sides, context);

    if (copy != NULL && IsA(copy, Var))
        ((Var *)copy)->varno = ((Var *)copy)->varno == OUTER_VAR ? INNER_VAR : OUTER_VAR;
    return copy;
}

static Oid sort_operator(const MergeJoin *merge, int key, int argument) {
    Oid types[2];
#if PG_VERSION_NUM >= 180000
    int strategy = merge->mergeReversals[key] ? BTGreaterStrategyNumber : BTLessStrategyNumber;
#else
    int strategy = merge->mergeStrategies[key];
#endif

    op_input_types(list_nth_node(OpExpr, merge->mergeclauses, key)->opno, &types[0], &types[1]);
    return get_opfamily_member(merge->mergeFamilies[key], types[argument], types[argument], strategy);
}

/* `argument` is 0 for the outer side, and 1 for the inner. */
static Plan *sort_for(const MergeJoin *merge, int argument, Plan *input) {
    Sort *sort = makeNode(Sort);
    int count = list_length(merge->mergeclauses);

    sort->plan.lefttree = input;
    sort->plan.targetlist = outputs_passed_on(input);
    sort->plan.allParam = input->allParam;
    sort->numCols = count;
    sort->sortColIdx = palloc(count * sizeof(AttrNumber));
    sort->sortOperators = palloc(count * sizeof(Oid));
    sort->collations = merge->mergeCollations;
    sort->nullsFirst = merge->mergeNullsFirst;
    for (int key = 0; key < count; key++) {
        Expr *column = list_nth(list_nth_node(OpExpr, merge->mergeclauses, key)->args, argument);

        sort->sortColIdx[key] = ((Var *)without_relabeling(column))->varattno;
        sort->sortOperators[key] = sort_operator(merge, key, argument);
    }
    return &sort->plan;
}

Plan *server_join_above(const Plan *plan, Plan *outer, Plan *inner) {
    JoinOptions options = join_options(plan);
    List *outputs = ((const CustomScan *)plan)->custom_scan_tlist;
    Plan *server;

    if (options.original == NULL) {
        server = &hash_join_above(options.join, outer, inner)->join.plan;
        /* It finds its shared memory by that number. The node has taken its own, and nothing uses the Hash's. */
        server->plan_node_id = innerPlan(server)->plan_node_id;
    } else {
        MergeJoin *merge = makeNode(MergeJoin);

        *merge = *(const MergeJoin *)options.original;
        server = &merge->join.plan;
        outerPlan(server) = sort_for(merge, 0, options.is_flipped ? inner : outer);
        innerPlan(server) = sort_for(merge, 1, options.is_flipped ? outer : inner);
    }
    server->targetlist = options.is_flipped ? (List *)swap_sides((Node *)outputs, NULL) : outputs;
    server->qual = NIL;
    server->initPlan = NIL;
    return server;
}

Plan *replaced_join(const Plan *plan) {
    JoinOptions options = join_options(plan);

    if (options.original == NULL)
        return &hash_join_above(options.join, plan->lefttree, plan->righttree)->join.plan;

    Plan *join = copyObjectImpl(options.original);

    put_at_bottom(&join->lefttree, options.is_flipped ? plan->righttree : plan->lefttree);
    if (IsA(join, MergeJoin))
        put_at_bottom(&join->righttree, options.is_flipped ? plan->lefttree : plan->righttree);
    return join;
}
