#include "race.h"

#include "access/table.h"
#include "portability/instr_time.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

PG_MODULE_MAGIC;

#define ROUNDS 41
#define LONG_ROUNDS 11
#define SECONDS_PER_ROUND 0.004

static heapscan_backend backend_named(const char *name) {
    for (heapscan_backend backend = 0; strcmp(heapscan_backend_name(backend), "unknown") != 0; backend++)
        if (strcmp(heapscan_backend_name(backend), name) == 0)
            return backend;
    elog(ERROR, "unknown backend \"%s\"", name);
}

Track open_track(FunctionCallInfo fcinfo) {
    Track track = {.relation = table_open(PG_GETARG_OID(0), AccessShareLock),
                   .backend = backend_named(text_to_cstring(PG_GETARG_TEXT_PP(1)))};

    for (BlockNumber block = 0; block < RACE_PAGES; block++) {
        track.buffers[block] = ReadBuffer(track.relation, block);
        LockBuffer(track.buffers[block], BUFFER_LOCK_SHARE);
        track.pages[block] = BufferGetPage(track.buffers[block]);
        track.rows += PageGetMaxOffsetNumber(track.pages[block]);
    }
    return track;
}

void close_track(Track *track) {
    for (BlockNumber block = 0; block < RACE_PAGES; block++)
        UnlockReleaseBuffer(track->buffers[block]);
    table_close(track->relation, AccessShareLock);
}

heapscan_collector *make_collector(const Track *track) {
    heapscan_snapshot snapshot = glue_snapshot(GetActiveSnapshot());
    size_t size = heapscan_collector_size(64);
    heapscan_collector *collector;

    CALL(heapscan_collector_init, palloc(size), size, &snapshot, NULL, 64, track->backend, &collector);
    return collector;
}

static uint64 prepare(Side side, void *state) {
    return side.prepare ? side.prepare(state) : 0;
}

static double seconds_per_run(Side side, void *state, int runs) {
    instr_time start, end;

    prepare(side, state);
    INSTR_TIME_SET_CURRENT(start);
    for (int run = 0; run < runs; run++)
        side.run(state);
    INSTR_TIME_SET_CURRENT(end);
    INSTR_TIME_SUBTRACT(end, start);
    return INSTR_TIME_GET_DOUBLE(end) / runs;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

Datum race_prepared(Side server, Side library, void *state, double items) {
    Side sides[2] = {server, library};
    double seconds[2][ROUNDS], slowest = 0;
    int runs[2];

    prepare(server, state);
    prepare(library, state);
    if (server.run(state) != library.run(state))
        elog(ERROR, "the server and the library disagree");
    for (int side = 0; side < 2; side++) {
        double once = Max(seconds_per_run(sides[side], state, 1), 1e-7);

        runs[side] = sides[side].prepare ? 1 : 1 + SECONDS_PER_ROUND / once;
        slowest = Max(slowest, once);
    }

    int rounds = slowest > SECONDS_PER_ROUND ? LONG_ROUNDS : ROUNDS;

    for (int round = 0; round < rounds; round++)
        for (int side = 0; side < 2; side++)
            seconds[side][round] = seconds_per_run(sides[side], state, runs[side]);
    for (int side = 0; side < 2; side++)
        qsort(seconds[side], rounds, sizeof(double), compare_doubles);
    return CStringGetTextDatum(
        psprintf("%g %g", seconds[0][rounds / 2] * 1e9 / items, seconds[1][rounds / 2] * 1e9 / items));
}

Datum race(Runner server, Runner library, void *state, double items) {
    return race_prepared((Side){.run = server}, (Side){.run = library}, state, items);
}
