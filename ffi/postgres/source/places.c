#include "source/places.h"

#include "executor/instrument.h"
#include "miscadmin.h"
#include "storage/buf_internals.h"
#include "storage/bufmgr.h"

/* The pass reads about so many headers in the time of one lookup that misses the cache. */
#define HEADERS_PER_LOOKUP 32
#define PAGES_JUDGED 128
#define HEADERS_BETWEEN_CANCELS 65536

void places_expect(Places *places, Relation relation, int64 pages_to_come) {
    places_forget(places);
    places->is_watching = !RelationUsesLocalBuffers(relation);
    places->pages_to_come = pages_to_come;
    places->reads_before = pgBufferUsage.shared_blks_read;
}

static bool is_page_of(const BufferTag *tag, Relation relation) {
#if PG_VERSION_NUM >= 160000
    return BufTagMatchesRelFileLocator(tag, &relation->rd_locator) && BufTagGetForkNum(tag) == MAIN_FORKNUM;
#else
    return RelFileNodeEquals(tag->rnode, relation->rd_node) && tag->forkNum == MAIN_FORKNUM;
#endif
}

static void find_places(Places *places, Relation relation) {
    for (int index = 0; index < NBuffers; index++) {
        const BufferTag *tag = &GetBufferDescriptor(index)->tag;
        /* It may change at any moment, and must be the same in the test and as the index. */
        BlockNumber block = *(const volatile BlockNumber *)&tag->blockNum;

        if (index % HEADERS_BETWEEN_CANCELS == 0)
            CHECK_FOR_INTERRUPTS();
        if (is_page_of(tag, relation) && block < places->block_count)
            places->buffers[block] = index + 1;
    }
}

/* How many lookups are still to come, judged by the pages that were just read. */
static int64 foresee_lookups(Places *places) {
    /* Only half as many as there have been, so that a scan that ends right after the pass loses little. */
    if (places->pages_to_come == PAGES_UNKNOWN) {
        places->past_lookups += places->lookups;
        return places->past_lookups / 2;
    }
    places->pages_to_come -= PAGES_JUDGED;
    return places->pages_to_come * places->lookups / PAGES_JUDGED;
}

bool places_note(Places *places, bool was_looked_up, Relation relation, MemoryContext memory) {
    places->lookups += was_looked_up;
    if (++places->pages < PAGES_JUDGED)
        return false;

    bool is_cached = pgBufferUsage.shared_blks_read == places->reads_before;
    int64 lookups_to_come = foresee_lookups(places);

    places->pages = 0;
    places->lookups = 0;
    places->reads_before = pgBufferUsage.shared_blks_read;
    if (!is_cached || lookups_to_come * HEADERS_PER_LOOKUP < NBuffers)
        return false;
    places->is_watching = false;
    places->block_count = RelationGetNumberOfBlocks(relation);

    Size size = places->block_count * sizeof(Buffer);

    if (places->block_count > (BlockNumber)NBuffers || size > (Size)work_mem * 1024)
        return false;
    places->buffers = MemoryContextAllocExtended(memory, size, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
    find_places(places, relation);
    places->passes++;
    return true;
}

void places_forget(Places *places) {
    if (places->buffers != NULL)
        pfree(places->buffers);
    *places = (Places){.passes = places->passes};
}
