#include "btree/descents.h"

#include "access/itup.h"
#include "access/xact.h"
#include "catalog/pg_index.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"

#include "glue/prefetch.h"

/* A copy costs what pinning and locking the page so many times does. */
#define VISITS_BEFORE_COPYING 8
#define TUPLE_BYTES (32 * 1024)
/* In leaves before their turn. */
#define LINE_DISTANCE 8
#define TUPLE_DISTANCE 4
/* On each side of a key's likely place. */
#define NEARBY_BYTES (2 * CACHE_LINE)

#define RECENT_KEYS 512

typedef struct RecentKey {
    uint64 key;
    BlockNumber leaf; /* Or 0. */
    uint16 share;
} RecentKey;

typedef struct InnerPage {
    BlockNumber block;
    char status;
    uint8 visits;
    Page copy;
} InnerPage;

#define SH_PREFIX inner_pages
#define SH_ELEMENT_TYPE InnerPage
#define SH_KEY_TYPE BlockNumber
#define SH_KEY block
#define SH_HASH_KEY(table, key) murmurhash32(key)
#define SH_EQUAL(table, one, other) ((one) == (other))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

#define CALL_ON_INDEX(descents, block, function, ...)                                                                  \
    CALL_OR(glue_raise(&failure_, (descents)->reader.relation, block), function, __VA_ARGS__)

/* Whether the column has its type's usual order, and a value of the other type can be compared as it is. */
static bool has_kernel(Relation index, int column, Oid type) {
    Oid own = index->rd_opcintype[column];

    if (index->rd_opfamily[column] == INTEGER_BTREE_FAM_OID)
        return true;
    return index->rd_opfamily[column] < FirstGenbkiObjectId && own == type &&
           (own == DATEOID || own == TIMEOID || own == TIMESTAMPOID || own == TIMESTAMPTZOID || own == UUIDOID);
}

static Buffer lock_page(Descents *descents, BlockNumber block) {
    Buffer buffer = read_chosen(&descents->reader, block);

    LockBuffer(buffer, BUFFER_LOCK_SHARE);
    return buffer;
}

/* False for an index that is empty, or of an old version. The server reports any damage. */
static bool find_root(Descents *descents) {
    Buffer buffer = lock_page(descents, 0);
    bool has_root =
        heapscan_btree_root(BufferGetPage(buffer), BLCKSZ, &descents->root, NULL) == HEAPSCAN_OK && descents->root != 0;

    UnlockReleaseBuffer(buffer);
    if (!has_root)
        return false;
    buffer = lock_page(descents, descents->root);
    has_root = !PageIsNew(BufferGetPage(buffer));
    descents->root_level = has_root ? level_of_btree_page(BufferGetPage(buffer)) : 0;
    UnlockReleaseBuffer(buffer);
    return has_root;
}

Descents *start_descents(Relation table, Relation index, const Oid *types, int count, bool is_index_only,
                         bool wants_tuples) {
    /* Each leaf would need a predicate lock. */
    if (count > (int)HEAPSCAN_BTREE_KEY_PARTS || IsolationIsSerializable())
        return NULL;
    for (int i = 0; i < count; i++)
        if (!has_kernel(index, i, types[i]))
            return NULL;

    Descents *descents = palloc0(sizeof(Descents));

    descents->reader = make_choosing_reader(index);
    if (!find_root(descents))
        return NULL;
    descents->skips_dead = !TransactionStartedDuringRecovery();
    descents->inner_pages = inner_pages_create(CurrentMemoryContext, 16, NULL);
    descents->part_count = count;
    if (count == 1 && get_typbyval(types[0]))
        descents->recent = palloc0(RECENT_KEYS * sizeof(RecentKey));
    for (int i = 0; i < count; i++) {
        heapscan_btree_key part = {.type = glue_type(index->rd_opcintype[i]),
                                   .is_descending = index->rd_indoption[i] & INDOPTION_DESC,
                                   .has_nulls_first = index->rd_indoption[i] & INDOPTION_NULLS_FIRST};

        for (int row = 0; row < HEAPSCAN_BATCH_ROWS; row++)
            descents->keys[row][i] = part;
    }
    entries_init(&descents->entries, table, is_index_only);
    descents->tuples = wants_tuples ? palloc(TUPLE_BYTES) : NULL;
    descents->entries.tuples = descents->tuples;
    return descents;
}

