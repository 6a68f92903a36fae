#include "planner/indexes.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/catalog.h"
#include "catalog/pg_am.h"
#include "catalog/pg_index.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "settings.h"

/* Copying a longer row costs more than batching it saves. */
#define LONGEST_USUAL_ROW 700
#define SCATTERED_PAGES 6
/* An entry of its own takes 20 bytes or more. To average less than this, three or more must share a posting list. */
#define REPEATED_ENTRY_BYTES 14
/* A smaller table stays in the CPU's cache. */
#define FEWEST_UNCACHED_PAGES 2048

/* False for any other kind of index, and for one that an extension has only made the planner imagine. */
static bool describe_btree(Oid index, IndexFacts *facts) {
    HeapTuple relation = SearchSysCache1(RELOID, ObjectIdGetDatum(index));

    if (!HeapTupleIsValid(relation))
        return false;

    Form_pg_class class = (Form_pg_class)GETSTRUCT(relation);
    bool is_btree = class->relam == BTREE_AM_OID;
    HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(index));
    Form_pg_index form = (Form_pg_index)GETSTRUCT(tuple);

    facts->is_computed =
        !heap_attisnull(tuple, Anum_pg_index_indpred, NULL) || !heap_attisnull(tuple, Anum_pg_index_indexprs, NULL);
    facts->unique_columns = form->indisunique && form->indimmediate ? form->indnkeyatts : 0;
    facts->has_repeated_keys = (double)class->relpages * BLCKSZ < class->reltuples * REPEATED_ENTRY_BYTES;
    ReleaseSysCache(tuple);
    ReleaseSysCache(relation);
    return is_btree;
}

static bool describe_heap(Oid id, IndexFacts *facts) {
    Relation table = table_open(id, NoLock);
    bool is_heap = table->rd_tableam == GetHeapamTableAmRoutine() && !IsCatalogRelation(table);
    BlockNumber pages = 0;

    if (is_heap)
        estimate_rel_size(table, NULL, &pages, &facts->table_rows, &facts->all_visible);
    facts->table_pages = pages;
    table_close(table, NoLock);
    return is_heap;
}

static bool reads_more_than_columns(Node *node, void *context) {
    if (node != NULL && IsA(node, Var))
        return ((Var *)node)->varattno <= 0;
    return expression_tree_walker(node, reads_more_than_columns, context);
}

/* An index stores a column of type name as a C string. */
static bool has_name(List *columns) {
    ListCell *cell;

    foreach (cell, columns)
        if (getBaseType(exprType((Node *)lfirst_node(TargetEntry, cell)->expr)) == NAMEOID)
            return true;
    return false;
}

const char *fetching_refusal(const Surroundings *around, IndexScanView view, IndexFacts *facts) {
    const Plan *plan = &view.scan->plan;

    if (!describe_btree(view.index, facts) || view.has_distances)
        return "its index is not a B-tree";
    if (!describe_heap(rt_fetch(view.scan->scanrelid, around->statement->rtable)->relid, facts))
        return "its table is a system catalog, or not a heap";
    if (BLCKSZ > 16384)
        return "the server's pages are too large";
#if PG_VERSION_NUM < 170000
    if (OldSnapshotThresholdActive())
        return "old_snapshot_threshold is set";
#endif
    if (reads_more_than_columns((Node *)list_make2(plan->targetlist, plan->qual), NULL))
        return "it reads a system column or a whole row";
    if (has_name(view.columns))
        return "its index has a column of type name";
    if (setting_adaptive && view.columns == NIL &&
        facts->table_pages * BLCKSZ > facts->table_rows * LONGEST_USUAL_ROW &&
        facts->table_rows > BLCKSZ / LONGEST_USUAL_ROW)
        return "its table's rows are too long to copy";
    return NULL;
}

/* A lossy page would need the index's predicate and expressions, which are not in the plan or may cost any amount. */
bool prefers_table_order(IndexScanView view, IndexFacts facts) {
    return !facts.is_computed && (view.columns == NIL || facts.all_visible < 0.5);
}

bool may_have_scattered_rows(IndexScanView view, IndexFacts facts) {
    const Plan *plan = &view.scan->plan;

    if (plan->total_cost - plan->startup_cost >= SCATTERED_PAGES * random_page_cost)
        return true;
    /* The planner takes a key's columns to be independent, and so expects one row of most keys that have several. */
    return list_length(view.conditions) > 1 && facts.has_repeated_keys && view.columns == NIL &&
           facts.table_pages >= FEWEST_UNCACHED_PAGES;
}
