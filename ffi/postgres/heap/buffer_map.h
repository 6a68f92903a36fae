/*
 * The buffer of each block of a table that lies scattered in the buffers. One pass over all buffers' headers finds
 * them, which memory can stream. That beats a lookup for each block, with its cache misses one after another.
 */
#ifndef HEAPSCAN_HEAP_BUFFER_MAP_H
#define HEAPSCAN_HEAP_BUFFER_MAP_H

#include "glue/glue.h"
#include "internals/buffers.h"

typedef struct BufferMap {
    Buffer *buffers; /* NULL until they are found. Each is a guess, as no lock is taken. */
    BlockNumber block_count;
    int passes; /* For EXPLAIN. */
    bool is_watching, is_scattered;
    int64 pages_to_come; /* That this process is sure to read, or PAGES_UNKNOWN. */
    int64 past_lookups;

    /* The pages since it was last judged whether finding them would pay. */
    int pages, lookups;
    int64 reads_before;
} BufferMap;

#define PAGES_UNKNOWN PG_INT64_MAX

/* Starts to watch a scan that will read so many pages. A temporary table has no shared buffers to find. */
extern void buffer_map_expect(BufferMap *buffer_map, Relation relation, int64 pages_to_come);

/* Notes that a page was read, with or without a lookup. True if it has now made the map, in `memory`. */
extern bool buffer_map_note(BufferMap *buffer_map, bool was_looked_up, Relation relation, MemoryContext memory);

extern void buffer_map_forget(BufferMap *buffer_map);

#endif
