// The collector, its host, and the reader of the commit log.
#include "fixture.h"

enum { COMMITTED = 100, ABORTED, RUNNING, CHILD_OF_RUNNING, OURS, UNKNOWN, FUTURE, MULTIXACT = 7, COMBO = 42 };
enum { IS_COMBO = 0x0020, XMAX_INVALID = 0x0800, XMAX_IS_MULTI = 0x1000 };

struct record {
    int commit_questions;
    uint16_t last_line;
    heapscan_verdict verdicts[ROWS + 1];
};

static bool is_current(void *context, uint32_t xid, bool *answer) {
    (void)context;
    *answer = xid == OURS;
    return true;
}

static bool did_commit(void *context, uint32_t xid, bool *answer) {
    ((struct record *)context)->commit_questions++;
    *answer = xid != ABORTED;
    return xid != UNKNOWN;
}

static bool top_level(void *context, uint32_t xid, uint32_t *answer) {
    (void)context;
    *answer = xid == CHILD_OF_RUNNING ? RUNNING : xid;
    return true;
}

static bool multixact_updater(void *context, uint32_t multixact, uint32_t *answer) {
    (void)context;
    *answer = COMMITTED;
    return multixact == MULTIXACT;
}

static bool combo_commands(void *context, uint32_t combo, uint32_t *cmin, uint32_t *cmax) {
    (void)context;
    *cmin = 1;
    *cmax = 9;
    return combo == COMBO;
}

static void check_conflict(void *context, uint16_t line, heapscan_verdict verdict) {
    struct record *record = context;
    if (line == record->last_line + 1)
        record->verdicts[++record->last_line] = verdict;
}

static heapscan_collector *recording_collector(struct record *record) {
    static const uint32_t RUNNING_XIDS[] = {RUNNING};
    heapscan_snapshot snapshot = {.xmin = RUNNING,
                                  .xmax = FUTURE,
                                  .command = 5,
                                  .flags = HEAPSCAN_SNAPSHOT_OVERFLOWED,
                                  .running = RUNNING_XIDS,
                                  .running_count = 1};
    heapscan_host host = {record,         is_current,     did_commit, top_level, multixact_updater,
                          combo_commands, check_conflict, {0}};
    return collector_of(&snapshot, &host);
}

static void delete_row(char *page, uint16_t line, uint32_t xmax, uint16_t flags) {
    char *tuple = tuple_at(page, line);
    memcpy(tuple + XMAX_OFFSET, &xmax, sizeof xmax);
    uint16_t *infomask = (uint16_t *)(tuple + INFOMASK_OFFSET);
    *infomask = (*infomask & ~XMAX_INVALID) | flags;
}

// Lines 1, 5, 9 and 11 are visible, and line 6 is undecided.
static char *page_with_history(void) {
    static const heapscan_origin ORIGINS[] = {
        {.xid = COMMITTED},
        {.xid = ABORTED},
        {.xid = RUNNING},
        {.xid = CHILD_OF_RUNNING},
        {.xid = OURS, .command = 4},
        {.xid = UNKNOWN},
        {.xid = FUTURE, .flags = HEAPSCAN_ORIGIN_COMMITTED},
        {.xid = FUTURE, .flags = HEAPSCAN_ORIGIN_FROZEN},
        {.xid = FUTURE, .flags = HEAPSCAN_ORIGIN_FROZEN},
        {.xid = FUTURE, .flags = HEAPSCAN_ORIGIN_FROZEN},
        {.xid = OURS, .command = COMBO},
        {.xid = OURS, .command = 5},
    };
    char *page = empty_page();
    for (size_t i = 0; i < COUNT_OF(ORIGINS); i++)
        insert_row(page, table_layout(), (int)i + 1, &ORIGINS[i]);
    delete_row(page, 8, COMMITTED, 0);
    delete_row(page, 9, ABORTED, 0);
    delete_row(page, 10, MULTIXACT, XMAX_IS_MULTI);
    delete_row(page, 11, OURS, IS_COMBO);
    return page;
}

TEST(the_hosts_answers_decide_rows_and_hints) {
    struct record record = {0};
    char *page = page_with_history(), *before = memcpy(allocate(PAGE), page, PAGE);
    const heapscan_visibility *seen;
    OK(heapscan_collector_collect, recording_collector(&record), page, PAGE, &seen);
    CHECK(seen->visible.words[0] == (bit(1) | bit(5) | bit(9) | bit(11)) && seen->undecided.words[0] == bit(6));
    CHECK(seen->batch_count == 1 && seen->visible_count == 4 && seen->undecided_count == 1 && seen->hint_count == 4);
    CHECK(seen->hint_xmin_committed.words[0] == bit(1) && seen->hint_xmin_invalid.words[0] == bit(2));
    CHECK(seen->hint_xmax_committed.words[0] == bit(8) && seen->hint_xmax_invalid.words[0] == bit(9));
    CHECK(record.last_line == 0 && memcmp(page, before, PAGE) == 0);

    uint16_t *offsets = allocate(4 * sizeof *offsets);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_visibility_offsets, seen, offsets, 3);
    OK(heapscan_visibility_offsets, seen, offsets, 4);
    CHECK(offsets[0] == 1 && offsets[1] == 5 && offsets[2] == 9 && offsets[3] == 11);
}

