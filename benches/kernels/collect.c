/* From a locked page to its visible rows. */
#include "race.h"

#include "access/heapam.h"
#include "utils/snapmgr.h"

typedef struct State {
    Track track;
    Snapshot snapshot;
    heapscan_collector *collector;
    OffsetNumber offsets[MaxHeapTuplesPerPage];
} State;

/*
 * The server's loop is static, and its exported caller also prunes and locks. So this makes the same
 * calls with the server's macros and compiler flags, specialized per page as from version 17 on.
 */
static pg_attribute_always_inline int server_page(State *state, BlockNumber block, bool all_visible) {
    Page page = state->track.pages[block];
    int lines = PageGetMaxOffsetNumber(page), count = 0;

    for (OffsetNumber line = FirstOffsetNumber; line <= lines; line++) {
        HeapTupleData tuple;

        if (!ItemIdIsNormal(PageGetItemId(page, line)))
            continue;
        glue_tuple(&tuple, state->track.relation, page, block, line);
        if (all_visible || HeapTupleSatisfiesVisibility(&tuple, state->snapshot, state->track.buffers[block]))
            state->offsets[count++] = line;
    }
    return count;
}

static uint64 server(void *opaque) {
    State *state = opaque;
    uint64 digest = 0;

    for (BlockNumber block = 0; block < RACE_PAGES; block++) {
        bool all_visible = PageIsAllVisible(state->track.pages[block]);
        int count = all_visible ? server_page(state, block, true) : server_page(state, block, false);

        digest += count;
    }
    return digest;
}

static uint64 library_offsets(void *opaque) {
    State *state = opaque;
    uint64 digest = 0;

    for (BlockNumber block = 0; block < RACE_PAGES; block++) {
        const heapscan_visibility *found;

        CALL(heapscan_collector_collect, state->collector, state->track.pages[block], BLCKSZ, &found);
        CALL(heapscan_visibility_offsets, found, state->offsets, lengthof(state->offsets));
        digest += found->visible_count;
    }
    return digest;
}

/* The mask is all that the library's own scan needs. */
static uint64 library_mask(void *opaque) {
    State *state = opaque;
    uint64 digest = 0;

    for (BlockNumber block = 0; block < RACE_PAGES; block++) {
        const heapscan_visibility *found;

        CALL(heapscan_collector_collect, state->collector, state->track.pages[block], BLCKSZ, &found);
        digest += found->visible_count;
    }
    return digest;
}

static Datum race_collectors(FunctionCallInfo fcinfo, Runner library) {
    State state = {.track = open_track(fcinfo), .snapshot = GetActiveSnapshot()};

    state.collector = make_collector(&state.track);

    Datum result = race(server, library, &state, state.track.rows);

    close_track(&state.track);
    return result;
}

RACE(collect, race_collectors(fcinfo, library_mask))
RACE(collect_offsets, race_collectors(fcinfo, library_offsets))
