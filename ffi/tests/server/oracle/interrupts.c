/* An interrupt that is pending when one long call on the extension's bitmap starts. No signal could be timed so. */
#include "oracle.h"

#include "index/tid_set.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#define PAGES 5000

static void add_block(TidSet *set, BlockNumber block) {
    ItemPointerData tid;

    ItemPointerSet(&tid, block, FirstOffsetNumber);
    tid_set_add(set, &tid, 1, sizeof(tid), false);
}

/* Full, and out of order. */
static TidSet filled_set(void) {
    TidSet set = {0};

    tid_set_clear(&set, PAGES);
    for (BlockNumber block = PAGES; block > 0; block--)
        add_block(&set, block);
    return set;
}

/* Returns whether the call has served the interrupt, and gone on to the right result. */
PG_FUNCTION_INFO_V1(interrupt_bitmap);
Datum interrupt_bitmap(PG_FUNCTION_ARGS) {
    const char *call = text_to_cstring(PG_GETARG_TEXT_PP(0));
    TidSet set = filled_set(), other = filled_set();
    heapscan_bitmap_page page;
    uint64_t cursor = 0;
    int count = 0;

    QueryCancelPending = PG_GETARG_BOOL(1);
    InterruptPending = true;
    if (strcmp(call, "add") == 0)
        add_block(&set, 1);
    else if (strcmp(call, "union") == 0)
        tid_set_add_all(&set, &other);
    else if (strcmp(call, "intersect") == 0)
        tid_set_keep_common(&set, &other);
    else
        tid_set_next(&set, &(uint64_t){0}, &page);

    bool was_served = !InterruptPending;

    /* Otherwise the server would cancel the statement later, as if the call had. */
    QueryCancelPending = false;
    while (tid_set_next(&set, &cursor, &page))
        count++;
    PG_RETURN_BOOL(was_served && count == PAGES);
}
