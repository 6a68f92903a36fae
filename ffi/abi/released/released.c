// A user's program, written against heapscan 0.1.0. It must build, and print the same, with every later 0.x release.
// It prints nothing that may change: no size, message, version or backend.
#include <heapscan.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DO(call, ...) check(heapscan_##call(__VA_ARGS__, &error), __LINE__)
#define NEW(kind, size, ...) DO(kind##_init, room(size), size, __VA_ARGS__)
#define WORD(n) ((heapscan_value){.kind = HEAPSCAN_VALUE_WORD, .word = (uint64_t)(n)})
#define TEXT(s) ((heapscan_value){.kind = HEAPSCAN_VALUE_BYTES, .bytes = s, .length = strlen(s)})
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { PAGE = 8192, ROWS = 100, ID = 0, GONE, NAME, PRICE, FLAG, ADDED, COLUMNS };
static heapscan_error error;
static uint64_t pages[2][PAGE / 8], xact[PAGE / 8];
static void *blocks[64];
static size_t block_count;
static unsigned conflicts;
static heapscan_layout *layout;
static heapscan_collector *collector;

static void check(heapscan_status status, int line) {
    if (status != HEAPSCAN_OK)
        printf("line %d: %s\n", line, error.message), exit(1);
}
static void *room(size_t size) {
    return blocks[block_count++] = malloc(size + 1);
}
static int bits(uint64_t mask) {
    return mask ? 1 + bits(mask & (mask - 1)) : 0;
}

static void show(const char *label, heapscan_value value) {
    char text[100];
    size_t length;
    if (value.kind == HEAPSCAN_VALUE_BYTES)
        DO(numeric_print, value.bytes, value.length, text, sizeof text, &length);
    else
        snprintf(text, sizeof text, value.kind == HEAPSCAN_VALUE_NULL ? "null" : "%lld", (long long)value.word);
    printf("%s %s\n", label, text);
}

static bool is_current(void *context, uint32_t xid, bool *answer) {
    return (void)context, *answer = xid == 104, true;
}
static bool did_commit(void *context, uint32_t xid, bool *answer) {
    heapscan_xact_state state;
    DO(xact_read, context, PAGE, xid, &state);
    return *answer = state == HEAPSCAN_XACT_COMMITTED, true;
}
static void check_conflict(void *context, uint16_t line, heapscan_verdict verdict) {
    (void)context, conflicts += line * (verdict + 1);
}
static heapscan_truth is_multiple(void *context, uint32_t operator_id, heapscan_datum datum) {
    return (void)context, datum % operator_id ? HEAPSCAN_TRUTH_FALSE : HEAPSCAN_TRUTH_TRUE;
}

static void fill(heapscan_value *row, int id, const char *name) {
    static char numeric[HEAPSCAN_NUMERIC_SIZE];
    memset(row, 0, COLUMNS * sizeof *row);
    row[ID] = WORD(id), row[FLAG] = WORD(id % 2), row[ADDED] = WORD(-id);
    if (name)
        row[NAME] = TEXT(name);
    DO(numeric_make, id * 125, 2, numeric, sizeof numeric, &row[PRICE]);
}

