/*
 * The expanded mode. The server forms every index's entry for both rows, without any shortcut. That answers
 * the questions and says what the decision must be. Each question is also checked for being necessary.
 */
#include "hot_oracle.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/hash.h"
#include "access/sysattr.h"
#include "catalog/index.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

typedef struct Entry {
    bool exists;
    Datum datums[INDEX_MAX_KEYS];
    bool nulls[INDEX_MAX_KEYS];
} Entry;

typedef struct Entries {
    Relation index;
    IndexInfo *info;
    Entry old, new;
} Entries;

typedef struct Update {
    const Table *table;
    TupleDesc descriptor;
    HeapTuple old, new;
    heapscan_change *changes;
    Entries *entries;
} Update;

static Entry form_entry(IndexInfo *info, TupleDesc descriptor, HeapTuple tuple, EState *state) {
    TupleTableSlot *slot = ExecInitExtraTupleSlot(state, descriptor, &TTSOpsHeapTuple);
    ExprContext *context = GetPerTupleExprContext(state);
    Entry entry = {0};

    context->ecxt_scantuple = ExecStoreHeapTuple(tuple, slot, false);
    entry.exists = ExecQual(ExecPrepareQual(info->ii_Predicate, state), context);
    /* Prepared afresh, because an expression may keep its result in its own state. */
    info->ii_ExpressionsState = NIL;
    if (entry.exists)
        FormIndexDatum(info, slot, state, entry.datums, entry.nulls);
    return entry;
}

static bool is_expression(const Entries *entries, int key) {
    return entries->info->ii_IndexAttrNumbers[key] == 0;
}

static uint32 hash_of(const Entries *entries, const Entry *entry) {
    FmgrInfo *hash = index_getprocinfo(entries->index, 1, HASHSTANDARD_PROC);

    return DatumGetUInt32(FunctionCall1Coll(hash, entries->index->rd_indcollation[0], entry->datums[0]));
}

static bool same_datums(const Update *update, const Entries *entries, int key) {
    int16 length;
    bool by_value;
    Oid type;

    if (entries->old.nulls[key] || entries->new.nulls[key])
        return entries->old.nulls[key] == entries->new.nulls[key];
    if (is_expression(entries, key)) {
        int position = 0;

        for (int before = 0; before < key; before++)
            position += is_expression(entries, before);
        type = exprType(list_nth(entries->info->ii_Expressions, position));
    } else if (entries->index->rd_rel->relam == HASH_AM_OID) {
        return hash_of(entries, &entries->old) == hash_of(entries, &entries->new);
    } else {
        type = TupleDescAttr(update->descriptor, entries->info->ii_IndexAttrNumbers[key] - 1)->atttypid;
    }
    get_typlenbyval(type, &length, &by_value);
    return datum_image_eq(entries->old.datums[key], entries->new.datums[key], by_value, length);
}

static bool same_entries(const Update *update, const Entries *entries, bool only_expressions) {
    if (!entries->old.exists || !entries->new.exists)
        return entries->old.exists == entries->new.exists;
    for (int key = 0; key < entries->info->ii_NumIndexAttrs; key++)
        if ((!only_expressions || is_expression(entries, key)) && !same_datums(update, entries, key))
            return false;
    return true;
}

static bool any_changed(const Update *update, heapscan_column_list list) {
    for (size_t i = 0; i < list.count; i++)
        if (list.columns[i] == HEAPSCAN_WHOLE_ROW ||
            (list.columns[i] != HEAPSCAN_EXPRESSION && update->changes[list.columns[i]] == HEAPSCAN_CHANGE_CHANGED))
            return true;
    return false;
}

static bool is_key(const Update *update, int column) {
    Bitmapset *keys = RelationGetIndexAttrBitmap(update->table->relation, INDEX_ATTR_BITMAP_KEY);

    return bms_is_member(column + 1 - FirstLowInvalidHeapAttributeNumber, keys);
}

/* Also notes the cases that must be settled without the host. */
static heapscan_change expected_change(const Update *update, int column) {
    if (TupleDescAttr(update->descriptor, column)->attisdropped)
        return HEAPSCAN_CHANGE_NOT_COMPARED;

    bool old_null, new_null, is_varlena = TupleDescAttr(update->descriptor, column)->attlen == -1;
    Datum before = heap_getattr(update->old, column + 1, update->descriptor, &old_null);
    Datum after = heap_getattr(update->new, column + 1, update->descriptor, &new_null);
    bool was_external = is_varlena && !old_null && VARATT_IS_EXTERNAL(DatumGetPointer(before));

    if (same_as_stored(update->descriptor, column, update->old, update->new)) {
        if (was_external)
            met("same pointer");
        return HEAPSCAN_CHANGE_UNCHANGED;
    }
    if (!same_image(update->descriptor, column, update->old, update->new)) {
        if (was_external && !new_null && toast_raw_datum_size(before) != toast_raw_datum_size(after))
            met("out of line, other length");
        return HEAPSCAN_CHANGE_CHANGED;
    }
    if (is_key(update, column)) {
        met("key with the same image");
        return HEAPSCAN_CHANGE_CHANGED;
    }
    met(was_external                                    ? "same image, out of line"
        : VARATT_IS_COMPRESSED(DatumGetPointer(before)) ? "same image, compressed"
                                                        : "same image, plain");
    return HEAPSCAN_CHANGE_SAME_IMAGE;
}

