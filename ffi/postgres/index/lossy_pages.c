/*
 * On an exact page the quals meet the rows that the indexes have found. On a lossy one the recheck meets all rows, even
 * those that a partial index leaves out, and the other quals meet those that pass it.
 */
#include "index/lossy_pages.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "nodes/tidbitmap.h"
#include "optimizer/optimizer.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"

#include "plan/nodes.h"
#include "translate/harmless.h"

/* A side without columns is a key of the search, and has been evaluated before any row is rechecked. */
static List *without_keys(List *sides) {
    List *others = NIL;
    ListCell *cell;

    foreach (cell, sides)
        if (contain_var_clause(lfirst(cell)))
            others = lappend(others, lfirst(cell));
    return others;
}

static bool are_harmless_rechecks(List *conditions);

static bool is_harmless_recheck(Node *condition) {
    if (IsA(condition, BoolExpr))
        return are_harmless_rechecks(((BoolExpr *)condition)->args);
    if (IsA(condition, OpExpr)) {
        OpExpr comparison = *(OpExpr *)condition;

        comparison.args = without_keys(comparison.args);
        return is_harmless(&comparison);
    }
    if (IsA(condition, ScalarArrayOpExpr)) {
        ScalarArrayOpExpr comparison = *(ScalarArrayOpExpr *)condition;

        comparison.args = without_keys(comparison.args);
        return is_harmless(&comparison);
    }
    return is_harmless(condition);
}

static bool are_harmless_rechecks(List *conditions) {
    ListCell *cell;

    check_stack_depth();
    foreach (cell, conditions)
        if (!is_harmless_recheck(lfirst(cell)))
            return false;
    return true;
}

/* An index has its column on the left, and a recheck is as the query has it. */
static bool is_mirror_image(const Node *a, const Node *b) {
    if (!is_opclause(a) || !is_opclause(b))
        return false;
    return equal(get_leftop(a), get_rightop(b)) && equal(get_rightop(a), get_leftop(b)) &&
           get_commutator(((const OpExpr *)a)->opno) == ((const OpExpr *)b)->opno;
}

static bool is_among(const Node *condition, List *rechecks) {
    ListCell *cell;

    check_stack_depth();
    foreach (cell, rechecks) {
        const Node *recheck = lfirst(cell);

        if (equal(condition, recheck) || is_mirror_image(condition, recheck))
            return true;
        if (IsA(recheck, BoolExpr) && is_among(condition, ((const BoolExpr *)recheck)->args))
            return true;
    }
    return false;
}

/* False where an index is searched for something wider than the query asks, as for the prefix of a LIKE pattern. */
static bool is_rechecked_as_searched(const Plan *node, List *rechecks) {
    ListCell *cell;

    check_stack_depth();
    if (IsA(node, BitmapIndexScan)) {
        foreach (cell, ((const BitmapIndexScan *)node)->indexqualorig)
            if (!is_among(lfirst(cell), rechecks))
                return false;
        return true;
    }

    List *inputs =
        IsA(node, BitmapAnd) ? ((const BitmapAnd *)node)->bitmapplans : ((const BitmapOr *)node)->bitmapplans;

    foreach (cell, inputs)
        if (!is_rechecked_as_searched(lfirst(cell), rechecks))
            return false;
    return true;
}

bool lossy_pages_matter(const Plan *scan, bool may_pause) {
    List *rechecks = scan_rechecks(scan);

    /* A stable key may have one value when the indexes are searched, and another when a row is rechecked. */
    if ((may_pause || !scan_options(scan).settings_hold) && contain_mutable_functions((Node *)rechecks))
        return true;
    if (!are_harmless_rechecks(rechecks))
        return true;
    return !is_harmless(scan_quals(scan)) && !is_rechecked_as_searched(outerPlan(scan), rechecks);
}

bool stays_exact(Relation table) {
    return RelationGetNumberOfBlocks(table) <= (uint64)tbm_calculate_entries((Size)work_mem * 1024);
}
