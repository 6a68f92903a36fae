/*
 * An EState has no room for an extension's data. Its memory context keeps a list of callbacks, though, which
 * is short and goes with the statement. So that is where a Statement hangs.
 */
#include "scan/statement.h"

#include "nodes/memnodes.h"

static void mark_as_ours(void *statement pg_attribute_unused()) {
}

Statement *find_statement(const EState *estate) {
    for (const MemoryContextCallback *each = estate->es_query_cxt->reset_cbs; each != NULL; each = each->next)
        if (each->func == mark_as_ours)
            return each->arg;
    return NULL;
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
