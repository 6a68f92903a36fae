/*
 * An EState has no room for an extension's data. Its memory context keeps a list of callbacks, though, which
 * goes with the statement. So that is where a Statement hangs.
 */
#include "pipeline/statement.h"

#include "internals/memory.h"

static void mark_as_ours(void *statement pg_attribute_unused()) {
}

Statement *find_statement(const EState *estate) {
    return find_callback_argument(estate->es_query_cxt, mark_as_ours);
}

Statement *join_statement(EState *estate) {
    Statement *statement = find_statement(estate);

    if (statement == NULL) {
        statement = MemoryContextAllocZero(estate->es_query_cxt, sizeof(Statement));
        statement->author = current_author();
        statement->mark = (MemoryContextCallback){.func = mark_as_ours, .arg = statement};
        MemoryContextRegisterResetCallback(estate->es_query_cxt, &statement->mark);
    }
    return statement;
}
