/* Telling the operating system how a large block of memory is used. */
#ifndef HEAPSCAN_GLUE_LARGE_BLOCKS_H
#define HEAPSCAN_GLUE_LARGE_BLOCKS_H

#include "glue/server.h"

#include <sys/mman.h>
#include <unistd.h>

/* A large table is read at random. With small pages, most of that time would go to faults and address translation. */
static inline void ask_for_huge_pages(void *block pg_attribute_unused(), Size size pg_attribute_unused()) {
#ifdef MADV_HUGEPAGE
    uintptr_t start = TYPEALIGN_DOWN(getpagesize(), block);

    if (size >= 8 * 1024 * 1024)
        (void)madvise((void *)start, (uintptr_t)block + size - start, MADV_HUGEPAGE);
#endif
}

/* Gives back the whole pages in a part of a block that will not be read again. */
static inline void discard_pages(void *part, Size size) {
    uintptr_t start = TYPEALIGN(getpagesize(), part);
    uintptr_t end = TYPEALIGN_DOWN(getpagesize(), (uintptr_t)part + size);

    if (start < end)
        (void)madvise((void *)start, end - start, MADV_DONTNEED);
}

#endif
