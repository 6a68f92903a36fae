/*
 * Runs each kernel, on each backend, beside the server's own routine, and raises an error at the
 * first difference. Each check returns counts of what it met, so that tests can prove coverage.
 */
#ifndef HEAPSCAN_ORACLE_H
#define HEAPSCAN_ORACLE_H

#include "glue/glue.h"

#include "fmgr.h"
#include "storage/bufmgr.h"

/* The backends that this CPU has. */
#define BACKEND_LIMIT 2
extern int list_backends(heapscan_backend backends[BACKEND_LIMIT]);

/* Visits the pages of a table under the share lock. Start with `open_pages`; the end closes the table. */
typedef struct Pages {
    Relation relation;
    BlockNumber block;
    Buffer buffer;
    Page page;
} Pages;

extern Pages open_pages(Oid table);
extern bool next_page(Pages *pages);

/* The rows that the server finds visible to the active snapshot. It sets hint bits on the way. */
extern heapscan_rows visible_rows(const Pages *pages);

/* How often the host was asked each question, and what the conflict check saw on the current page. */
typedef struct Asked {
    int current, commit, top_level, multixact, combo;
    int checked;
    heapscan_verdict verdicts[MaxHeapTuplesPerPage + 1];
} Asked;

/* For the active snapshot. Without `asked` it has no host. */
extern heapscan_collector *make_collector(heapscan_backend backend, Asked *asked);

#define EXPECT(condition, pages, line)                                                                                 \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            elog(ERROR, "block %u, line %d: expected %s", (pages)->block, (int)(line), #condition);                    \
    } while (0)

#define RETURN_JSON(...) PG_RETURN_TEXT_P(cstring_to_text(psprintf(__VA_ARGS__)))

#endif
