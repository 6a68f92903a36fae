/* The TID bitmap against the server's, and a whole bitmap heap scan from a real index. */
#include "oracle.h"

#include "access/genam.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "common/pg_prng.h"
#include "glue/tbm_pages.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"

#define AMPLE_BYTES (16 * 1024 * 1024)

typedef struct Twins {
    TIDBitmap *server;
    heapscan_bitmap *library;
} Twins;

static heapscan_bitmap *make_bitmap(size_t size) {
    heapscan_bitmap *bitmap;

    CALL(heapscan_bitmap_init, palloc(size), size, BLCKSZ, &bitmap);
    return bitmap;
}

/* The server cannot keep the first block of a chunk exact beside a lossy one, so those are left out. */
static BlockNumber random_block(pg_prng_state *random, BlockNumber first, uint32 span) {
    return (first + pg_prng_uint64_range(random, 0, span)) | 1;
}

static Twins random_twins(pg_prng_state *random, BlockNumber first, uint32 span) {
    Twins twins = {tbm_create(AMPLE_BYTES, NULL), make_bitmap(AMPLE_BYTES)};

    for (int batches = pg_prng_uint64_range(random, 0, 40); batches > 0; batches--) {
        ItemPointerData tids[200];
        int count = pg_prng_uint64_range(random, 0, lengthof(tids));
        bool recheck = pg_prng_double(random) < 0.1;
        BlockNumber block = random_block(random, first, span);

        if (pg_prng_double(random) < 0.3) {
            tbm_add_page(twins.server, block);
            CALL(heapscan_bitmap_add_page, twins.library, block);
            continue;
        }
        for (int i = 0; i < count; i++) {
            block = pg_prng_double(random) < 0.1 ? random_block(random, first, span) : block;
            ItemPointerSet(&tids[i], block, pg_prng_uint64_range(random, 1, MaxHeapTuplesPerPage));
        }
        tbm_add_tuples(twins.server, tids, count, recheck);
        CALL(heapscan_bitmap_add, twins.library, tids, count, sizeof(*tids), recheck);
    }
    return twins;
}

PG_FUNCTION_INFO_V1(check_bitmaps);
Datum check_bitmaps(PG_FUNCTION_ARGS) {
    pg_prng_state random;
    int exact = 0, lossy = 0, recheck = 0;

    pg_prng_seed(&random, PG_GETARG_INT32(0));

    BlockNumber first = pg_prng_uint64_range(&random, 0, 4000000000);
    uint32 span = 1 << pg_prng_uint64_range(&random, 2, 18);
    Twins ours = random_twins(&random, first, span);

    for (int steps = pg_prng_uint64_range(&random, 0, 3); steps > 0; steps--) {
        Twins theirs = random_twins(&random, first, span);

        if (pg_prng_bool(&random)) {
            tbm_union(ours.server, theirs.server);
            CALL(heapscan_bitmap_union, ours.library, theirs.library);
        } else {
            tbm_intersect(ours.server, theirs.server);
            CALL(heapscan_bitmap_intersect, ours.library, theirs.library);
        }
    }

    TbmPages expected = {0};
    heapscan_bitmap_page page;
    uint64_t cursor = 0;

    for (tbm_pages_begin(&expected, ours.server); tbm_pages_next(&expected);) {
        heapscan_rows roots = {{0}};

        for (int i = 0; i < expected.count; i++)
            add_line(&roots, expected.offsets[i]);
        CALL(heapscan_bitmap_next, ours.library, &cursor, &page);
        EXPECT(!page.end && page.block == expected.block && page.lossy == expected.lossy, &expected, 0);
        EXPECT(page.recheck == expected.recheck && memcmp(&page.roots, &roots, sizeof(roots)) == 0, &expected, 0);
        exact += !page.recheck;
        lossy += page.lossy;
        recheck += page.recheck && !page.lossy;
    }
    CALL(heapscan_bitmap_next, ours.library, &cursor, &page);
    EXPECT(page.end, &page, 0);
    RETURN_JSON("{\"exact\":%d,\"lossy\":%d,\"recheck\":%d}", exact, lossy, recheck);
}

