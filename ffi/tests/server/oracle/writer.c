/* The writer against heap_form_tuple, PageAddItem and pg_checksum_page. */
#include "oracle.h"

#include "lib/stringinfo.h"
#include "storage/checksum.h"
#include "utils/builtins.h"

/* The same page as the server makes it, as the library inserts into it, and as it adds formed tuples. */
typedef struct Twins {
    PGAlignedBlock server, inserted, added;
    BlockNumber block;
    StringInfoData finished;
} Twins;

static void start_page(Twins *twins) {
    PageInit(twins->server.data, BLCKSZ, 0);
    CALL(heapscan_page_init, twins->inserted.data, BLCKSZ);
    CALL(heapscan_page_init, twins->added.data, BLCKSZ);
}

static void finish_page(Twins *twins) {
    ((PageHeader)twins->server.data)->pd_checksum = pg_checksum_page(twins->server.data, twins->block);
    CALL(heapscan_page_set_checksum, twins->inserted.data, BLCKSZ, twins->block);
    CALL(heapscan_page_set_checksum, twins->added.data, BLCKSZ, twins->block);
    CALL(heapscan_page_verify_checksum, twins->server.data, BLCKSZ, twins->block);
    EXPECT(memcmp(twins->server.data, twins->inserted.data, BLCKSZ) == 0, twins, 0);
    EXPECT(memcmp(twins->server.data, twins->added.data, BLCKSZ) == 0, twins, 0);
    appendBinaryStringInfo(&twins->finished, twins->inserted.data, BLCKSZ);
    twins->block++;
}

/* Puts a frozen tuple on the server's page, if it fits, with the header that an insert would give it. */
static OffsetNumber server_adds(Twins *twins, HeapTuple tuple) {
    Page page = twins->server.data;

    if (PageGetHeapFreeSpace(page) < MAXALIGN(tuple->t_len))
        return InvalidOffsetNumber;
    /* Some releases mark a formed tuple as a datum, in bits that an insert clears. */
    tuple->t_data->t_infomask &= ~HEAP_XACT_MASK;
    HeapTupleHeaderSetXmin(tuple->t_data, FrozenTransactionId);
    HeapTupleHeaderSetXmax(tuple->t_data, InvalidTransactionId);
    HeapTupleHeaderSetCmin(tuple->t_data, FirstCommandId);
    tuple->t_data->t_infomask |= HEAP_XMIN_FROZEN | HEAP_XMAX_INVALID;
    ItemPointerSet(&tuple->t_data->t_ctid, twins->block, PageGetMaxOffsetNumber(page) + 1);
    return PageAddItem(page, (Item)tuple->t_data, tuple->t_len, InvalidOffsetNumber, false, true);
}

static void copy_row(Twins *twins, const heapscan_layout *layout, TupleDesc descriptor, HeapTuple source) {
    static Datum datums[MaxTupleAttributeNumber];
    static bool nulls[MaxTupleAttributeNumber];
    static heapscan_value values[MaxTupleAttributeNumber];
    PGAlignedBlock formed;
    size_t length;
    uint16 inserted, added;

    heap_deform_tuple(source, descriptor, datums, nulls);
    for (int i = 0; i < descriptor->natts; i++) {
        Form_pg_attribute attribute = TupleDescAttr(descriptor, i);

        /* Every other column gets a four-byte header again, which forming must shorten where it can. */
        if (!nulls[i] && attribute->attlen == -1 && i % 2 == 0 && !VARATT_IS_EXTERNAL(DatumGetPointer(datums[i])) &&
            VARATT_IS_SHORT(DatumGetPointer(datums[i])))
            datums[i] = PointerGetDatum(PG_DETOAST_DATUM(datums[i]));
        values[i] = glue_value(datums[i], nulls[i], attribute->attlen, attribute->attbyval);
        nulls[i] |= attribute->attisdropped;
    }

    HeapTuple tuple = heap_form_tuple(descriptor, datums, nulls);

    /* Missing values can make a row larger than any page. */
    if (tuple->t_len > MaxHeapTupleSize)
        return;
    CALL(heapscan_tuple_form, layout, values, descriptor->natts, NULL, formed.data, BLCKSZ, &length);
    for (;;) {
        OffsetNumber line = server_adds(twins, tuple);
        heapscan_status expected = line == InvalidOffsetNumber ? HEAPSCAN_PAGE_FULL : HEAPSCAN_OK;

        EXPECT(heapscan_page_insert(twins->inserted.data, BLCKSZ, twins->block, layout, values, descriptor->natts, NULL,
                                    &inserted, NULL) == expected,
               twins, line);
        EXPECT(heapscan_page_add_tuple(twins->added.data, BLCKSZ, twins->block, formed.data, length, &added, NULL) ==
                   expected,
               twins, line);
        if (line != InvalidOffsetNumber) {
            EXPECT(inserted == line && added == line, twins, line);
            return;
        }
        finish_page(twins);
        start_page(twins);
    }
}

/* Returns a table file with the visible rows, written by the library. */
PG_FUNCTION_INFO_V1(rewritten_pages);
Datum rewritten_pages(PG_FUNCTION_ARGS) {
    Pages pages = open_pages(PG_GETARG_OID(0));
    heapscan_layout *layout = glue_layout(RelationGetDescr(pages.relation));
    Twins *twins = palloc0(sizeof(Twins));

    initStringInfo(&twins->finished);
    start_page(twins);
    while (next_page(&pages)) {
        heapscan_rows visible = visible_rows(&pages);

        for (uint32 batch = 0; batch < HEAPSCAN_MAX_BATCHES; batch++) {
            for_each_row (row, visible.words[batch]) {
                HeapTupleData tuple;

                glue_tuple(&tuple, pages.relation, pages.page, pages.block, line_of(batch, row));
                copy_row(twins, layout, RelationGetDescr(pages.relation), &tuple);
            }
        }
    }
    finish_page(twins);
    PG_RETURN_BYTEA_P(cstring_to_text_with_len(twins->finished.data, twins->finished.len));
}
