// Reads and verifies a relation's pages, through all its segments.
#include "dump.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { MIN_PAGE_SIZE = 1024, USUAL_PAGE_SIZE = 8192, USUAL_SEGMENT_SIZE = 1 << 30 };

struct table_file {
    struct storage storage;
    char *base_path;
    uint32_t last_segment; // The last that has pages.
    uint64_t end_block;
    uint64_t next_block;
    // The segment that is open. Its descriptor is -1 if it could not be.
    uint32_t segment;
    char *path;
    int descriptor;
    int open_error;
};

ssize_t read_at(int descriptor, uint64_t offset, void *buffer, size_t size) {
    size_t length = 0;
    while (length < size) {
        ssize_t more = pread(descriptor, (char *)buffer + length, size - length, (off_t)(offset + length));
        if (more < 0)
            return -1;
        if (more == 0)
            break;
        length += (size_t)more;
    }
    return (ssize_t)length;
}

ssize_t read_file_at(const char *path, uint64_t offset, void *buffer, size_t size) {
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        return -1;
    ssize_t length = read_at(descriptor, offset, buffer, size);
    int error = errno;
    close(descriptor);
    errno = error;
    return length;
}

// Pages of zeros state no size, so this asks the first page that is in use. If its answer is nonsense, the
// usual size lets the scan go on to report that page.
size_t find_page_size(const char *path) {
    static const char ZEROS[MIN_PAGE_SIZE];
    char start[MIN_PAGE_SIZE] = {0};
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        fail("cannot open %s: %s", path, strerror(errno));
    ssize_t length;
    for (uint64_t offset = 0; (length = read_at(descriptor, offset, start, sizeof start)) > 0; offset += sizeof start)
        if (memcmp(start, ZEROS, sizeof start) != 0)
            break;
    if (length < 0)
        fail("cannot read %s: %s", path, strerror(errno));
    close(descriptor);
    size_t size = heapscan_page_stated_size(start, sizeof start);
    return size ? size : USUAL_PAGE_SIZE;
}

static void open_segment(struct table_file *file, uint32_t segment) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    sprintf(file->path, segment ? "%s.%" PRIu32 : "%s", file->base_path, segment);
    file->segment = segment;
    file->descriptor = open(file->path, O_RDONLY);
    file->open_error = errno;
}

static void refuse_long_segments(const struct table_file *file) {
    int64_t most = (int64_t)file->storage.segment_blocks * (int64_t)file->storage.page_size;
    for (uint32_t segment = file->segment; segment < file->last_segment; segment++)
        if (segment_size(file->base_path, segment) > most)
            fail("segment %" PRIu32 " of %s has more than %" PRIu32 " pages; see --segment-blocks", segment,
                 file->base_path, file->storage.segment_blocks);
}

struct table_file *table_file_open(const char *path, const struct storage *storage) {
    struct table_file *file = allocate(sizeof *file);
    file->storage = *storage;
    if (!storage->segment_blocks)
        file->storage.segment_blocks = (uint32_t)(USUAL_SEGMENT_SIZE / storage->page_size);
    file->base_path = copy_of(path);
    file->path = allocate(strlen(path) + sizeof ".4294967295");
    file->descriptor = -1;
    open_segment(file, cut_segment_number(file->base_path));
    // A device has a size too, which only a seek shows.
    int64_t size = file->descriptor < 0 ? -1 : lseek(file->descriptor, 0, SEEK_END);
    if (size < 0)
        fail("cannot open %s: %s", path, strerror(errno));
    uint32_t segment_blocks = file->storage.segment_blocks;
    file->last_segment = find_last_segment(file->base_path, file->segment, segment_blocks);
    if (file->last_segment != file->segment)
        size = segment_size(file->base_path, file->last_segment);
    uint64_t last_pages = ((uint64_t)size + storage->page_size - 1) / storage->page_size;
    file->next_block = (uint64_t)file->segment * segment_blocks;
    file->end_block = (uint64_t)file->last_segment * segment_blocks + last_pages;
    refuse_long_segments(file);
    return file;
}

