#include "pipeline/memo.h"

#include "miscadmin.h"

#include "settings.h"

/* A pipeline's memos share this much, or work_mem if that is less. More would not stay in the CPU's caches. */
#define MOST_KILOBYTES 4096
#define LONGEST_KEPT 512
/* A shorter run would not pay for the table. */
#define ROWS_BEFORE_TABLE 256
/* About what a lookup takes, once the table has left the first cache. */
#define SECONDS_PER_LOOKUP 25e-9
#define ROWS_JUDGED 2048
/* Values that would fit the table, in any order, repeat more often than this while it fills. */
#define ROWS_PER_HIT_WHILE_OPEN 64

Memo *make_memo(heapscan_type *types, const heapscan_expr *keys, int key_count, size_t entry_size) {
    Memo *memo = palloc0(sizeof(Memo));

    memo->budget = (Budget){.query = CurrentMemoryContext, .expects_extras = true};
    memo->table = make_table(&memo->budget, types, key_count, MAXALIGN(entry_size) / sizeof(uint64));
    memo->keys = keys;
    return memo;
}

Memo *add_memo(Evaluation *evaluation, const Arguments *arguments, bool is_grouped, size_t entry_size) {
    int count = arguments->image_count;

    if (count == 0)
        return NULL;

    heapscan_type *types = palloc((1 + count) * sizeof(heapscan_type));

    types[0] = HEAPSCAN_TYPE_OID;
    memcpy(types + is_grouped, arguments->image_types, count * sizeof(heapscan_type));
    evaluation->memos = lappend(evaluation->memos, make_memo(types, arguments->images, is_grouped + count, entry_size));
    return llast(evaluation->memos);
}

void memo_clear(Memo *memo) {
    table_release(memo->table);
    if (memo->budget.extras != NULL)
        reset_if_used(memo->budget.extras);
    memo->rows_waited = 0;
    memo->seconds_per_row = 0;
    memo->is_off = false;
    memo->recent = memo->while_open = (Tally){0};
}

static void start(Memo *memo, const Evaluation *evaluation) {
    if (memo->budget.extras == NULL)
        memo->budget.extras = AllocSetContextCreate(memo->budget.query, "heapscan memo", ALLOCSET_SMALL_SIZES);
    memo->budget.limit = (Size)Min(work_mem, MOST_KILOBYTES) * 1024 / Max(list_length(evaluation->memos), 1);
    table_start(memo->table);
}

/* A full table that misses most rows starts again if it had hit most until then: the values come in runs. */
static void judge(Memo *memo) {
    bool is_full = memo->table->is_closed;
    bool pays = memo->recent.hits * (is_full ? 2 : ROWS_PER_HIT_WHILE_OPEN) >= memo->recent.rows;
    bool has_runs = is_full && 2 * memo->while_open.hits >= memo->while_open.rows;

    memo->recent = (Tally){0};
    if (pays)
        return;
    memo_clear(memo);
    memo->is_off = !has_runs;
}

static bool is_ready(Memo *memo, const Evaluation *evaluation, uint64 rows) {
    if (unlikely(memo->recent.rows >= ROWS_JUDGED))
        judge(memo);
    if (likely(memo->table->words != NULL))
        return true;
    if (memo->is_off)
        return false;
    memo->rows_waited += pg_popcount64(rows);
    if (setting_adaptive && memo->rows_waited < ROWS_BEFORE_TABLE)
        return false;
    memo->is_off = setting_adaptive && memo->seconds_per_row != 0 && memo->seconds_per_row < SECONDS_PER_LOOKUP;
    if (!memo->is_off)
        start(memo, evaluation);
    return !memo->is_off;
}

void memo_note_time(Memo *memo, double seconds, int rows) {
    if (memo->seconds_per_row == 0 || seconds / rows < memo->seconds_per_row)
        memo->seconds_per_row = seconds / rows;
}

static inline void count(Tally *tally, uint64 rows, uint64 hits) {
    tally->rows += pg_popcount64(rows);
    tally->hits += pg_popcount64(hits);
}

uint64 memo_look_up(Memo *memo, const Evaluation *evaluation, const uint32 *groups, uint64 rows,
                    heapscan_placed *placed) {
    uint64 listed = rows;

    placed->first = 0;
    if (memo == NULL || rows == 0 || !is_ready(memo, evaluation, rows))
        return 0;

    bool was_open = !memo->table->is_closed;

    for (int i = 0; i < memo->table->key_count - (groups != NULL); i++) {
        heapscan_outcome outcome;

        CALL_FOR(evaluation, heapscan_scan_unpack, memo->keys[i], listed, LONGEST_KEPT, &outcome);
        listed &= ~outcome.undecided;
    }
    table_place_rows(memo->table, evaluation, groups, memo->keys, listed, placed);
    listed &= ~placed->missing;
    count(&memo->recent, rows, listed & ~placed->first);
    if (was_open)
        count(&memo->while_open, rows, listed & ~placed->first);
    return listed;
}

const void *memo_copy(Memo *memo, const void *bytes, size_t length) {
    if (length > LONGEST_KEPT || memory_allocated(memo->budget.extras) > memo->budget.limit / 4)
        return NULL;
    return memcpy(MemoryContextAlloc(memo->budget.extras, length), bytes, length);
}