TEST(a_serializable_host_gets_every_tuple_in_order) {
    struct record record = {0};
    const heapscan_visibility *seen;
    OK(heapscan_collector_collect_serializable, recording_collector(&record), page_with_history(), PAGE, &seen);
    CHECK(record.last_line == 12 && seen->visible_count == 4);
    CHECK(record.verdicts[1] == HEAPSCAN_VERDICT_VISIBLE && record.verdicts[2] == HEAPSCAN_VERDICT_INVISIBLE);
    CHECK(record.verdicts[6] == HEAPSCAN_VERDICT_UNDECIDED);
}

TEST(the_host_is_asked_once_for_a_transaction) {
    struct record record = {0};
    heapscan_collector *collector = recording_collector(&record);
    const heapscan_visibility *seen;
    for (int page = 0; page < 2; page++)
        OK(heapscan_collector_collect, collector, table_page(&(heapscan_origin){.xid = COMMITTED}), PAGE, &seen);
    CHECK(seen->visible_count == ROWS && seen->batch_count == 2 && record.commit_questions == 1);
}

TEST(a_collector_outlives_bad_pages) {
    heapscan_collector *collector = latest_collector(NULL);
    char *page = table_page(NULL);
    const heapscan_visibility *seen;
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_collector_collect, NULL, page, PAGE, &seen);
    GIVES(HEAPSCAN_MISALIGNED, heapscan_collector_collect, collector, page + 2, 1024, &seen);
    damage_line(page, 70);
    GIVES(HEAPSCAN_DAMAGED, heapscan_collector_collect, collector, page, PAGE, &seen);
    CHECK(error.line == 70);
    OK(heapscan_collector_collect, collector, table_page(NULL), PAGE, &seen);
    CHECK(seen->visible_count == ROWS);
}

static void check_refused(heapscan_status status, heapscan_snapshot snapshot, heapscan_host host) {
    heapscan_collector *collector;
    size_t size = heapscan_collector_size(1);
    GIVES(status, heapscan_collector_init, allocate(size), size, &snapshot, &host, 1, backend, &collector);
}

TEST(bad_snapshots_and_hosts_are_refused) {
    heapscan_host host = {0};
    check_refused(HEAPSCAN_INVALID_ARGUMENT, (heapscan_snapshot){.xmin = 9, .xmax = 9, .flags = 64}, host);
    check_refused(HEAPSCAN_INVALID_ARGUMENT, (heapscan_snapshot){.xmin = 9, .xmax = 9, .reserved = {0, 1}}, host);
    check_refused(HEAPSCAN_NULL_POINTER, (heapscan_snapshot){.xmin = 9, .xmax = 9, .running_count = 1}, host);
    host.reserved[3] = 1;
    check_refused(HEAPSCAN_INVALID_ARGUMENT, (heapscan_snapshot){.xmin = 9, .xmax = 9}, host);
}

TEST(the_commit_log_has_two_bits_for_a_transaction) {
    uint32_t per_page = 4 * PAGE, xid = (3 * 32 + 2) * per_page + 40, segment, offset;
    OK(heapscan_xact_locate, xid, PAGE, &segment, &offset);
    CHECK(segment == 3 && offset == 2 * PAGE);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_xact_locate, xid, 0, &segment, &offset);
    uint8_t *page = memset(allocate(PAGE), 0, PAGE);
    page[10] = HEAPSCAN_XACT_COMMITTED << 2 | HEAPSCAN_XACT_ABORTED << 4 | HEAPSCAN_XACT_SUB_COMMITTED << 6;
    heapscan_xact_state state;
    for (uint32_t i = 0; i < 4; i++) {
        OK(heapscan_xact_read, page, PAGE, xid + i, &state);
        CHECK(state == i);
    }
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_xact_read, page, 100, xid, &state);
}

TEST(skimming_leaves_what_takes_judging) {
    char *page = table_page(NULL);
    delete_row(page, 2, FUTURE, 0x0400);
    heapscan_collector *collector = latest_collector(NULL);
    const heapscan_visibility *seen;
    for (int skims = 1; skims >= 0; skims--) {
        OK(heapscan_collector_set_skimming, collector, skims);
        OK(heapscan_collector_collect, collector, page, PAGE, &seen);
        CHECK(seen->visible_count == ROWS - 1 && seen->undecided.words[0] == (skims ? bit(2) : 0));
    }
    damage_line(page, 3);
    OK(heapscan_collector_set_skimming, collector, true);
    GIVES(HEAPSCAN_DAMAGED, heapscan_collector_collect, collector, page, PAGE, &seen);
    CHECK(error.line == 3);
}
