#include "index/tid_set.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "glue/poll.h"

/* Memory is touched only as it fills, so a large step costs nothing but spares copies. */
#define GROWTH 8

static size_t budget(void) {
    return (size_t)work_mem * 1024;
}

void tid_set_clear(TidSet *set, double expected_pages) {
    if (set->memory == NULL) {
        set->size = Min(heapscan_bitmap_size(BLCKSZ, expected_pages), budget());
        set->memory = MemoryContextAllocHuge(CurrentMemoryContext, set->size);
    }
    CALL(heapscan_bitmap_init, set->memory, set->size, BLCKSZ, &set->bitmap);
    CALL(heapscan_bitmap_set_poll, set->bitmap, serve_interrupts, NULL);
}

static void move_to(TidSet *set, size_t size) {
    void *memory = MemoryContextAllocHuge(GetMemoryChunkContext(set->memory), size);

    CALL_POLLED(heapscan_bitmap_copy, memory, size, set->bitmap, &set->bitmap);
    pfree(set->memory);
    set->memory = memory;
    set->size = size;
}

static size_t room_of(const TidSet *set) {
    size_t room;

    CALL(heapscan_bitmap_room, set->bitmap, &room);
    return room;
}

/* No page may turn lossy while the budget has more. */
static void make_room(TidSet *set, size_t pages) {
    while (set->size < budget() && room_of(set) < pages)
        move_to(set, Min(set->size * GROWTH, budget()));
}

/* A bitmap that is full with every page lossy passes its budget, as the server's does. The call must be repeated. */
static bool has_fitted(TidSet *set, heapscan_status status, const heapscan_error *failure) {
    if (status == HEAPSCAN_BITMAP_FULL)
        move_to(set, 2 * set->size);
    else if (status != HEAPSCAN_OK)
        raise_polled(failure);
    return status == HEAPSCAN_OK;
}

void tid_set_add(TidSet *set, const ItemPointerData *tids, int count, size_t stride, bool recheck) {
    heapscan_error failure;

    make_room(set, count);
    while (!has_fitted(set, heapscan_bitmap_add(set->bitmap, tids, count, stride, recheck, &failure), &failure))
        continue;
}

void tid_set_add_page(TidSet *set, BlockNumber block) {
    heapscan_error failure;

    make_room(set, 1);
    while (!has_fitted(set, heapscan_bitmap_add_page(set->bitmap, block, &failure), &failure))
        continue;
}

void tid_set_add_all(TidSet *set, const TidSet *other) {
    size_t entry_size = heapscan_bitmap_size(BLCKSZ, 2) - heapscan_bitmap_size(BLCKSZ, 1);
    heapscan_error failure;

    make_room(set, other->size / entry_size - room_of(other));
    while (!has_fitted(set, heapscan_bitmap_union(set->bitmap, other->bitmap, &failure), &failure))
        continue;
}

void tid_set_keep_common(TidSet *set, TidSet *other) {
    CALL_POLLED(heapscan_bitmap_intersect, set->bitmap, other->bitmap);
}

bool tid_set_next(TidSet *set, uint64_t *cursor, heapscan_bitmap_page *page) {
    CALL_POLLED(heapscan_bitmap_next, set->bitmap, cursor, page);
    return !page->end;
}

bool tid_set_is_empty(const TidSet *set) {
    bool is_empty;

    CALL(heapscan_bitmap_is_empty, set->bitmap, &is_empty);
    return is_empty;
}

void tid_set_free(TidSet *set) {
    if (set->memory != NULL)
        pfree(set->memory);
    *set = (TidSet){0};
}