static inline heapscan_btree_step search(const Descents *descents, Page page, BlockNumber block, int row) {
    heapscan_btree_step step;

    CALL_ON_INDEX(descents, block, heapscan_btree_search, page, BLCKSZ, descents->keys[row], descents->part_count,
                  descents->shares[row], &step);
    return step;
}

static heapscan_btree_step search_inner_page(Descents *descents, BlockNumber block, int row) {
    bool is_known;
    InnerPage *page = inner_pages_insert(descents->inner_pages, block, &is_known);

    if (likely(is_known && page->copy != NULL))
        return search(descents, page->copy, block, row);
    page->copy = NULL;
    page->visits = is_known ? Min(page->visits + 1, VISITS_BEFORE_COPYING) : 1;

    Buffer buffer = lock_page(descents, block);
    heapscan_btree_step step = search(descents, BufferGetPage(buffer), block, row);

    if (page->visits == VISITS_BEFORE_COPYING && descents->copied_bytes + BLCKSZ <= (Size)work_mem * 1024) {
        page->copy = memcpy(MemoryContextAlloc(descents->reader.memory, BLCKSZ), BufferGetPage(buffer), BLCKSZ);
        descents->copied_bytes += BLCKSZ;
    }
    UnlockReleaseBuffer(buffer);
    return step;
}

/* 0 if a page turns out to be a leaf too early. */
static BlockNumber descend(Descents *descents, int row) {
    BlockNumber block = descents->root;

    descents->shares[row] = 0;
    for (uint32 level = descents->root_level; level > 0 && block != 0;) {
        heapscan_btree_step step = search_inner_page(descents, block, row);

        CHECK_FOR_INTERRUPTS();
        block = step.first == 0 ? step.next : 0;
        level -= step.goes_down;
        descents->shares[row] = step.share;
    }
    return block;
}

/* The keys of a loop's outer rows often repeat. A leaf that is remembered goes stale no worse than a copied page. */
static BlockNumber find_leaf(Descents *descents, int row) {
    if (descents->recent == NULL)
        return descend(descents, row);

    uint64 key = descents->keys[row][0].datum;
    RecentKey *recent = &descents->recent[murmurhash32(key) % RECENT_KEYS];

    if (recent->leaf == 0 || recent->key != key) {
        BlockNumber leaf = descend(descents, row);

        *recent = (RecentKey){key, leaf, descents->shares[row]};
    }
    descents->shares[row] = recent->share;
    return recent->leaf;
}

/* False if they have no room. */
static bool copy_tuples(Descents *descents, Page leaf, int first, int end) {
    uint16 last = 0, copied = 0;

    for (heapscan_btree_entry *entry = descents->entries.items + first; entry < descents->entries.items + end;
         entry++) {
        Size size = IndexTupleSize((IndexTuple)(leaf + entry->position));

        if (entry->position != last) {
            if (descents->tuple_bytes + size > TUPLE_BYTES)
                return false;
            copied = descents->tuple_bytes;
            memcpy(descents->tuples + copied, leaf + entry->position, size);
            descents->tuple_bytes += MAXALIGN(size);
        }
        last = entry->position;
        entry->position = copied;
    }
    return true;
}

