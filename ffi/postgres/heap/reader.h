/* Pins blocks one after another, in an order that someone else decides. */
#ifndef HEAPSCAN_HEAP_READER_H
#define HEAPSCAN_HEAP_READER_H

#include "glue/glue.h"

#include "executor/instrument.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#if PG_VERSION_NUM >= 170000
#include "storage/read_stream.h"
#endif

#include "heap/buffer_map.h"

#define MISSES_BEFORE_STREAMING 3

typedef struct Reader {
    Relation relation;
    BufferAccessStrategy strategy;
    MemoryContext memory;
    bool is_sequential;
    BlockNumber (*claim)(void *order); /* The next block. After the last it keeps returning an invalid one. */
    void *order;

    Buffer previous; /* Where the last block was found. It is not pinned here. */
    BlockNumber previous_block;
    int misses; /* How often in a row a block was not where it was guessed. */
    BufferMap buffer_map;

#if PG_VERSION_NUM >= 170000
    ReadStream *stream;
#endif
    bool streaming;
    BlockNumber stream_first; /* A claimed block that the stream has yet to take. */
    int stream_quota;         /* How many more it may claim. */
    int64 reads_before_stretch;
} Reader;

/* How many blocks this process has not found in the buffers. */
static inline int64 blocks_read(void) {
    return pgBufferUsage.shared_blks_read + pgBufferUsage.local_blks_read;
}

/* Returns InvalidBuffer at the end. */
extern Buffer read_next(Reader *reader, BlockNumber *block);

/* Out of order. */
extern Buffer read_block(const Reader *reader, BlockNumber block);

/* A reader without an order, whose caller chooses each block. Its memory is the current context. */
extern Reader make_choosing_reader(Relation relation);
extern Buffer read_chosen(Reader *reader, BlockNumber block);

static inline bool has_buffer_map(const Reader *reader) {
    return reader->buffer_map.buffers != NULL;
}

/* Where a block was seen, or else where it is if it was read in with the last one. Invalid for no shared buffer. */
static inline Buffer guess_buffer(const Reader *reader, BlockNumber block) {
    if (unlikely(has_buffer_map(reader)))
        return block < reader->buffer_map.block_count ? reader->buffer_map.buffers[block] : InvalidBuffer;

    int64 guess = (int64)reader->previous + block - reader->previous_block;

    /* A temporary table's buffers are negative. */
    return reader->previous > 0 && guess > 0 && guess <= NBuffers ? guess : InvalidBuffer;
}

/* In version 17 a stream that reads at random may pin all of a temporary table's buffers. */
static inline bool can_stream(const Reader *reader) {
    return PG_VERSION_NUM >= 180000 ||
           (PG_VERSION_NUM >= 170000 && (reader->is_sequential || !RelationUsesLocalBuffers(reader->relation)));
}

static inline bool guesses_fail(const Reader *reader) {
    return reader->misses >= MISSES_BEFORE_STREAMING;
}

/* What is worth prefetching for a block: InvalidBuffer while guesses fail. */
static inline Buffer likely_buffer(const Reader *reader, BlockNumber block) {
    return guesses_fail(reader) ? InvalidBuffer : guess_buffer(reader, block);
}

/* Drops the blocks that it has claimed and not returned. */
extern void reader_stop(Reader *reader);

/* Frees the stream and the buffer map. */
extern void reader_release(Reader *reader);

#endif
