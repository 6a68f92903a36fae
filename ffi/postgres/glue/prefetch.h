/* Getting parts of a page on their way into the CPU's cache. The page need not be pinned, and may hold anything. */
#ifndef HEAPSCAN_GLUE_PREFETCH_H
#define HEAPSCAN_GLUE_PREFETCH_H

#include "glue/glue.h"

#define CACHE_LINE 64
/* Enough for the line pointers of about 90 rows. The CPU's own prefetcher takes over from there. */
#define HEADER_PREFETCH_BYTES 384
/* A tuple's header and its first few columns. */
#define TUPLE_PREFETCH_BYTES 64

/* GCC takes a function that only prefetches for one without effects, and drops its calls. The `asm` is an effect. */
static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* To the second-level cache, which can wait for more lines at once. */
static inline void prefetch_among_many(const void *address) {
    __builtin_prefetch(address, 0, 2);
    __asm__ volatile("");
}

static inline void prefetch_header(Page page) {
    for (int at = 0; page != NULL && at < HEADER_PREFETCH_BYTES; at += CACHE_LINE)
        prefetch(page + at);
}

/* The page's header, and the line pointers of these rows. */
static inline void prefetch_lines(Page page, const heapscan_rows *rows) {
    const int per_cache_line = CACHE_LINE / sizeof(ItemIdData);

    prefetch(page);
    for (int batch = 0; batch < BATCHES_PER_PAGE; batch++) {
        uint64 left = rows->words[batch];

        while (left != 0) {
            int row = pg_rightmost_one_pos64(left);
            ItemId line = PageGetItemId(page, line_of(batch, row));
            int neighbours = per_cache_line - 1 - (uintptr_t)line / sizeof(ItemIdData) % per_cache_line;

            prefetch(line);
            left = rows_after(left, Min(row + neighbours, HEAPSCAN_BATCH_ROWS - 1));
        }
    }
}

/* This waits for the rows' line pointers. */
static inline void prefetch_rows(Page page, const heapscan_rows *rows) {
    for (int batch = 0; batch < BATCHES_PER_PAGE; batch++) {
        for_each_row (row, rows->words[batch]) {
            ItemIdData line = *PageGetItemId(page, line_of(batch, row));
            const char *tuple = page + line.lp_off;

            prefetch_among_many(tuple + offsetof(HeapTupleHeaderData, t_infomask2));
            prefetch_among_many(tuple + Min((int)line.lp_len, TUPLE_PREFETCH_BYTES) - 1);
        }
    }
}

#endif