// Page 0 is frozen and older than the last column. Page 1 has rows of five transactions.
static void write_pages(void) {
    static const char *names[] = {"apple", "banana", "cherry", NULL};
    heapscan_column columns[COLUMNS] = {
        {.length = 4, .alignment = 4, .flags = HEAPSCAN_COLUMN_BY_VALUE},
        {.length = 8, .alignment = 8, .flags = HEAPSCAN_COLUMN_BY_VALUE | HEAPSCAN_COLUMN_DROPPED},
        {.length = -1, .alignment = 4},
        {.length = -1, .alignment = 4, .flags = HEAPSCAN_COLUMN_PLAIN},
        {.length = 1, .alignment = 1, .flags = HEAPSCAN_COLUMN_BY_VALUE},
        {.length = 8, .alignment = 8, .flags = HEAPSCAN_COLUMN_BY_VALUE, .missing = WORD(7)}};
    heapscan_layout *old;
    heapscan_value row[COLUMNS];
    uint64_t tuple[32];
    size_t length;
    uint16_t line, checksum;
    NEW(layout, heapscan_layout_size(columns, ADDED), columns, ADDED, &old);
    NEW(layout, heapscan_layout_size(columns, COLUMNS), columns, COLUMNS, &layout);
    DO(page_init, pages[0], PAGE), DO(page_init, pages[1], PAGE);
    for (int id = 1; id <= ROWS; id++) {
        fill(row, id, names[id % 4]);
        DO(page_insert, pages[0], PAGE, 0, old, row, ADDED, NULL, &line);
        fill(row, ROWS + id, names[id % 4]);
        DO(tuple_form, layout, row, COLUMNS, &(heapscan_origin){.xid = 100 + id % 5}, tuple, sizeof tuple, &length);
        DO(page_add_tuple, pages[1], PAGE, 1, tuple, length, &line);
    }
    DO(page_set_all_visible, pages[0], PAGE);
    for (uint32_t block = 0; block < 2; block++) {
        heapscan_page_info page;
        heapscan_line item;
        heapscan_tuple_info header;
        DO(page_set_checksum, pages[block], PAGE, block), DO(page_verify_checksum, pages[block], PAGE, block);
        DO(page_checksum, pages[block], PAGE, block, &checksum);
        DO(page_inspect, pages[block], PAGE, &page), DO(page_line, pages[block], PAGE, 2, &item);
        DO(tuple_inspect, (char *)pages[block] + item.position, item.length, &header);
        printf("page: %u lines of %zu, all visible %d, checksum stored %d; line 2: state %u, %u bytes, ctid (%u,%u), "
               "%u columns\n",
               page.line_count, heapscan_page_max_lines(PAGE), page.all_visible,
               !memcmp((char *)pages[block] + 8, &checksum, 2), item.state, item.length, header.ctid_block,
               header.ctid_line, header.column_count);
    }
}

// 100 and 102 committed, 101 aborted, 103 is running, and 104 is ours.
static void collect_and_deform(void) {
    static const uint32_t running[] = {103};
    heapscan_snapshot snapshot = {.xmin = 103, .xmax = 105, .command = 1, .running = running, .running_count = 1};
    heapscan_host host = {
        .context = xact, .is_current = is_current, .did_commit = did_commit, .check_conflict = check_conflict};
    const heapscan_visibility *seen;
    heapscan_deformer *deformer;
    heapscan_vector vectors[COLUMNS];
    heapscan_datum datums[COLUMNS];
    heapscan_varlena_info name;
    heapscan_line item;
    bool nulls[COLUMNS];
    uint16_t offsets[291];
    uint32_t segment, offset;
    ((unsigned char *)xact)[25] = HEAPSCAN_XACT_COMMITTED | HEAPSCAN_XACT_ABORTED << 2 | HEAPSCAN_XACT_COMMITTED << 4;
    DO(xact_locate, 5000000, PAGE, &segment, &offset);
    NEW(collector, heapscan_collector_size(16), &snapshot, &host, 16, heapscan_backend_detect(), &collector);
    DO(collector_collect, collector, pages[1], PAGE, &seen);
    printf("xact %04X+%u; %u batches, %u visible, %u undecided, %u hints, %d aborted\n", segment, offset,
           seen->batch_count, seen->visible_count, seen->undecided_count, seen->hint_count,
           bits(seen->hint_xmin_invalid.words[0]));
    DO(collector_collect_serializable, collector, pages[1], PAGE, &seen);
    DO(visibility_offsets, seen, offsets, COUNT(offsets));
    NEW(deformer, heapscan_deformer_size(layout, HEAPSCAN_ALL_COLUMNS), layout, NULL, HEAPSCAN_ALL_COLUMNS,
        HEAPSCAN_BACKEND_PORTABLE, &deformer);
    DO(deformer_batch, deformer, pages[1], PAGE, 0, seen->visible.words[0], vectors, COLUMNS);
    DO(varlena_inspect, vectors[NAME].datums[offsets[0] - 1], &name);
    DO(page_line, pages[0], PAGE, 3, &item);
    DO(deformer_tuple, deformer, (char *)pages[0] + item.position, item.length, datums, nulls, COLUMNS);
    printf("conflicts %u; line %u: %.*s in %zu bytes, %lld; old row: %d, null %d %d, %d\n", conflicts, offsets[0],
           (int)name.length, (const char *)name.bytes, name.stored_length,
           (long long)vectors[ADDED].datums[offsets[0] - 1], (int)datums[ID], nulls[GONE], nulls[NAME],
           (int)datums[ADDED]);
}

