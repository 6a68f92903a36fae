// Finds the segments of a relation: FILE, FILE.1, FILE.2 and so on.
#include "dump.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// A name such as 16384.2.
struct later_segment {
    unsigned long long file_number, segment;
};

// Cuts the number off a name like 16384.2, and gives it. Any other name is that of a first segment.
uint32_t cut_segment_number(char *path) {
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

// Gives -1 if there is no such file.
int64_t segment_size(const char *base_path, uint32_t segment) {
    const char *path = segment ? format_text("%s.%" PRIu32, base_path, segment) : base_path;
    struct stat status;
    if (stat(path, &status) == 0)
        return status.st_size;
    if (errno != ENOENT)
        fail("cannot open %s: %s", path, strerror(errno));
    return -1;
}

// The last folder is remembered, as a table's partitions mostly share it. One that cannot be listed counts as empty.
static const struct list *later_segments_in(const char *path) {
    static struct buffer listed_path;
    static struct list segments;
    if (listed_path.bytes && strcmp(listed_path.bytes, path) == 0)
        return &segments;
    strcpy(buffer_reserve(&listed_path, strlen(path) + 1), path);
    segments.count = 0;
    DIR *folder = opendir(path);
    if (!folder)
        return &segments;
    for (struct dirent *entry; (entry = readdir(folder));) {
        char *dot;
        unsigned long long file_number = strtoull(entry->d_name, &dot, 10);
        if (*dot == '.' && is_digits(dot + 1))
            *(struct later_segment *)list_add(&segments, sizeof(struct later_segment)) =
                (struct later_segment){file_number, strtoull(dot + 1, NULL, 10)};
    }
    closedir(folder);
    return &segments;
}

// The last segment that has pages, or else `first`. VACUUM leaves empty ones behind when it shortens a table.
uint32_t find_last_segment(const char *base_path, uint32_t first, uint32_t segment_blocks) {
    uint32_t last = first;
    int64_t size;
    for (uint32_t segment = first + 1; (size = segment_size(base_path, segment)) >= 0; segment++)
        last = size > 0 ? segment : last;

    // Only the folder shows segments behind a missing one. Beside a file that was renamed, orders.2024 is none.
    const char *name = basename(copy_of(base_path));
    if (!is_digits(name))
        return last;
    const struct list *list = later_segments_in(dirname(copy_of(base_path)));
    const struct later_segment *found = list->buffer.bytes;
    for (size_t i = 0; i < list->count; i++) {
        // A copy such as 16384.20240131 lies past the last block that a table can have.
        bool is_later = found[i].segment > last && found[i].segment <= UINT32_MAX / segment_blocks;
        if (is_later && found[i].file_number == strtoull(name, NULL, 10) &&
            segment_size(base_path, (uint32_t)found[i].segment) > 0)
            last = (uint32_t)found[i].segment;
    }
    return last;
}
