/*
 * Most bodies are stored as text, and mean something only when they run. So each word counts for the functions of
 * that name in any schema, and for the view that it would name here. A word that means neither costs only the batch.
 */
#include "planner/steady.h"

#include "access/relation.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planmain.h"
#include "parser/scansup.h"
#include "rewrite/rewriteHandler.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

typedef struct Search {
    PlannerInfo *level;
    List *functions, *views; /* Those that have been looked into. */
    Oid schema;              /* The one that was named last. */
} Search;

static bool function_is_unsteady(Oid function, void *search);
static bool view_is_unsteady(Oid relation, Search *search);

bool reads_own_transaction_id(Oid function) {
    return function == F_TXID_CURRENT_IF_ASSIGNED || function == F_PG_CURRENT_XACT_ID_IF_ASSIGNED;
}

static bool tree_is_unsteady(Node *node, void *search) {
    if (node == NULL)
        return false;
    if (IsA(node, Query))
        return query_tree_walker((Query *)node, tree_is_unsteady, search, QTW_EXAMINE_RTES_BEFORE);
    if (IsA(node, RangeTblEntry))
        return ((RangeTblEntry *)node)->rtekind == RTE_RELATION &&
               view_is_unsteady(((RangeTblEntry *)node)->relid, search);
    return check_functions_in_node(node, function_is_unsteady, search) ||
           expression_tree_walker(node, tree_is_unsteady, search);
}

static bool view_is_unsteady(Oid relation, Search *search) {
    if (get_rel_relkind(relation) != RELKIND_VIEW || list_member_oid(search->views, relation))
        return false;
    search->views = lappend_oid(search->views, relation);
    /* The word may be only a column's name, which is not worth waiting for a lock. */
    if (!ConditionalLockRelationOid(relation, AccessShareLock))
        return true;

    Relation view = try_relation_open(relation, NoLock);
    Node *query = view != NULL ? copyObjectImpl(get_view_query(view)) : NULL;

    if (view != NULL)
        relation_close(view, NoLock);
    UnlockRelationOid(relation, AccessShareLock);
    search->level->glob->relationOids = lappend_oid(search->level->glob->relationOids, relation);
    return tree_is_unsteady(query, search);
}

static bool names_unsteady_function(const char *name, Search *search) {
    CatCList *found = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
    bool is_unsteady = false;

    for (int i = 0; i < found->n_members && !is_unsteady; i++)
        is_unsteady = function_is_unsteady(((Form_pg_proc)GETSTRUCT(&found->members[i]->tuple))->oid, search);
    ReleaseSysCacheList(found);
    return is_unsteady;
}

static bool word_is_unsteady(const char *word, const char *after, Search *search) {
    const char *next = after + strspn(after, " \t\n\r\f\v");
    /* A call's name is followed by its parenthesis, or by a comment. */
    bool may_be_call = *next == '(' || strncmp(next, "/*", 2) == 0 || strncmp(next, "--", 2) == 0;
    Oid in_schema = OidIsValid(search->schema) ? get_relname_relid(word, search->schema) : InvalidOid;

    /* What that runs is put together at run time. */
    if (strcmp(word, "execute") == 0)
        return true;
    if (*next == '.')
        search->schema = get_namespace_oid(word, true);
    if (may_be_call && names_unsteady_function(word, search))
        return true;
    return view_is_unsteady(RelnameGetRelid(word), search) || view_is_unsteady(in_schema, search);
}

static bool is_word_character(char character) {
    return IS_HIGHBIT_SET(character) || isalnum((unsigned char)character) || character == '_' || character == '$';
}

static bool text_is_unsteady(const char *text, Search *search) {
    for (const char *at = text; *at != '\0';) {
        const char *end = at;

        CHECK_FOR_INTERRUPTS();
        while (is_word_character(*end))
            end++;
        if (end != at && word_is_unsteady(downcase_truncate_identifier(at, end - at, false), end, search))
            return true;

        /* Any two quotes may enclose a name. Pairing them would go wrong after one in a comment or a string. */
        const char *closing = *at == '"' ? strchr(at + 1, '"') : NULL;

        if (closing != NULL && closing - at <= NAMEDATALEN &&
            word_is_unsteady(pnstrdup(at + 1, closing - at - 1), closing + 1, search))
            return true;
        at = Max(end, at + 1);
    }
    return false;
}

static bool body_is_unsteady(HeapTuple row, Search *search) {
    Oid language = ((Form_pg_proc)GETSTRUCT(row))->prolang;
    bool is_null;
    Datum parsed = SysCacheGetAttr(PROCOID, row, Anum_pg_proc_prosqlbody, &is_null);

    if (!is_null)
        return tree_is_unsteady(stringToNode(TextDatumGetCString(parsed)), search);
    /* Other languages have clocks and variables of their own. */
    if (language != SQLlanguageId && strcmp(get_language_name(language, false), "plpgsql") != 0)
        return true;
    return text_is_unsteady(TextDatumGetCString(SysCacheGetAttr(PROCOID, row, Anum_pg_proc_prosrc, &is_null)), search);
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
    bool has_body =
        function >= FirstNormalObjectId && form->prolang != INTERNALlanguageId && form->prolang != ClanguageId;
    bool is_unsteady = form->provolatile == PROVOLATILE_VOLATILE || reads_own_transaction_id(function);

    record_plan_function_dependency(search->level, function);
    if (!is_unsteady && has_body) {
        search->functions = lappend_oid(search->functions, function);
        is_unsteady = body_is_unsteady(row, search);
    }
    ReleaseSysCache(row);
    return is_unsteady;
}

bool has_steady_body(Oid function, PlannerInfo *level) {
    return !function_is_unsteady(function, &(Search){.level = level});
}
