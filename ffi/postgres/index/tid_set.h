/*
 * A bitmap of the library's, with the memory for it. That starts small, and grows up to `work_mem`. Any call that goes
 * over a large one checks for interrupts.
 */
#ifndef HEAPSCAN_INDEX_TID_SET_H
#define HEAPSCAN_INDEX_TID_SET_H

#include "glue/glue.h"

typedef struct TidSet {
    heapscan_bitmap *bitmap;
    void *memory;
    size_t size;
} TidSet;

/* Empties a set, or one that is all zeros. That then gets memory in the current context, for so many pages. */
extern void tid_set_clear(TidSet *set, double expected_pages);

extern void tid_set_add(TidSet *set, const ItemPointerData *tids, int count, size_t stride, bool recheck);
extern void tid_set_add_page(TidSet *set, BlockNumber block);
extern void tid_set_add_all(TidSet *set, const TidSet *other);
extern void tid_set_keep_common(TidSet *set, TidSet *other);

/* The pages in ascending order. The cursor starts at 0. */
extern bool tid_set_next(TidSet *set, uint64_t *cursor, heapscan_bitmap_page *page);

extern bool tid_set_is_empty(const TidSet *set);

extern void tid_set_free(TidSet *set);

#endif
