// Gets values that are stored out of line. The scan calls back into this, so a failure is kept and not raised.
#include "dump.h"

#include <inttypes.h>
#include <stdlib.h>

#define NO_BLOCK UINT32_MAX

struct toast {
    const char *path;
    struct storage storage;
    struct table_file *file; // It is opened and indexed when the first value is needed.
    struct buffer runs, compressed;
    size_t run_count;
    void *page;
    uint32_t loaded_block;
    char first_damage[1200]; // Of the pages that could not be indexed. It matters only if a value misses them.
    char problem[1500];
};

struct toast *toast_open(const char *path, const struct storage *storage) {
    struct toast *toast = allocate(sizeof *toast);
    toast->path = path;
    toast->storage = *storage;
    toast->page = allocate(storage->page_size);
    toast->loaded_block = NO_BLOCK;
    return toast;
}

void toast_close(struct toast *toast) {
    if (toast->file)
        table_file_close(toast->file);
    free(toast->runs.bytes);
    free(toast->compressed.bytes);
}

// Gives why the page could not be indexed, or NULL.
static const char *index_page(struct toast *toast, const struct page *page) {
    size_t size = toast->storage.page_size, most = heapscan_page_max_lines(size), count;
    heapscan_toast_run *runs = buffer_reserve(&toast->runs, (toast->run_count + most) * sizeof *runs);
    heapscan_error error;
    if (heapscan_toast_index_page(page->bytes, size, page->block, runs + toast->run_count, most, &count, &error))
        return error.message;
    toast->run_count += count;
    return NULL;
}

static void build_index(struct toast *toast) {
    toast->file = table_file_open(toast->path, &toast->storage);
    struct read_ahead *pages = read_ahead_start(toast->file);
    for (struct page page; read_ahead_next(pages, &page);) {
        const char *problem = page.problem ? page.problem : index_page(toast, &page);
        if (problem && !*toast->first_damage)
            snprintf(toast->first_damage, sizeof toast->first_damage, "; its block %" PRIu32 ": %s", page.block,
                     problem);
    }
    check(heapscan_toast_sort(toast->runs.bytes, toast->run_count, &cause));
}

// Small values share pages, and mostly come in the table's order.
static bool read_block(void *context, uint32_t block, void *page) {
    struct toast *toast = context;
    if (toast->loaded_block != block)
        toast->loaded_block = table_file_read_again(toast->file, block, page) ? block : NO_BLOCK;
    return toast->loaded_block == block;
}

bool toast_fetch(void *context, heapscan_datum datum, void *contents, size_t size) {
    struct toast *toast = context;
    heapscan_varlena_info info;
    check(heapscan_varlena_inspect(datum, &info, &cause)); // The caller has done so too, and learnt the size.
    if (!toast->path) {
        snprintf(toast->problem, sizeof toast->problem,
                 "it is stored out of line, in the TOAST relation with OID %" PRIu32 "; name its file with --toast",
                 info.toast_relation);
        return false;
    }
    if (!toast->file)
        build_index(toast);
    size_t compressed_size = info.compression == HEAPSCAN_COMPRESSION_NONE ? 0 : info.length;
    heapscan_toast relation = {
        .runs = toast->runs.bytes,
        .run_count = toast->run_count,
        .read = read_block,
        .context = toast,
        .page = toast->page,
        .page_size = toast->storage.page_size,
        .compressed = buffer_reserve(&toast->compressed, compressed_size),
        .compressed_size = compressed_size,
    };
    heapscan_error error;
    if (heapscan_toast_fetch(&relation, datum, contents, size, &error) == HEAPSCAN_OK)
        return true;
    snprintf(toast->problem, sizeof toast->problem, "%s (value %" PRIu32 " in %s%s)", error.message, info.toast_value,
             toast->path, toast->first_damage);
    return false;
}

const char *toast_take_problem(struct toast *toast) {
    static char taken[sizeof toast->problem];
    snprintf(taken, sizeof taken, "%s", toast->problem);
    *toast->problem = '\0';
    return *taken ? taken : NULL;
}
