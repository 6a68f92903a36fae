#include "internals/jit.h"

#include "executor/execExpr.h"
#include "jit/jit.h"

/* Compiling takes some milliseconds at least, and saves some nanoseconds a row. */
#define ROWS_WORTH_COMPILING 262144

static QueryDesc *starting_query;

QueryDesc *note_starting_query(QueryDesc *query) {
    QueryDesc *before = starting_query;

    starting_query = query;
    return before;
}

int suspend_starting_jit(void) {
    EState *estate = starting_query != NULL ? starting_query->estate : NULL;

    return estate != NULL && estate->es_query_cxt == CurrentMemoryContext ? suspend_jit(estate) : 0;
}

LateJit start_late_jit(const EState *estate, bool is_prompt) {
    if (!(estate->es_plannedstmt->jitFlags & PGJIT_PERFORM))
        return (LateJit){0};
    return (LateJit){.rows_left = is_prompt ? 1 : ROWS_WORTH_COMPILING, .owner = CurrentResourceOwner};
}

void compile_late(const LateJit *jit, EState *estate, List *expressions) {
    MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
    ResourceOwner callers_owner = CurrentResourceOwner;
    ListCell *cell;

    CurrentResourceOwner = jit->owner;
    foreach (cell, expressions) {
        ExprState *expression = lfirst(cell);

        if (expression != NULL && (expression->flags & EEO_FLAG_INTERPRETER_INITIALIZED))
            jit_compile_expr(expression);
    }
    CurrentResourceOwner = callers_owner;
    MemoryContextSwitchTo(caller);
}