/* False if the row is left to the server. */
static bool take_matches(Descents *descents, Page leaf, BlockNumber block, int row) {
    Entries *entries = &descents->entries;
    heapscan_btree_step step = search(descents, leaf, block, row);
    size_t count = MOST_LEAF_ENTRIES - entries->count;

    if (step.next != 0)
        return false;
    CALL_ON_INDEX(descents, block, heapscan_btree_matches, leaf, BLCKSZ, descents->keys[row], descents->part_count,
                  descents->skips_dead, &step.first, entries->items + entries->count, &count);
    if (step.first != 0 ||
        (descents->tuples != NULL && !copy_tuples(descents, leaf, entries->count, entries->count + count)))
        return false;
    descents->firsts[row] = entries->count;
    entries->count += count;
    descents->ends[row] = entries->count;
    pgstat_count_index_scan(descents->reader.relation);
    pgstat_count_index_tuples(descents->reader.relation, count);
    return true;
}

/* What a search reads first: the header and the flags. */
static inline void prefetch_leaf(const Descents *descents, BlockNumber block) {
    Buffer guess = likely_buffer(&descents->reader, block);

    if (!BufferIsValid(guess))
        return;
    prefetch(descriptor_of_buffer(guess));
    prefetch(BufferGetPage(guess));
    prefetch(BufferGetPage(guess) + BLCKSZ - CACHE_LINE);
}

/*
 * A leaf is prefetched in two steps: the line pointers and the high key, and later the tuples. Each step reads what the
 * one before has asked for.
 */
static inline void prefetch_around_key(const Descents *descents, BlockNumber block, int row, bool tuples) {
    Buffer guess = likely_buffer(&descents->reader, block);

    if (!BufferIsValid(guess))
        return;

    PageHeader page = (PageHeader)BufferGetPage(guess);
    int lines = Min(PageGetMaxOffsetNumber((Page)page), MaxIndexTuplesPerPage);
    const ItemIdData *line = &page->pd_linp[descents->shares[row] * lines >> 16];
    const char *middle = tuples ? (const char *)page + line->lp_off : (const char *)line;
    int reach = tuples ? NEARBY_BYTES : CACHE_LINE / 2;

    for (int at = -reach; at <= reach; at += CACHE_LINE)
        prefetch(middle + at);
    if (!tuples)
        prefetch((const char *)page + page->pd_linp[0].lp_off);
}

uint64 find_entries(Descents *descents, uint64 rows) {
    /* The rows that go to the same leaf one after another share its pin and its lock. */
    BlockNumber leaves[HEAPSCAN_BATCH_ROWS];
    uint64 rows_of_leaves[HEAPSCAN_BATCH_ROWS], left = 0;
    int count = 0;

    entries_clear(&descents->entries);
    descents->tuple_bytes = 0;
    for_each_row (row, rows) {
        BlockNumber block = find_leaf(descents, row);

        if (block == 0) {
            left |= ROW_BIT(row);
        } else if (count > 0 && leaves[count - 1] == block) {
            rows_of_leaves[count - 1] |= ROW_BIT(row);
        } else {
            prefetch_leaf(descents, block);
            leaves[count] = block;
            rows_of_leaves[count++] = ROW_BIT(row);
        }
    }
    descents->leaves_visited += count;
    for (int i = count > 1 ? -LINE_DISTANCE : 0; i < count; i++) {
        int first = descents->entries.count, far = i + LINE_DISTANCE, near = i + TUPLE_DISTANCE;

        if (far < count)
            prefetch_around_key(descents, leaves[far], pg_rightmost_one_pos64(rows_of_leaves[far]), false);
        if (near >= 0 && near < count)
            prefetch_around_key(descents, leaves[near], pg_rightmost_one_pos64(rows_of_leaves[near]), true);
        if (i < 0)
            continue;

        Buffer buffer = lock_page(descents, leaves[i]);

        for_each_row (row, rows_of_leaves[i])
            left |= take_matches(descents, BufferGetPage(buffer), leaves[i], row) ? 0 : ROW_BIT(row);
        LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
        settle_entries(&descents->entries, first);
        ReleaseBuffer(buffer);
    }
    return left;
}
