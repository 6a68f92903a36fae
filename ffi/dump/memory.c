// Memory. What `allocate` gives is freed together, after each partition, or lasts until the program ends.
#include "dump.h"

#include <stdarg.h>
#include <stdlib.h>

struct allocation {
    struct allocation *previous;
    max_align_t contents[];
};

static struct allocation *latest;

void *allocate(size_t size) {
    struct allocation *allocation = calloc(1, sizeof *allocation + size);
    if (!allocation)
        fail("out of memory");
    allocation->previous = latest;
    latest = allocation;
    return allocation->contents;
}

// The kernel copies faster to the start of a cache line, and the checksum's loads then straddle none.
void *allocate_pages(size_t size) {
    enum { CACHE_LINE = 64 };
    char *room = allocate(size + CACHE_LINE);
    return room + -(uintptr_t)room % CACHE_LINE;
}

struct allocation *memory_mark(void) {
    return latest;
}

void free_since(struct allocation *mark) {
    while (latest != mark) {
        struct allocation *previous = latest->previous;
        free(latest);
        latest = previous;
    }
}

char *format_text(const char *format, ...) {
    va_list values;
    va_start(values, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, values) + 1;
    va_end(values);
    char *text = allocate(size);
    va_start(values, format);
    vsnprintf(text, size, format, values);
    va_end(values);
    return text;
}

void *buffer_reserve(struct buffer *buffer, size_t size) {
    if (size > buffer->size || !buffer->bytes) {
        buffer->size = size > 2 * buffer->size ? size : 2 * buffer->size;
        buffer->bytes = realloc(buffer->bytes, buffer->size ? buffer->size : 1);
        if (!buffer->bytes)
            fail("out of memory");
    }
    return buffer->bytes;
}

void *list_add(struct list *list, size_t item_size) {
    char *items = buffer_reserve(&list->buffer, ++list->count * item_size);
    return items + (list->count - 1) * item_size;
}
