/* The deformers against heap_deform_tuple, and the readers of values against the server's. */
#include "oracle.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "common/pg_prng.h"
#include "utils/builtins.h"
#include "utils/datum.h"

typedef struct Counts {
    int values, missing, compressed, external, numerics;
} Counts;

typedef struct Row {
    Datum datums[MaxTupleAttributeNumber];
    bool nulls[MaxTupleAttributeNumber];
} Row;

static bool same_value(Form_pg_attribute attribute, bool stored, const Row *expected, Datum datum, bool is_null) {
    int column = attribute->attnum - 1;
    Datum other = expected->datums[column];

    if (is_null || expected->nulls[column])
        return is_null == expected->nulls[column];
    /* A missing value is the layout's own copy, and a single byte's sign is the platform's. */
    if (!stored && !attribute->attbyval)
        return datum_image_eq(datum, other, false, attribute->attlen);
    if (attribute->attbyval && (attribute->attlen == 1 || !stored))
        return memcmp(&datum, &other, attribute->attlen) == 0;
    return datum == other;
}

static void check_varlena(const Pages *pages, OffsetNumber line, Oid type, Datum datum, Counts *counts) {
    struct varlena *plain = detoast_attr((struct varlena *)DatumGetPointer(datum));
    heapscan_varlena_info info;

    CALL(heapscan_varlena_inspect, datum, &info);
    EXPECT(info.size == VARSIZE(plain) - VARHDRSZ, pages, line);
    EXPECT((info.bytes == NULL) == VARATT_IS_EXTERNAL(DatumGetPointer(datum)), pages, line);
    if (info.bytes == NULL) {
        EXPECT(info.toast_relation == pages->relation->rd_rel->reltoastrelid, pages, line);
        EXPECT(info.length == toast_datum_size(datum), pages, line);
        counts->external++;
        return;
    }
    if (info.compression != HEAPSCAN_COMPRESSION_NONE) {
        char *contents = palloc(info.size);

        CALL(heapscan_decompress, info.compression, info.bytes, info.length, contents, info.size);
        info.bytes = contents;
        counts->compressed++;
    }
    EXPECT(memcmp(info.bytes, VARDATA(plain), info.size) == 0, pages, line);
    if (type == NUMERICOID) {
        char *expected = DatumGetCString(DirectFunctionCall1(numeric_out, datum));
        size_t length = strlen(expected);
        char *text = palloc(length + 1);

        CALL(heapscan_numeric_print, info.bytes, info.size, text, length + 1, &length);
        EXPECT(strcmp(text, expected) == 0, pages, line);
        counts->numerics++;
    }
}

/* Deforms a random subset of the columns, for a random subset of the visible rows, both ways. */
static void check_page(const Pages *pages, const heapscan_layout *layout, heapscan_backend backend, int percent,
                       pg_prng_state *random, Counts *counts) {
    static Row expected, actual;
    static heapscan_vector vectors[MaxTupleAttributeNumber];
    static uint32 columns[MaxTupleAttributeNumber];
    TupleDesc descriptor = RelationGetDescr(pages->relation);
    heapscan_rows visible = visible_rows(pages);
    size_t count = 0, size = heapscan_deformer_size(layout, HEAPSCAN_ALL_COLUMNS);
    heapscan_deformer *deformer;
    void *memory = palloc(size);

    for (int column = 0; column < descriptor->natts; column++)
        if ((int)pg_prng_uint64_range(random, 0, 99) < percent)
            columns[count++] = column;
    CALL(heapscan_deformer_init, memory, size, layout, columns, percent == 100 ? HEAPSCAN_ALL_COLUMNS : count, backend,
         &deformer);
    for (uint32 batch = 0; batch < HEAPSCAN_MAX_BATCHES; batch++) {
        uint64 rows = visible.words[batch] & (percent == 100 ? PG_UINT64_MAX : pg_prng_uint64(random));

        CALL(heapscan_deformer_batch, deformer, pages->page, BLCKSZ, batch, rows, vectors, descriptor->natts);
        for_each_row (row, rows) {
            OffsetNumber line = line_of(batch, row);
            HeapTupleData tuple;

            glue_tuple(&tuple, pages->relation, pages->page, pages->block, line);
            heap_deform_tuple(&tuple, descriptor, expected.datums, expected.nulls);
            CALL(heapscan_deformer_tuple, deformer, tuple.t_data, tuple.t_len, (heapscan_datum *)actual.datums,
                 actual.nulls, descriptor->natts);
            for (size_t i = 0; i < count; i++) {
                uint32 column = columns[i];
                Form_pg_attribute attribute = TupleDescAttr(descriptor, column);
                bool stored = column < HeapTupleHeaderGetNatts(tuple.t_data);

                EXPECT(same_value(attribute, stored, &expected, actual.datums[column], actual.nulls[column]), pages,
                       line);
                EXPECT(same_value(attribute, stored, &expected, vectors[column].datums[row],
                                  vectors[column].nulls >> row & 1),
                       pages, line);
                counts->values++;
                counts->missing += !stored && !actual.nulls[column];
                if (percent == 100 && attribute->attlen == -1 && !attribute->attisdropped && !actual.nulls[column])
                    check_varlena(pages, line, attribute->atttypid, actual.datums[column], counts);
            }
        }
    }
    pfree(memory);
}

PG_FUNCTION_INFO_V1(check_deforming);
Datum check_deforming(PG_FUNCTION_ARGS) {
    static const int percents[] = {100, 60, 25, 8};
    heapscan_backend backends[BACKEND_LIMIT];
    int backend_count = list_backends(backends);
    Pages pages = open_pages(PG_GETARG_OID(0));
    heapscan_layout *layout = glue_layout(RelationGetDescr(pages.relation));
    Counts counts = {0};
    pg_prng_state random;

    pg_prng_seed(&random, PG_GETARG_INT32(1));
    while (next_page(&pages))
        for (int i = 0; i < backend_count; i++)
            for (size_t j = 0; j < lengthof(percents); j++)
                check_page(&pages, layout, backends[i], percents[j], &random, &counts);
    RETURN_JSON("{\"values\":%d,\"missing\":%d,\"compressed\":%d,\"external\":%d,\"numerics\":%d}", counts.values,
                counts.missing, counts.compressed, counts.external, counts.numerics);
}
