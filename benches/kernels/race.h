/* Times one of the server's routines against the library's, in one backend and on the same pages. */
#ifndef HEAPSCAN_RACE_H
#define HEAPSCAN_RACE_H

#include "glue/glue.h"

#include "fmgr.h"
#include "storage/bufmgr.h"

/* Few enough to stay in the CPU's second-level cache, and too many for its branch predictor to learn. */
#define RACE_PAGES 48

/* The first pages of a table, pinned and locked, and the backend to use. */
typedef struct Track {
    Relation relation;
    heapscan_backend backend;
    Buffer buffers[RACE_PAGES];
    Page pages[RACE_PAGES];
    int rows;
} Track;

/* Does the work once. Both sides return a digest of their results, and those must agree. */
typedef uint64 (*Runner)(void *state);

/* A benchmark function's arguments are the table and the backend's name. */
extern Track open_track(FunctionCallInfo fcinfo);
extern void close_track(Track *track);

/* For the active snapshot, and without a host. */
extern heapscan_collector *make_collector(const Track *track);

/* Alternates the two, and returns the median nanoseconds of each for one of `items`, as text. */
extern Datum race(Runner server, Runner library, void *state, double items);

/* Likewise for work that uses up its input: `prepare` makes that before each run, and is not timed. */
typedef struct Side {
    Runner prepare, run;
} Side;

extern Datum race_prepared(Side server, Side library, void *state, double items);

/* Defines the SQL function that run.py calls. */
#define RACE(name, result)                                                                                             \
    PG_FUNCTION_INFO_V1(name);                                                                                         \
    Datum name(PG_FUNCTION_ARGS pg_attribute_unused()) {                                                               \
        return result;                                                                                                 \
    }

#endif
