/*
 * For a cached table the dearest part of a page is finding it: the lookup in the buffer table misses
 * the CPU's caches several times. Blocks that were read in together lie in neighbouring buffers, so
 * the buffer after the last one is tried first. Where that keeps failing, blocks come from a read
 * stream, in ever longer stretches.
 */
#include "source/reader.h"

#include "access/syncscan.h"
#include "access/tableam.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/buf_internals.h"
#include "utils/memutils.h"

#define MISSES_BEFORE_STREAMING 3
#define FIRST_STRETCH 32
#define MAX_STRETCH_DOUBLINGS 9

/* A synchronized scan starts anywhere and wraps around. */
static BlockNumber serial_successor(const Reader *reader) {
    HeapScanDesc scan = reader->scan;

    if (reader->last == InvalidBlockNumber)
        return scan->rs_nblocks == 0 ? InvalidBlockNumber : scan->rs_startblock;

    BlockNumber next = reader->last + 1 == scan->rs_nblocks ? 0 : reader->last + 1;

    if (scan->rs_base.rs_flags & SO_ALLOW_SYNC)
        ss_report_location(scan->rs_base.rs_rd, next);
    return next == scan->rs_startblock ? InvalidBlockNumber : next;
}

static BlockNumber parallel_successor(const Reader *reader) {
    HeapScanDesc scan = reader->scan;
    ParallelBlockTableScanDesc shared = (ParallelBlockTableScanDesc)scan->rs_base.rs_parallel;

    if (reader->last == InvalidBlockNumber)
        table_block_parallelscan_startblock_init(scan->rs_base.rs_rd, scan->rs_parallelworkerdata, shared);
    return table_block_parallelscan_nextpage(scan->rs_base.rs_rd, scan->rs_parallelworkerdata, shared);
}

static BlockNumber claim_next(Reader *reader) {
    if (reader->exhausted)
        return InvalidBlockNumber;
    reader->last = reader->scan->rs_base.rs_parallel ? parallel_successor(reader) : serial_successor(reader);
    reader->exhausted = reader->last == InvalidBlockNumber;
    return reader->last;
}

static Buffer read_block(const Reader *reader, BlockNumber block) {
    return ReadBufferExtended(reader->scan->rs_base.rs_rd, MAIN_FORKNUM, block, RBM_NORMAL, reader->scan->rs_strategy);
}

/* ReadRecentBuffer counts the hit for EXPLAIN only. */
static void count_hit(const Reader *reader) {
    pgstat_count_buffer_read(reader->scan->rs_base.rs_rd);
    pgstat_count_buffer_hit(reader->scan->rs_base.rs_rd);
#if PG_VERSION_NUM >= 180000
    pgstat_count_io_op(IOOBJECT_RELATION, IOContextForStrategy(reader->scan->rs_strategy), IOOP_HIT, 1, 0);
#elif PG_VERSION_NUM >= 160000
    pgstat_count_io_op(IOOBJECT_RELATION, IOContextForStrategy(reader->scan->rs_strategy), IOOP_HIT);
#endif
}

/* InvalidBuffer unless the block is in the buffer after the previous one. */
static Buffer pin_neighbour(const Reader *reader, BlockNumber block) {
    Relation relation = reader->scan->rs_base.rs_rd;
    Buffer guess = reader->previous + 1;

    /* A temporary table's buffers are negative. */
    if (reader->previous <= 0 || guess > NBuffers)
        return InvalidBuffer;

    /* An unlocked look, which the server repeats under its lock. */
    BufferDesc *header = GetBufferDescriptor(guess - 1);
    uint32 usage = BUF_STATE_GET_USAGECOUNT(pg_atomic_read_u32(&header->state));

    if (header->tag.blockNum != block)
        return InvalidBuffer;
    /* Only an ordinary read raises the usage count, which keeps the page in the buffers. */
    if (usage < (reader->scan->rs_strategy ? 1 : BM_MAX_USAGE_COUNT))
        return read_block(reader, block);
#if PG_VERSION_NUM >= 160000
    if (!ReadRecentBuffer(relation->rd_locator, MAIN_FORKNUM, block, guess))
#else
    if (!ReadRecentBuffer(relation->rd_node, MAIN_FORKNUM, block, guess))
#endif
        return InvalidBuffer;
    count_hit(reader);
    return guess;
}

