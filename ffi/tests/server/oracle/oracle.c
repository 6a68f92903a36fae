#include "oracle.h"

#include "access/heapam.h"
#include "access/table.h"
#include "utils/snapmgr.h"

PG_MODULE_MAGIC;

int list_backends(heapscan_backend backends[BACKEND_LIMIT]) {
    int count = 0;

    backends[count++] = HEAPSCAN_BACKEND_PORTABLE;
    if (heapscan_backend_detect() != HEAPSCAN_BACKEND_PORTABLE)
        backends[count++] = heapscan_backend_detect();
    return count;
}

Pages open_pages(Oid table) {
    return (Pages){.relation = table_open(table, AccessShareLock), .block = InvalidBlockNumber};
}

bool next_page(Pages *pages) {
    if (BufferIsValid(pages->buffer))
        UnlockReleaseBuffer(pages->buffer);
    if (++pages->block == RelationGetNumberOfBlocks(pages->relation)) {
        table_close(pages->relation, AccessShareLock);
        return false;
    }
    pages->buffer = ReadBuffer(pages->relation, pages->block);
    LockBuffer(pages->buffer, BUFFER_LOCK_SHARE);
    pages->page = BufferGetPage(pages->buffer);
    return true;
}

heapscan_rows visible_rows(const Pages *pages) {
    Snapshot snapshot = GetActiveSnapshot();
    bool all_visible = PageIsAllVisible(pages->page) && !snapshot->takenDuringRecovery;
    heapscan_rows rows = {{0}};

    for (OffsetNumber line = FirstOffsetNumber; line <= PageGetMaxOffsetNumber(pages->page); line++) {
        HeapTupleData tuple;

        if (!ItemIdIsNormal(PageGetItemId(pages->page, line)))
            continue;
        glue_tuple(&tuple, pages->relation, pages->page, pages->block, line);
        if (all_visible || HeapTupleSatisfiesVisibility(&tuple, snapshot, pages->buffer))
            add_line(&rows, line);
    }
    return rows;
}
