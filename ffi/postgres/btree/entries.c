#include "btree/entries.h"

#include "access/visibilitymap.h"
#include "miscadmin.h"

#include "internals/tables.h"

void entries_init(Entries *entries, Relation table, bool is_index_only) {
    *entries = (Entries){.items = palloc(MOST_LEAF_ENTRIES * sizeof(heapscan_btree_entry)),
                         .is_all_visible = is_index_only ? palloc(MOST_LEAF_ENTRIES) : NULL,
                         .table = table};
}

void entries_release(Entries *entries) {
    if (BufferIsValid(entries->map_buffer))
        ReleaseBuffer(entries->map_buffer);
    entries->map_buffer = InvalidBuffer;
}

/*
 * An insert clears its page's bit before it adds its entry, so a bit that was read before the leaf may be stale. Once
 * the leaf's pin is gone, VACUUM may remove a dead row and set the bit.
 */
void settle_entries(Entries *entries, int first) {
    Page map = NULL;
    BlockNumber map_start = 0;

    for (int i = first; entries->is_all_visible != NULL && i < entries->count; i++) {
        BlockNumber block = block_of_entry(entries, i);

        if (likely(map != NULL && block - map_start < BLOCKS_PER_MAP_PAGE)) {
            entries->is_all_visible[i] = is_marked_all_visible(map, block - map_start);
            continue;
        }
        entries->is_all_visible[i] = VM_ALL_VISIBLE(entries->table, block, &entries->map_buffer);
        map = BufferIsValid(entries->map_buffer) ? BufferGetPage(entries->map_buffer) : NULL;
        map_start = block - block % BLOCKS_PER_MAP_PAGE;
    }
}

bool read_leaf(LeafReader *reader, int most) {
    Entries *entries = &reader->entries;

    CHECK_FOR_INTERRUPTS();
    entries_clear(entries);
    if (index_getnext_tid(reader->scan, reader->direction) == NULL)
        return false;

    LeafMatches matches = take_from_leaf(reader->scan, reader->direction, most);

    for (int i = 0; i < matches.count; i++) {
        *tid_of_entry(entries, i) = *tid_of_match(matches, i);
        entries->items[i].position = position_of_match(matches, i);
    }
    reader->matches = matches;
    entries->count = matches.count;
    entries->tuples = tuples_of_matches(reader->scan);
    settle_entries(entries, 0);
    return true;
}
