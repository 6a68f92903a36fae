/*
 * The blocks of a bitmap heap scan, in ascending order, and what the bitmap has of each.
 *
 * With a few rows a page, a scan mostly waits for memory: for the buffer's header, the line pointers and the tuples,
 * one after another. So entries are queued some pages before their turn. Where the reader can guess their buffers,
 * the first two are prefetched then, and the tuples a little later.
 */
#include "heap/block_order.h"

#include "utils/spccache.h"

#include "index/matches.h"
#include "index/shared_pages.h"
#include "glue/prefetch.h"

#define FIRST_CAPACITY 16
/* In pages before their turn. */
#define HEADER_DISTANCE 6
#define ROW_DISTANCE 3

typedef struct BitmapOrder {
    ScanState *node;
    const Reader *reader;
    Matches matches;
    SharedPages *shared; /* NULL in a serial scan. */
    SharedCursor cursor;
    bool has_searched, is_exhausted;
    BlockNumber table_blocks; /* At least so many. */
    int io_depth;

    /* A ring of entries that were read ahead. The counts only grow, and each is at most the next. */
    heapscan_bitmap_page *queue;
    uint64 capacity; /* A power of two. */
    uint64 arrived, claimed, queued;
    uint64 announced, prefetched; /* How many were named to the operating system, and had their rows prefetched. */
} BitmapOrder;

static void *begin(OrderStart *start) {
    BitmapOrder *order = palloc0(sizeof(BitmapOrder));
    Reader *reader = start->reader;

    order->node = start->node;
    order->reader = reader;
    /* A parallel plan that got no shared segment has no workers, and no area for the pages. */
    order->shared = start->node->ps.state->es_query_dsa ? start->shared : NULL;
    matches_init(&order->matches, start->node, start->leaf_pages);
    buffer_map_expect(&reader->buffer_map, reader->relation, PAGES_UNKNOWN);
    if (!can_stream(reader))
        order->io_depth = get_tablespace_io_concurrency(reader->relation->rd_rel->reltablespace);
    order->capacity = FIRST_CAPACITY;
    order->queue = palloc(FIRST_CAPACITY * sizeof(heapscan_bitmap_page));
    return order;
}

static inline heapscan_bitmap_page *entry_at(const BitmapOrder *order, uint64 number) {
    return &order->queue[number & (order->capacity - 1)];
}

/* With two copies of the ring side by side, every entry is where the larger ring has it. */
static void grow_queue(BitmapOrder *order) {
    Size size = order->capacity * sizeof(heapscan_bitmap_page);

    order->queue = repalloc(order->queue, 2 * size);
    memcpy(order->queue + order->capacity, order->queue, size);
    order->capacity *= 2;
}

static void search(BitmapOrder *order) {
    dsa_area *area = order->node->ps.state->es_query_dsa;

    if (order->shared == NULL) {
        matches_find(&order->matches);
    } else {
        if (shared_pages_elect(order->shared)) {
            matches_find(&order->matches);
            shared_pages_publish(order->shared, area, &order->matches);
            matches_release(&order->matches);
        }
        order->cursor = shared_pages_open(order->shared, area);
    }
    order->has_searched = true;
}

/* An index method that works in ranges may name blocks that the table does not have. */
static bool is_in_table(BitmapOrder *order, BlockNumber block) {
    if (unlikely(block >= order->table_blocks))
        order->table_blocks = RelationGetNumberOfBlocks(order->reader->relation);
    return block < order->table_blocks;
}

static void queue_next(BitmapOrder *order) {
    if (order->queued - order->arrived == order->capacity)
        grow_queue(order);

    heapscan_bitmap_page *entry = entry_at(order, order->queued);
    bool has_entry =
        order->shared ? shared_pages_next(order->shared, &order->cursor, entry) : matches_next(&order->matches, entry);

    if (!has_entry || !is_in_table(order, entry->block)) {
        order->is_exhausted = true;
        return;
    }
    order->queued++;

    Buffer guess = likely_buffer(order->reader, entry->block);

    if (BufferIsValid(guess)) {
        prefetch(descriptor_of_buffer(guess));
        prefetch_lines(BufferGetPage(guess), &entry->roots);
    }
}

static BlockNumber claim(void *bitmap) {
    BitmapOrder *order = bitmap;

    if (unlikely(!order->has_searched))
        search(order);

    /* Reading from disk is wasted on a scan that stops, and a worker must leave pages for the others. */
    uint64 ramp = order->claimed / 2;
    uint64 io_distance = guesses_fail(order->reader) ? Min(order->claimed, (uint64)order->io_depth) : 0;
    uint64 distance = Max(order->shared ? Min(ramp, HEADER_DISTANCE) : HEADER_DISTANCE, io_distance);

    while (order->queued <= order->claimed + distance && !order->is_exhausted)
        queue_next(order);
    if (order->claimed == order->queued)
        return InvalidBlockNumber;

    BlockNumber block = entry_at(order, order->claimed++)->block;

    order->announced = Max(order->announced, order->claimed);
    while (order->announced < Min(order->claimed + io_distance, order->queued))
        PrefetchBuffer(order->reader->relation, MAIN_FORKNUM, entry_at(order, order->announced++)->block);
    return block;
}

/* The page's entry lasts until the next claim. */
static void arrive(void *bitmap, PinnedPage *page) {
    BitmapOrder *order = bitmap;
    const heapscan_bitmap_page *following = entry_at(order, order->arrived + FOLLOWING_DISTANCE);

    page->entry = entry_at(order, order->arrived++);
    order->prefetched = Max(order->prefetched, order->arrived);
    while (order->prefetched < Min(order->arrived + ROW_DISTANCE, order->queued)) {
        const heapscan_bitmap_page *entry = entry_at(order, order->prefetched++);
        Buffer guess = likely_buffer(order->reader, entry->block);

        if (BufferIsValid(guess))
            prefetch_rows(BufferGetPage(guess), &entry->roots);
    }
    if (page->following == NULL || following->lossy)
        return;
    if (guesses_fail(order->reader))
        prefetch_rows(page->following, &following->roots);
    page->following = NULL;
}

static void restart(void *bitmap, Reader *reader pg_attribute_unused()) {
    BitmapOrder *order = bitmap;

    matches_forget(&order->matches);
    order->has_searched = false;
    order->is_exhausted = false;
    order->arrived = order->claimed = order->queued = 0;
    order->announced = order->prefetched = 0;
}

static void end(void *bitmap) {
    BitmapOrder *order = bitmap;

    matches_release(&order->matches);
    pfree(order->queue);
    pfree(order);
}

static Size shared_size(ScanState *node pg_attribute_unused()) {
    return shared_pages_size();
}

static void share(ScanState *node, void *shared, bool is_again) {
    shared_pages_prepare(shared, node->ps.state->es_query_dsa, is_again);
}

const BlockOrderMethods bitmap_methods = {
    .begin = begin,
    .claim = claim,
    .restart = restart,
    .end = end,
    .shared_size = shared_size,
    .share = share,
    .arrive = arrive,
};
