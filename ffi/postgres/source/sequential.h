/* The pages of a sequential scan, in the server's order and with all that the server does to them. */
#ifndef HEAPSCAN_SOURCE_SEQUENTIAL_H
#define HEAPSCAN_SOURCE_SEQUENTIAL_H

#include "source/page.h"
#include "source/reader.h"

/* Pages pinned beyond the current one: the rows of the next are prefetched, and the header of the last. */
#define PAGES_AHEAD 2

typedef struct Sequential {
    PinnedPage page;
    Reader reader; /* Its scan is NULL until `sequential_begin`. */
    int pages_read;

    Buffer ahead[PAGES_AHEAD];
    int ahead_count;
    bool may_pin_ahead;
    MemoryContextCallback on_abort; /* Its function is NULL until it is registered. */
} Sequential;

/* `parallel` is NULL for a serial scan. The source lives in the current memory context, and must not move. */
extern void sequential_begin(Sequential *source, Relation relation, Snapshot snapshot, ParallelTableScanDesc parallel);

/* Moves to the next page. At either end it returns false, and can still turn around. */
extern bool sequential_advance(Sequential *source, bool forward);

/* Both do nothing to a source that has not begun. */
extern void sequential_restart(Sequential *source);
extern void sequential_end(Sequential *source);

static inline bool sequential_has_begun(const Sequential *source) {
    return source->reader.scan != NULL;
}

#endif
