#include "plan/index_scans.h"

#include "nodes/nodeFuncs.h"

IndexScanView view_of_index_scan(const Plan *plan) {
    const IndexScan *plain = (const IndexScan *)plan;
    const IndexOnlyScan *only = (const IndexOnlyScan *)plan;

    if (IsA(plan, IndexScan))
        return (IndexScanView){.scan = &plain->scan,
                               .index = plain->indexid,
                               .direction = plain->indexorderdir,
                               .has_distances = plain->indexorderby != NIL,
                               .index_quals = plain->indexqual,
                               .conditions = plain->indexqualorig};
    return (IndexScanView){.scan = &only->scan,
                           .index = only->indexid,
                           .direction = only->indexorderdir,
                           .has_distances = only->indexorderby != NIL,
                           .index_quals = only->indexqual,
                           .conditions = only->recheckqual,
                           .columns = only->indextlist};
}

static Node *substitute_columns(Node *node, void *columns) {
    if (node != NULL && IsA(node, Var) && ((Var *)node)->varno == INDEX_VAR)
        return copyObjectImpl(list_nth_node(TargetEntry, columns, ((Var *)node)->varattno - 1)->expr);
    return expression_tree_mutator(node, substitute_columns, columns);
}

List *over_table(IndexScanView view, List *expressions) {
    return view.columns != NIL ? (List *)substitute_columns((Node *)expressions, view.columns) : expressions;
}

BitmapHeapScan *as_bitmap_scan(IndexScanView view) {
    BitmapHeapScan *heap = makeNode(BitmapHeapScan);
    BitmapIndexScan *index = makeNode(BitmapIndexScan);

    *heap = (BitmapHeapScan){.scan = *view.scan, .bitmapqualorig = over_table(view, view.conditions)};
    *index = (BitmapIndexScan){.scan = *view.scan,
                               .indexid = view.index,
                               .indexqual = view.index_quals,
                               .indexqualorig = heap->bitmapqualorig};
    NodeSetTag(heap, T_BitmapHeapScan);
    NodeSetTag(index, T_BitmapIndexScan);
    make_child(&index->scan.plan);
    index->scan.plan.parallel_aware = false;
    heap->scan.plan.targetlist = over_table(view, view.scan->plan.targetlist);
    heap->scan.plan.qual = over_table(view, view.scan->plan.qual);
    heap->scan.plan.lefttree = &index->scan.plan;
    return heap;
}

Plan *make_index_scan_plan(IndexScanView view, BatchScanOptions options) {
    Plan *plan = make_scan_plan(view.scan, options);

    ((CustomScan *)plan)->custom_scan_tlist = view.columns;
    plan->lefttree = copyObjectImpl(view.scan);
    make_child(plan->lefttree);
    return plan;
}
