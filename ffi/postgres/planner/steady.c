/*
 * Most bodies are stored as text, and mean something only when they run. So each word counts for the functions and
 * relations of that name in any schema, and each symbol for the operators. One that means none costs only the batch.
 */
#include "planner/steady.h"

#include "access/relation.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planmain.h"
#include "parser/scansup.h"
#include "rewrite/rewriteHandler.h"
#include "rewrite/rowsecurity.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "aggregate/functions.h"

#define OPERATOR_CHARACTERS "+-*/<>=~!@#%^&|`?"

typedef struct Search {
    PlannerInfo *level;
    List *functions, *relations; /* Those that have been looked into. */
} Search;

static bool function_is_unsteady(Oid function, void *search);
static bool relation_is_unsteady(Oid relation, Search *search);

bool is_unsteady_built_in(Oid function) {
    switch (function) {
    case F_TXID_CURRENT_IF_ASSIGNED:
    case F_PG_CURRENT_XACT_ID_IF_ASSIGNED:
    case F_TABLE_TO_XML:
    case F_TABLE_TO_XML_AND_XMLSCHEMA:
    case F_SCHEMA_TO_XML:
    case F_SCHEMA_TO_XML_AND_XMLSCHEMA:
    case F_DATABASE_TO_XML:
    case F_DATABASE_TO_XML_AND_XMLSCHEMA:
        return true;
    default:
        return false;
    }
}

static bool tree_is_unsteady(Node *node, void *search) {
    if (node == NULL)
        return false;
    if (IsA(node, Query))
        return query_tree_walker((Query *)node, tree_is_unsteady, search, QTW_EXAMINE_RTES_BEFORE);
    if (IsA(node, RangeTblEntry))
        return ((RangeTblEntry *)node)->rtekind == RTE_RELATION &&
               relation_is_unsteady(((RangeTblEntry *)node)->relid, search);
    return check_functions_in_node(node, function_is_unsteady, search) ||
           expression_tree_walker(node, tree_is_unsteady, search);
}

/* What a query runs when it reads a relation: a view's query, and a table's policies. */
static List *copy_hidden_expressions(Relation relation) {
    List *expressions = relation->rd_rel->relkind == RELKIND_VIEW ? list_make1(get_view_query(relation)) : NIL;
    ListCell *cell;

    foreach (cell, relation->rd_rsdesc != NULL ? relation->rd_rsdesc->policies : NIL)
        expressions = lappend(expressions, ((RowSecurityPolicy *)lfirst(cell))->qual);
    return copyObjectImpl(expressions);
}

static bool relation_is_unsteady(Oid oid, Search *search) {
    HeapTuple row = SearchSysCache1(RELOID, ObjectIdGetDatum(oid));

    if (!HeapTupleIsValid(row))
        return false;

    Form_pg_class form = (Form_pg_class)GETSTRUCT(row);
    bool ignores_snapshot = form->relkind == RELKIND_SEQUENCE || form->relkind == RELKIND_FOREIGN_TABLE;
    /* The views of information_schema are steady, and are named by common words. */
    bool is_standard = oid < FirstNormalObjectId && form->relnamespace != PG_CATALOG_NAMESPACE;
    bool hides_expressions = (form->relkind == RELKIND_VIEW && !is_standard) || form->relrowsecurity;

    ReleaseSysCache(row);
    if (list_member_oid(search->relations, oid))
        return ignores_snapshot;
    search->relations = lappend_oid(search->relations, oid);
    /* A plain table may yet get a policy, or give way to a view. */
    search->level->glob->relationOids = lappend_oid(search->level->glob->relationOids, oid);
    if (!hides_expressions)
        return ignores_snapshot;
    /* The word may be only a column's name, which is not worth waiting for a lock. */
    if (!ConditionalLockRelationOid(oid, AccessShareLock))
        return true;

    Relation relation = try_relation_open(oid, NoLock);
    List *expressions = relation != NULL ? copy_hidden_expressions(relation) : NIL;

    if (relation != NULL)
        relation_close(relation, NoLock);
    UnlockRelationOid(oid, AccessShareLock);
    return tree_is_unsteady((Node *)expressions, search);
}

static bool function_row_is_unsteady(HeapTuple row, Search *search) {
    return function_is_unsteady(((Form_pg_proc)GETSTRUCT(row))->oid, search);
}

static bool relation_row_is_unsteady(HeapTuple row, Search *search) {
    return relation_is_unsteady(((Form_pg_class)GETSTRUCT(row))->oid, search);
}

static bool operator_row_is_unsteady(HeapTuple row, Search *search) {
    Form_pg_operator form = (Form_pg_operator)GETSTRUCT(row);

    return form->oid >= FirstNormalObjectId && OidIsValid(form->oprcode) && function_is_unsteady(form->oprcode, search);
}

