// A table that has lost its last segment, or its last pages, looks whole. This looks for other signs.
#include "dump.h"

#include <inttypes.h>
#include <string.h>

#define PAGE_HEADER_SIZE 24
#define BLOCKS_PER_MAP_BYTE 4

static bool is_zero(const unsigned char *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

// The visibility map has two bits for each block, and the server clears them before it shortens a table.
static bool is_mapped_past_end(const struct table_file *file, size_t page_size) {
    const char *path = format_text("%s_vm", table_file_base_path(file));
    uint64_t end_block = table_file_end_block(file), bytes_per_page = page_size - PAGE_HEADER_SIZE;
    uint64_t map_byte = end_block / BLOCKS_PER_MAP_BYTE;
    size_t start = PAGE_HEADER_SIZE + map_byte % bytes_per_page;
    unsigned bits_before_end = 2 * (end_block % BLOCKS_PER_MAP_BYTE);
    unsigned char *page = allocate(page_size);
    for (uint64_t number = map_byte / bytes_per_page;; number++) {
        if (read_file_at(path, number * page_size, page, page_size) != (ssize_t)page_size)
            return false;
        page[start] >>= bits_before_end;
        if (!is_zero(page + start, page_size - start))
            return true;
        start = PAGE_HEADER_SIZE;
        bits_before_end = 0;
    }
}

// A server that extends a table by many pages at once often ends on a segment's last, but leaves that one unused.
static bool ends_in_unused_page(struct table_file *file, size_t page_size) {
    unsigned char *page = allocate(page_size);
    return table_file_read_again(file, (uint32_t)table_file_end_block(file) - 1, page) && is_zero(page, page_size);
}

static uint64_t refuse_end(const struct table *table, const struct arguments *arguments, const char *sign) {
    const char *message = format_text("the last segment of %s is missing, empty or cut short: %s", table->path, sign);
    if (!arguments->force && !arguments->keep_going)
        fail("%s; --force prints the pages that there are", message);
    warn("%s", message);
    return !arguments->force;
}

uint64_t check_table_end(const struct table *table, struct table_file *file, const struct arguments *arguments) {
    if (table->is_in_use)
        return 0; // Its files need not agree with each other.
    uint64_t end_block = table_file_end_block(file);
    const char *end = format_text("the table ends after %" PRIu64 " pages", end_block);
    if (is_mapped_past_end(file, table->storage.page_size))
        return refuse_end(table, arguments, format_text("%s, and its visibility map has more", end));

    bool may_go_on = table_file_may_go_on(file);
    if (end_block < table->known_blocks) {
        const char *sign = format_text("%s, and its statistics say %" PRIu32, end, table->known_blocks);
        if (may_go_on)
            return refuse_end(table, arguments, sign);
        // They are only an estimate: they can be restored from elsewhere, and outlast some kinds of TRUNCATE.
        doubt("%s may be cut short: %s", table->path, sign);
    } else if (may_go_on && end_block != table->known_blocks && !ends_in_unused_page(file, table->storage.page_size)) {
        const char *sign = format_text("%s, just where a segment does, which is seldom chance", end);
        if (table->query.has_names)
            return refuse_end(table, arguments, sign);
        doubt("a further segment of %s may be missing: %s", table->path, sign);
    }
    return 0;
}
