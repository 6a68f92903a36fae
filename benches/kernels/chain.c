/* From every root of a locked page to the visible member of its HOT chain. */
#include "race.h"

#include "access/heapam.h"
#include "utils/snapmgr.h"

typedef struct State {
    Track track;
    heapscan_collector *collector;
    /* The same roots, in each side's form. */
    heapscan_bitmap_page entries[RACE_PAGES];
    OffsetNumber roots[RACE_PAGES][MaxHeapTuplesPerPage + 1];
} State;

static uint64 server(void *opaque) {
    State *state = opaque;
    Snapshot snapshot = GetActiveSnapshot();
    uint64 digest = 0;

    for (BlockNumber block = 0; block < RACE_PAGES; block++) {
        for (const OffsetNumber *root = state->roots[block]; *root; root++) {
            ItemPointerData tid;
            HeapTupleData tuple;

            ItemPointerSet(&tid, block, *root);
            digest += heap_hot_search_buffer(&tid, state->track.relation, state->track.buffers[block], snapshot, &tuple,
                                             NULL, true);
        }
    }
    return digest;
}

static uint64 library_pages(void *opaque) {
    State *state = opaque;
    uint64 digest = 0;

    for (BlockNumber block = 0; block < RACE_PAGES; block++) {
        const heapscan_visibility *found;

        CALL(heapscan_collector_collect_bitmap, state->collector, state->track.pages[block], BLCKSZ,
             &state->entries[block], &found);
        digest += found->visible_count;
    }
    return digest;
}

static uint64 library_roots(void *opaque) {
    State *state = opaque;
    uint64 digest = 0;

    for (BlockNumber block = 0; block < RACE_PAGES; block++) {
        for (const OffsetNumber *root = state->roots[block]; *root; root++) {
            heapscan_member member;

            CALL(heapscan_collector_fetch, state->collector, state->track.pages[block], BLCKSZ, *root, &member);
            digest += member.line != 0;
        }
    }
    return digest;
}

static Datum race_chains(FunctionCallInfo fcinfo, Runner library) {
    State *state = palloc0(sizeof(State));
    int root_count = 0;

    state->track = open_track(fcinfo);
    state->collector = make_collector(&state->track);
    for (BlockNumber block = 0; block < RACE_PAGES; block++) {
        Page page = state->track.pages[block];
        OffsetNumber *roots = state->roots[block];

        for (OffsetNumber line = FirstOffsetNumber; line <= PageGetMaxOffsetNumber(page); line++) {
            ItemId item = PageGetItemId(page, line);

            if (ItemIdIsNormal(item) ? HeapTupleHeaderIsHeapOnly((HeapTupleHeader)PageGetItem(page, item))
                                     : !ItemIdIsUsed(item))
                continue;
            *roots++ = line;
            add_line(&state->entries[block].roots, line);
            root_count++;
        }
    }

    Datum result = race(server, library, state, root_count);

    close_track(&state->track);
    return result;
}

RACE(chain_fetch, race_chains(fcinfo, library_pages))
RACE(chain_fetch_by_root, race_chains(fcinfo, library_roots))
