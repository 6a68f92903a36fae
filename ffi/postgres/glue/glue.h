/* The server's structures in the library's terms, and the library's failures as the server's errors. */
#ifndef HEAPSCAN_GLUE_H
#define HEAPSCAN_GLUE_H

#include "postgres.h"

#include "access/htup_details.h"
#include "port/pg_bitutils.h"
#include "storage/bufpage.h"
#include "utils/rel.h"
#include "utils/snapshot.h"

#include "heapscan.h"

/* Calls a library function, without its last argument, and raises its failure as an error. */
#define CALL(function, ...) CALL_ON_PAGE(NULL, InvalidBlockNumber, function, __VA_ARGS__)

/* Likewise for a function that reads a page, so that damage is reported with its place. */
#define CALL_ON_PAGE(relation, block, function, ...)                                                                   \
    do {                                                                                                               \
        heapscan_error failure_;                                                                                       \
        if (unlikely(function(__VA_ARGS__, &failure_) != HEAPSCAN_OK))                                                 \
            glue_raise(&failure_, relation, block);                                                                    \
    } while (0)

/* Runs its body with `row` as each set bit of a mask, ascending. */
#define for_each_row(row, mask)                                                                                        \
    for (uint64 rest_##row = (mask), row; rest_##row && (row = pg_rightmost_one_pos64(rest_##row), true);              \
         rest_##row &= rest_##row - 1)

#define ROW_BIT(row) (UINT64CONST(1) << (row))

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

extern void glue_raise(const heapscan_error *failure, Relation relation, BlockNumber block) __attribute__((noreturn));

/* Like everything made here, it is in the current memory context. */
extern heapscan_layout *glue_layout(TupleDesc descriptor);

/* The result points into the snapshot's arrays. */
extern heapscan_snapshot glue_snapshot(Snapshot snapshot);

/* The result points at the datum's bytes. A varlena must not be an in-memory TOAST pointer. */
extern heapscan_value glue_value(Datum datum, bool is_null, int16 length, bool by_value);

/* HEAPSCAN_TYPE_OTHER for a type without native kernels. */
extern heapscan_type glue_type(Oid type);

#endif
