// The deformer, used without a scan.
#include "fixture.h"

static heapscan_deformer *deformer_of(const heapscan_layout *layout, const uint32_t *columns, size_t count) {
    heapscan_deformer *deformer;
    size_t size = heapscan_deformer_size(layout, count);
    OK(heapscan_deformer_init, allocate(size), size, layout, columns, count, backend, &deformer);
    return deformer;
}

TEST(a_tuple_deforms_with_its_missing_values) {
    char added[] = "added";
    heapscan_column columns[] = {COLUMNS[ID], COLUMNS[LABEL], COLUMNS[AMOUNT], COLUMNS[LABEL], COLUMNS[ID]};
    columns[3].missing = text(added);
    heapscan_deformer *deformer = deformer_of(layout_of(columns, 5), NULL, HEAPSCAN_ALL_COLUMNS);
    added[0] = '?'; // The layout has its own copy.
    char *tuple = tuple_at(table_page(NULL), 3);
    heapscan_datum datums[5];
    bool nulls[5];
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_deformer_tuple, deformer, tuple, 40, datums, nulls, 4);
    GIVES(HEAPSCAN_NULL_POINTER, heapscan_deformer_tuple, deformer, tuple, 40, datums, NULL, 5);
    GIVES(HEAPSCAN_MISALIGNED, heapscan_deformer_tuple, deformer, tuple + 4, 36, datums, nulls, 5);
    GIVES(HEAPSCAN_DAMAGED, heapscan_deformer_tuple, deformer, tuple, 36, datums, nulls, 5);
    OK(heapscan_deformer_tuple, deformer, tuple, 40, datums, nulls, 5);
    CHECK(memcmp(nulls, (bool[]){false, false, false, false, true}, sizeof nulls) == 0);
    CHECK(datums[ID] == 3 && holds_text(datums[LABEL], "odd") && datums[AMOUNT] == 30);
    CHECK(holds_text(datums[3], "added"));
}

TEST(a_batch_deforms_into_the_chosen_columns) {
    heapscan_deformer *deformer = deformer_of(table_layout(), (uint32_t[]){AMOUNT, ID}, 2);
    char *page = table_page(NULL);
    heapscan_vector vectors[COLUMN_COUNT] = {0};
    uint64_t rows = lines(65, ROWS);
    GIVES(HEAPSCAN_BUFFER_TOO_SMALL, heapscan_deformer_batch, deformer, page, PAGE, 1, rows, vectors, 2);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_deformer_batch, deformer, page, PAGE, 1, bit(ROWS + 1), vectors, 3);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_deformer_batch, deformer, page, PAGE, UINT32_MAX, 1, vectors, 3);
    OK(heapscan_deformer_batch, deformer, page, PAGE, 1, rows, vectors, 3);
    CHECK(!vectors[LABEL].datums && vectors[AMOUNT].nulls == (bit(70) | bit(80) | bit(90) | bit(100)));
    for (unsigned line = 65; line <= ROWS; line++)
        CHECK(vectors[ID].datums[line - 65] == line &&
              (line % 10 == 0 || vectors[AMOUNT].datums[line - 65] == 10 * line));
}

TEST(a_deformer_refuses_an_unknown_column) {
    heapscan_layout *layout = table_layout();
    heapscan_deformer *deformer;
    uint32_t unknown = COLUMN_COUNT;
    size_t size = heapscan_deformer_size(layout, 1);
    GIVES(HEAPSCAN_INVALID_ARGUMENT, heapscan_deformer_init, allocate(size), size, layout, &unknown, 1, backend,
          &deformer);
}
