/* The search of HOT chains against heap_hot_search_buffer, from every line and from one past the last. */
#include "oracle.h"

#include "access/heapam.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

static OffsetNumber servers_member(const Pages *pages, OffsetNumber root, bool *all_dead) {
    ItemPointerData tid;
    HeapTupleData tuple;

    ItemPointerSet(&tid, pages->block, root);
    if (!heap_hot_search_buffer(&tid, pages->relation, pages->buffer, GetActiveSnapshot(), &tuple, all_dead, true))
        return InvalidOffsetNumber;
    return ItemPointerGetOffsetNumber(&tid);
}

/* The oldest transaction that the server would not count as finished for all snapshots, found by bisection. */
static TransactionId find_horizon(Relation relation) {
    TransactionId removable = FrozenTransactionId, kept = ReadNextTransactionId();

    while (kept - removable > 1) {
        TransactionId middle = removable + (kept - removable) / 2;

        *(GlobalVisCheckRemovableXid(relation, middle) ? &removable : &kept) = middle;
    }
    return kept;
}

PG_FUNCTION_INFO_V1(check_chains);
Datum check_chains(PG_FUNCTION_ARGS) {
    heapscan_backend backends[BACKEND_LIMIT];
    heapscan_collector *knowing[BACKEND_LIMIT], *ignorant = make_collector(HEAPSCAN_BACKEND_AUTO, NULL);
    int backend_count = list_backends(backends), followed = 0, redirected = 0, undecided = 0, all_visible = 0;
    int dead = 0, unseen = 0;
    Asked *asked = palloc0(sizeof(Asked));

    for (int i = 0; i < backend_count; i++)
        knowing[i] = make_collector(backends[i], asked);
    for (Pages pages = open_pages(PG_GETARG_OID(0)); next_page(&pages);) {
        heapscan_bitmap_page entry = {0};
        heapscan_rows expected = {{0}};
        OffsetNumber ordered[MaxHeapTuplesPerPage], members[MaxHeapTuplesPerPage];
        uint32 member_count = 0;
        TransactionId horizon = find_horizon(pages.relation);
        PGAlignedBlock before;

        /* The library gets a copy without the hints that the server is about to set. */
        memcpy(before.data, pages.page, BLCKSZ);
        for (OffsetNumber root = FirstOffsetNumber; root <= PageGetMaxOffsetNumber(pages.page) + 1; root++) {
            bool all_dead, found_dead;
            OffsetNumber line = servers_member(&pages, root, &all_dead);
            heapscan_member member, checked, guessed;

            CALL(heapscan_collector_fetch, knowing[0], before.data, BLCKSZ, root, &member);
            CALL(heapscan_collector_fetch_serializable, knowing[0], before.data, BLCKSZ, root, &checked);
            CALL(heapscan_collector_fetch, ignorant, before.data, BLCKSZ, root, &guessed);
            EXPECT(member.line == line && member.verdict != HEAPSCAN_VERDICT_UNDECIDED, &pages, root);
            EXPECT(checked.line == line && (!line || asked->verdicts[line] == HEAPSCAN_VERDICT_VISIBLE), &pages, root);
            EXPECT(guessed.line == line || guessed.verdict == HEAPSCAN_VERDICT_UNDECIDED, &pages, root);
            CALL(heapscan_chain_is_all_dead, pages.page, BLCKSZ, root, horizon, &found_dead);
            EXPECT(line || found_dead == all_dead, &pages, root);
            if (!line && root <= PageGetMaxOffsetNumber(pages.page) && ItemIdIsNormal(PageGetItemId(pages.page, root)))
                *(all_dead ? &dead : &unseen) += 1;
            undecided += guessed.verdict == HEAPSCAN_VERDICT_UNDECIDED;
            if (line && line != root)
                *(ItemIdIsRedirected(PageGetItemId(pages.page, root)) ? &redirected : &followed) += 1;
            if ((root + pages.block) % 4 == 0)
                continue;
            add_line(&entry.roots, root);
            if (!line)
                continue;
            add_line(&expected, line);
            ordered[member_count++] = line;
        }
        for (int i = 0; i < backend_count; i++) {
            const heapscan_visibility *found;

            CALL(heapscan_collector_collect_bitmap, knowing[i], before.data, BLCKSZ, &entry, &found);
            EXPECT(memcmp(&found->visible, &expected, sizeof(expected)) == 0, &pages, 0);
            CALL(heapscan_collector_collect_bitmap_serializable, knowing[i], before.data, BLCKSZ, &entry, &found);
            EXPECT(memcmp(&found->visible, &expected, sizeof(expected)) == 0, &pages, 0);
        }

        heapscan_listed listed;

        CALL(heapscan_collector_list_members, knowing[0], before.data, BLCKSZ, &entry.roots, members, lengthof(members),
             &listed);
        EXPECT(listed.count == member_count && listed.undecided == 0, &pages, 0);
        EXPECT(memcmp(members, ordered, member_count * sizeof(OffsetNumber)) == 0, &pages, 0);
        all_visible += PageIsAllVisible(pages.page) ? 1 : 0;
    }
    RETURN_JSON("{\"followed\":%d,\"redirected\":%d,\"undecided\":%d,\"all_visible\":%d,\"multixact\":%d,"
                "\"dead\":%d,\"unseen\":%d}",
                followed, redirected, undecided, all_visible, asked->multixact, dead, unseen);
}
