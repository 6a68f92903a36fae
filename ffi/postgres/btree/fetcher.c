#include "btree/fetcher.h"

#include "access/heapam.h"
#include "access/itup.h"
#include "access/tupdesc_details.h"
#include "access/xact.h"
#include "storage/predicate.h"

#include "glue/prefetch.h"

/* In entries before their turn. */
#define LINE_DISTANCE 32
#define ROW_DISTANCE 16
#define FIRST_POSITION MAXALIGN(SizeOfPageHeaderData + HEAPSCAN_BATCH_ROWS * sizeof(ItemIdData))

static void raise_for_row(heapscan_error *failure, const void *place) {
    const Fetcher *fetcher = place;
    int row = failure->line - 1;

    if (fetcher->is_index_only || row < 0)
        glue_raise(failure, fetcher->is_index_only ? fetcher->index : fetcher->table, InvalidBlockNumber);
    failure->line = fetcher->lines[row];
    glue_raise(failure, fetcher->table, fetcher->blocks[row]);
}

static bool has_long_default(TupleDesc descriptor, int column) {
    Form_pg_attribute attribute = TupleDescAttr(descriptor, column);

    return attribute->atthasmissing && attribute->attlen == -1 && descriptor->constr->missing[column].am_present &&
           VARSIZE_ANY(DatumGetPointer(descriptor->constr->missing[column].am_value)) > MaxHeapTupleSize;
}

static void make_deformer(Fetcher *fetcher, const Bitmapset *columns, heapscan_backend backend) {
    uint32 *numbers = palloc(bms_num_members(columns) * sizeof(uint32));
    int count = 0;

    for (int column = -1; (column = bms_next_member(columns, column)) >= 0;) {
        numbers[count++] = column;
        fetcher->has_long_values |= has_long_default(RelationGetDescr(fetcher->table), column);
    }

    size_t size = heapscan_deformer_size(fetcher->layout, count);

    CALL(heapscan_deformer_init, palloc(size), size, fetcher->layout, numbers, count, backend, &fetcher->deformer);
}

void fetcher_init(Fetcher *fetcher, Relation table, Relation index, Snapshot snapshot, bool is_index_only,
                  const Bitmapset *columns, heapscan_backend backend) {
    *fetcher = (Fetcher){.table = table,
                         .index = index,
                         .snapshot = snapshot,
                         .is_index_only = is_index_only,
                         .is_serializable = IsolationIsSerializable(),
                         .reader = make_choosing_reader(table),
                         .block = InvalidBlockNumber,
                         .damage = {.raise = raise_for_row, .place = fetcher}};
    if (bms_is_empty(columns))
        return;
    fetcher->page = memset(palloc(FETCHED_BYTES), 0, FIRST_POSITION);
    *(PageHeader)fetcher->page = (PageHeaderData){.pd_lower = FIRST_POSITION,
                                                  .pd_upper = FIRST_POSITION,
                                                  .pd_special = FETCHED_BYTES,
                                                  .pd_pagesize_version = FETCHED_BYTES | PG_PAGE_LAYOUT_VERSION};
    fetcher->layout = glue_layout(RelationGetDescr(is_index_only ? index : table));
    fetcher->column_count = bms_prev_member(columns, -1) + 1;
    fetcher->vectors = palloc(fetcher->column_count * sizeof(heapscan_vector));
    if (is_index_only)
        fetcher->datums = palloc(fetcher->column_count * sizeof(*fetcher->datums));
    else
        make_deformer(fetcher, columns, backend);
}

void fetcher_clear(Fetcher *fetcher) {
    if (fetcher->deformer != NULL && fetcher->rows != 0)
        memset(((PageHeader)fetcher->page)->pd_linp, 0, HEAPSCAN_BATCH_ROWS * sizeof(ItemIdData));
    fetcher->used = FIRST_POSITION;
    fetcher->rows = 0;
    fetcher->deformed = 0;
}

/* NULL unless the table must be visited for the entry, and its page has a likely place. */
static inline Page likely_page(const Fetcher *fetcher, const Entries *entries, int number, Buffer *guess) {
    if (fetcher->is_index_only && entries->is_all_visible[number])
        return NULL;
    *guess = likely_buffer(&fetcher->reader, block_of_entry(entries, number));
    return BufferIsValid(*guess) ? BufferGetPage(*guess) : NULL;
}

