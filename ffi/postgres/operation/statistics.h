/*
 * What was batched and what was left alone, by query. The table is the cluster's if the module is among
 * shared_preload_libraries, and otherwise the session's.
 */
#ifndef HEAPSCAN_OPERATION_STATISTICS_H
#define HEAPSCAN_OPERATION_STATISTICS_H

#include "glue/glue.h"

#include "nodes/plannodes.h"

typedef enum Total { TOTAL_RUNS, TOTAL_NODES, TOTAL_BATCHED, TOTAL_UNBATCHED, TOTAL_HANDED_BACK, TOTALS } Total;

/* Why the planner has left a node to the server. */
typedef struct Refusal {
    const char *node;
    const char *table; /* The first that it reads; or NULL. */
    const char *reason;
} Refusal;

extern void install_statistics(void);

/* Whose entry a statement gets. Only that user may see it. */
typedef struct Author {
    Oid user;
    bool owns_text; /* Not if the server has made itself that user, as for a REFRESH that somebody else has typed. */
} Author;

/* At a statement's start: a cursor may be closed by another. */
extern Author current_author(void);

/* `text` may hold several statements, and may be NULL. */
extern void record_run(const PlannedStmt *statement, const char *text, Author author, const uint64 totals[TOTALS]);
extern void record_refusal(const PlannedStmt *statement, const char *text, const Refusal *refusal);

#endif
