// Rows as Arrow arrays, and who holds their memory. pyarrow checks every type, in ffi/tests/server.
#include "fixture.h"

#include "../examples/arrow/arrow_abi.h"

static const heapscan_field FIELDS[] = {{.column = LABEL, .type_oid = 25}, {.column = AMOUNT, .type_oid = 20}};

static void count_call(void *calls) {
    ++*(int *)calls;
}

static heapscan_arrow_batch *batch_of(const heapscan_exporter *exporter, size_t rows, size_t bytes) {
    heapscan_arrow_batch *batch;
    size_t size = heapscan_arrow_batch_size(exporter, rows, bytes);
    OK(heapscan_arrow_batch_init, allocate(size), size, exporter, rows, bytes, &batch);
    return batch;
}

TEST(a_scan_fills_arrow_arrays_until_a_column_is_full) {
    heapscan_exporter *exporter = exporter_of(FIELDS, 2);
    heapscan_scan *scan = scan_of_all_columns(table_page(NULL));
    heapscan_arrow_batch *batch = batch_of(exporter, 10, 11);
    OK(heapscan_exporter_set_encoding, exporter, 6); // UTF-8
    heapscan_appended appended;
    OK(heapscan_scan_append_arrow, scan, exporter, batch, lines(9, 20), &appended);
    CHECK(appended.rows == lines(9, 11) && appended.undecided == 0);
    GIVES(HEAPSCAN_BATCH_FULL, heapscan_arrow_batch_push, batch, exporter, (heapscan_value[]){text("ab"), word(1)}, 2);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_arrow_batch_push, batch, exporter, (heapscan_value[]){text("\xff"), word(1)},
          2);
    OK(heapscan_arrow_batch_push, batch, exporter, (heapscan_value[]){text("!"), word(-1)}, 2);
    GIVES(HEAPSCAN_TYPE_MISMATCH, heapscan_scan_append_arrow, scan, exporter_of(FIELDS, 1), batch, bit(12), &appended);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_scan_append_arrow, scan, exporter, batch_of(exporter, 10, 3), bit(12),
          &appended);

    struct ArrowArray array;
    OK(heapscan_arrow_batch_finish, batch, NULL, NULL, &array);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_arrow_batch_finish, batch, NULL, NULL, &array);
    CHECK(array.length == 4 && array.n_children == 2);
    const struct ArrowArray *labels = array.children[0], *amounts = array.children[1];
    CHECK(labels->null_count == 0 && memcmp(labels->buffers[1], (int32_t[]){0, 3, 7, 10, 11}, 20) == 0);
    CHECK(memcmp(labels->buffers[2], "oddevenodd!", 11) == 0);
    CHECK(amounts->null_count == 1 && *(const uint8_t *)amounts->buffers[0] == 0xD);
    CHECK(memcmp(amounts->buffers[1], (int64_t[]){90, 0, 110, -1}, 32) == 0);
    array.release(&array);
    CHECK(!array.release);
}

TEST(memory_is_freed_after_the_last_child_that_was_moved_out) {
    int calls = 0;
    struct ArrowArray array;
    OK(heapscan_arrow_batch_finish, batch_of(exporter_of(FIELDS, 2), 1, 0), count_call, &calls, &array);
    struct ArrowArray moved = *array.children[1];
    array.children[1]->release = NULL;
    array.release(&array);
    CHECK(calls == 0);
    moved.release(&moved);
    CHECK(calls == 1 && !moved.release);
}

TEST(a_schema_has_each_fields_name_and_format) {
    const char *names[] = {"label", "amount"};
    heapscan_exporter *exporter = exporter_of(FIELDS, 2);
    size_t size = heapscan_arrow_schema_size(names, 2);
    struct ArrowSchema schema;
    int calls = 0;
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_arrow_schema, allocate(size), size - 1, exporter, names, 2, NULL, NULL,
          &schema);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_arrow_schema, allocate(size), size, exporter, names, 1, NULL, NULL,
          &schema);
    OK(heapscan_arrow_schema, allocate(size), size, exporter, names, 2, count_call, &calls, &schema);
    CHECK(strcmp(schema.format, "+s") == 0 && schema.n_children == 2);
    CHECK(strcmp(schema.children[1]->name, "amount") == 0 && strcmp(schema.children[1]->format, "l") == 0);
    schema.release(&schema);
    CHECK(calls == 1 && !schema.release);
}
