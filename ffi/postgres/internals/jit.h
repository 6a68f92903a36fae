/*
 * The server compiles a costly plan's expressions when it starts, and emits them all once any is run. Most of ours
 * are only there for rows that the library leaves. So they start out interpreted, and are compiled if many rows come.
 */
#ifndef HEAPSCAN_INTERNALS_JIT_H
#define HEAPSCAN_INTERNALS_JIT_H

#include "glue/server.h"

#include "executor/execdesc.h"
#include "utils/resowner.h"

typedef struct LateJit {
    int64 rows_left;     /* Until it is due. 0 if it never is, or not again. */
    ResourceOwner owner; /* The statement's, which the compiled code must last as long as. */
} LateJit;

/* Nothing is compiled until the caller puts the result back in `es_jit_flags`. */
static inline int suspend_jit(EState *estate) {
    int flags = estate->es_jit_flags;

    estate->es_jit_flags = 0;
    return flags;
}

/*
 * The server starts a custom node's projection before it lets the node begin, and does not tell the node's maker of the
 * statement. So the statement is noted while it starts. This returns the one that was noted before.
 */
extern QueryDesc *note_starting_query(QueryDesc *query);

/* `suspend_jit` for that statement, from a node's maker. Returns 0 if the node is for another. */
extern int suspend_starting_jit(void);

/* At the executor's start. If `is_prompt`, the first row is enough. */
extern LateJit start_late_jit(const EState *estate, bool is_prompt);

/* Counts rows that the expressions are run for. True once, when enough have come. */
static inline bool is_jit_due(LateJit *jit, int rows) {
    if (likely(jit->rows_left == 0))
        return false;
    jit->rows_left = Max(jit->rows_left - rows, 0);
    return jit->rows_left == 0;
}

/* Compiles those of a list of ExprState that are neither NULL nor compiled yet. None may be running. */
extern void compile_late(const LateJit *jit, EState *estate, List *expressions);

#endif
