/*
 * Runs an UPDATE with the table's access method wrapped, to see the tuples that heap_update gets and what
 * it does with them. A trigger would not do: firing one locks the row, which hides the update's own lock.
 */
#include "hot_oracle.h"

#include "access/heapam_xlog.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xlog.h"
#include "access/xlogutils.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

PG_MODULE_MAGIC;

#if PG_VERSION_NUM >= 160000
typedef TU_UpdateIndexes IndexUpdates;
#else
typedef bool IndexUpdates;
#endif

static StringInfo cases_met;

void met(const char *name) {
    appendStringInfo(cases_met, "%s\n", name);
}

static int64 hot_updates(Relation relation) {
    Datum table = ObjectIdGetDatum(RelationGetRelid(relation));

    return DatumGetInt64(DirectFunctionCall1(pg_stat_get_xact_tuples_hot_updated, table));
}

static bool last_record_has_old_identity(void) {
    XLogReaderRoutine routine = {
        .page_read = read_local_xlog_page, .segment_open = wal_segment_open, .segment_close = wal_segment_close};
    XLogReaderState *reader = XLogReaderAllocate(wal_segment_size, NULL, &routine, NULL);
    char *problem;

    XLogFlush(XactLastRecEnd);
    XLogBeginRead(reader, ProcLastRecPtr);
    EXPECT(XLogReadRecord(reader, &problem) != NULL && XLogRecGetRmid(reader) == RM_HEAP_ID);

    int operation = XLogRecGetInfo(reader) & XLOG_HEAP_OPMASK;
    bool logged = ((xl_heap_update *)XLogRecGetData(reader))->flags & XLH_UPDATE_CONTAINS_OLD;

    EXPECT(operation == XLOG_HEAP_UPDATE || operation == XLOG_HEAP_HOT_UPDATE);
    XLogReaderFree(reader);
    return logged;
}

static HeapTuple copy_of_row(Relation relation, ItemPointer place) {
    TupleTableSlot *slot = table_slot_create(relation, NULL);

    EXPECT(table_tuple_fetch_row_version(relation, place, SnapshotAny, slot));

    HeapTuple copy = ExecCopySlotHeapTuple(slot);

    ExecDropSingleTupleTableSlot(slot);
    return copy;
}

static TM_Result checking_update(Relation relation, ItemPointer place, TupleTableSlot *slot, CommandId command,
                                 Snapshot snapshot, Snapshot crosscheck, bool wait, TM_FailureData *failure,
                                 LockTupleMode *lock, IndexUpdates *index_updates) {
    Table table = describe_table(relation);
    HeapTuple old = copy_of_row(relation, place), new = heap_copytuple(ExecFetchSlotHeapTuple(slot, true, NULL));
    const heapscan_decision *expanded = check_expanded(&table, old, new);
    int64 hot_before = hot_updates(relation);

    EXPECT(GetHeapamTableAmRoutine()->tuple_update(relation, place, slot, command, snapshot, crosscheck, wait, failure,
                                                   lock, index_updates) == TM_Ok);

    Outcome outcome = {.logged_old_identity = last_record_has_old_identity()};

    outcome.same_page = ItemPointerGetBlockNumber(&slot->tts_tid) == ItemPointerGetBlockNumber(place);
    outcome.counted_as_hot = hot_updates(relation) > hot_before;
    outcome.feeds_indexes = *index_updates != 0;
    outcome.lock = *lock;
    check_released(&table, old, new, &outcome);
    check_lock_and_identity(expanded, &outcome);
    EXPECT(expanded->can_be_hot || !outcome.counted_as_hot);
    if (expanded->can_be_hot && outcome.same_page && !outcome.counted_as_hot)
        met("hot only if expanded");
    close_indexes(&table);
    met("update");
    return TM_Ok;
}

/* Takes the table and an UPDATE of it, and returns the cases that it met, one to a line. */
PG_FUNCTION_INFO_V1(check_update);
Datum check_update(PG_FUNCTION_ARGS) {
    static TableAmRoutine wrapped;
    Relation relation = table_open(PG_GETARG_OID(0), RowExclusiveLock);

    EXPECT(RelationIsLogicallyLogged(relation));
    cases_met = makeStringInfo();
    wrapped = *relation->rd_tableam;
    wrapped.tuple_update = checking_update;
    relation->rd_tableam = &wrapped;
    PG_TRY();
    {
        SPI_connect();
        EXPECT(SPI_execute(text_to_cstring(PG_GETARG_TEXT_PP(1)), false, 0) == SPI_OK_UPDATE);
        SPI_finish();
    }
    PG_FINALLY();
    { relation->rd_tableam = GetHeapamTableAmRoutine(); }
    PG_END_TRY();
    table_close(relation, NoLock);
    PG_RETURN_TEXT_P(cstring_to_text(cases_met->data));
}
