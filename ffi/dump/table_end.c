// What to do about the library's signs that a table has lost its last pages.
#include "dump.h"

#include <errno.h>
#include <inttypes.h>

static int64_t read_beside(void *file, const char *suffix, uint64_t offset, void *buffer, size_t size) {
    ssize_t length = read_file_at(format_text("%s%s", table_file_base_path(file), suffix), offset, buffer, size);
    if (length < 0)
        return errno == ENOENT ? HEAPSCAN_FILE_ABSENT : HEAPSCAN_FILE_FAILED;
    return length;
}

static heapscan_loss find_loss(const struct table *table, struct table_file *file) {
    heapscan_table_end end = {.blocks = (uint32_t)table_file_end_block(file),
                              .known_blocks = table->known_blocks,
                              .segment_blocks = table_file_segment_blocks(file)};
    size_t size = table->storage.page_size;
    heapscan_loss loss;
    if (heapscan_table_find_loss(&end, read_beside, file, allocate(size), size, &loss, &cause) == HEAPSCAN_OK)
        return loss;
    doubt("cannot tell whether %s is cut short: %s", table->path, cause.message);
    return HEAPSCAN_LOSS_NONE;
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
    const char *end = format_text("the table ends after %" PRIu64 " pages", table_file_end_block(file));
    const char *statistics = format_text("%s, and its statistics say %" PRIu32, end, table->known_blocks);
    const char *boundary = format_text("%s, just where a segment does, which is seldom chance", end);
    switch (find_loss(table, file)) {
    case HEAPSCAN_LOSS_MAPPED:
        return refuse_end(table, arguments, format_text("%s, and its visibility map has more", end));
    case HEAPSCAN_LOSS_SEGMENT:
        return refuse_end(table, arguments, statistics);
    case HEAPSCAN_LOSS_STATISTICS:
        doubt("%s may be cut short: %s", table->path, statistics);
        return 0;
    case HEAPSCAN_LOSS_BOUNDARY:
        if (table->query.has_names)
            return refuse_end(table, arguments, boundary);
        doubt("a further segment of %s may be missing: %s", table->path, boundary);
        return 0;
    default:
        return 0;
    }
}
