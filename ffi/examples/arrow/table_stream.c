// Offers a table, from its first file and the segments after it, as
// an Arrow C stream, which pyarrow, DuckDB, Polars and others can read.
//
// To stay short it reads neither pg_xact nor TOAST, so the table should be vacuumed. A row that needs either is an
// error. ../read_file/ adds the commit log.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "arrow_abi.h"
#include "heapscan.h"

enum { PAGE_BYTES = 8192, SEGMENT_BLOCKS = 131072, BATCH_ROWS = 8192, BATCH_BYTES = 1 << 20 };

struct table {
    const char *path;
    FILE *file; // NULL after the last segment.
    unsigned segment;
    uint32_t block; // The next to be read.
    const char *const *names;
    size_t count;
    heapscan_collector *collector;
    heapscan_scan *scan;
    heapscan_exporter *exporter;
    heapscan_found found; // The rows that no Arrow batch has taken yet.
    heapscan_error cause;
    uint64_t page[PAGE_BYTES / 8];
    void *memory[5];
};

static bool refuse(struct table *table, const char *message) {
    table->cause.message = message;
    return false;
}

static bool open_next_segment(struct table *table) {
    char path[4096];
    snprintf(path, sizeof path, "%s.%u", table->path, ++table->segment);
    fclose(table->file);
    table->file = fopen(path, "rb");
    return table->file || errno == ENOENT || refuse(table, "cannot open a segment");
}

// Reads and checks the next page. After the last, `file` is NULL.
static bool read_page(struct table *table) {
    while (table->file) {
        size_t length = fread(table->page, 1, PAGE_BYTES, table->file);
        if (length == PAGE_BYTES && table->block / SEGMENT_BLOCKS != table->segment)
            return refuse(table, "a segment other than the last does not have 1 GB");
        if (length == PAGE_BYTES)
            return !heapscan_page_from_file(table->page, PAGE_BYTES, table->block++, HEAPSCAN_CHECKSUMS_WHERE_STORED,
                                            &table->cause);
        if (length != 0 || !feof(table->file))
            return refuse(table, "cannot read a whole page");
        if (!open_next_segment(table))
            return false;
    }
    return true;
}

// Moves on until `found` has rows, or is at the end of the last page.
static bool find_rows(struct table *table) {
    while (!table->found.rows) {
        if (table->found.end) {
            if (!read_page(table))
                return false;
            if (!table->file)
                return true;
            if (heapscan_scan_page(table->scan, table->collector, table->page, PAGE_BYTES, &table->cause))
                return false;
        }
        if (heapscan_scan_next(table->scan, &table->found, &table->cause))
            return false;
    }
    return true;
}

static bool fill(struct table *table, heapscan_arrow_batch *batch) {
    while (!table->found.end) {
        heapscan_appended appended;
        if (heapscan_scan_append_arrow(table->scan, table->exporter, batch, table->found.rows, &appended,
                                       &table->cause))
            return false;
        if (appended.undecided)
            return refuse(table, "a value is stored out of line, or too large");
        table->found.rows &= ~appended.rows;
        if (table->found.rows)
            break; // The batch is full.
        if (!find_rows(table))
            return false;
    }
    return true;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    struct table *table = stream->private_data;
    array->release = NULL; // That marks the end of the stream.
    if (!find_rows(table))
        return EIO;
    if (table->found.end)
        return 0;
    heapscan_arrow_batch *batch;
    size_t size = heapscan_arrow_batch_size(table->exporter, BATCH_ROWS, BATCH_BYTES);
    void *memory = malloc(size);
    if (!heapscan_arrow_batch_init(memory, size, table->exporter, BATCH_ROWS, BATCH_BYTES, &batch, &table->cause) &&
        fill(table, batch) && !heapscan_arrow_batch_finish(batch, free, memory, array, &table->cause))
        return 0;
    free(memory);
    return EIO;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    struct table *table = stream->private_data;
    size_t size = heapscan_arrow_schema_size(table->names, table->count);
    void *memory = malloc(size);
    if (!heapscan_arrow_schema(memory, size, table->exporter, table->names, table->count, free, memory, schema,
                               &table->cause))
        return 0;
    free(memory);
    return EINVAL;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    return ((struct table *)stream->private_data)->cause.message;
}

static void release(struct ArrowArrayStream *stream) {
    struct table *table = stream->private_data;
    if (table->file)
        fclose(table->file);
    for (size_t i = 0; i < sizeof table->memory / sizeof *table->memory; i++)
        free(table->memory[i]);
    free(table);
    stream->release = NULL;
}

// The library refuses a NULL from malloc as it does any other.
static bool prepare(struct table *table, const heapscan_column *columns, const heapscan_field *fields,
                    uint32_t encoding) {
    heapscan_snapshot snapshot = {.flags = HEAPSCAN_SNAPSHOT_LATEST};
    heapscan_backend backend = HEAPSCAN_BACKEND_AUTO;
    heapscan_error *cause = &table->cause;
    heapscan_layout *layout;
    heapscan_plan *plan;
    void **memory = table->memory;
    size_t count = table->count, size = heapscan_layout_size(columns, count);
    if (heapscan_layout_init(memory[0] = malloc(size), size, columns, count, &layout, cause))
        return false;
    size = heapscan_plan_size(layout, 0);
    if (heapscan_plan_init(memory[1] = malloc(size), size, layout, 0, &plan, cause))
        return false;
    for (size_t i = 0; i < count; i++)
        if (heapscan_plan_select(plan, fields[i].column, cause))
            return false;
    size = heapscan_scan_size(plan);
    if (heapscan_scan_init(memory[2] = malloc(size), size, plan, backend, &table->scan, cause))
        return false;
    size = heapscan_collector_size(1);
    if (heapscan_collector_init(memory[3] = malloc(size), size, &snapshot, NULL, 1, backend, &table->collector, cause))
        return false;
    size = heapscan_exporter_size(count, BATCH_BYTES);
    if (heapscan_exporter_init(memory[4] = malloc(size), size, fields, count, BATCH_BYTES, &table->exporter, cause))
        return false;
    return !heapscan_exporter_set_encoding(table->exporter, encoding, cause);
}

// Each array has an entry for each column, and must outlive the stream, as must the path. `encoding` is that of
// pg_database: 6 is UTF-8. Returns NULL, or the cause of a failure.
const char *open_table_stream(const char *path, uint32_t encoding, const heapscan_column *columns,
                              const heapscan_field *fields, const char *const *names, size_t count,
                              struct ArrowArrayStream *stream) {
    struct table *table = malloc(sizeof *table);
    if (!table)
        return "out of memory";
    *table = (struct table){.path = path, .file = fopen(path, "rb"), .names = names, .count = count, .found.end = true};
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, table};
    if (table->file && prepare(table, columns, fields, encoding))
        return NULL;
    const char *cause = table->file ? table->cause.message : "cannot open the file";
    release(stream);
    return cause;
}
