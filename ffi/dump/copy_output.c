// Prints rows in the text format of COPY. The library spells them; this gives it room and what it cannot get.
#include "dump.h"

#include <inttypes.h>
#include <stdlib.h>

#define FIRST_TEXT_SIZE (64 << 10)
#define LARGEST_USUAL_VALUE (64 << 10) // The exporter decompresses values up to this size itself.

struct output {
    const struct query *query;
    heapscan_exporter *exporter;
    struct toast *toast;
    struct buffer text; // It grows to hold the longest row.
    // For a row that the exporter leaves to us, one entry for each field.
    heapscan_value *values;
    struct buffer *fetched;
};

struct output *output_open(const struct query *query, struct toast *toast) {
    size_t count = query->selected_count;
    heapscan_field *fields = allocate(count * sizeof *fields);
    for (size_t i = 0; i < count; i++) {
        fields[i] = query->columns[query->selected[i]].field;
        fields[i].column = query->selected[i];
    }
    struct output *output = allocate(sizeof *output);
    *output = (struct output){
        .query = query,
        .toast = toast,
        .values = allocate(count * sizeof *output->values),
        .fetched = allocate(count * sizeof *output->fetched),
    };
    size_t size = heapscan_exporter_size(count, LARGEST_USUAL_VALUE);
    check(heapscan_exporter_init(allocate(size), size, fields, count, LARGEST_USUAL_VALUE, &output->exporter, &cause));
    buffer_reserve(&output->text, FIRST_TEXT_SIZE);
    return output;
}

void output_close(struct output *output) {
    free(output->text.bytes);
    for (size_t i = 0; i < output->query->selected_count; i++)
        free(output->fetched[i].bytes);
}

static _Noreturn void fail_field(const struct output *output, size_t field, struct place place, const char *why) {
    uint32_t column = output->query->selected[field];
    if (output->query->has_names)
        fail_at(place, "cannot print column %s: %s", output->query->columns[column].name, why);
    fail_at(place, "cannot print column %" PRIu32 ": %s", column + 1, why);
}

// Says whether a call of the library has printed. If it has not, it is to be repeated with the room that this adds.
static bool has_printed(struct output *output, heapscan_status status, struct place place) {
    if (status == HEAPSCAN_BUFFER_TOO_SMALL) {
        buffer_reserve(&output->text, 2 * output->text.size);
        return false;
    }
    uint32_t field = status == HEAPSCAN_OK ? HEAPSCAN_NO_FIELD : heapscan_exporter_failed_field(output->exporter);
    if (field != HEAPSCAN_NO_FIELD)
        fail_field(output, field, (struct place){place.block, cause.line ? cause.line : place.line}, cause.message);
    check_at(place, status);
    return true;
}

static void write_text(const struct output *output, size_t length) {
    if (fwrite(output->text.bytes, 1, length, stdout) != length)
        flush_output(); // It reports the error.
}

// Puts the contents in place of a value that is compressed or out of line.
static void fetch_contents(struct output *output, size_t field, struct place place) {
    heapscan_value *value = &output->values[field];
    if (value->kind != HEAPSCAN_VALUE_VARLENA)
        return;
    heapscan_datum datum = (uintptr_t)value->bytes;
    heapscan_varlena_info info;
    check_at(place, heapscan_varlena_inspect(datum, &info, &cause));
    if (info.bytes && info.compression == HEAPSCAN_COMPRESSION_NONE)
        return;
    void *contents = buffer_reserve(&output->fetched[field], info.size);
    if (info.bytes)
        check_at(place, heapscan_decompress(info.compression, info.bytes, info.length, contents, info.size, &cause));
    else if (!toast_fetch(output->toast, datum, contents, info.size))
        fail_field(output, field, place, toast_take_problem(output->toast));
    *value = (heapscan_value){.kind = HEAPSCAN_VALUE_BYTES, .bytes = contents, .length = info.size};
}

static void print_undecided_row(struct output *output, heapscan_scan *scan, uint32_t row, struct place place) {
    size_t count = output->query->selected_count, length;
    check_at(place, heapscan_scan_row(scan, output->exporter, row, output->values, count, &cause));
    for (size_t i = 0; i < count; i++)
        fetch_contents(output, i, place);
    heapscan_status status;
    do
        status = heapscan_exporter_print_row(output->exporter, output->values, count, output->text.bytes,
                                             output->text.size, &length, &cause);
    while (!has_printed(output, status, place));
    write_text(output, length);
}

// Prints these rows of the scan's batch. A row that fails leaves nothing of itself behind.
void output_rows(struct output *output, heapscan_scan *scan, uint64_t rows, uint64_t *pending,
                 struct place first_of_batch) {
    while (rows) {
        heapscan_printed printed;
        heapscan_status status =
            heapscan_scan_print(scan, output->exporter, rows, output->text.bytes, output->text.size, &printed, &cause);
        if (!has_printed(output, status, (struct place){.block = first_of_batch.block}))
            continue;
        write_text(output, printed.length);
        *pending &= ~printed.rows;
        if (printed.undecided) {
            uint32_t row = (uint32_t)__builtin_ctzll(printed.undecided);
            print_undecided_row(output, scan, row, (struct place){first_of_batch.block, first_of_batch.line + row});
            *pending &= ~printed.undecided;
        }
        rows &= *pending;
    }
}
