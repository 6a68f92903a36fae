/*
 * What has been worked out for some values, in case they come again. It is a small group table, which may refuse any
 * row and forget any entry between two lookups. Where values do not repeat, it switches itself off.
 */
#ifndef HEAPSCAN_PIPELINE_MEMO_H
#define HEAPSCAN_PIPELINE_MEMO_H

#include "pipeline/table.h"

typedef struct Tally {
    uint64 rows, hits;
} Tally;

typedef struct Memo {
    Budget budget;
    Table *table;
    const heapscan_expr *keys;

    /* Since it was last cleared. */
    double seconds_per_row; /* The least that the work has been seen to take without it; or 0. */
    int rows_waited;
    bool is_off;
    Tally recent, while_open;
} Memo;

/* It is in the current memory context. `keys` may be changed before any lookup. */
extern Memo *make_memo(heapscan_type *types, const heapscan_expr *keys, int key_count, size_t entry_size);

/*
 * One for these arguments, and with `is_grouped` for their rows' groups. It is cleared with the pipeline's run-time
 * constants. NULL if they have no images.
 */
extern Memo *add_memo(Evaluation *evaluation, const Arguments *arguments, bool is_grouped, size_t entry_size);

/* Returns those of `rows` that have an entry, which is zero at first. Evaluate the keys first. `memo` may be NULL. */
extern uint64 memo_look_up(Memo *memo, const Evaluation *evaluation, const uint32 *groups, uint64 rows,
                           heapscan_placed *placed);

static inline void *memo_entry(const Memo *memo, uint32 entry) {
    return memo->table->words + entry;
}

/* Whether it has yet to start, and would like to be told what the work costs. It stays off for work that is cheap. */
static inline bool memo_is_waiting(const Memo *memo) {
    return memo != NULL && memo->table->words == NULL && !memo->is_off;
}

extern void memo_note_time(Memo *memo, double seconds, int rows);

/* A copy that lasts as long as the entries do; or NULL if there is no room. */
extern const void *memo_copy(Memo *memo, const void *bytes, size_t length);

/* Frees its memory, and gives it a new chance. */
extern void memo_clear(Memo *memo);

#endif
