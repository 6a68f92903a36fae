// The TID bitmap, and the way from its pages to rows.
#include "fixture.h"

typedef struct {
    uint16_t block_high, block_low, line;
} Tid;

static heapscan_bitmap *bitmap_of(size_t pages) {
    heapscan_bitmap *bitmap;
    size_t size = heapscan_bitmap_size(PAGE, pages);
    OK(heapscan_bitmap_init, allocate(size), size, PAGE, &bitmap);
    return bitmap;
}

static heapscan_bitmap_page page_from(heapscan_bitmap *bitmap, uint64_t cursor) {
    heapscan_bitmap_page page;
    OK(heapscan_bitmap_next, bitmap, &cursor, &page);
    CHECK(page.end || cursor == page.block + UINT64_C(1));
    return page;
}

TEST(tids_are_read_at_a_stride_and_no_further) {
    const Tid tids[] = {{1, 2, 3}, {0, 9, 65}};
    char *items = allocate(1 + 11 + sizeof(Tid));
    memcpy(items + 1, &tids[0], sizeof(Tid));
    memcpy(items + 12, &tids[1], sizeof(Tid));
    heapscan_bitmap *bitmap = bitmap_of(2);
    bool empty;
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_bitmap_add, bitmap, items + 1, 2, 5, false);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_bitmap_add, bitmap, items + 1, 3, SIZE_MAX / 2, false);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_bitmap_add, bitmap, (Tid[]){{0, 1, 1}, {0, 1, 292}}, 2, 6, false);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_bitmap_add, bitmap, NULL, 1, 6, false);
    OK(heapscan_bitmap_add, bitmap, NULL, 0, 6, false);
    OK(heapscan_bitmap_is_empty, bitmap, &empty);
    CHECK(empty);
    OK(heapscan_bitmap_add, bitmap, items + 1, 2, 11, true);
    heapscan_bitmap_page first = page_from(bitmap, 0), second = page_from(bitmap, 10);
    CHECK(first.block == 9 && first.recheck && !first.lossy && first.roots.words[1] == bit(65));
    CHECK(second.block == 65538 && second.roots.words[0] == bit(3) && page_from(bitmap, 65539).end);
}

TEST(a_full_bitmap_moves_with_its_content) {
    heapscan_bitmap *bitmap = bitmap_of(2), *larger;
    size_t size, room;
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_bitmap_push, bitmap, 1, 0, false);
    OK(heapscan_bitmap_push, bitmap, 1000, 1, false);
    OK(heapscan_bitmap_push, bitmap, 2000, 1, false);
    GIVES(HEAPSCAN_BITMAP_FULL, heapscan_bitmap_push, bitmap, 3000, 1, false);
    GIVES(HEAPSCAN_BITMAP_FULL, heapscan_bitmap_add_page, bitmap, 4000);
    size = heapscan_bitmap_size(PAGE, 1);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_bitmap_copy, allocate(size), size, bitmap, &larger);
    size = heapscan_bitmap_size(PAGE, 10);
    OK(heapscan_bitmap_copy, allocate(size), size, bitmap, &larger);
    OK(heapscan_bitmap_push, larger, 3000, 1, false);
    OK(heapscan_bitmap_room, larger, &room);
    CHECK(room == 7 && page_from(larger, 0).block == 1000 && !page_from(larger, 1001).lossy);
    CHECK(page_from(larger, 2001).block == 3000 && page_from(larger, 2001).roots.words[0] == bit(1));
}

static bool is_set(void *flag) {
    return *(bool *)flag;
}

TEST(a_poll_stops_a_bitmap_and_its_copy_for_good) {
    heapscan_bitmap *bitmap = bitmap_of(3000), *copy;
    size_t size = heapscan_bitmap_size(PAGE, 3000);
    bool cancelled = false;
    OK(heapscan_bitmap_set_poll, bitmap, is_set, &cancelled);
    for (uint32_t block = 2000; block > 0; block--)
        OK(heapscan_bitmap_push, bitmap, block, 1, false);
    OK(heapscan_bitmap_copy, allocate(size), size, bitmap, &copy);
    cancelled = true;
    heapscan_bitmap_page page;
    GIVES(HEAPSCAN_INTERRUPTED, heapscan_bitmap_next, copy, &(uint64_t){0}, &page);
    cancelled = false;
    GIVES(HEAPSCAN_INTERRUPTED, heapscan_bitmap_next, copy, &(uint64_t){0}, &page);
    GIVES(HEAPSCAN_INTERRUPTED, heapscan_bitmap_union, bitmap, copy);
    cancelled = true;
    OK(heapscan_bitmap_set_poll, bitmap, NULL, NULL);
    CHECK(page_from(bitmap, 0).block == 1);
}

