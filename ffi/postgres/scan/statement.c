/*
 * An EState has no room for an extension's data. Its memory context keeps a list of callbacks, though, which
 * goes with the statement. So that is where a Statement hangs.
 */
#include "scan/statement.h"

#include "nodes/memnodes.h"

static void mark_as_ours(void *statement pg_attribute_unused()) {
}

Statement *find_statement(const EState *estate) {
    MemoryContextCallback **first = &estate->es_query_cxt->reset_cbs;
    MemoryContextCallback **link = first;

    while (*link != NULL && (*link)->func != mark_as_ours)
        link = &(*link)->next;

    MemoryContextCallback *mark = *link;

    if (mark == NULL)
        return NULL;
    /* Each scan that starts puts a callback in front, and an observer asks for every row. Ours may run in any order. */
    if (link != first) {
        *link = mark->next;
        mark->next = *first;
        *first = mark;
    }
    return mark->arg;
}

Statement *join_statement(EState *estate) {
    Statement *statement = find_statement(estate);

    if (statement == NULL) {
        statement = MemoryContextAllocZero(estate->es_query_cxt, sizeof(Statement));
        statement->mark = (MemoryContextCallback){.func = mark_as_ours, .arg = statement};
        MemoryContextRegisterResetCallback(estate->es_query_cxt, &statement->mark);
    }
    return statement;
}
