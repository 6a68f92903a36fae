/* The collector against HeapTupleSatisfiesVisibility, and its hints against those that the server sets. */
#include "oracle.h"

#include "utils/builtins.h"
#include "utils/snapmgr.h"

/* Three collectors for each backend. */
typedef struct Contender {
    heapscan_collector *plain, *serializable, *ignorant;
    const heapscan_visibility *found, *found_serializable, *found_ignorant;
    Asked asked, asked_serializable;
} Contender;

static uint16 infomask_of(Page page, OffsetNumber line) {
    return ((HeapTupleHeader)PageGetItem(page, PageGetItemId(page, line)))->t_infomask;
}

static void compare(const Pages *pages, Page before, const heapscan_rows *expected, const Contender *contender) {
    const heapscan_visibility *found = contender->found, *ignorant = contender->found_ignorant;
    uint16 offsets[MaxHeapTuplesPerPage];
    int tuples = 0, visible = 0;

    CALL(heapscan_visibility_offsets, found, offsets, lengthof(offsets));
    EXPECT(memcmp(found, contender->found_serializable, sizeof(*found)) == 0, pages, 0);
    for (OffsetNumber line = FirstOffsetNumber; line <= PageGetMaxOffsetNumber(before); line++) {
        bool seen = has_line(expected, line);

        EXPECT(has_line(&found->visible, line) == seen && !has_line(&found->undecided, line), pages, line);
        EXPECT(has_line(&ignorant->visible, line) == (seen && !has_line(&ignorant->undecided, line)), pages, line);
        if (!ItemIdIsNormal(PageGetItemId(before, line)))
            continue;
        tuples++;
        EXPECT(!seen || offsets[visible++] == line, pages, line);
        EXPECT(contender->asked_serializable.verdicts[line] ==
                   (seen ? HEAPSCAN_VERDICT_VISIBLE : HEAPSCAN_VERDICT_INVISIBLE),
               pages, line);

        uint16 reported = (has_line(&found->hint_xmin_committed, line) ? HEAP_XMIN_COMMITTED : 0) |
                          (has_line(&found->hint_xmin_invalid, line) ? HEAP_XMIN_INVALID : 0) |
                          (has_line(&found->hint_xmax_committed, line) ? HEAP_XMAX_COMMITTED : 0) |
                          (has_line(&found->hint_xmax_invalid, line) ? HEAP_XMAX_INVALID : 0);
        uint16 set = infomask_of(pages->page, line) ^ infomask_of(before, line);

        /* The server holds back the hint for a commit that is not flushed yet. */
        EXPECT((set & ~reported) == 0, pages, line);
        EXPECT((reported & ~set & (HEAP_XMIN_INVALID | HEAP_XMAX_INVALID)) == 0, pages, line);
    }
    EXPECT((int)found->visible_count == visible && contender->asked_serializable.checked == tuples, pages, 0);
}

PG_FUNCTION_INFO_V1(check_visibility);
Datum check_visibility(PG_FUNCTION_ARGS) {
    heapscan_backend backends[BACKEND_LIMIT];
    int backend_count = list_backends(backends), visible = 0, hints = 0, undecided = 0, all_visible = 0;
    Contender *contenders = palloc0(backend_count * sizeof(Contender));

    for (int i = 0; i < backend_count; i++) {
        contenders[i].plain = make_collector(backends[i], &contenders[i].asked);
        contenders[i].serializable = make_collector(backends[i], &contenders[i].asked_serializable);
        contenders[i].ignorant = make_collector(backends[i], NULL);
    }
    for (Pages pages = open_pages(PG_GETARG_OID(0)); next_page(&pages);) {
        PGAlignedBlock before;

        /* The library goes first: the server's routine sets hints, which would hide the slower paths. */
        memcpy(before.data, pages.page, BLCKSZ);
        for (Contender *each = contenders; each < contenders + backend_count; each++) {
            each->asked_serializable.checked = 0;
            CALL(heapscan_collector_collect, each->plain, pages.page, BLCKSZ, &each->found);
            CALL(heapscan_collector_collect_serializable, each->serializable, pages.page, BLCKSZ,
                 &each->found_serializable);
            CALL(heapscan_collector_collect, each->ignorant, pages.page, BLCKSZ, &each->found_ignorant);
        }
        EXPECT(memcmp(before.data, pages.page, BLCKSZ) == 0, &pages, 0);

        heapscan_rows expected = visible_rows(&pages);

        for (int i = 0; i < backend_count; i++)
            compare(&pages, before.data, &expected, &contenders[i]);
        visible += contenders->found->visible_count;
        hints += contenders->found->hint_count;
        undecided += contenders->found_ignorant->undecided_count;
        all_visible += PageIsAllVisible(pages.page) ? 1 : 0;
    }

    const Asked *asked = &contenders->asked;

    RETURN_JSON("{\"visible\":%d,\"hints\":%d,\"undecided\":%d,\"all_visible\":%d,\"current\":%d,\"commit\":%d,"
                "\"top_level\":%d,\"multixact\":%d,\"combo\":%d,\"recovery\":%d,\"%s\":1}",
                visible, hints, undecided, all_visible, asked->current, asked->commit, asked->top_level,
                asked->multixact, asked->combo, GetActiveSnapshot()->takenDuringRecovery,
                heapscan_backend_name(backends[backend_count - 1]));
}