void table_file_close(struct table_file *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
}

uint64_t table_file_end_block(const struct table_file *file) {
    return file->end_block;
}

const char *table_file_base_path(const struct table_file *file) {
    return file->base_path;
}

uint32_t table_file_segment_blocks(const struct table_file *file) {
    return file->storage.segment_blocks;
}

// Reads from the segment that has this block. A failure is -1, with its cause in errno.
static ssize_t read_blocks(struct table_file *file, uint64_t block, void *buffer, size_t size) {
    uint64_t segment = block / file->storage.segment_blocks;
    if (segment > file->last_segment)
        segment = file->last_segment; // A server that was built with larger segments has just the one.
    if (segment != file->segment)
        open_segment(file, (uint32_t)segment);
    uint64_t within = block - segment * file->storage.segment_blocks;
    errno = file->open_error;
    return file->descriptor < 0 ? -1 : read_at(file->descriptor, within * file->storage.page_size, buffer, size);
}

bool table_file_read_again(struct table_file *file, uint32_t block, void *page) {
    return read_blocks(file, block, page, file->storage.page_size) == (ssize_t)file->storage.page_size;
}

// If the page cannot be used, this writes why to the span.
static bool is_sound(const struct storage *storage, const void *page, uint32_t block, struct span *span) {
    size_t size = storage->page_size;
    heapscan_error error;
    heapscan_status status = heapscan_page_from_file(page, size, block, storage->checksums, &error);
    if (status == HEAPSCAN_CHECKSUM_MISMATCH) {
        strcpy(span->problem, "checksum mismatch; --no-checksums reads the page anyway");
    } else if (status != HEAPSCAN_OK) {
        heapscan_page_info info;
        bool has_header = heapscan_page_inspect(page, size, &info, NULL) == HEAPSCAN_OK;
        snprintf(span->problem, sizeof span->problem, "%s%s", has_header ? "" : "damaged: ", error.message);
    }
    return status == HEAPSCAN_OK;
}

// Describes a read that gave no whole page, and gives the block to go on with.
static uint64_t explain_gap(const struct table_file *file, struct span *span, ssize_t length) {
    if (length < 0 && file->descriptor >= 0) {
        snprintf(span->problem, sizeof span->problem, "cannot read %s: %s", file->path, strerror(errno));
        return file->next_block + 1;
    }
    if (length < 0)
        snprintf(span->problem, sizeof span->problem, "the segment %s is missing: %s", file->path, strerror(errno));
    else
        snprintf(span->problem, sizeof span->problem, "truncated: %s has only %zd of the page's %zu bytes", file->path,
                 length, file->storage.page_size);
    bool is_last = file->segment == file->last_segment;
    return is_last ? file->end_block : ((uint64_t)file->segment + 1) * file->storage.segment_blocks;
}

bool table_file_read(struct table_file *file, struct span *span) {
    size_t size = file->storage.page_size;
    if (file->next_block >= file->end_block)
        return false;
    *span = (struct span){.bytes = span->bytes, .page_size = size, .first_block = (uint32_t)file->next_block};
    ssize_t length = read_blocks(file, file->next_block, span->bytes, SPAN_SIZE);
    if (length < 0) // One bad sector should not cost its neighbours.
        length = read_blocks(file, file->next_block, span->bytes, size);
    if (length < (ssize_t)size)
        file->next_block = explain_gap(file, span, length);
    for (const char *page = span->bytes; length >= (ssize_t)size; page += size, length -= (ssize_t)size) {
        if (!is_sound(&file->storage, page, (uint32_t)file->next_block++, span))
            break;
        span->sound_pages++;
    }
    span->last_lost_block = (uint32_t)(file->next_block - 1);
    return true;
}
