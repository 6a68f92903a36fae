// Reads a relation page by page, through its segments FILE, FILE.1, FILE.2 and so on.
#include "dump.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MIN_PAGE_SIZE = 1024, USUAL_PAGE_SIZE = 8192, USUAL_SEGMENT_SIZE = 1 << 30, READ_SIZE = 128 << 10 };

struct table_file {
    struct storage storage;
    char *base_path;
    uint32_t last_segment; // The last that has pages. VACUUM leaves empty ones behind when it shortens a table.
    uint64_t end_block;
    uint64_t next_block;
    // The segment that is open. Its descriptor is -1 if it could not be.
    uint32_t segment;
    char *path;
    int descriptor;
    int open_error;
    // The pages from `next_block` on that have been read already.
    char *buffer, *ahead;
    size_t ahead_length;
    char problem[1024];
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

// Cuts the number off a name like 16384.2, and gives it. Any other name is that of a first segment.
static uint32_t cut_segment_number(char *path) {
    char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char *suffix = name + strspn(name, "0123456789");
    if (suffix == name)
        return 0;
    if (strncmp(suffix, "_fsm", 4) == 0 || strncmp(suffix, "_vm", 3) == 0)
        fail("%s is no heap but a table's %s map; its rows are in %.*s", path,
             suffix[1] == 'f' ? "free space" : "visibility", (int)(suffix - path), path);
    if (*suffix != '.' || !is_digits(suffix + 1))
        return 0;
    *suffix = '\0';
    return (uint32_t)strtoul(suffix + 1, NULL, 10);
}

static void open_segment(struct table_file *file, uint32_t segment) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    sprintf(file->path, segment ? "%s.%" PRIu32 : "%s", file->base_path, segment);
    file->segment = segment;
    file->descriptor = open(file->path, O_RDONLY);
    file->open_error = errno;
}

static void note_segment(struct table_file *file, uint32_t segment, const struct stat *status) {
    uint64_t pages = ((uint64_t)status->st_size + file->storage.page_size - 1) / file->storage.page_size;
    if (pages > 0 && segment >= file->last_segment) {
        file->last_segment = segment;
        file->end_block = (uint64_t)segment * file->storage.segment_blocks + pages;
    }
}

// Only a look at the whole folder shows that there are segments behind a missing one.
static void find_last_segment(struct table_file *file) {
    const char *name = basename(copy_of(file->base_path)), *folder_path = dirname(copy_of(file->base_path));
    size_t length = strlen(name);
    DIR *folder = opendir(folder_path);
    if (!folder)
        fail("cannot look for further segments in %s: %s", folder_path, strerror(errno));
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, name, length) != 0 || entry->d_name[length] != '.')
            continue;
        const char *number = entry->d_name + length + 1;
        unsigned long long segment = strtoull(number, NULL, 10);
        // A copy such as 16384.20240131 lies past the last block that a table can have.
        if (!is_digits(number) || *number == '0' || segment > UINT32_MAX / file->storage.segment_blocks)
            continue;
        struct stat status;
        if (fstatat(dirfd(folder), entry->d_name, &status, 0) != 0)
            fail("cannot open %s/%s: %s", folder_path, entry->d_name, strerror(errno));
        note_segment(file, (uint32_t)segment, &status);
    }
    closedir(folder);
}

struct table_file *table_file_open(const char *path, const struct storage *storage) {
    struct table_file *file = allocate(sizeof *file);
    file->storage = *storage;
    if (!storage->segment_blocks)
        file->storage.segment_blocks = (uint32_t)(USUAL_SEGMENT_SIZE / storage->page_size);
    file->base_path = copy_of(path);
    file->path = allocate(strlen(path) + sizeof ".4294967295");
    file->buffer = allocate(READ_SIZE);
    file->descriptor = -1;
    open_segment(file, cut_segment_number(file->base_path));
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        fail("cannot open %s: %s", path, strerror(errno));
    file->last_segment = file->segment;
    file->next_block = (uint64_t)file->segment * file->storage.segment_blocks;
    note_segment(file, file->segment, &status);
    find_last_segment(file);
    return file;
}

void table_file_close(struct table_file *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
}

uint64_t table_file_end_block(const struct table_file *file) {
    return file->end_block;
}