/* It lies within any page, whatever a damaged index says. */
static inline ItemId likely_line(Page page, const Entries *entries, int number) {
    return &((PageHeader)page)->pd_linp[(entries->items[number].tid[2] - 1u) % (BLCKSZ / 8)];
}

/* The buffer's header, the line pointer and the tuple would otherwise be waited for one after another. */
static inline void prefetch_after(const Fetcher *fetcher, Entries *entries, int number) {
    Buffer guess;

    entries->lines_prefetched = Max(entries->lines_prefetched, number + 1);
    entries->rows_prefetched = Max(entries->rows_prefetched, number + 1);
    while (entries->lines_prefetched < Min(number + LINE_DISTANCE, entries->count)) {
        int ahead = entries->lines_prefetched++;
        Page page = likely_page(fetcher, entries, ahead, &guess);

        if (page == NULL)
            continue;
        prefetch(descriptor_of_buffer(guess));
        prefetch(page);
        prefetch(likely_line(page, entries, ahead));
    }
    while (entries->rows_prefetched < Min(number + ROW_DISTANCE, entries->count)) {
        int ahead = entries->rows_prefetched++;
        Page page = likely_page(fetcher, entries, ahead, &guess);

        if (page == NULL)
            continue;

        ItemIdData line = *likely_line(page, entries, ahead);

        prefetch(page + line.lp_off);
        prefetch(page + line.lp_off + CACHE_LINE);
        prefetch(page + line.lp_off + line.lp_len - 1);
    }
}

void fetcher_pause(Fetcher *fetcher) {
    if (fetcher->block != InvalidBlockNumber)
        UnlockReleaseBuffer(fetcher->buffer);
    fetcher->block = InvalidBlockNumber;
    fetcher->last_tuple = NULL;
}

static void visit_page(Fetcher *fetcher, BlockNumber block) {
    fetcher_pause(fetcher);
    CHECK_FOR_INTERRUPTS();
    fetcher->buffer = read_chosen(&fetcher->reader, block);
    heap_page_prune_opt(fetcher->table, fetcher->buffer);
    LockBuffer(fetcher->buffer, BUFFER_LOCK_SHARE);
    fetcher->block = block;
    fetcher->pages_visited++;
    /* A standby's snapshot may be older than the mark. Under SERIALIZABLE the server must see each tuple. */
    fetcher->is_all_visible = PageIsAllVisible(BufferGetPage(fetcher->buffer)) &&
                              !fetcher->snapshot->takenDuringRecovery && !fetcher->is_serializable;
}

/* Finds the visible member of a chain, and moves the TID there. */
static inline Fetched find_member(Fetcher *fetcher, ItemPointer tid) {
    Page page = BufferGetPage(fetcher->buffer);
    OffsetNumber root = ItemPointerGetOffsetNumberNoCheck(tid);
    HeapTupleData tuple;
    bool is_dead;

    if (likely(fetcher->is_all_visible && root >= FirstOffsetNumber && root <= PageGetMaxOffsetNumber(page) &&
               ItemIdIsNormal(PageGetItemId(page, root))))
        return FETCHED_ROW;
    if (heap_hot_search_buffer(tid, fetcher->table, fetcher->buffer, fetcher->snapshot, &tuple, &is_dead, true))
        return FETCHED_ROW;
    return is_dead ? FETCHED_DEAD : FETCHED_NOTHING;
}

static inline void copy_tuple(Fetcher *fetcher, int row, const char *tuple, uint32 length) {
    memcpy(fetcher->page + fetcher->used, tuple, length);
    fetcher->positions[row] = fetcher->used;
    fetcher->used += MAXALIGN(length);
}