/* Local buffers are numbered -1, -2 and so on. Their memory stays, so they can be looked at without a pin. */
Page peek_local_page(Buffer buffer, int distance) {
    int index = -buffer - 1;

    if (index + distance >= NLocBuffer)
        return NULL;

    const BufferDesc *current = GetLocalBufferDescriptor(index);
    const BufferDesc *guess = GetLocalBufferDescriptor(index + distance);

    return guess->tag.blockNum == current->tag.blockNum + distance ? LocalBufferBlockPointers[index + distance] : NULL;
}

#if PG_VERSION_NUM >= 170000
static BlockNumber feed_stream(ReadStream *stream pg_attribute_unused(), void *context,
                               void *data pg_attribute_unused()) {
    Reader *reader = context;
    BlockNumber first = reader->stream_first;

    reader->stream_first = InvalidBlockNumber;
    if (first != InvalidBlockNumber)
        return first;
    return reader->stream_quota-- > 0 ? claim_next(reader) : InvalidBlockNumber;
}

static Buffer start_stretch(Reader *reader, BlockNumber first) {
#if PG_VERSION_NUM >= 180000
    int flags = READ_STREAM_SEQUENTIAL | READ_STREAM_USE_BATCHING;
#else
    int flags = READ_STREAM_SEQUENTIAL;
#endif

    if (reader->stream == NULL) {
        MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(reader->scan));

        reader->stream = read_stream_begin_relation(flags, reader->scan->rs_strategy, reader->scan->rs_base.rs_rd,
                                                    MAIN_FORKNUM, feed_stream, reader, 0);
        MemoryContextSwitchTo(caller);
    }
    reader->streaming = true;
    reader->stream_first = first;
    reader->stream_quota = FIRST_STRETCH << Min(reader->misses - MISSES_BEFORE_STREAMING, MAX_STRETCH_DOUBLINGS);
    return read_stream_next_buffer(reader->stream, NULL);
}

static void stop_stretch(Reader *reader) {
    if (reader->streaming)
        read_stream_reset(reader->stream);
    reader->streaming = false;
}
#endif

static Buffer find_next(Reader *reader) {
    Buffer buffer;

#if PG_VERSION_NUM >= 170000
    if (reader->streaming && BufferIsValid(buffer = read_stream_next_buffer(reader->stream, NULL)))
        return buffer;
    stop_stretch(reader);
#endif

    BlockNumber block = claim_next(reader);

    if (block == InvalidBlockNumber) {
        /* A finished scan lives on to the end of the query, and a table may have many partitions. */
        reader_close_stream(reader);
        return InvalidBuffer;
    }
    if (BufferIsValid(buffer = pin_neighbour(reader, block))) {
        reader->misses = 0;
        return buffer;
    }
#if PG_VERSION_NUM >= 170000
    if (++reader->misses >= MISSES_BEFORE_STREAMING)
        return start_stretch(reader, block);
#endif
    return read_block(reader, block);
}

Buffer read_forward(Reader *reader) {
    return reader->previous = find_next(reader);
}

Buffer read_backward(Reader *reader) {
    HeapScanDesc scan = reader->scan;
    BlockNumber from = reader->last == InvalidBlockNumber ? scan->rs_startblock : reader->last;

    scan->rs_base.rs_flags &= ~SO_ALLOW_SYNC;
    if (scan->rs_nblocks == 0 || reader->last == scan->rs_startblock) {
        reader->last = InvalidBlockNumber;
        return InvalidBuffer;
    }
    reader->last = (from == 0 ? scan->rs_nblocks : from) - 1;
    return read_block(reader, reader->last);
}

void reader_seek(Reader *reader, BlockNumber block) {
#if PG_VERSION_NUM >= 170000
    stop_stretch(reader);
#endif
    reader->last = block;
    reader->exhausted = false;
    reader->previous = InvalidBuffer;
    reader->misses = 0;
}

void reader_close_stream(Reader *reader pg_attribute_unused()) {
#if PG_VERSION_NUM >= 170000
    if (reader->stream)
        read_stream_end(reader->stream);
    reader->stream = NULL;
#endif
}
