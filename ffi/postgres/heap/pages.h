/* A scan's pages, pinned one after another: all of a table's, or those of a bitmap. */
#ifndef HEAPSCAN_HEAP_PAGES_H
#define HEAPSCAN_HEAP_PAGES_H

#include "plan/nodes.h"
#include "heap/block_order.h"

/* Pages pinned beyond the current one: the header of the last is prefetched, and the rows of the one before. */
#define PAGES_AHEAD (FOLLOWING_DISTANCE + 1)

typedef struct Pages {
    const BlockOrderMethods *methods;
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
} Pages;

extern void pages_init(Pages *pages, ScanKind kind);

static inline bool pages_has_begun(const Pages *pages) {
    return pages->order != NULL;
}

/*
 * `shared` is NULL for a serial scan, and else what its methods have prepared. The pages live in the current
 * memory context, and must not move. They add the B-tree leaves that are taken whole to `leaf_pages`.
 */
extern void pages_begin(Pages *pages, ScanState *node, void *shared, uint64 *leaf_pages);

/* Before the first page of a run that will read them all. */
extern void pages_expect_end(Pages *pages);

/* Moves to the next page. At either end it returns false. A sequential scan can then still turn around. */
extern bool pages_advance(Pages *pages, bool forward);

/* Both do nothing before `pages_begin`. */
extern void pages_restart(Pages *pages);
extern void pages_end(Pages *pages);

#endif