// WHERE id > $1 AND (name LIKE '%an%' OR id IN (3, 104, 200) OR id % 9 = 0) AND NOT name IS NULL
static heapscan_scan *scan_and_aggregate(void) {
    static const heapscan_function functions[] = {HEAPSCAN_FUNCTION_COUNT, HEAPSCAN_FUNCTION_SUM,
                                                  HEAPSCAN_FUNCTION_AVERAGE, HEAPSCAN_FUNCTION_MIN,
                                                  HEAPSCAN_FUNCTION_MAX};
    static const heapscan_type types[] = {HEAPSCAN_TYPE_OTHER, HEAPSCAN_TYPE_NUMERIC, HEAPSCAN_TYPE_INT4,
                                          HEAPSCAN_TYPE_INT4, HEAPSCAN_TYPE_NUMERIC};
    heapscan_plan *plan;
    heapscan_scan *scan;
    heapscan_accumulator *accumulators[5];
    heapscan_expr id, name, price, flag, least, pattern, any[3], all[3], qual, wide, total, odd, other;
    heapscan_value value, list[] = {WORD(200), WORD(3), WORD(104)};
    heapscan_found found;
    heapscan_outcome outcome;
    heapscan_vector added;
    heapscan_partial partial;
    bool awaited;
    long long added_sum = 0, odd_rows = 0;
    NEW(plan, heapscan_plan_size(layout, 32), layout, 32, &plan);
    DO(plan_column, plan, ID, HEAPSCAN_TYPE_INT4, &id), DO(plan_column, plan, NAME, HEAPSCAN_TYPE_TEXT, &name);
    DO(plan_column, plan, PRICE, HEAPSCAN_TYPE_NUMERIC, &price), DO(plan_column, plan, FLAG, HEAPSCAN_TYPE_BOOL, &flag);
    DO(plan_parameter, plan, HEAPSCAN_TYPE_INT8, &least), DO(plan_compare, plan, id, HEAPSCAN_GREATER, least, &all[0]);
    DO(plan_constant, plan, HEAPSCAN_TYPE_TEXT, &TEXT("%an%"), &pattern);
    DO(plan_like, plan, name, pattern, HEAPSCAN_ENCODING_UTF8, &any[0]);
    DO(plan_quantified, plan, id, HEAPSCAN_EQUAL, HEAPSCAN_QUANTIFIER_ANY, HEAPSCAN_TYPE_INT4, &any[1]);
    DO(plan_host_test, plan, ID, 9, &any[2]), DO(plan_or, plan, any, 3, &all[1]);
    DO(plan_is, plan, name, HEAPSCAN_IS_NULL, &qual), DO(plan_not, plan, qual, &all[2]);
    DO(plan_and, plan, all, 3, &qual), DO(plan_filter, plan, qual), DO(plan_select, plan, ADDED);
    DO(plan_cast, plan, id, HEAPSCAN_TYPE_NUMERIC, &wide),
        DO(plan_arithmetic, plan, price, HEAPSCAN_MULTIPLY, wide, &total);
    DO(plan_is, plan, flag, HEAPSCAN_IS_TRUE, &odd), DO(plan_distinct, plan, name, pattern, &other);
    NEW(scan, heapscan_scan_size(plan), plan, HEAPSCAN_BACKEND_AUTO, &scan);
    DO(scan_set_operator, scan, is_multiple, NULL), DO(scan_set_decompression_buffer, scan, room(256), 256);
    DO(scan_bind_list, scan, any[1], list, 3, room(heapscan_scan_list_size(3)), heapscan_scan_list_size(3));
    DO(scan_rows, scan, pages[0], PAGE, &(heapscan_rows){{0xff, 0xf}}), DO(scan_batch, scan, 1, &found);
    DO(scan_awaits, scan, least, &awaited);
    printf("unbound: %d undecided, awaited %d\n", bits(found.undecided), awaited);
    DO(scan_bind, scan, least, &WORD(2));

    heapscan_expr arguments[] = {HEAPSCAN_NO_ARGUMENT, total, id, id, price};
    for (int i = 0; i < 5; i++)
        NEW(accumulator, heapscan_accumulator_size(), functions[i], types[i], &accumulators[i]);
    for (int block = 0; block < 2; block++) {
        DO(scan_page, scan, collector, pages[block], PAGE), DO(scan_prefetch, scan, pages[1], PAGE);
        while (DO(scan_prefetch_step, scan), DO(scan_next, scan, &found), !found.end) {
            for (int i = 0; i < 5; i++)
                DO(scan_fold, scan, accumulators[i], arguments[i], found.rows);
            DO(scan_evaluate, scan, other, found.rows, &outcome), DO(scan_evaluate, scan, odd, outcome.truth, &outcome);
            DO(scan_retain, scan, outcome.truth), DO(scan_column, scan, ADDED, &added);
            for (int row = 0; row < HEAPSCAN_BATCH_ROWS; row++)
                if ((outcome.truth & ~added.nulls) >> row & 1)
                    added_sum += (long long)added.datums[row], odd_rows++;
        }
    }
    DO(scan_end_page, scan), DO(accumulator_add, accumulators[3], &WORD(-5));
    printf("odd rows %lld, their sum %lld\n", odd_rows, added_sum);
    for (int i = 0; i < 5; i++)
        DO(accumulator_result, accumulators[i], &value), show("aggregate", value);
    DO(accumulator_partial, accumulators[2], &partial);
    printf("%d values, ", (int)partial.count), show("partial", partial.value);
    DO(scan_unbind, scan, least), DO(scan_bind, scan, least, &WORD(0));
    return scan;
}

