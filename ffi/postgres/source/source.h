/* A scan's pages, pinned one after another: all of a table's, or those of a bitmap. */
#ifndef HEAPSCAN_SOURCE_SOURCE_H
#define HEAPSCAN_SOURCE_SOURCE_H

#include "source/bitmap.h"
#include "source/page.h"
#include "source/reader.h"
#include "source/sequential.h"

/* Pages pinned beyond the current one: the header of the last is prefetched, and the rows of the one before. */
#define PAGES_AHEAD (FOLLOWING_DISTANCE + 1)

typedef struct Source {
    bool has_begun;
    PinnedPage page;
    Reader reader;
    Sequential sequential;
    BitmapOrder *bitmap; /* Instead, if not NULL. */
    int pages_read;

    struct {
        Buffer buffer;
        BlockNumber block;
    } ahead[PAGES_AHEAD];
    int ahead_count;
    bool may_pin_ahead;
    MemoryContextCallback on_abort; /* Its function is NULL until it is registered. */
} Source;

/*
 * `shared` is NULL for a serial scan, and else what `source_share` has prepared. The source lives in the current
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

/* The memory that the processes of a parallel scan share. The leader prepares it for each run. */
extern Size source_shared_size(ScanState *node);
extern void source_share(ScanState *node, void *shared, bool is_again);

#endif
