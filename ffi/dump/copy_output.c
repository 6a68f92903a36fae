// Prints rows in the text format of COPY.
#include "demo.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// A row is gathered here first, so that a value that cannot be printed leaves no half of a row behind.
static struct {
    char *bytes;
    size_t length, capacity;
} output;

// Gives the end of the row so far, with room for this much more.
static char *reserve(size_t room) {
    if (output.capacity - output.length <= room) {
        output.capacity = 2 * (output.length + room) + 256;
        output.bytes = realloc(output.bytes, output.capacity);
        if (!output.bytes)
            fail("out of memory");
    }
    return output.bytes + output.length;
}

static void put_char(char character) {
    *reserve(1) = character;
    output.length++;
}

static void put_string(const char *text) {
    size_t length = strlen(text);
    memcpy(reserve(length), text, length);
    output.length += length;
}

static void put_escaped(const char *text, size_t length) {
    static const char ESCAPES[256] = {
        ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['\v'] = 'v', ['\\'] = '\\'};
    for (size_t i = 0; i < length; i++) {
        char escape = ESCAPES[(unsigned char)text[i]];
        if (escape)
            put_char('\\');
        put_char(escape ? escape : text[i]);
    }
}

static void put_hex(const unsigned char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        put_char("0123456789abcdef"[bytes[i] >> 4]);
        put_char("0123456789abcdef"[bytes[i] & 15]);
    }
}

static void put_uuid(const unsigned char *bytes) {
    for (int i = 0; i < 16; i += 2) {
        if (i >= 4 && i <= 10)
            put_char('-');
        put_hex(bytes + i, 2);
    }
}

static void put_numeric(const void *contents, size_t length, struct place place) {
    size_t needed = 64;
    heapscan_status status;
    do {
        size_t room = needed + 1;
        status = heapscan_numeric_print(contents, length, reserve(room), room, &needed, &cause);
    } while (status == HEAPSCAN_BUFFER_TOO_SMALL);
    check_at(place, status);
    output.length += needed;
}

static void put_varlena(heapscan_type type, heapscan_datum datum, uint32_t column, struct place place) {
    static char decompressed[MAX_DECOMPRESSED_SIZE];
    heapscan_varlena_info info;
    check_at(place, heapscan_varlena_inspect(datum, &info, &cause));
    if (!info.bytes)
        fail_at(place, "cannot print column %" PRIu32 ": it is stored out of line, in TOAST relation %" PRIu32,
                column + 1, info.toast_relation);
    const void *contents = info.bytes;
    if (info.compression != HEAPSCAN_COMPRESSION_NONE) {
        if (info.size > sizeof decompressed)
            fail_at(place, "damaged: column %" PRIu32 " claims to decompress to %zu bytes", column + 1, info.size);
        check_at(place,
                 heapscan_decompress(info.compression, info.bytes, info.length, decompressed, info.size, &cause));
        contents = decompressed;
    }
    if (type == HEAPSCAN_TYPE_NUMERIC) {
        put_numeric(contents, info.size, place);
    } else if (type == HEAPSCAN_TYPE_BYTEA) {
        put_string("\\\\x");
        put_hex(contents, info.size);
    } else if (memchr(contents, '\0', info.size)) {
        fail_at(place, "cannot print column %" PRIu32 ": it has a zero byte, so it is no text", column + 1);
    } else {
        put_escaped(contents, info.size);
    }
}

static void put_word(const struct column *column, heapscan_datum datum) {
    char text[MOMENT_TEXT_SIZE + FLOAT_TEXT_SIZE];
    union {
        heapscan_datum datum;
        float float4; // The library is for little-endian machines only.
        double float8;
    } bits = {datum};
    switch (column->type) {
    case HEAPSCAN_TYPE_BOOL:
        strcpy(text, datum ? "t" : "f");
        break;
    case HEAPSCAN_TYPE_OID:
        sprintf(text, "%" PRIu32, (uint32_t)datum);
        break;
    case HEAPSCAN_TYPE_FLOAT4:
        format_float(bits.float4, true, text);
        break;
    case HEAPSCAN_TYPE_FLOAT8:
        format_float(bits.float8, false, text);
        break;
    case HEAPSCAN_TYPE_DATE:
        format_date((int32_t)datum, text);
        break;
    case HEAPSCAN_TYPE_TIMESTAMP:
        format_timestamp((int64_t)datum, column->with_zone, text);
        break;
    default:
        sprintf(text, "%" PRId64, (int64_t)datum);
    }
    put_string(text);
}

// `vectors` has one entry for each selected column.
void print_row(const struct query *query, const heapscan_vector *vectors, unsigned row, struct place place) {
    output.length = 0;
    for (size_t i = 0; i < query->selected_count; i++) {
        const struct column *column = &query->columns[query->selected[i]];
        if (i > 0)
            put_char('\t');
        if (vectors[i].nulls >> row & 1) {
            put_string("\\N");
            continue;
        }
        heapscan_datum datum = vectors[i].datums[row];
        const void *bytes = (const void *)(uintptr_t)datum;
        if (column->stored.flags & HEAPSCAN_COLUMN_BY_VALUE)
            put_word(column, datum);
        else if (column->type == HEAPSCAN_TYPE_UUID)
            put_uuid(bytes);
        else if (column->type == HEAPSCAN_TYPE_NAME)
            put_escaped(bytes, strnlen(bytes, (size_t)column->stored.length));
        else
            put_varlena(column->type, datum, query->selected[i], place);
    }
    put_char('\n');
    if (fwrite(output.bytes, 1, output.length, stdout) != output.length)
        flush_output(); // It reports the error.
}
