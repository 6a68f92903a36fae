/* Finding the changed ones among a table's indexed columns. The digest sums a mask of them for each update. */
#include "race.h"

#include "common/pg_prng.h"
#include "utils/datum.h"

/* Eight indexed columns follow a text column, and a counter ends the row. */
enum { FIRST_INDEXED = 1, INDEXED = 8, COUNTER = FIRST_INDEXED + INDEXED };

typedef struct State {
    Track track;
    TupleDesc descriptor;
    HeapTupleData *old;
    HeapTuple *new;
    heapscan_decider *decider;
} State;

static uint64 server_changes(void *opaque) {
    State *state = opaque;
    uint64 digest = 0;

    for (int row = 0; row < state->track.rows; row++) {
        for (int column = FIRST_INDEXED; column < FIRST_INDEXED + INDEXED; column++) {
            Form_pg_attribute attribute = TupleDescAttr(state->descriptor, column);
            bool old_null, new_null;
            Datum old = heap_getattr(&state->old[row], column + 1, state->descriptor, &old_null);
            Datum new = heap_getattr(state->new[row], column + 1, state->descriptor, &new_null);

            if (old_null != new_null || (!old_null && !datumIsEqual(old, new, attribute->attbyval, attribute->attlen)))
                digest += 1 << column;
        }
    }
    return digest;
}

static uint64 library_changes(void *opaque) {
    State *state = opaque;
    uint64 digest = 0;

    for (int row = 0; row < state->track.rows; row++) {
        HeapTuple old = &state->old[row], new = state->new[row];
        const heapscan_decision *decision;

        CALL(heapscan_decider_start, state->decider, old->t_data, old->t_len, new->t_data, new->t_len, &decision);
        for (int column = FIRST_INDEXED; column < FIRST_INDEXED + INDEXED; column++)
            digest += (decision->columns[column] == HEAPSCAN_CHANGE_CHANGED) << column;
    }
    return digest;
}

/* Every update advances the counter, and one in four also takes an indexed column from another row. */
static void make_updates(State *state) {
    Track *track = &state->track;
    HeapTuple next = state->old = palloc(track->rows * sizeof(HeapTupleData));
    pg_prng_state random;

    for (BlockNumber block = 0; block < RACE_PAGES; block++)
        for (OffsetNumber line = FirstOffsetNumber; line <= PageGetMaxOffsetNumber(track->pages[block]); line++)
            glue_tuple(next++, track->relation, track->pages[block], block, line);
    pg_prng_seed(&random, 1);
    state->new = palloc(track->rows * sizeof(HeapTuple));
    for (int row = 0; row < track->rows; row++) {
        Datum datums[COUNTER + 1];
        bool nulls[COUNTER + 1], replace[COUNTER + 1] = {[COUNTER] = true};

        heap_deform_tuple(&state->old[(row + 1) % track->rows], state->descriptor, datums, nulls);
        datums[COUNTER] = Int32GetDatum(1);
        if (pg_prng_uint64_range(&random, 0, 3) == 0)
            replace[FIRST_INDEXED + pg_prng_uint64_range(&random, 0, INDEXED - 1)] = true;
        state->new[row] = heap_modify_tuple(&state->old[row], state->descriptor, datums, nulls, replace);
    }
}

PG_FUNCTION_INFO_V1(changed_columns);
Datum changed_columns(PG_FUNCTION_ARGS) {
    State *state = palloc0(sizeof(State));
    uint32 keys[INDEXED];
    heapscan_index indexes[INDEXED];

    state->track = open_track(fcinfo);
    state->descriptor = RelationGetDescr(state->track.relation);
    if (state->descriptor->natts != COUNTER + 1)
        elog(ERROR, "the table must have %d columns", COUNTER + 1);
    make_updates(state);
    for (int i = 0; i < INDEXED; i++) {
        keys[i] = FIRST_INDEXED + i;
        indexes[i] = (heapscan_index){.keys = {&keys[i], 1}};
    }

    heapscan_layout *layout = glue_layout(state->descriptor);
    size_t size = heapscan_decider_size(layout, indexes, INDEXED);

    CALL(heapscan_decider_init, palloc(size), size, layout, indexes, INDEXED, 0, &state->decider);

    Datum result = race(server_changes, library_changes, state, state->track.rows);

    close_track(&state->track);
    return result;
}
