#include "race.h"

#include "access/table.h"
#include "portability/instr_time.h"
#include "utils/builtins.h"

PG_MODULE_MAGIC;

#define ROUNDS 41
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

static double seconds_per_run(Runner runner, void *state, int runs) {
    instr_time start, end;

    INSTR_TIME_SET_CURRENT(start);
    for (int run = 0; run < runs; run++)
        runner(state);
    INSTR_TIME_SET_CURRENT(end);
    INSTR_TIME_SUBTRACT(end, start);
    return INSTR_TIME_GET_DOUBLE(end) / runs;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

Datum race(Runner server, Runner library, void *state, double items) {
    Runner runners[2] = {server, library};
    double seconds[2][ROUNDS];
    int runs[2];

    if (server(state) != library(state))
        elog(ERROR, "the server and the library disagree");
    for (int side = 0; side < 2; side++)
        runs[side] = 1 + SECONDS_PER_ROUND / Max(seconds_per_run(runners[side], state, 20), 1e-7);
    for (int round = 0; round < ROUNDS; round++)
        for (int side = 0; side < 2; side++)
            seconds[side][round] = seconds_per_run(runners[side], state, runs[side]);
    for (int side = 0; side < 2; side++)
        qsort(seconds[side], ROUNDS, sizeof(double), compare_doubles);
    return CStringGetTextDatum(
        psprintf("%g %g", seconds[0][ROUNDS / 2] * 1e9 / items, seconds[1][ROUNDS / 2] * 1e9 / items));
}