static heapscan_bitmap *read_index(Relation table, Relation index, int32 below, size_t pages) {
    heapscan_bitmap *bitmap = make_bitmap(heapscan_bitmap_size(BLCKSZ, pages));
    ScanKeyData key;
#if PG_VERSION_NUM >= 180000
    IndexScanDesc scan = index_beginscan(table, index, GetActiveSnapshot(), NULL, 1, 0);
#else
    IndexScanDesc scan = index_beginscan(table, index, GetActiveSnapshot(), 1, 0);
#endif

    ScanKeyInit(&key, 1, BTLessStrategyNumber, F_INT4LT, Int32GetDatum(below));
    index_rescan(scan, &key, 1, NULL, 0);
    for (ItemPointer tid; (tid = index_getnext_tid(scan, ForwardScanDirection));)
        CALL(heapscan_bitmap_push, bitmap, ItemPointerGetBlockNumber(tid), ItemPointerGetOffsetNumber(tid), false);
    index_endscan(scan);
    return bitmap;
}

/* The rows whose indexed int4 column is below a bound, as `ctid` strings; and how many pages were lossy. */
PG_FUNCTION_INFO_V1(bitmap_scan);
Datum bitmap_scan(PG_FUNCTION_ARGS) {
    Relation index = index_open(PG_GETARG_OID(0), AccessShareLock);
    Relation table = table_open(index->rd_index->indrelid, AccessShareLock);
    heapscan_bitmap *bitmap = read_index(table, index, PG_GETARG_INT32(1), PG_GETARG_INT32(2));
    heapscan_collector *collector = make_collector(HEAPSCAN_BACKEND_AUTO, palloc0(sizeof(Asked)));
    heapscan_value bound = glue_value(PG_GETARG_DATUM(1), false, 4, true);
    heapscan_layout *layout = glue_layout(RelationGetDescr(table));
    size_t size = heapscan_plan_size(layout, 3);
    heapscan_expr column, constant, condition;
    heapscan_plan *plan;
    heapscan_scan *scan;

    CALL(heapscan_plan_init, palloc(size), size, layout, 3, &plan);
    CALL(heapscan_plan_column, plan, index->rd_index->indkey.values[0] - 1, HEAPSCAN_TYPE_INT4, &column);
    CALL(heapscan_plan_constant, plan, HEAPSCAN_TYPE_INT4, &bound, &constant);
    CALL(heapscan_plan_compare, plan, column, HEAPSCAN_LESS, constant, &condition);
    CALL(heapscan_plan_recheck, plan, condition);
    CALL(heapscan_scan_init, palloc(heapscan_scan_size(plan)), heapscan_scan_size(plan), plan, HEAPSCAN_BACKEND_AUTO,
         &scan);

    StringInfo rows = makeStringInfo();
    int lossy = 0;

    for (uint64_t cursor = 0;;) {
        heapscan_bitmap_page entry;

        CALL(heapscan_bitmap_next, bitmap, &cursor, &entry);
        if (entry.end)
            break;

        Buffer buffer = ReadBuffer(table, entry.block);

        LockBuffer(buffer, BUFFER_LOCK_SHARE);
        CALL(heapscan_scan_bitmap_page, scan, collector, BufferGetPage(buffer), BLCKSZ, &entry);
        for (heapscan_found found = {0}; !found.end;) {
            CALL(heapscan_scan_next, scan, &found);
            for_each_row (row, found.rows)
                appendStringInfo(rows, "(%u,%u)", entry.block, line_of(found.batch, row));
        }
        UnlockReleaseBuffer(buffer);
        lossy += entry.lossy;
    }
    table_close(table, AccessShareLock);
    index_close(index, AccessShareLock);
    RETURN_JSON("{\"rows\":\"%s\",\"lossy\":%d}", rows->data, lossy);
}
