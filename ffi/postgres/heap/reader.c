/*
 * For a cached table the most expensive part of a page is finding it: the lookup in the buffer table misses
 * the CPU's caches several times. Blocks that were read in together lie in neighbouring buffers, so
 * the buffer that is as far from the last one as its block is gets tried first. Where that keeps failing,
 * blocks come from a read stream, in ever longer stretches. A long scan of a cached table makes a buffer map.
 */
#include "heap/reader.h"

#include "miscadmin.h"
#include "pgstat.h"

#include "glue/prefetch.h"

#define BUFFERS_AHEAD 4
#define BLOCKS_PER_RETRY 4
#define FIRST_STRETCH 32
#define MAX_STRETCH_DOUBLINGS 9

Buffer read_block(const Reader *reader, BlockNumber block) {
    return ReadBufferExtended(reader->relation, MAIN_FORKNUM, block, RBM_NORMAL, reader->strategy);
}

/* ReadRecentBuffer counts the hit for EXPLAIN only. */
static void count_hit(const Reader *reader) {
    pgstat_count_buffer_read(reader->relation);
    pgstat_count_buffer_hit(reader->relation);
#if PG_VERSION_NUM >= 180000
    pgstat_count_io_op(IOOBJECT_RELATION, IOContextForStrategy(reader->strategy), IOOP_HIT, 1, 0);
#elif PG_VERSION_NUM >= 160000
    pgstat_count_io_op(IOOBJECT_RELATION, IOContextForStrategy(reader->strategy), IOOP_HIT);
#endif
}

/* InvalidBuffer unless the block is in the buffer that was guessed. */
static Buffer pin_guess(const Reader *reader, BlockNumber block) {
    Relation relation = reader->relation;
    Buffer guess = guess_buffer(reader, block);

    if (!BufferIsValid(guess))
        return InvalidBuffer;

    /* An unlocked look, which the server repeats under its lock. */
    if (block_in_buffer(guess) != block)
        return InvalidBuffer;
    if (wants_usage(guess, reader->strategy))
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

#if PG_VERSION_NUM >= 170000
static void renew_stretch(Reader *reader) {
    reader->stream_quota = FIRST_STRETCH << (reader->misses - MISSES_BEFORE_STREAMING);
    reader->reads_before_stretch = blocks_read();
}

/*
 * A stream that starts anew reads little at a time, so it goes on for as long as it meets uncached blocks. But it then
 * holds more pins, which a temporary table's few buffers cannot spare.
 */
static bool should_keep_streaming(const Reader *reader) {
    return blocks_read() != reader->reads_before_stretch && !has_buffer_map(reader) &&
           !RelationUsesLocalBuffers(reader->relation);
}

static BlockNumber feed_stream(ReadStream *stream pg_attribute_unused(), void *context,
                               void *data pg_attribute_unused()) {
    Reader *reader = context;
    BlockNumber first = reader->stream_first;

    reader->stream_first = InvalidBlockNumber;
    if (first != InvalidBlockNumber)
        return first;
    if (reader->stream_quota == 0 && should_keep_streaming(reader))
        renew_stretch(reader);
    return reader->stream_quota-- > 0 ? reader->claim(reader->order) : InvalidBlockNumber;
}

static Buffer start_stretch(Reader *reader, BlockNumber first) {
    int flags = reader->is_sequential ? READ_STREAM_SEQUENTIAL : READ_STREAM_DEFAULT;

#if PG_VERSION_NUM >= 180000
    flags |= reader->is_sequential ? READ_STREAM_USE_BATCHING : 0;
#endif
    if (reader->stream == NULL) {
        MemoryContext caller = MemoryContextSwitchTo(reader->memory);

        reader->stream =
            read_stream_begin_relation(flags, reader->strategy, reader->relation, MAIN_FORKNUM, feed_stream, reader, 0);
        MemoryContextSwitchTo(caller);
    }
    reader->streaming = true;
    reader->stream_first = first;
    renew_stretch(reader);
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
    buffer = reader->streaming ? read_stream_next_buffer(reader->stream, NULL) : InvalidBuffer;
    if (BufferIsValid(buffer))
        return buffer;
    stop_stretch(reader);
#endif

    BlockNumber block = reader->claim(reader->order);

    if (block == InvalidBlockNumber)
        return InvalidBuffer;
    buffer = pin_guess(reader, block);
    if (BufferIsValid(buffer)) {
        reader->misses = 0;
        return buffer;
    }
    reader->misses = Min(reader->misses + 1, MISSES_BEFORE_STREAMING + MAX_STRETCH_DOUBLINGS);
#if PG_VERSION_NUM >= 170000
    if (guesses_fail(reader) && can_stream(reader))
        return start_stretch(reader, block);
#endif
    return read_block(reader, block);
}

static void prefetch_place(const Reader *reader, BlockNumber block) {
    Buffer guess = guess_buffer(reader, block);

    if (BufferIsValid(guess)) {
        prefetch(descriptor_of_buffer(guess));
        prefetch(BufferGetPage(guess));
        prefetch(BufferGetPage(guess) + BLCKSZ / 2);
    }
}

Buffer read_next(Reader *reader, BlockNumber *block) {
    Buffer buffer = find_next(reader);
    BufferMap *buffer_map = &reader->buffer_map;

    if (!BufferIsValid(buffer))
        return InvalidBuffer;
    *block = BufferGetBlockNumber(buffer);
    reader->previous = buffer;
    reader->previous_block = *block;
    if (unlikely(has_buffer_map(reader) && reader->is_sequential))
        prefetch_place(reader, *block + BUFFERS_AHEAD);
    else if (buffer_map->is_watching &&
             buffer_map_note(buffer_map, reader->misses > 0, reader->relation, reader->memory))
        reader->stream_quota = 0;
    return buffer;
}

Reader make_choosing_reader(Relation relation) {
    Reader reader = {.relation = relation, .memory = CurrentMemoryContext};

    buffer_map_expect(&reader.buffer_map, relation, PAGES_UNKNOWN);
    reader.buffer_map.is_scattered = true;
    return reader;
}

Buffer read_chosen(Reader *reader, BlockNumber block) {
    /* A wrong guess costs a cache miss too, so failing ones are tried only now and then. */
    bool guesses = !guesses_fail(reader) || has_buffer_map(reader) || block % BLOCKS_PER_RETRY == 0;
    Buffer buffer = guesses ? pin_guess(reader, block) : InvalidBuffer;

    reader->misses = BufferIsValid(buffer) ? 0 : Min(reader->misses + 1, MISSES_BEFORE_STREAMING);
    if (!BufferIsValid(buffer))
        buffer = read_block(reader, block);
    reader->previous = buffer;
    reader->previous_block = block;
    if (reader->buffer_map.is_watching)
        buffer_map_note(&reader->buffer_map, reader->misses > 0, reader->relation, reader->memory);
    return buffer;
}

void reader_stop(Reader *reader) {
#if PG_VERSION_NUM >= 170000
    stop_stretch(reader);
#endif
    reader->misses = 0;
}

void reader_release(Reader *reader) {
    buffer_map_forget(&reader->buffer_map);
#if PG_VERSION_NUM >= 170000
    if (reader->stream)
        read_stream_end(reader->stream);
    reader->stream = NULL;
#endif
}
