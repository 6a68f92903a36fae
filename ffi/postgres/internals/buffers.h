/* The descriptors of buffers, and what a relation has cached. No lock is taken, so each answer is a guess. */
#ifndef HEAPSCAN_INTERNALS_BUFFERS_H
#define HEAPSCAN_INTERNALS_BUFFERS_H

#include "glue/server.h"

#include "storage/buf_internals.h"
#include "storage/bufmgr.h"
#include "storage/smgr.h"

/* These four are for shared buffers. */

static inline const void *descriptor_of_buffer(Buffer buffer) {
    return GetBufferDescriptor(buffer - 1);
}

/* It is read once, so that a test and a use of it agree. */
static inline BlockNumber block_in_buffer(Buffer buffer) {
    return *(const volatile BlockNumber *)&GetBufferDescriptor(buffer - 1)->tag.blockNum;
}

static inline bool is_buffer_of(Buffer buffer, Relation relation) {
    const BufferTag *tag = &GetBufferDescriptor(buffer - 1)->tag;

#if PG_VERSION_NUM >= 160000
    return BufTagMatchesRelFileLocator(tag, &relation->rd_locator) && BufTagGetForkNum(tag) == MAIN_FORKNUM;
#else
    return RelFileNodeEquals(tag->rnode, relation->rd_node) && tag->forkNum == MAIN_FORKNUM;
#endif
}

/* Whether an ordinary read would raise its usage count, which keeps a page cached. ReadRecentBuffer does not. */
static inline bool wants_usage(Buffer buffer, BufferAccessStrategy strategy) {
    uint32 usage = BUF_STATE_GET_USAGECOUNT(pg_atomic_read_u32(&GetBufferDescriptor(buffer - 1)->state));

    return usage < (strategy ? 1 : BM_MAX_USAGE_COUNT);
}

/* The page so many blocks after that of a temporary table's buffer, if it is as many buffers on; or NULL. */
static inline Page peek_local_page(Buffer buffer, int distance) {
    /* Local buffers are numbered -1, -2 and so on. Their memory stays, so they can be looked at without a pin. */
    int index = -buffer - 1;

    if (index + distance >= NLocBuffer)
        return NULL;

    const BufferDesc *current = GetLocalBufferDescriptor(index);
    const BufferDesc *guess = GetLocalBufferDescriptor(index + distance);

    return guess->tag.blockNum == current->tag.blockNum + distance ? LocalBufferBlockPointers[index + distance] : NULL;
}

/* For a table that has just been planned. Asking the operating system again would add a third to the planner's time. */
static inline BlockNumber planned_pages(Relation relation) {
    BlockNumber known = RelationGetSmgr(relation)->smgr_cached_nblocks[MAIN_FORKNUM];

    return known != InvalidBlockNumber ? known : RelationGetNumberOfBlocks(relation);
}

#endif
