// Reads a table page by page, through its segments FILE, FILE.1, FILE.2 and so on.
#include "demo.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CHECKSUM_OFFSET = 8, SIZE_OFFSET = 18, MIN_PAGE_SIZE = 1024, USUAL_PAGE_SIZE = 8192, MAX_PAGE_SIZE = 32768 };
#define USUAL_SEGMENT_SIZE (1 << 30)

static uint16_t header_field(const void *page, size_t offset) {
    uint16_t field;
    memcpy(&field, (const char *)page + offset, sizeof field);
    return field;
}

// A computed checksum is never zero.
bool has_checksum(const struct page *page) {
    return header_field(page->bytes, CHECKSUM_OFFSET) != 0;
}

static size_t read_bytes(const struct table_file *file, void *bytes, size_t size) {
    size_t length = fread(bytes, 1, size, file->stream);
    if (ferror(file->stream))
        fail("cannot read %s: %s", file->path, strerror(errno));
    return length;
}

// Pages of zeros state no size, so this asks the first page that is in use. If its answer is nonsense, the
// usual size lets the scan go on to report that page.
static size_t find_page_size(const struct table_file *file) {
    static const char ZEROS[MIN_PAGE_SIZE];
    char start[MIN_PAGE_SIZE] = {0};
    while (read_bytes(file, start, sizeof start) > 0 && memcmp(start, ZEROS, sizeof start) == 0)
        continue;
    if (fseek(file->stream, 0, SEEK_SET) != 0)
        fail("cannot rewind %s: %s", file->path, strerror(errno));
    size_t size = header_field(start, SIZE_OFFSET) & 0xFF00; // The low byte is the layout's version.
    return size >= MIN_PAGE_SIZE && size <= MAX_PAGE_SIZE && (size & (size - 1)) == 0 ? size : USUAL_PAGE_SIZE;
}

// Cuts the number off a name like 16384.2, and gives it. Any other name is that of a first segment.
static uint32_t cut_segment_number(char *path) {
    char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char *dot = name + strspn(name, "0123456789");
    if (dot == name || *dot != '.' || !is_digits(dot + 1))
        return 0;
    *dot = '\0';
    return (uint32_t)strtoul(dot + 1, NULL, 10);
}

struct table_file table_file_open(const char *path, uint32_t segment_blocks) {
    struct table_file file = {.base_path = copy_of(path), .path = allocate(strlen(path) + sizeof ".4294967295")};
    file.stream = fopen(strcpy(file.path, path), "rb");
    if (!file.stream)
        fail("cannot open %s: %s", path, strerror(errno));
    file.page_size = find_page_size(&file);
    file.segment = cut_segment_number(file.base_path);
    file.segment_blocks = segment_blocks ? segment_blocks : (uint32_t)(USUAL_SEGMENT_SIZE / file.page_size);
    file.next_block = file.segment * file.segment_blocks;
    return file;
}

static bool open_next_segment(struct table_file *file) {
    fclose(file->stream);
    sprintf(file->path, "%s.%" PRIu32, file->base_path, ++file->segment);
    file->stream = fopen(file->path, "rb");
    if (!file->stream && errno != ENOENT)
        fail("cannot open %s: %s", file->path, strerror(errno));
    return file->stream != NULL;
}

// Gives false after the last page. A short page is the caller's to report, once those before it are printed.
bool table_file_read(struct table_file *file, struct page *page) {
    page->block = file->next_block;
    while ((page->length = read_bytes(file, page->bytes, file->page_size)) == 0)
        if (!open_next_segment(file)) // VACUUM leaves empty segments behind when it shortens a table.
            return false;
    uint64_t first_block = (uint64_t)file->segment * file->segment_blocks;
    if (page->block < first_block)
        page->length = 0; // An earlier segment ended too soon.
    else if (page->block > first_block && ftello(file->stream) <= (off_t)file->page_size)
        fail("the segment before %s has more than %" PRIu32 " pages; see --segment-blocks", file->path,
             file->segment_blocks);
    file->next_block++;
    return true;
}
