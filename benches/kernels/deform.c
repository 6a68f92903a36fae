/* Deforming every row of pages whose lines are all visible. The digest is the sum of the last column. */
#include "race.h"

#include "executor/tuptable.h"

typedef struct State {
    Track track;
    TupleDesc descriptor;
    int last;
    TupleTableSlot *slot;
    heapscan_deformer *deformer;
    Datum datums[MaxTupleAttributeNumber];
    bool nulls[MaxTupleAttributeNumber];
    heapscan_vector vectors[MaxTupleAttributeNumber];
} State;

typedef Datum (*TupleRunner)(State *state, HeapTuple tuple, Buffer buffer);

static pg_attribute_always_inline uint64 each_tuple(State *state, TupleRunner runner) {
    uint64 digest = 0;

    for (BlockNumber block = 0; block < RACE_PAGES; block++) {
        Page page = state->track.pages[block];
        int lines = PageGetMaxOffsetNumber(page);

        for (OffsetNumber line = FirstOffsetNumber; line <= lines; line++) {
            HeapTupleData tuple;

            glue_tuple(&tuple, state->track.relation, page, block, line);
            digest += runner(state, &tuple, state->track.buffers[block]);
        }
    }
    return digest;
}

static inline Datum heap_deform(State *state, HeapTuple tuple, Buffer buffer pg_attribute_unused()) {
    heap_deform_tuple(tuple, state->descriptor, state->datums, state->nulls);
    return state->datums[state->last];
}

/* What a sequential scan does to evaluate a qual on the last column. */
static inline Datum slot_deform(State *state, HeapTuple tuple, Buffer buffer) {
    ExecStoreBufferHeapTuple(tuple, state->slot, buffer);
    slot_getsomeattrs(state->slot, state->last + 1);
    return state->slot->tts_values[state->last];
}

static inline Datum library_deform(State *state, HeapTuple tuple, Buffer buffer pg_attribute_unused()) {
    CALL(heapscan_deformer_tuple, state->deformer, tuple->t_data, tuple->t_len, (heapscan_datum *)state->datums,
         state->nulls, state->last + 1);
    return state->datums[state->last];
}

static uint64 server_all(void *state) {
    return each_tuple(state, heap_deform);
}

static uint64 server_last(void *state) {
    return each_tuple(state, slot_deform);
}

static uint64 library_tuples(void *state) {
    return each_tuple(state, library_deform);
}

static uint64 library_batches(void *opaque) {
    State *state = opaque;
    uint64 digest = 0;

    for (BlockNumber block = 0; block < RACE_PAGES; block++) {
        Page page = state->track.pages[block];

        for (int left = PageGetMaxOffsetNumber(page), batch = 0; left > 0; left -= HEAPSCAN_BATCH_ROWS, batch++) {
            int count = Min(left, HEAPSCAN_BATCH_ROWS);

            CALL(heapscan_deformer_batch, state->deformer, page, BLCKSZ, batch,
                 PG_UINT64_MAX >> (HEAPSCAN_BATCH_ROWS - count), state->vectors, state->last + 1);
            for (int row = 0; row < count; row++)
                digest += state->vectors[state->last].datums[row];
        }
    }
    return digest;
}

static Datum race_deformers(FunctionCallInfo fcinfo, bool last_only, Runner library) {
    State *state = palloc0(sizeof(State));

    state->track = open_track(fcinfo);
    state->descriptor = RelationGetDescr(state->track.relation);
    state->last = state->descriptor->natts - 1;
    state->slot = MakeSingleTupleTableSlot(state->descriptor, &TTSOpsBufferHeapTuple);

    heapscan_layout *layout = glue_layout(state->descriptor);
    size_t count = last_only ? 1 : HEAPSCAN_ALL_COLUMNS, size = heapscan_deformer_size(layout, count);
    uint32 last = state->last;

    CALL(heapscan_deformer_init, palloc(size), size, layout, &last, count, state->track.backend, &state->deformer);

    Datum result = race(last_only ? server_last : server_all, library, state, state->track.rows);

    ExecDropSingleTupleTableSlot(state->slot);
    close_track(&state->track);
    return result;
}

RACE(deform_all, race_deformers(fcinfo, false, library_batches))
RACE(deform_last, race_deformers(fcinfo, true, library_batches))
RACE(deform_all_by_tuple, race_deformers(fcinfo, false, library_tuples))
RACE(deform_last_by_tuple, race_deformers(fcinfo, true, library_tuples))
