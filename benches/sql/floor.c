/* The least that a sequential scan does. Each function takes a table, and returns the milliseconds that it took. */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "portability/instr_time.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

PG_MODULE_MAGIC;

static volatile uint64 sink;

/* One cache line a row. No load depends on another row's, and nothing is checked. */
static void read_rows(Page page) {
    int lines = PageGetMaxOffsetNumber(page);
    uint64 sum = 0;

    for (OffsetNumber line = FirstOffsetNumber; line <= lines; line++)
        sum += ((HeapTupleHeader)(page + ItemIdGetOffset(PageGetItemId(page, line))))->t_infomask;
    sink = sum;
}

static Datum milliseconds_since(instr_time start) {
    instr_time end;

    INSTR_TIME_SET_CURRENT(end);
    INSTR_TIME_SUBTRACT(end, start);
    return Float8GetDatum(INSTR_TIME_GET_MILLISEC(end));
}

static Datum visit_pages(Oid table, bool with_rows) {
    Relation relation = table_open(table, AccessShareLock);
    BlockNumber blocks = RelationGetNumberOfBlocks(relation);
    instr_time start;

    INSTR_TIME_SET_CURRENT(start);
    for (BlockNumber block = 0; block < blocks; block++) {
        Buffer buffer = ReadBuffer(relation, block);

        CHECK_FOR_INTERRUPTS();
        LockBuffer(buffer, BUFFER_LOCK_SHARE);
        if (with_rows)
            read_rows(BufferGetPage(buffer));
        UnlockReleaseBuffer(buffer);
    }
    table_close(relation, AccessShareLock);
    return milliseconds_since(start);
}

/* Pins and locks each page. */
PG_FUNCTION_INFO_V1(floor_pages);
Datum floor_pages(PG_FUNCTION_ARGS) {
    return visit_pages(PG_GETARG_OID(0), false);
}

/* Also reads its rows. */
PG_FUNCTION_INFO_V1(floor_rows);
Datum floor_rows(PG_FUNCTION_ARGS) {
    return visit_pages(PG_GETARG_OID(0), true);
}

/* Only reads the rows, of pages that were all pinned before the clock started. */
PG_FUNCTION_INFO_V1(floor_memory);
Datum floor_memory(PG_FUNCTION_ARGS) {
    Relation relation = table_open(PG_GETARG_OID(0), AccessShareLock);
    BlockNumber blocks = RelationGetNumberOfBlocks(relation);
    Buffer *buffers = palloc(blocks * sizeof(Buffer));
    instr_time start;

    for (BlockNumber block = 0; block < blocks; block++)
        buffers[block] = ReadBuffer(relation, block);
    INSTR_TIME_SET_CURRENT(start);
    for (BlockNumber block = 0; block < blocks; block++)
        read_rows(BufferGetPage(buffers[block]));

    Datum elapsed = milliseconds_since(start);

    while (blocks > 0)
        ReleaseBuffer(buffers[--blocks]);
    table_close(relation, AccessShareLock);
    return elapsed;
}
