/*
 * A bitmap has pointers, and changes as it is read. So its pages are copied to an array, which nobody changes. Each
 * process walks the whole array, and claims pages by their number in it.
 */
#include "index/shared_pages.h"

#include "pgstat.h"
#include "storage/condition_variable.h"

#define BLOCKS_PER_ENTRY (BATCHES_PER_PAGE * HEAPSCAN_BATCH_ROWS)
/* Turns are long enough to keep the counter's cache line still, and so many that all processes end together. */
#define FEWEST_TURNS 1024
#define LONGEST_TURN 64

/* An exact page with a bit for each line, or lossy ones with a bit for each block from `block` on. */
typedef struct SharedEntry {
    BlockNumber block;
    bool lossy, recheck;
    uint64 bits[BATCHES_PER_PAGE];
} SharedEntry;

enum { NOT_SEARCHED, BEING_SEARCHED, PUBLISHED };

struct SharedPages {
    pg_atomic_uint32 state;
    ConditionVariable on_published;
    dsa_pointer entries;
    uint64 page_count;
    pg_atomic_uint64 claimed;
};

Size shared_pages_size(void) {
    return sizeof(SharedPages);
}

void shared_pages_prepare(SharedPages *shared, dsa_area *area, bool is_again) {
    if (is_again && DsaPointerIsValid(shared->entries))
        dsa_free(area, shared->entries);
    pg_atomic_init_u32(&shared->state, NOT_SEARCHED);
    ConditionVariableInit(&shared->on_published);
    shared->entries = InvalidDsaPointer;
    pg_atomic_init_u64(&shared->claimed, 0);
}

bool shared_pages_elect(SharedPages *shared) {
    uint32 expected = NOT_SEARCHED;

    if (pg_atomic_compare_exchange_u32(&shared->state, &expected, BEING_SEARCHED))
        return true;
    while (pg_atomic_read_u32(&shared->state) != PUBLISHED)
        ConditionVariableSleep(&shared->on_published, WAIT_EVENT_PARALLEL_BITMAP_SCAN);
    ConditionVariableCancelSleep();
    pg_read_barrier();
    return false;
}

/* Returns how many entries there are. Without an array it only counts them. */
static uint64 write_entries(Matches *matches, SharedEntry *entries, uint64 *page_count) {
    SharedEntry last = {0};
    heapscan_bitmap_page page;
    uint64 count = 0;

    for (*page_count = 0; matches_next(matches, &page); ++*page_count) {
        CHECK_FOR_INTERRUPTS();
        if (!page.lossy || !last.lossy || page.block - last.block >= BLOCKS_PER_ENTRY) {
            last = (SharedEntry){.block = page.block, .lossy = page.lossy, .recheck = page.recheck};
            memcpy(last.bits, page.roots.words, sizeof(last.bits));
            count++;
        }

        uint32 place = page.block - last.block;

        if (page.lossy)
            last.bits[place / HEAPSCAN_BATCH_ROWS] |= ROW_BIT(place % HEAPSCAN_BATCH_ROWS);
        if (entries != NULL)
            entries[count - 1] = last;
    }
    return count;
}

void shared_pages_publish(SharedPages *shared, dsa_area *area, Matches *matches) {
    uint64 count = write_entries(matches, NULL, &shared->page_count);

    if (count > 0) {
        shared->entries = dsa_allocate_extended(area, count * sizeof(SharedEntry), DSA_ALLOC_HUGE);
        matches_rewind(matches);
        write_entries(matches, dsa_get_address(area, shared->entries), &shared->page_count);
    }
    pg_atomic_exchange_u32(&shared->state, PUBLISHED);
    ConditionVariableBroadcast(&shared->on_published);
}

SharedCursor shared_pages_open(const SharedPages *shared, dsa_area *area) {
    return (SharedCursor){.entry = shared->page_count > 0 ? dsa_get_address(area, shared->entries) : NULL};
}

static bool has_bit(const SharedEntry *entry, uint32 place) {
    return entry->bits[place / HEAPSCAN_BATCH_ROWS] & ROW_BIT(place % HEAPSCAN_BATCH_ROWS);
}

/* A lossy entry's first bit is always set. */
static void step(SharedCursor *cursor) {
    const SharedEntry *entry = cursor->entry;

    cursor->position++;
    while (entry->lossy && ++cursor->passed_in_entry < BLOCKS_PER_ENTRY)
        if (has_bit(entry, cursor->passed_in_entry))
            return;
    cursor->entry++;
    cursor->passed_in_entry = 0;
}

bool shared_pages_next(SharedPages *shared, SharedCursor *cursor, heapscan_bitmap_page *page) {
    if (cursor->position == cursor->turn_end) {
        uint64 length = Min(shared->page_count / FEWEST_TURNS + 1, LONGEST_TURN);
        uint64 first = pg_atomic_fetch_add_u64(&shared->claimed, length);

        if (first >= shared->page_count)
            return false;
        while (cursor->position < first)
            step(cursor);
        cursor->turn_end = Min(first + length, shared->page_count);
    }

    const SharedEntry *entry = cursor->entry;

    *page = (heapscan_bitmap_page){
        .block = entry->block + cursor->passed_in_entry, .lossy = entry->lossy, .recheck = entry->recheck};
    if (!entry->lossy)
        memcpy(page->roots.words, entry->bits, sizeof(entry->bits));
    step(cursor);
    return true;
}
