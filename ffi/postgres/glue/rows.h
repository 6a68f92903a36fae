/* Masks of rows, and the lines and tuples that they stand for. */
#ifndef HEAPSCAN_GLUE_ROWS_H
#define HEAPSCAN_GLUE_ROWS_H

#include "glue/server.h"

/* Runs its body with `row` as each set bit of a mask, ascending. */
#define for_each_row(row, mask)                                                                                        \
    for (uint64 rest_##row = (mask), row; rest_##row && (row = pg_rightmost_one_pos64(rest_##row), true);              \
         rest_##row &= rest_##row - 1)

#define BATCHES_PER_PAGE ((MaxHeapTuplesPerPage + HEAPSCAN_BATCH_ROWS - 1) / HEAPSCAN_BATCH_ROWS)

#define ROW_BIT(row) (UINT64CONST(1) << (row))

static inline uint64 first_rows(int count) {
    return count < HEAPSCAN_BATCH_ROWS ? ROW_BIT(count) - 1 : PG_UINT64_MAX;
}

/* Those of `rows` that come before the first of `others`; all if there is none. */
static inline uint64 rows_before_first(uint64 rows, uint64 others) {
    /* Subtracting one clears the lowest set bit, and sets all below it. */
    return rows & (others - 1) & ~others;
}

static inline uint64 rows_after(uint64 rows, int row) {
    return rows & (PG_UINT64_MAX << row << 1);
}

static inline OffsetNumber line_of(uint32 batch, int row) {
    return batch * HEAPSCAN_BATCH_ROWS + row + FirstOffsetNumber;
}

static inline bool has_line(const heapscan_rows *rows, OffsetNumber line) {
    return rows->words[(line - 1) / HEAPSCAN_BATCH_ROWS] >> (line - 1) % HEAPSCAN_BATCH_ROWS & 1;
}

static inline void add_line(heapscan_rows *rows, OffsetNumber line) {
    rows->words[(line - 1) / HEAPSCAN_BATCH_ROWS] |= ROW_BIT((line - 1) % HEAPSCAN_BATCH_ROWS);
}

/* Points a HeapTuple at a normal line, as the server's scan does. */
static inline void glue_tuple(HeapTuple tuple, Relation relation, Page page, BlockNumber block, OffsetNumber line) {
    ItemId item = PageGetItemId(page, line);

    tuple->t_data = (HeapTupleHeader)PageGetItem(page, item);
    tuple->t_len = ItemIdGetLength(item);
    tuple->t_tableOid = RelationGetRelid(relation);
    ItemPointerSet(&tuple->t_self, block, line);
}

#endif