static bool is_overlong(const struct table_file *file) {
    struct stat status;
    return file->descriptor >= 0 && file->segment < file->last_segment && fstat(file->descriptor, &status) == 0 &&
           (uint64_t)status.st_size > (uint64_t)file->storage.segment_blocks * file->storage.page_size;
}

// Reads from the segment that has this block. A failure is -1, with its cause in errno.
static ssize_t read_blocks(struct table_file *file, uint64_t block, void *buffer, size_t size) {
    uint64_t segment = block / file->storage.segment_blocks;
    if (segment > file->last_segment)
        segment = file->last_segment; // A server that was built with larger segments has just the one.
    if (segment != file->segment)
        open_segment(file, (uint32_t)segment);
    uint64_t within = block - segment * file->storage.segment_blocks;
    if (within == 0 && is_overlong(file))
        fail("the segment %s has more than %" PRIu32 " pages; see --segment-blocks", file->path,
             file->storage.segment_blocks);
    errno = file->open_error;
    return file->descriptor < 0 ? -1 : read_at(file->descriptor, within * file->storage.page_size, buffer, size);
}

bool table_file_read_again(struct table_file *file, uint32_t block, void *page) {
    return read_blocks(file, block, page, file->storage.page_size) == (ssize_t)file->storage.page_size;
}

// Why a whole page cannot be used, or NULL.
static const char *fault_of(struct table_file *file, const struct page *page) {
    size_t size = file->storage.page_size;
    heapscan_page_info info = {0};
    bool has_header = heapscan_page_inspect(page->bytes, size, &info, NULL) == HEAPSCAN_OK;
    bool verifies = file->storage.checksums == CHECKSUMS_ALWAYS ||
                    (file->storage.checksums == CHECKSUMS_WHERE_STORED && has_header && info.checksum != 0);
    if (verifies && heapscan_page_verify_checksum(page->bytes, size, page->block, NULL) == HEAPSCAN_CHECKSUM_MISMATCH)
        return "checksum mismatch; --no-checksums reads the page anyway";
    heapscan_error error;
    if (heapscan_page_expect_heap(page->bytes, size, &error) == HEAPSCAN_OK)
        return NULL;
    snprintf(file->problem, sizeof file->problem, "%s%s", has_header ? "" : "damaged: ", error.message);
    return file->problem;
}

// Describes a read that gave no whole page. Where the rest of the segment is lost too, it moves past that.
static const char *explain_gap(struct table_file *file, struct page *page, ssize_t length) {
    if (length < 0 && file->descriptor >= 0) {
        snprintf(file->problem, sizeof file->problem, "cannot read %s: %s", file->path, strerror(errno));
        return file->problem;
    }
    if (length < 0)
        snprintf(file->problem, sizeof file->problem, "the segment %s is missing: %s", file->path, strerror(errno));
    else
        snprintf(file->problem, sizeof file->problem, "truncated: %s has only %zd of the page's %zu bytes", file->path,
                 length, file->storage.page_size);
    bool is_last = file->segment == file->last_segment;
    file->next_block = is_last ? file->end_block : ((uint64_t)file->segment + 1) * file->storage.segment_blocks;
    page->last_block = (uint32_t)(file->next_block - 1);
    return file->problem;
}

bool table_file_read(struct table_file *file, struct page *page) {
    size_t size = file->storage.page_size;
    if (file->next_block >= file->end_block)
        return false;
    uint32_t block = (uint32_t)file->next_block++;
    *page = (struct page){.block = block, .last_block = block};
    if (file->ahead_length < size) {
        ssize_t length = read_blocks(file, block, file->buffer, READ_SIZE);
        if (length < 0) // One bad sector should not cost its neighbours.
            length = read_blocks(file, block, file->buffer, size);
        if (length < (ssize_t)size) {
            page->problem = explain_gap(file, page, length);
            return true;
        }
        file->ahead = file->buffer;
        file->ahead_length = (size_t)length;
    }
    page->bytes = file->ahead;
    file->ahead += size;
    file->ahead_length -= size;
    page->next = file->ahead_length >= size ? file->ahead : NULL;
    page->problem = fault_of(file, page);
    return true;
}