static inline void copy_heap_tuple(Fetcher *fetcher, int row, OffsetNumber line) {
    Page page = BufferGetPage(fetcher->buffer);
    ItemIdData pointer = *PageGetItemId(page, line);

    if (unlikely(pointer.lp_off + pointer.lp_len > BLCKSZ))
        ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
                errmsg("line %u of block %u of \"%s\" lies outside its page", line, fetcher->block,
                       RelationGetRelationName(fetcher->table)));
    ((PageHeader)fetcher->page)->pd_linp[row] =
        (ItemIdData){.lp_off = fetcher->used, .lp_flags = LP_NORMAL, .lp_len = pointer.lp_len};
    copy_tuple(fetcher, row, page + pointer.lp_off, pointer.lp_len);
    fetcher->blocks[row] = fetcher->block;
    fetcher->lines[row] = line;
}

/* The rows of a posting list share one copy. */
static inline void copy_index_tuple(Fetcher *fetcher, int row, const Entries *entries, int number) {
    const char *tuple = entries->tuples + entries->items[number].position;

    if (tuple != fetcher->last_tuple) {
        copy_tuple(fetcher, row, tuple, IndexTupleSize((IndexTuple)tuple));
        fetcher->last_tuple = tuple;
        fetcher->last_position = fetcher->positions[row];
    }
    fetcher->positions[row] = fetcher->last_position;
}

static pg_noinline Fetched visit_table(Fetcher *fetcher, Entries *entries, int number, int row) {
    ItemPointerData tid = *tid_of_entry(entries, number);

    if (block_of_entry(entries, number) != fetcher->block) {
        prefetch_after(fetcher, entries, number);
        visit_page(fetcher, block_of_entry(entries, number));
    }
    fetcher->rows_visited++;

    Fetched fetched = find_member(fetcher, &tid);

    if (fetched != FETCHED_ROW)
        return fetched;
    pgstat_count_heap_fetch(fetcher->index);
    if (row >= 0 && fetcher->deformer != NULL)
        copy_heap_tuple(fetcher, row, ItemPointerGetOffsetNumberNoCheck(&tid));
    return FETCHED_ROW;
}

Fetched fetch_entry(Fetcher *fetcher, Entries *entries, int number, int row) {
    Fetched fetched = FETCHED_ROW;

    if (!fetcher->is_index_only || !entries->is_all_visible[number])
        fetched = visit_table(fetcher, entries, number, row);
    else if (unlikely(fetcher->is_serializable))
        PredicateLockPage(fetcher->table, block_of_entry(entries, number), fetcher->snapshot);
    if (fetched != FETCHED_ROW || row < 0)
        return fetched;
    if (fetcher->datums != NULL)
        copy_index_tuple(fetcher, row, entries, number);
    fetcher->rows |= ROW_BIT(row);
    return FETCHED_ROW;
}

int fetch_all_visible(Fetcher *fetcher, const Entries *entries, int number, int row, int most) {
    int count = 0;

    if (!fetcher->is_index_only || fetcher->is_serializable)
        return 0;
    most = Min(most, entries->count - number);
    while (count < most && entries->is_all_visible[number + count] && fetcher_has_room(fetcher)) {
        if (fetcher->datums != NULL)
            copy_index_tuple(fetcher, row + count, entries, number + count);
        count++;
    }
    fetcher->rows |= first_rows(row + count) & ~first_rows(row);
    return count;
}

static bool deform(Fetcher *fetcher, int column, heapscan_error *error) {
    heapscan_vector *vector = &fetcher->vectors[column];

    if (!fetcher->is_index_only)
        return heapscan_deformer_batch(fetcher->deformer, fetcher->page, FETCHED_BYTES, 0, fetcher->rows,
                                       fetcher->vectors, fetcher->column_count, error) == HEAPSCAN_OK;
    vector->datums = fetcher->datums[column];
    return heapscan_btree_column(fetcher->layout, fetcher->page, fetcher->used, fetcher->positions, fetcher->rows,
                                 column, fetcher->datums[column], &vector->nulls, error) == HEAPSCAN_OK;
}

bool fetched_vector(Fetcher *fetcher, int column, heapscan_vector *vector, Failure *failure) {
    uint64 mark = fetcher->is_index_only ? ROW_BIT(column) : 1;

    Assert(column < fetcher->column_count);
    failure->evaluation = &fetcher->damage;
    if (!(fetcher->deformed & mark) && !deform(fetcher, column, &failure->error))
        return false;
    fetcher->deformed |= mark;
    *vector = fetcher->vectors[column];
    return true;
}
