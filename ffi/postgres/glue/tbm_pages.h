/* Reading the server's TID bitmap, whose interface changed in version 18. */
#ifndef HEAPSCAN_GLUE_TBM_PAGES_H
#define HEAPSCAN_GLUE_TBM_PAGES_H

#include "postgres.h"

#include "access/htup_details.h"
#include "nodes/tidbitmap.h"

typedef struct TbmPages {
    void *iterator; /* NULL once it has ended. */
    BlockNumber block;
    bool lossy, recheck;
    int count;
    const OffsetNumber *offsets;
    OffsetNumber extracted[MaxHeapTuplesPerPage];
} TbmPages;

/* For a reader that stops early. */
static inline void tbm_pages_end(TbmPages *pages) {
    if (pages->iterator == NULL)
        return;
#if PG_VERSION_NUM >= 180000
    tbm_end_private_iterate(pages->iterator);
#else
    tbm_end_iterate(pages->iterator);
#endif
    pages->iterator = NULL;
}

#if PG_VERSION_NUM >= 180000
static inline void tbm_pages_begin(TbmPages *pages, TIDBitmap *bitmap) {
    pages->iterator = tbm_begin_private_iterate(bitmap);
    pages->offsets = pages->extracted;
}

static inline bool tbm_pages_next(TbmPages *pages) {
    TBMIterateResult page;

    if (!tbm_private_iterate(pages->iterator, &page)) {
        tbm_pages_end(pages);
        return false;
    }
    pages->block = page.blockno;
    pages->lossy = page.lossy;
    pages->recheck = page.recheck;
    pages->count = page.lossy ? 0 : tbm_extract_page_tuple(&page, pages->extracted, MaxHeapTuplesPerPage);
    return true;
}
#else
static inline void tbm_pages_begin(TbmPages *pages, TIDBitmap *bitmap) {
    pages->iterator = tbm_begin_iterate(bitmap);
}

static inline bool tbm_pages_next(TbmPages *pages) {
    TBMIterateResult *page = tbm_iterate(pages->iterator);

    if (page == NULL) {
        tbm_pages_end(pages);
        return false;
    }
    pages->block = page->blockno;
    pages->lossy = page->ntuples < 0;
    pages->recheck = page->recheck;
    pages->count = Max(page->ntuples, 0);
    pages->offsets = page->offsets;
    return true;
}
#endif

#endif
