/* Gives up on something that keeps failing to pay, for ever longer stretches, and then tries it again. */
#ifndef HEAPSCAN_PIPELINE_BACKOFF_H
#define HEAPSCAN_PIPELINE_BACKOFF_H

#include "glue/glue.h"

#include "settings.h"

#define BACKOFF_PATIENCE 3
#define BACKOFF_FIRST_REST 4
#define BACKOFF_MAX_DOUBLINGS 4

typedef struct Backoff {
    int failures; /* In a row. */
    int rest;     /* How many more turns to sit out. */
} Backoff;

static inline bool backoff_sits_out(Backoff *backoff) {
    if (backoff->rest == 0)
        return false;
    backoff->rest--;
    return true;
}

static inline void backoff_note(Backoff *backoff, bool has_failed) {
    backoff->failures = has_failed ? Min(backoff->failures + 1, BACKOFF_PATIENCE + BACKOFF_MAX_DOUBLINGS) : 0;
    if (backoff->failures >= BACKOFF_PATIENCE && setting_adaptive)
        backoff->rest = BACKOFF_FIRST_REST << (backoff->failures - BACKOFF_PATIENCE);
}

/* For a failure so expensive that patience would cost more than it could gain. */
static inline void backoff_give_up(Backoff *backoff) {
    backoff->failures = BACKOFF_PATIENCE + BACKOFF_MAX_DOUBLINGS;
    backoff_note(backoff, true);
}

#endif
