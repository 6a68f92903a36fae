// Prints rows in the text format of COPY. The library spells them; this gives it room and what it cannot get.
#include "demo.h"

#include <inttypes.h>
#include <stdlib.h>

#define FIRST_TEXT_SIZE (64 << 10)
#define LARGEST_USUAL_VALUE (64 << 10) // The exporter decompresses values up to this size itself.

struct output {
    const struct query *query;
    heapscan_exporter *exporter;
    char *text; // It grows to hold the longest row.
    size_t text_size;
    // For a row that the exporter leaves to us, one entry for each field.
    heapscan_value *values;
    void **fetched;
};

struct output *output_open(const struct query *query) {
    static char unwritten[64 << 10]; // With stdio's usual buffer, each batch would take a system call.
    setvbuf(stdout, unwritten, _IOFBF, sizeof unwritten);
    size_t count = query->selected_count;
    heapscan_field *fields = allocate(count * sizeof *fields);
    for (size_t i = 0; i < count; i++) {
        fields[i] = query->columns[query->selected[i]].field;
        fields[i].column = query->selected[i];
    }
    struct output *output = allocate(sizeof *output);
    *output = (struct output){
        .query = query,
        .text = allocate(FIRST_TEXT_SIZE),
        .text_size = FIRST_TEXT_SIZE,
        .values = allocate(count * sizeof *output->values),
        .fetched = allocate(count * sizeof *output->fetched),
    };
    size_t size = heapscan_exporter_size(count, LARGEST_USUAL_VALUE);
    check(heapscan_exporter_init(allocate(size), size, fields, count, LARGEST_USUAL_VALUE, &output->exporter, &cause));
    free(fields);
    return output;
}

// Says whether a call of the library has printed. If it has not, it is to be repeated with the room that this adds.
static bool has_printed(struct output *output, heapscan_status status, struct place place) {
    if (status == HEAPSCAN_BUFFER_TOO_SMALL) {
        free(output->text);
        output->text = allocate(output->text_size *= 2);
        return false;
    }
    uint32_t field = status == HEAPSCAN_OK ? HEAPSCAN_NO_FIELD : heapscan_exporter_failed_field(output->exporter);
    if (field != HEAPSCAN_NO_FIELD)
        fail_at((struct place){place.block, cause.line ? cause.line : place.line},
                "cannot print column %" PRIu32 ": %s", output->query->selected[field] + 1, cause.message);
    check_at(place, status);
    return true;
}

static void write_text(const struct output *output, size_t length) {
    if (fwrite(output->text, 1, length, stdout) != length)
        flush_output(); // It reports the error.
}

// Puts the contents in place of a value that is compressed or out of line, and gives the memory to free.
static void *fetch_contents(heapscan_value *value, uint32_t column, struct place place) {
    if (value->kind != HEAPSCAN_VALUE_VARLENA)
        return NULL;
    heapscan_varlena_info info;
    check_at(place, heapscan_varlena_inspect((uintptr_t)value->bytes, &info, &cause));
    if (!info.bytes)
        fail_at(place, "cannot print column %" PRIu32 ": it is stored out of line, in TOAST relation %" PRIu32,
                column + 1, info.toast_relation);
    if (info.compression == HEAPSCAN_COMPRESSION_NONE)
        return NULL;
    void *contents = allocate(info.size);
    check_at(place, heapscan_decompress(info.compression, info.bytes, info.length, contents, info.size, &cause));
    *value = (heapscan_value){.kind = HEAPSCAN_VALUE_BYTES, .bytes = contents, .length = info.size};
    return contents;
}

static void print_undecided_row(struct output *output, heapscan_scan *scan, uint32_t row, struct place place) {
    size_t count = output->query->selected_count, length;
    check_at(place, heapscan_scan_row(scan, output->exporter, row, output->values, count, &cause));
    for (size_t i = 0; i < count; i++)
        output->fetched[i] = fetch_contents(&output->values[i], output->query->selected[i], place);
    heapscan_status status;
    do
        status = heapscan_exporter_print_row(output->exporter, output->values, count, output->text, output->text_size,
                                             &length, &cause);
    while (!has_printed(output, status, place));
    write_text(output, length);
    for (size_t i = 0; i < count; i++)
        free(output->fetched[i]);
}

// Prints these rows of the scan's batch. A row that fails leaves nothing of itself behind.
void output_rows(struct output *output, heapscan_scan *scan, uint64_t rows, struct place first_of_batch) {
    while (rows) {
        heapscan_printed printed;
        heapscan_status status =
            heapscan_scan_print(scan, output->exporter, rows, output->text, output->text_size, &printed, &cause);
        if (!has_printed(output, status, (struct place){.block = first_of_batch.block}))
            continue;
        write_text(output, printed.length);
        if (printed.undecided) {
            uint32_t row = (uint32_t)__builtin_ctzll(printed.undecided);
            print_undecided_row(output, scan, row, (struct place){first_of_batch.block, first_of_batch.line + row});
        }
        rows &= ~(printed.rows | printed.undecided);
    }
}
