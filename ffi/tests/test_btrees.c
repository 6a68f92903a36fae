// B-tree pages through the C interface.
#include <string.h>

#include "fixture.h"

enum { SIZE = 1024, SPECIAL = SIZE - 16, KEYS = 20 };

// The only leaf of an index over one int4 column. Key 10 * n is in line n of block 3.
static void *make_leaf(void) {
    uint16_t *page = memset(allocate(SIZE), 0, SIZE);
    for (int line = 1; line <= KEYS; line++) {
        int position = SPECIAL - 16 * line;
        memcpy(&page[10 + 2 * line], (uint16_t[]){position | 1 << 15, 16 << 1}, 4);
        memcpy(&page[position / 2], (uint16_t[]){0, 3, line, 16, 10 * line}, 10);
    }
    memcpy(&page[6], (uint16_t[]){24 + 4 * KEYS, SPECIAL - 16 * KEYS, SPECIAL}, 6);
    page[(SPECIAL + 12) / 2] = 1;
    return page;
}

TEST(a_leaf_is_searched_and_its_match_deformed) {
    void *leaf = make_leaf();
    heapscan_btree_key key = {.datum = 70, .type = HEAPSCAN_TYPE_INT4};
    heapscan_btree_step step;
    heapscan_btree_entry entries[2];
    size_t count = 2;
    OK(heapscan_btree_search, leaf, SIZE, &key, 1, 0, &step);
    CHECK(step.next == 0 && step.first == 7 && !step.goes_down);
    OK(heapscan_btree_matches, leaf, SIZE, &key, 1, true, &step.first, entries, &count);
    CHECK(count == 1 && step.first == 0 && entries[0].tid[1] == 3 && entries[0].tid[2] == 7);

    uint16_t positions[64] = {entries[0].position, SIZE - 2};
    heapscan_datum datums[64];
    uint64_t nulls;
    heapscan_layout *layout = layout_of(&COLUMNS[ID], 1);
    OK(heapscan_btree_column, layout, leaf, SIZE, positions, 1, 0, datums, &nulls);
    CHECK(datums[0] == 70 && nulls == 0);
    GIVES(HEAPSCAN_DAMAGED, heapscan_btree_column, layout, leaf, SIZE, positions, 2, 0, datums, &nulls);
}

TEST(a_search_refuses_other_pages_and_keys) {
    heapscan_btree_key key = {.type = HEAPSCAN_TYPE_INT4}, text_key = {.type = HEAPSCAN_TYPE_TEXT};
    heapscan_btree_step step;
    uint32_t root;
    GIVES(HEAPSCAN_DAMAGED, heapscan_btree_root, make_leaf(), SIZE, &root);
    GIVES(HEAPSCAN_DAMAGED, heapscan_btree_search, memset(allocate(SIZE), 0, SIZE), SIZE, &key, 1, 0, &step);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_btree_search, make_leaf(), SIZE, &text_key, 1, 0, &step);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_btree_search, make_leaf(), SIZE, &key, 0, 0, &step);
}
