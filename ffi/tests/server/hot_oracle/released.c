/* The released mode beside what the server did. */
#include "hot_oracle.h"

#include "access/sysattr.h"
#include "utils/datum.h"

static bool same_by(bool (*equal)(Datum, Datum, bool, int), TupleDesc descriptor, int column, HeapTuple old,
                    HeapTuple new) {
    Form_pg_attribute attribute = TupleDescAttr(descriptor, column);
    bool old_null, new_null;
    Datum before = heap_getattr(old, column + 1, descriptor, &old_null);
    Datum after = heap_getattr(new, column + 1, descriptor, &new_null);

    return old_null || new_null ? old_null == new_null : equal(before, after, attribute->attbyval, attribute->attlen);
}

bool same_as_stored(TupleDesc descriptor, int column, HeapTuple old, HeapTuple new) {
    return same_by(datumIsEqual, descriptor, column, old, new);
}

bool same_image(TupleDesc descriptor, int column, HeapTuple old, HeapTuple new) {
    return same_by(datum_image_eq, descriptor, column, old, new);
}

static Bitmapset *indexed_columns(Relation relation) {
#if PG_VERSION_NUM >= 160000
    return bms_union(RelationGetIndexAttrBitmap(relation, INDEX_ATTR_BITMAP_HOT_BLOCKING),
                     RelationGetIndexAttrBitmap(relation, INDEX_ATTR_BITMAP_SUMMARIZED));
#else
    return RelationGetIndexAttrBitmap(relation, INDEX_ATTR_BITMAP_ALL);
#endif
}

void check_lock_and_identity(const heapscan_decision *decision, const Outcome *outcome) {
    EXPECT(outcome->lock == (decision->key_changed ? LockTupleExclusive : LockTupleNoKeyExclusive));
    EXPECT(outcome->logged_old_identity == decision->logs_old_identity);
}

void check_released(const Table *table, HeapTuple old, HeapTuple new, const Outcome *outcome) {
    TupleDesc descriptor = RelationGetDescr(table->relation);
    Bitmapset *indexed = indexed_columns(table->relation);
    const heapscan_decision *decision;
    int entries = 0;

    start_decision(table, 0, old, new, &decision);
    EXPECT(decision->question.kind == HEAPSCAN_QUESTION_NONE);
    for (int column = 0; column < descriptor->natts; column++) {
        if (!bms_is_member(column + 1 - FirstLowInvalidHeapAttributeNumber, indexed))
            EXPECT(decision->columns[column] == HEAPSCAN_CHANGE_NOT_COMPARED);
        else if (same_as_stored(descriptor, column, old, new))
            EXPECT(decision->columns[column] == HEAPSCAN_CHANGE_UNCHANGED);
        else
            EXPECT(decision->columns[column] == HEAPSCAN_CHANGE_CHANGED);
    }
    EXPECT(outcome->counted_as_hot == (decision->can_be_hot && outcome->same_page));
    check_lock_and_identity(decision, outcome);
    for (int i = 0; i < table->index_count; i++)
        entries += decision->needs_entry[i];
    EXPECT(outcome->counted_as_hot ? outcome->feeds_indexes == (entries > 0)
                                   : decision->can_be_hot || entries == table->index_count);

    met(!outcome->same_page ? "other page" : !decision->can_be_hot ? "not hot" : entries ? "summarized" : "hot");
    met(decision->key_changed ? "key changed" : "key kept");
    if (decision->logs_old_identity)
        met(table->relation->rd_rel->relreplident == REPLICA_IDENTITY_FULL ? "full identity"
            : decision->key_changed                                        ? "identity changed"
                                                                           : "identity out of line");
    if (HeapTupleHeaderGetNatts(old->t_data) < descriptor->natts)
        met("missing columns");
}