static bool answer_image(const Update *update, const heapscan_question *question) {
    Pointer before = DatumGetPointer(question->old_value), after = DatumGetPointer(question->new_value);

    EXPECT(!is_key(update, question->column));
    EXPECT(!datumIsEqual(question->old_value, question->new_value, false, -1));
    EXPECT(toast_raw_datum_size(question->old_value) == toast_raw_datum_size(question->new_value));
    EXPECT(VARATT_IS_EXTERNAL(before) || VARATT_IS_EXTERNAL(after) ||
           (VARATT_IS_COMPRESSED(before) && VARATT_IS_COMPRESSED(after)));
    return datum_image_eq(question->old_value, question->new_value, false, -1);
}

static bool answer_about_index(const Update *update, const heapscan_question *question) {
    const Entries *entries = &update->entries[question->index];
    const heapscan_index *index = &update->table->descriptions[question->index];

    switch (question->kind) {
    case HEAPSCAN_QUESTION_OLD_ROW_MATCHES:
        EXPECT(any_changed(update, index->predicate_inputs));
        return entries->old.exists;
    case HEAPSCAN_QUESTION_NEW_ROW_MATCHES:
        EXPECT(index->flags & HEAPSCAN_INDEX_PARTIAL);
        EXPECT(any_changed(update, index->predicate_inputs) || any_changed(update, index->keys) ||
               any_changed(update, index->included) || any_changed(update, index->expression_inputs));
        return entries->new.exists;
    case HEAPSCAN_QUESTION_SAME_ENTRIES:
        EXPECT(entries->old.exists && entries->new.exists && !index_can_return(entries->index, question->key + 1));
        EXPECT(entries->info->ii_IndexAttrNumbers[question->key] == (AttrNumber)question->column + 1);
        EXPECT(update->changes[question->column] == HEAPSCAN_CHANGE_CHANGED && !is_key(update, question->column));
        return same_datums(update, entries, question->key);
    case HEAPSCAN_QUESTION_SAME_RESULTS:
        EXPECT(entries->old.exists && entries->new.exists &&any_changed(update, index->expression_inputs));
        return same_entries(update, entries, true);
    }
    elog(ERROR, "unknown question %u", question->kind);
}

/* Declines every question from position `declined` on, or with -1 none. */
static const heapscan_decision *decide(const Update *update, uint32 flags, int declined, int *count) {
    static const char *const names[] = {NULL, "image", "old row", "new row", "entries", "results"};
    const heapscan_decision *decision;
    heapscan_decider *decider =
        start_decision(update->table, HEAPSCAN_DECIDER_EXPANDED | flags, update->old, update->new, &decision);
    List *asked = NIL;

    for (*count = 0; decision->question.kind != HEAPSCAN_QUESTION_NONE; ++*count) {
        const heapscan_question *question = &decision->question;
        bool about_image = question->kind == HEAPSCAN_QUESTION_SAME_IMAGE;
        int identity =
            ((question->column * 64 + question->index) * INDEX_MAX_KEYS + question->key) * 8 + question->kind;

        EXPECT(!decision->can_be_hot && !list_member_int(asked, identity));
        asked = lappend_int(asked, identity);
        if (declined >= 0 && *count >= declined) {
            CALL(heapscan_decider_answer, decider, HEAPSCAN_ANSWER_UNKNOWN);
            continue;
        }

        bool yes = about_image ? answer_image(update, question) : answer_about_index(update, question);

        met(psprintf("%s: %s", names[question->kind], yes ? "yes" : "no"));
        CALL(heapscan_decider_answer, decider, yes ? HEAPSCAN_ANSWER_YES : HEAPSCAN_ANSWER_NO);
    }
    return decision;
}

const heapscan_decision *check_expanded(const Table *table, HeapTuple old, HeapTuple new) {
    TupleDesc descriptor = RelationGetDescr(table->relation);
    Update update = {
        table, descriptor, old, new, palloc(descriptor->natts), palloc(table->index_count * sizeof(Entries))};
    EState *state = CreateExecutorState();
    bool *affected = palloc(table->index_count), hot = true;
    int questions, ignored;

    for (int column = 0; column < descriptor->natts; column++) {
        update.changes[column] = expected_change(&update, column);
        hot &= !is_key(&update, column) || update.changes[column] == HEAPSCAN_CHANGE_UNCHANGED;
    }
    for (int i = 0; i < table->index_count; i++) {
        IndexInfo *info = BuildIndexInfo(table->indexes[i]);

        update.entries[i] = (Entries){table->indexes[i], info, form_entry(info, descriptor, old, state),
                                      form_entry(info, descriptor, new, state)};
        affected[i] = !same_entries(&update, &update.entries[i], false);
        hot &= !affected[i] || table->descriptions[i].flags & HEAPSCAN_INDEX_SUMMARIZING;
    }

    const heapscan_decision *of_all = decide(&update, HEAPSCAN_DECIDER_ALL_COLUMNS, -1, &ignored);
    const heapscan_decision *decision = decide(&update, 0, -1, &questions);

    EXPECT(memcmp(of_all->columns, update.changes, descriptor->natts) == 0);
    EXPECT(decision->can_be_hot == hot && of_all->can_be_hot == hot);
    for (int i = 0; i < table->index_count; i++)
        EXPECT(decision->needs_entry[i] == (!hot || affected[i]));

    for (int declined = 0; declined < questions; declined++) {
        const heapscan_decision *cautious = decide(&update, 0, declined, &ignored);

        EXPECT(hot || !cautious->can_be_hot);
        for (int i = 0; i < table->index_count; i++)
            EXPECT(cautious->needs_entry[i] || !affected[i]);
    }
    ExecResetTupleTable(state->es_tupleTable, false);
    FreeExecutorState(state);
    return decision;
}
