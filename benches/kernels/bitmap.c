/* Filling, combining and reading TID bitmaps. Each run allocates its bitmap afresh, on both sides. */
#include "race.h"

#include "common/pg_prng.h"
#include "glue/tbm_pages.h"

#define TID_COUNT 5000000
#define ROWS_PER_PAGE 43
#define BATCH 400
#define BUDGET (64 * 1024 * 1024)

typedef struct State {
    ItemPointerData *tids;
    TIDBitmap *server[3];
    heapscan_bitmap *library[3];
    void *memory[3];
} State;

static State make_tids(bool shuffled) {
    State state = {.tids = palloc(TID_COUNT * sizeof(ItemPointerData))};
    pg_prng_state random;

    pg_prng_seed(&random, 1);
    for (int i = 0; i < TID_COUNT; i++) {
        int place = shuffled ? (int)pg_prng_uint64_range(&random, 0, i) : i;

        state.tids[i] = state.tids[place];
        ItemPointerSet(&state.tids[place], i / ROWS_PER_PAGE, i % ROWS_PER_PAGE + 1);
    }
    return state;
}

static void fill_server(State *state, int which, int first, int count, int batch) {
    if (state->server[which])
        tbm_free(state->server[which]);
    state->server[which] = tbm_create(BUDGET, NULL);
    for (int at = first; at < first + count; at += batch)
        tbm_add_tuples(state->server[which], state->tids + at, batch, false);
}

static void fill_library(State *state, int which, int first, int count) {
    if (state->memory[which])
        pfree(state->memory[which]);
    CALL(heapscan_bitmap_init, state->memory[which] = palloc(BUDGET), BUDGET, BLCKSZ, &state->library[which]);
    for (int at = first; at < first + count; at += BATCH)
        CALL(heapscan_bitmap_add, state->library[which], state->tids + at, BATCH, HEAPSCAN_TID_SIZE, false);
}

static uint64 server_digest(void *opaque) {
    TbmPages pages;
    uint64 digest = 0;

    for (tbm_pages_begin(&pages, ((State *)opaque)->server[0]); tbm_pages_next(&pages);)
        digest = digest * 3 + pages.block + pages.count;
    return digest;
}

static uint64 library_digest(void *opaque) {
    uint64 digest = 0;

    for (uint64_t cursor = 0;;) {
        heapscan_bitmap_page page;

        CALL(heapscan_bitmap_next, ((State *)opaque)->library[0], &cursor, &page);
        if (page.end)
            return digest;
        digest = digest * 3 + page.block;
        for (int batch = 0; batch * HEAPSCAN_BATCH_ROWS < MaxHeapTuplesPerPage; batch++)
            digest += page.roots.words[batch] ? pg_popcount64(page.roots.words[batch]) : 0;
    }
}

static uint64 server_batches(void *state) {
    fill_server(state, 0, 0, TID_COUNT, BATCH);
    return 0;
}

static uint64 server_singles(void *state) {
    fill_server(state, 0, 0, TID_COUNT, 1);
    return 0;
}

static uint64 library_batches(void *state) {
    fill_library(state, 0, 0, TID_COUNT);
    return 0;
}

static uint64 library_singles(void *opaque) {
    State *state = opaque;

    fill_library(state, 0, 0, 0);
    for (ItemPointer tid = state->tids; tid < state->tids + TID_COUNT; tid++)
        CALL(heapscan_bitmap_push, state->library[0], ItemPointerGetBlockNumber(tid), tid->ip_posid, false);
    return 0;
}

/* Reading the bitmaps out is not part of this race, so they are compared after it. */
static Datum race_filling(Runner server, Runner library, bool shuffled) {
    State state = make_tids(shuffled);
    Datum result = race(server, library, &state, TID_COUNT);

    if (server_digest(&state) != library_digest(&state))
        elog(ERROR, "the server and the library disagree");
    return result;
}

RACE(bitmap_ordered, race_filling(server_batches, library_batches, false))
RACE(bitmap_shuffled, race_filling(server_batches, library_batches, true))
RACE(bitmap_singles, race_filling(server_singles, library_singles, false))

/* Three overlapping parts of the TIDs: (first OR second) AND third. */
#define PART (TID_COUNT / 2)

static uint64 server_parts(void *state) {
    for (int which = 0; which < 3; which++)
        fill_server(state, which, which * PART / 2, PART, BATCH);
    return 0;
}

static uint64 library_parts(void *state) {
    for (int which = 0; which < 3; which++)
        fill_library(state, which, which * PART / 2, PART);
    return 0;
}

static uint64 server_combine(void *opaque) {
    State *state = opaque;

    tbm_union(state->server[0], state->server[1]);
    tbm_intersect(state->server[0], state->server[2]);
    return server_digest(state);
}

static uint64 library_combine(void *opaque) {
    State *state = opaque;

    CALL(heapscan_bitmap_union, state->library[0], state->library[1]);
    CALL(heapscan_bitmap_intersect, state->library[0], state->library[2]);
    return library_digest(state);
}

static Datum race_combining(bool shuffled) {
    State state = make_tids(shuffled);

    return race_prepared((Side){server_parts, server_combine}, (Side){library_parts, library_combine}, &state,
                         TID_COUNT / ROWS_PER_PAGE);
}

RACE(bitmap_combine, race_combining(true))
RACE(bitmap_combine_ordered, race_combining(false))

/* Ten scattered TIDs, from making the bitmap to reading it out. The library's host keeps its block. */
#define FEW 10

static uint64 server_few(void *state) {
    fill_server(state, 0, 0, FEW, FEW);
    return server_digest(state);
}

static uint64 library_few(void *opaque) {
    State *state = opaque;

    CALL(heapscan_bitmap_init, state->memory[0], BUDGET, BLCKSZ, &state->library[0]);
    CALL(heapscan_bitmap_add, state->library[0], state->tids, FEW, HEAPSCAN_TID_SIZE, false);
    return library_digest(state);
}

static Datum race_few(void) {
    State state = make_tids(true);

    state.memory[0] = palloc(BUDGET);
    return race(server_few, library_few, &state, FEW);
}

RACE(bitmap_ten, race_few())
