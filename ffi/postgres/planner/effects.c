#include "planner/effects.h"

#include "access/table.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"

/* Volatile, but known to change nothing that a stable expression in a qual is likely to read. */
static bool is_harmless(Oid function) {
    switch (function) {
#if PG_VERSION_NUM >= 180000
    case F_UUIDV4:
    case F_UUIDV7_:
#endif
#if PG_VERSION_NUM >= 170000
    case F_RANDOM_:
    case F_RANDOM_INT4_INT4:
    case F_RANDOM_INT8_INT8:
    case F_RANDOM_NUMERIC_NUMERIC:
#else
    case F_RANDOM:
#endif
    case F_CLOCK_TIMESTAMP:
    case F_CURRVAL:
    case F_GEN_RANDOM_UUID:
    case F_NEXTVAL:
    case F_PG_SLEEP:
    case F_TIMEOFDAY:
        return true;
    default:
        return false;
    }
}

static bool reads_rows(Node *node, void *context) {
    if (node == NULL)
        return false;
    if (IsA(node, Var) || IsA(node, Aggref) || IsA(node, WindowFunc) || IsA(node, SubLink))
        return true;
    return expression_tree_walker(node, reads_rows, context);
}

static bool function_may_change(Oid function, void *call);

/* An aggregate is always declared immutable, whatever it is made of. */
static bool aggregate_may_change(Oid aggregate, void *call) {
    HeapTuple row = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));

    if (!HeapTupleIsValid(row))
        return true;

    Form_pg_aggregate form = (Form_pg_aggregate)GETSTRUCT(row);
    Oid parts[] = {form->aggtransfn, form->aggfinalfn, form->aggmtransfn, form->aggminvtransfn, form->aggmfinalfn};
    bool may_change = false;

    ReleaseSysCache(row);
    for (size_t i = 0; i < lengthof(parts); i++)
        may_change |= OidIsValid(parts[i]) && function_may_change(parts[i], call);
    return may_change;
}

static bool function_may_change(Oid function, void *call) {
    HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));

    if (!HeapTupleIsValid(row))
        return true;

    Form_pg_proc form = (Form_pg_proc)GETSTRUCT(row);
    bool is_users = function >= FirstNormalObjectId;
    bool is_aggregate = form->prokind == PROKIND_AGGREGATE;
    bool runs_sql = form->prolang != INTERNALlanguageId && form->prolang != ClanguageId;
    char volatility = form->provolatile;

    ReleaseSysCache(row);
    if (volatility == PROVOLATILE_VOLATILE)
        return !is_harmless(function);
    if (is_users && is_aggregate)
        return aggregate_may_change(function, call);
    /* Nothing stops a stable function from calling set_config. One that is given no row would set the same each time.
     */
    return is_users && runs_sql && volatility == PROVOLATILE_STABLE && reads_rows(call, NULL);
}

static bool may_change(Node *node, void *context) {
    if (node == NULL)
        return false;
    if (IsA(node, Query))
        return query_tree_walker((Query *)node, may_change, context, 0);
    return check_functions_in_node(node, function_may_change, node) ||
           expression_tree_walker(node, may_change, context);
}

bool query_may_change_settings(Query *query) {
    return may_change((Node *)query, NULL);
}

static bool table_may_change(Relation table) {
    const TriggerDesc *triggers = table->trigdesc;
    const TupleConstr *constraints = RelationGetDescr(table)->constr;

    /* Partitions have triggers of their own, and a view or a foreign table may run anything. */
    if (table->rd_rel->relkind != RELKIND_RELATION)
        return true;
    /* Those that fire after a row wait for the end of the statement. */
    if (triggers && (triggers->trig_insert_before_row || triggers->trig_update_before_row))
        return true;
    for (int i = 0; constraints && i < constraints->num_check; i++)
        if (may_change(stringToNode(constraints->check[i].ccbin), NULL))
            return true;
    return false;
}

bool write_may_change_settings(const ModifyTable *write, List *range_table) {
    Relation table = table_open(rt_fetch(linitial_int(write->resultRelations), range_table)->relid, NoLock);
    bool may = table_may_change(table);

    table_close(table, NoLock);
    return may;
}