static bool any_of_name(int cache, const char *name, bool (*is_unsteady)(HeapTuple, Search *), Search *search) {
    CatCList *named = SearchSysCacheList1(cache, CStringGetDatum(name));
    bool is_found = false;

    for (int i = 0; i < named->n_members && !is_found; i++)
        is_found = is_unsteady(&named->members[i]->tuple, search);
    ReleaseSysCacheList(named);
    return is_found;
}

static bool word_is_unsteady(const char *word, char before, const char *after, Search *search) {
    const char *next = after + strspn(after, " \t\n\r\f\v");
    /* A call's name is followed by its parenthesis or by a comment, unless it is written like a row's column. */
    bool may_be_call = *next == '(' || strncmp(next, "/*", 2) == 0 || strncmp(next, "--", 2) == 0 || before == '.';

    /* What these run is known only at run time. */
    if (strcmp(word, "execute") == 0 || strcmp(word, "fetch") == 0 || strcmp(word, "move") == 0)
        return true;
    return (may_be_call && any_of_name(PROCNAMEARGSNSP, word, function_row_is_unsteady, search)) ||
           any_of_name(RELNAMENSP, word, relation_row_is_unsteady, search);
}

/* An operator may be followed at once by the sign of its operand. */
static bool symbols_are_unsteady(const char *symbols, int length, Search *search) {
    for (length = Min(length, NAMEDATALEN - 1); length > 0; length--) {
        if (any_of_name(OPERNAMENSP, pnstrdup(symbols, length), operator_row_is_unsteady, search))
            return true;
        if (symbols[length - 1] != '+' && symbols[length - 1] != '-')
            break;
    }
    return false;
}

static bool is_word_character(char character) {
    return IS_HIGHBIT_SET(character) || isalnum((unsigned char)character) || character == '_' || character == '$';
}

static bool text_is_unsteady(const char *text, Search *search) {
    char before = ' '; /* The last character that is no space. */

    for (const char *at = text; *at != '\0';) {
        int symbols = strspn(at, OPERATOR_CHARACTERS);
        const char *end = at;

        CHECK_FOR_INTERRUPTS();
        while (is_word_character(*end))
            end++;
        if (end != at && word_is_unsteady(downcase_truncate_identifier(at, end - at, false), before, end, search))
            return true;
        if (symbols_are_unsteady(at, symbols, search))
            return true;

        /* Any two quotes may enclose a name. Pairing them would go wrong after one in a comment or a string. */
        const char *closing = *at == '"' ? strchr(at + 1, '"') : NULL;

        if (closing != NULL && closing - at <= NAMEDATALEN &&
            word_is_unsteady(pnstrdup(at + 1, closing - at - 1), before, closing + 1, search))
            return true;
        before = isspace((unsigned char)*at) ? before : *at;
        at = Max(end, at + Max(symbols, 1));
    }
    return false;
}

static bool stored_tree_is_unsteady(HeapTuple row, AttrNumber column, Search *search) {
    bool is_null;
    Datum tree = SysCacheGetAttr(PROCOID, row, column, &is_null);

    return !is_null && tree_is_unsteady(stringToNode(TextDatumGetCString(tree)), search);
}

static bool body_is_unsteady(HeapTuple row, Search *search) {
    Form_pg_proc form = (Form_pg_proc)GETSTRUCT(row);
    bool is_null;
    ListCell *cell;

    foreach (cell, form->prokind == PROKIND_AGGREGATE ? parts_of_aggregate(form->oid) : NIL)
        if (function_is_unsteady(lfirst_oid(cell), search))
            return true;
    if (form->prolang == INTERNALlanguageId || form->prolang == ClanguageId)
        return false;
    /* Other languages have clocks and variables of their own. */
    if (form->prolang != SQLlanguageId && strcmp(get_language_name(form->prolang, false), "plpgsql") != 0)
        return true;
    /* One of these two is empty. */
    return stored_tree_is_unsteady(row, Anum_pg_proc_prosqlbody, search) ||
           text_is_unsteady(TextDatumGetCString(SysCacheGetAttr(PROCOID, row, Anum_pg_proc_prosrc, &is_null)), search);
}

static bool function_is_unsteady(Oid function, void *context) {
    Search *search = context;

    check_stack_depth();
    if (list_member_oid(search->functions, function))
        return false;

    HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));

    if (!HeapTupleIsValid(row))
        return true;

    Form_pg_proc form = (Form_pg_proc)GETSTRUCT(row);
    bool is_unsteady = form->provolatile == PROVOLATILE_VOLATILE || is_unsteady_built_in(function);

    record_plan_function_dependency(search->level, function);
    if (!is_unsteady && function >= FirstNormalObjectId) {
        search->functions = lappend_oid(search->functions, function);
        is_unsteady =
            stored_tree_is_unsteady(row, Anum_pg_proc_proargdefaults, search) || body_is_unsteady(row, search);
    }
    ReleaseSysCache(row);
    return is_unsteady;
}

bool has_steady_body(Oid function, PlannerInfo *level) {
    return !function_is_unsteady(function, &(Search){.level = level});
}