static void use_bitmaps(heapscan_scan *scan) {
    static const uint16_t tids[][3] = {{0, 0, 9}, {0, 1, 4}, {0, 1, 5}, {0, 1, 6}, {0, 8, 1}};
    heapscan_bitmap *first, *second, *copy;
    heapscan_tid_buffer *buffer;
    heapscan_bitmap_page entry;
    heapscan_member member;
    heapscan_found found;
    const heapscan_visibility *seen;
    size_t size = heapscan_bitmap_size(PAGE, 16), left;
    bool empty;
    NEW(bitmap, size, PAGE, &first), NEW(bitmap, size, PAGE, &second),
        NEW(tid_buffer, heapscan_tid_buffer_size(), &buffer);
    DO(bitmap_is_empty, first, &empty), DO(bitmap_room, first, &left);
    DO(bitmap_add, first, tids, COUNT(tids), HEAPSCAN_TID_SIZE, false), DO(bitmap_add_page, second, 0);
    for (uint16_t line = 1; line <= 10; line++)
        DO(tid_buffer_push, buffer, second, 1, line, false);
    DO(tid_buffer_flush, buffer, second), DO(bitmap_copy, room(size), size, first, &copy);
    DO(bitmap_intersect, copy, second), DO(bitmap_union, first, second);
    printf("bitmap: empty %d, room %d\n", empty, left >= 16);
    for (uint64_t cursor = 0; DO(bitmap_next, first, &cursor, &entry), !entry.end;)
        printf("union: block %u, lossy %d, %d roots\n", entry.block, entry.lossy, bits(entry.roots.words[0]));
    for (uint64_t cursor = 0; DO(bitmap_next, copy, &cursor, &entry), !entry.end;) {
        DO(scan_bitmap_page, scan, collector, pages[entry.block], PAGE, &entry), DO(scan_next, scan, &found);
        DO(collector_collect_bitmap, collector, pages[entry.block], PAGE, &entry, &seen);
        DO(collector_collect_bitmap_serializable, collector, pages[entry.block], PAGE, &entry, &seen);
        printf("both: block %u, recheck %d, %u visible, rows %x\n", entry.block, entry.recheck, seen->visible_count,
               (unsigned)found.rows);
    }
    DO(collector_fetch, collector, pages[1], PAGE, 5, &member), printf("fetch: %u at %u", member.verdict, member.line);
    DO(collector_fetch_serializable, collector, pages[1], PAGE, 6, &member),
        printf(", %u at %u\n", member.verdict, member.line);
}

