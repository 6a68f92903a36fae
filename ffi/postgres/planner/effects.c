#include "planner/effects.h"

#include "access/table.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "nodes/execnodes.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planmain.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "aggregate/functions.h"
#include "planner/steady.h"

/* Where in a statement an expression stands. */
typedef struct Place {
    PlannerInfo *level; /* NULL for what a table runs. */
    bool follows_scan;  /* It is evaluated for rows that a scan has returned, and so between two of that scan's. */
    Node *call;
    bool has_volatile_calls; /* Is set when one is found. */
} Place;

/* Volatile, but known to change nothing that a stable expression in a qual is likely to read. */
static bool leaves_settings_alone(Oid function) {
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
    if (IsA(node, Var) || IsA(node, Aggref) || IsA(node, WindowFunc) || IsA(node, SubPlan) || IsA(node, CaseTestExpr) ||
        IsA(node, CoerceToDomainValue))
        return true;
    if (IsA(node, Param))
        return ((Param *)node)->paramkind != PARAM_EXTERN;
    return expression_tree_walker(node, reads_rows, context);
}

static bool function_may_change(Oid function, void *context);
static bool may_change(Node *node, void *context);

static bool aggregate_may_change(Oid aggregate, Place *place) {
    ListCell *cell;

    foreach (cell, parts_of_aggregate(aggregate))
        if (function_may_change(lfirst_oid(cell), place))
            return true;
    return false;
}

static bool function_may_change(Oid function, void *context) {
    Place *place = context;
    HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));

    if (!HeapTupleIsValid(row))
        return true;

    Form_pg_proc form = (Form_pg_proc)GETSTRUCT(row);
    bool is_users = function >= FirstNormalObjectId;
    bool is_aggregate = form->prokind == PROKIND_AGGREGATE;
    bool runs_sql = form->prolang != INTERNALlanguageId && form->prolang != ClanguageId;
    char volatility = form->provolatile;

    ReleaseSysCache(row);
    place->has_volatile_calls |= volatility == PROVOLATILE_VOLATILE;
    if (volatility == PROVOLATILE_VOLATILE)
        return !leaves_settings_alone(function);
    if (is_unsteady_built_in(function))
        return true;
    if (is_users && is_aggregate)
        return aggregate_may_change(function, place);
    if (!is_users || !runs_sql || volatility != PROVOLATILE_STABLE)
        return false;
    /* Reading a body takes time. It is spent on a call in a qual that is given no row, as row security has them. */
    return place->follows_scan || reads_rows(place->call, NULL) || !has_steady_body(function, place->level);
}

static bool domain_may_change(Oid domain, Place *place) {
    /* It must last as long as its memory context, which releases the constraints. */
    DomainConstraintRef *checks = palloc(sizeof(DomainConstraintRef));
    ListCell *cell;

    /* The server's own plan stays valid when a check is added. */
    if (place->level != NULL)
        record_plan_type_dependency(place->level, domain);
    InitDomainConstraintRef(domain, checks, CurrentMemoryContext, false);
    foreach (cell, checks->constraints)
        if (may_change((Node *)lfirst_node(DomainConstraintState, cell)->check_expr, place))
            return true;
    return false;
}

static bool may_change(Node *node, void *context) {
    Place *place = context;

    if (node == NULL)
        return false;
    if (IsA(node, CoerceToDomain) && domain_may_change(((CoerceToDomain *)node)->resulttype, place))
        return true;
    place->has_volatile_calls |= IsA(node, NextValueExpr);
    place->call = node;
    return check_functions_in_node(node, function_may_change, place) || expression_tree_walker(node, may_change, place);
}

static bool has_from(const Query *query) {
    return list_length(query->rtable) != 1 || rt_fetch(1, query->rtable)->rtekind != RTE_RESULT;
}

Effects effects_of_query(PlannerInfo *level) {
    Query *query = level->parse;
    Place anywhere = {.level = level};
    Place output = {.level = level, .follows_scan = has_from(query)};
    ListCell *cell;

    /* The outputs of a flattened UNION ALL are only here. A table's children have none but columns. */
    foreach (cell, level->append_rel_list) {
        const AppendRelInfo *branch = lfirst(cell);

        if (!OidIsValid(branch->parent_reloid) && may_change((Node *)branch->translated_vars, &output))
            return EFFECTS_ON_SETTINGS;
    }
    /* Each subquery that is left is a level of its own. */
    if (may_change((Node *)query->targetList, &output) || may_change((Node *)query->returningList, &output) ||
        query_tree_walker(query, may_change, &anywhere, QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES))
        return EFFECTS_ON_SETTINGS;
    return output.has_volatile_calls || anywhere.has_volatile_calls ? EFFECTS_OF_CALLS : EFFECTS_NONE;
}

static bool stored_may_change(const char *expression, Place *place) {
    return expression != NULL && may_change(stringToNode(expression), place);
}

/* Those that fire afterwards wait for the end of the statement, but their conditions do not. */
static bool triggers_may_change(const TriggerDesc *triggers, Place *place) {
    if (triggers->trig_insert_before_row || triggers->trig_update_before_row || triggers->trig_delete_before_row ||
        triggers->trig_insert_before_statement || triggers->trig_update_before_statement ||
        triggers->trig_delete_before_statement)
        return true;
    for (int i = 0; i < triggers->numtriggers; i++)
        if (stored_may_change(triggers->triggers[i].tgqual, place))
            return true;
    return false;
}

static bool table_may_change(Relation table, Place *place) {
    const TupleConstr *constraints = RelationGetDescr(table)->constr;

    /* Partitions have triggers of their own, and a view or a foreign table may run anything. */
    if (table->rd_rel->relkind != RELKIND_RELATION)
        return true;
    if (table->trigdesc && triggers_may_change(table->trigdesc, place))
        return true;
    for (int i = 0; constraints && i < constraints->num_check; i++)
        if (stored_may_change(constraints->check[i].ccbin, place))
            return true;
    return false;
}

Effects effects_of_write(const ModifyTable *write, List *range_table) {
    Place place = {.follows_scan = true};
    /* An update may move a row to any partition, and the parent has triggers of its own. */
    bool may = write->rootRelation != 0;
    ListCell *cell;

    foreach (cell, write->resultRelations) {
        if (may)
            break;

        Relation table = table_open(rt_fetch(lfirst_int(cell), range_table)->relid, NoLock);

        may = table_may_change(table, &place);
        table_close(table, NoLock);
    }
    if (may)
        return EFFECTS_ON_SETTINGS;
    return place.has_volatile_calls ? EFFECTS_OF_CALLS : EFFECTS_NONE;
}
