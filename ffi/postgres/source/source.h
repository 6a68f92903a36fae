/* A scan's pages, pinned one after another: all of a table's, or those of a bitmap. */
#ifndef HEAPSCAN_SOURCE_SOURCE_H
#define HEAPSCAN_SOURCE_SOURCE_H

#include "plan/nodes.h"
#include "source/methods.h"

/* Pages pinned beyond the current one: the header of the last is prefetched, and the rows of the one before. */
#define PAGES_AHEAD (FOLLOWING_DISTANCE + 1)

typedef struct Source {
    const SourceMethods *methods;
    void *order; /* Its methods' state. NULL until it has begun. */
    PinnedPage page;
    Reader reader;
    int pages_read;

    struct {
        Buffer buffer;
        BlockNumber block;
    } ahead[PAGES_AHEAD];
    int ahead_count;
    bool may_pin_ahead;
    MemoryContextCallback on_abort; /* Its function is NULL until it is registered. */
} Source;

extern void source_init(Source *source, ScanKind kind);

static inline bool source_has_begun(const Source *source) {
    return source->order != NULL;
}

/*
 * `shared` is NULL for a serial scan, and else what its methods have prepared. The source lives in the current
 * memory context, and must not move. It adds the B-tree leaves that it takes whole to `leaf_pages`.
 */
extern void source_begin(Source *source, ScanState *node, void *shared, uint64 *leaf_pages);

/* Before the first page of a run that will read them all. */
extern void source_expect_end(Source *source);

/* Moves to the next page. At either end it returns false. A sequential source can then still turn around. */
extern bool source_advance(Source *source, bool forward);

/* Both do nothing to a source that has not begun. */
extern void source_restart(Source *source);
extern void source_end(Source *source);

#endif