static void decide_updates(void) {
    static const uint32_t id[] = {ID}, name[] = {NAME}, expression[] = {HEAPSCAN_EXPRESSION};
    heapscan_index indexes[] = {{.keys = {id, 1}, .flags = HEAPSCAN_INDEX_UNIQUE | HEAPSCAN_INDEX_REPLICA_IDENTITY},
                                {.keys = {expression, 1}, .expression_inputs = {name, 1}},
                                {.keys = {name, 1}, .flags = HEAPSCAN_INDEX_SUMMARIZING}};
    const heapscan_decision *decision;
    heapscan_decider *decider;
    heapscan_value row[COLUMNS];
    uint64_t tuples[2][32];
    size_t lengths[2];
    for (int i = 0; i < 2; i++)
        fill(row, 1, i ? "APPLE" : "apple"),
            DO(tuple_form, layout, row, COLUMNS, NULL, tuples[i], sizeof *tuples, &lengths[i]);
    for (uint32_t flags = 0; flags <= HEAPSCAN_DECIDER_EXPANDED; flags++) {
        NEW(decider, heapscan_decider_size(layout, indexes, 3), layout, indexes, 3, flags, &decider);
        DO(decider_start, decider, tuples[0], lengths[0], tuples[1], lengths[1], &decision);
        for (; decision->question.kind != HEAPSCAN_QUESTION_NONE; DO(decider_answer, decider, HEAPSCAN_ANSWER_YES))
            printf("question %u about index %u\n", decision->question.kind, decision->question.index);
        printf("hot %d, key %d, identity %d, changes %u %u %u, entries %d %d %d\n", decision->can_be_hot,
               decision->key_changed, decision->logs_old_identity, decision->columns[ID], decision->columns[NAME],
               decision->columns[PRICE], decision->needs_entry[0], decision->needs_entry[1], decision->needs_entry[2]);
    }
}

static void decompress_and_fail(void) {
    char pglz[11] = "", lz4[14] = "";
    heapscan_line item;
    heapscan_page_info info;
    DO(decompress, HEAPSCAN_COMPRESSION_PGLZ, "\4ab\5\2", 5, pglz, 10);
    DO(decompress, HEAPSCAN_COMPRESSION_LZ4, "\x22xy\2\0\x50hello", 11, lz4, 13);
    printf("%s %s\n", pglz, lz4);
    printf("statuses %u", heapscan_page_inspect(NULL, PAGE, &info, NULL));
    printf(" %u", heapscan_page_inspect(pages[0], 1000, &info, NULL));
    printf(" %u", heapscan_page_inspect((char *)pages[0] + 1, PAGE, &info, NULL));
    printf(" %u", heapscan_page_verify_checksum(pages[0], PAGE, 5, NULL));
    ((unsigned char *)pages[0])[24 + 4 * 2 + 3] = 0xff; // Line 3 now ends beyond the page.
    printf(" %u", heapscan_page_line(pages[0], PAGE, 3, &item, &error));
    printf(" %u at line %u\n", error.status, error.line);
}

int main(void) {
    if (heapscan_version() < HEAPSCAN_VERSION || !*heapscan_status_message(HEAPSCAN_DAMAGED))
        return 1;
    printf("%s\n", heapscan_backend_name(HEAPSCAN_BACKEND_PORTABLE));
    write_pages();
    collect_and_deform();
    use_bitmaps(scan_and_aggregate());
    decide_updates();
    decompress_and_fail();
    while (block_count)
        free(blocks[--block_count]);
    return 0;
}
