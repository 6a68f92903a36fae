// Prints one page. With --keep-going, a failure lands here and costs only its row, or else the rest of the page.
#include "dump.h"

#include <inttypes.h>

#define FIRST_UNPACKING_SIZE (1 << 20)
#define LARGEST_VALUE (1 << 30)

static struct place place_of(uint32_t block, uint32_t batch, uint64_t rows) {
    return (struct place){block, HEAPSCAN_BATCH_ROWS * batch + (uint32_t)__builtin_ctzll(rows) + 1};
}

// Takes a line out of a set, and says whether it was there.
static bool take_line(heapscan_rows *rows, uint32_t line) {
    uint32_t batch = (line - 1) / HEAPSCAN_BATCH_ROWS;
    uint64_t bit = UINT64_C(1) << (line - 1) % HEAPSCAN_BATCH_ROWS;
    if (batch >= HEAPSCAN_MAX_BATCHES || !(rows->words[batch] & bit))
        return false;
    rows->words[batch] &= ~bit;
    return true;
}

static void start_page(struct reader *reader, const struct page *page) {
    struct place place = {.block = page->block};
    check_at(place, heapscan_scan_rows(reader->scan, page->bytes, reader->page_size, &reader->pending, &cause));
    if (page->next)
        check_at(place, heapscan_scan_prefetch(reader->scan, page->next, reader->page_size, &cause));
}

// The quals get room to unpack values in when they first lack it, and more until the largest fits.
static heapscan_found filter_batch(struct reader *reader, const struct page *page, uint32_t batch) {
    for (;;) {
        heapscan_found found;
        check_at((struct place){.block = page->block}, heapscan_scan_batch(reader->scan, batch, &found, &cause));
        if (!found.undecided)
            return found;
        const char *problem = toast_take_problem(reader->toast);
        if (problem || reader->unpacking.size >= LARGEST_VALUE) {
            reader->where_problem = problem ? problem : "a value is damaged";
            return found;
        }
        struct buffer *room = &reader->unpacking;
        buffer_reserve(room, room->size ? 2 * room->size : FIRST_UNPACKING_SIZE);
        check(heapscan_scan_set_decompression_buffer(reader->scan, room->bytes, room->size, &cause));
        start_page(reader, page);
    }
}

static void print_pending_rows(struct reader *reader, const struct page *page) {
    for (uint32_t batch = 0; batch < reader->batch_count; batch++) {
        uint64_t undecided = reader->undecided.words[batch];
        if (undecided)
            fail_at(place_of(page->block, batch, undecided), "cannot decide whether the row is visible: %s",
                    commit_log_problem(reader->log));
    }
    if (!reader->query->has_names)
        check_typed_columns(reader, page);
    start_page(reader, page);
    for (uint32_t batch = 0; batch < reader->batch_count; batch++) {
        uint64_t *pending = &reader->pending.words[batch];
        heapscan_found found = filter_batch(reader, page, batch);
        *pending = found.rows | found.undecided;
        // Subtracting 1 from the undecided rows sets the bits below the first of them, or all if there is none.
        uint64_t ready = found.rows & (found.undecided - 1);
        if (reader->has_misfit)
            refuse_misread_values(reader, page, batch, ready);
        output_rows(reader->output, reader->scan, ready, pending, place_of(page->block, batch, 1));
        if (found.undecided)
            fail_at(place_of(page->block, batch, found.undecided), "cannot decide --where: %s", reader->where_problem);
    }
}

static void collect_rows(struct reader *reader, const struct page *page) {
    struct place place = {.block = page->block};
    if (page->problem)
        fail_at(place, "%s", page->problem);
    const heapscan_visibility *visibility;
    check_at(place, heapscan_collector_collect(reader->collector, page->bytes, reader->page_size, &visibility, &cause));
    reader->pending = visibility->visible;
    reader->undecided = visibility->undecided;
    reader->batch_count = visibility->batch_count;
}

void print_page(struct reader *reader, const struct page *page) {
    collect_rows(reader, page);
    print_pending_rows(reader, page);
}

// Says whether `step` came to its end. If not, it gives the line that is to blame, or 0.
static bool attempt(void (*step)(struct reader *, const struct page *), struct reader *reader, const struct page *page,
                    uint32_t *line) {
    static struct rescue current; // Not on the stack, where what changes after setjmp would be lost.
    rescue = &current;
    if (setjmp(current.landing) == 0) {
        step(reader, page);
        rescue = NULL;
        return true;
    }
    rescue = NULL;
    *line = current.line;
    return false;
}

uint64_t rescue_page(struct reader *reader, const struct page *page) {
    uint32_t line;
    if (!attempt(collect_rows, reader, page, &line)) {
        if (page->last_block != page->block)
            warn("skipped blocks %" PRIu32 " to %" PRIu32, page->block, page->last_block);
        else
            warn("skipped block %" PRIu32, page->block);
        return 1;
    }
    uint64_t losses = 0;
    while (!attempt(print_pending_rows, reader, page, &line)) {
        losses++;
        if (!take_line(&reader->pending, line) && !take_line(&reader->undecided, line)) {
            warn("skipped the rest of block %" PRIu32, page->block);
            break;
        }
        warn("skipped block %" PRIu32 ", line %" PRIu32, page->block, line);
    }
    return losses;
}