TEST(bitmaps_combine) {
    heapscan_bitmap *ours = bitmap_of(4), *theirs = bitmap_of(4);
    OK(heapscan_bitmap_add, ours, (Tid[]){{0, 1, 1}, {0, 2, 1}}, 2, HEAPSCAN_TID_SIZE, false);
    OK(heapscan_bitmap_add_page, theirs, 2);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_bitmap_union, ours, ours);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_bitmap_intersect, NULL, NULL);
    OK(heapscan_bitmap_intersect, ours, theirs);
    CHECK(page_from(ours, 0).block == 2 && page_from(ours, 0).recheck && !page_from(ours, 0).lossy);
    OK(heapscan_bitmap_union, ours, theirs);
    CHECK(page_from(ours, 0).lossy);
}

static void count_check(void *count, uint16_t line, heapscan_verdict verdict) {
    *(unsigned *)count += verdict == HEAPSCAN_VERDICT_VISIBLE ? line : 0;
}

TEST(a_bitmap_page_leads_to_rows) {
    unsigned checked = 0;
    heapscan_collector *collector = latest_collector(&(heapscan_host){&checked, .check_conflict = count_check});
    heapscan_bitmap_page entry = {.roots.words = {bit(3), bit(70) | bit(ROWS + 1)}};
    char *page = table_page(NULL);
    const heapscan_visibility *found;
    heapscan_member member;
    OK(heapscan_collector_fetch, collector, page, PAGE, ROWS + 1, &member);
    CHECK(member.verdict == HEAPSCAN_VERDICT_INVISIBLE && member.line == 0);
    OK(heapscan_collector_fetch_serializable, collector, page, PAGE, 5, &member);
    CHECK(member.verdict == HEAPSCAN_VERDICT_VISIBLE && member.line == 5 && member.visibility->visible_count == 1);
    OK(heapscan_collector_collect_bitmap_serializable, collector, page, PAGE, &entry, &found);
    CHECK(found->visible_count == 2 && checked == 5 + 3 + 70);

    heapscan_plan *plan = table_plan();
    heapscan_found rows;
    OK(heapscan_plan_filter, plan, compare(plan, column(plan, ID), HEAPSCAN_GREATER, 10));
    heapscan_scan *scan = scan_of(plan);
    OK(heapscan_scan_bitmap_page, scan, collector, page, PAGE, &entry);
    OK(heapscan_scan_next, scan, &rows);
    CHECK(rows.batch == 1 && rows.rows == bit(70));

    entry.recheck = true;
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_bitmap_page, scan, collector, page, PAGE, &entry);
    OK(heapscan_plan_recheck, plan, compare(plan, column(plan, ID), HEAPSCAN_LESS, 70));
    scan = scan_of(plan);
    OK(heapscan_scan_bitmap_page, scan, collector, page, PAGE, &entry);
    OK(heapscan_scan_next, scan, &rows);
    CHECK(rows.end);

    damage_line(page, 3);
    GIVES(HEAPSCAN_DAMAGED, heapscan_collector_collect_bitmap, collector, page, PAGE, &entry, &found);
    CHECK(error.line == 3);
    OK(heapscan_collector_collect_bitmap, collector, table_page(NULL), PAGE, &(heapscan_bitmap_page){.lossy = true},
       &found);
    CHECK(found->visible_count == ROWS);
}

TEST(members_are_listed_and_scanned_side_by_side) {
    heapscan_rows roots = {{bit(3) | bit(20), bit(70) | bit(ROWS + 1)}};
    char *page = table_page(NULL);
    uint16_t members[3];
    heapscan_listed listed;
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_collector_list_members, latest_collector(NULL), page, PAGE, &roots,
          members, 2, &listed);
    OK(heapscan_collector_list_members, latest_collector(NULL), page, PAGE, &roots, members, 3, &listed);
    CHECK(listed.count == 3 && listed.undecided == 0 && listed.visibility->visible_count == 3 && members[2] == 70);

    heapscan_plan *plan = table_plan();
    heapscan_found found;
    heapscan_vector ids;
    OK(heapscan_plan_filter, plan, compare(plan, column(plan, ID), HEAPSCAN_GREATER, 10));
    heapscan_scan *scan = scan_of(plan);
    OK(heapscan_scan_lines, scan, page, PAGE, members, listed.count);
    OK(heapscan_scan_next, scan, &found);
    OK(heapscan_scan_column, scan, ID, &ids);
    CHECK(found.batch == 0 && found.rows == lines(2, 3) && ids.datums[1] == 20 && ids.datums[2] == 70);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_lines, scan, page, PAGE, (uint16_t[]){ROWS + 1}, 1);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_scan_next, scan, &found);
}

TEST(only_a_chain_without_a_live_member_is_dead) {
    bool all_dead;
    OK(heapscan_chain_is_all_dead, table_page(NULL), PAGE, 1, 100, &all_dead);
    CHECK(!all_dead);
    OK(heapscan_chain_is_all_dead, table_page(NULL), PAGE, ROWS + 1, 100, &all_dead);
    CHECK(all_dead);
}
