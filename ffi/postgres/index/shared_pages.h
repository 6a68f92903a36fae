/* The pages of a parallel bitmap scan. One process finds them, and all take turns at them. */
#ifndef HEAPSCAN_INDEX_SHARED_PAGES_H
#define HEAPSCAN_INDEX_SHARED_PAGES_H

#include "index/matches.h"

#include "utils/dsa.h"

typedef struct SharedPages SharedPages;

/* One process's place among them. */
typedef struct SharedCursor {
    const struct SharedEntry *entry;
    uint32 passed_in_entry; /* Of a lossy entry's bits. */
    uint64 position;        /* How many pages come before that place. */
    uint64 turn_end;        /* Those up to here are its own. */
} SharedCursor;

extern Size shared_pages_size(void);
extern void shared_pages_prepare(SharedPages *shared, dsa_area *area, bool is_again);

/* True in the first process to ask, which must publish them. The others wait until it has. */
extern bool shared_pages_elect(SharedPages *shared);
extern void shared_pages_publish(SharedPages *shared, dsa_area *area, Matches *matches);

extern SharedCursor shared_pages_open(const SharedPages *shared, dsa_area *area);
extern bool shared_pages_next(SharedPages *shared, SharedCursor *cursor, heapscan_bitmap_page *page);

#endif
