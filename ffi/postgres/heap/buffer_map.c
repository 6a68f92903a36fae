#include "heap/buffer_map.h"

#include "executor/instrument.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"

/* The pass reads about so many headers in the time of one lookup that misses the cache. */
#define HEADERS_PER_LOOKUP 32
/* A page that is read for one row then also cannot be prefetched. */
#define HEADERS_PER_SCATTERED_LOOKUP 128
#define PAGES_JUDGED 128
#define HEADERS_BETWEEN_CANCELS 65536

void buffer_map_expect(BufferMap *buffer_map, Relation relation, int64 pages_to_come) {
    buffer_map_forget(buffer_map);
    buffer_map->is_watching = !RelationUsesLocalBuffers(relation);
    buffer_map->pages_to_come = pages_to_come;
    buffer_map->reads_before = pgBufferUsage.shared_blks_read;
}

static void find_buffers(BufferMap *buffer_map, Relation relation) {
    for (Buffer buffer = 1; buffer <= NBuffers; buffer++) {
        BlockNumber block = block_in_buffer(buffer);

        if (buffer % HEADERS_BETWEEN_CANCELS == 0)
            CHECK_FOR_INTERRUPTS();
        if (is_buffer_of(buffer, relation) && block < buffer_map->block_count)
            buffer_map->buffers[block] = buffer;
    }
}

/* How many lookups are still to come, judged by the pages that were just read. */
static int64 foresee_lookups(BufferMap *buffer_map) {
    /* Only half as many as there have been, so that a scan that ends right after the pass loses little. */
    if (buffer_map->pages_to_come == PAGES_UNKNOWN) {
        buffer_map->past_lookups += buffer_map->lookups;
        return buffer_map->past_lookups / 2;
    }
    buffer_map->pages_to_come -= PAGES_JUDGED;
    return buffer_map->pages_to_come * buffer_map->lookups / PAGES_JUDGED;
}

bool buffer_map_note(BufferMap *buffer_map, bool was_looked_up, Relation relation, MemoryContext memory) {
    buffer_map->lookups += was_looked_up;
    if (++buffer_map->pages < PAGES_JUDGED)
        return false;

    bool is_cached = pgBufferUsage.shared_blks_read == buffer_map->reads_before;
    int64 lookups_to_come = foresee_lookups(buffer_map);

    buffer_map->pages = 0;
    buffer_map->lookups = 0;
    buffer_map->reads_before = pgBufferUsage.shared_blks_read;
    if (!is_cached ||
        lookups_to_come * (buffer_map->is_scattered ? HEADERS_PER_SCATTERED_LOOKUP : HEADERS_PER_LOOKUP) < NBuffers)
        return false;
    buffer_map->is_watching = false;
    buffer_map->block_count = RelationGetNumberOfBlocks(relation);

    Size size = buffer_map->block_count * sizeof(Buffer);

    if (buffer_map->block_count > (BlockNumber)NBuffers || size > (Size)work_mem * 1024)
        return false;
    buffer_map->buffers = MemoryContextAllocExtended(memory, size, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
    find_buffers(buffer_map, relation);
    buffer_map->passes++;
    return true;
}

void buffer_map_forget(BufferMap *buffer_map) {
    if (buffer_map->buffers != NULL)
        pfree(buffer_map->buffers);
    *buffer_map = (BufferMap){.passes = buffer_map->passes};
}
