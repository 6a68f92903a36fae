/*
 * heapscan_keep_unchanged(): puts the old datum back wherever an update writes the same value in another
 * stored form. The server compares stored bytes, so it then sees no change: the update can be HOT, and a
 * value out of line is not stored a second time.
 */
#include "glue/glue.h"

#include "access/sysattr.h"
#include "access/xlog.h"
#include "catalog/catalog.h"
#include "commands/trigger.h"
#include "fmgr.h"
#include "utils/datum.h"

static TriggerData *checked_trigger(FunctionCallInfo fcinfo) {
    if (!CALLED_AS_TRIGGER(fcinfo))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("heapscan_keep_unchanged() can only be called as a trigger"));

    TriggerData *trigger = (TriggerData *)fcinfo->context;
    const char *rule = !TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ? "must fire on UPDATE only"
                       : !TRIGGER_FIRED_BEFORE(trigger->tg_event)  ? "must fire BEFORE the update"
                       : !TRIGGER_FIRED_FOR_ROW(trigger->tg_event) ? "must fire FOR EACH ROW"
                       : trigger->tg_trigger->tgnargs != 0         ? "takes no arguments"
                                                                   : NULL;

    if (rule)
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("trigger \"%s\" on \"%s\" is misdeclared: heapscan_keep_unchanged() %s",
                       trigger->tg_trigger->tgname, RelationGetRelationName(trigger->tg_relation), rule),
                errhint("Declare it as BEFORE UPDATE ... FOR EACH ROW EXECUTE FUNCTION heapscan_keep_unchanged()."));
    return trigger;
}

/*
 * The function's cache belongs to one statement and one partition, whose columns cannot change meanwhile.
 * The decider hears of no index: a key column too may get its old datum back, as it is then stored the same.
 */
static heapscan_decider *cached_decider(FmgrInfo *function, TupleDesc descriptor) {
    if (function->fn_extra == NULL) {
        MemoryContext caller = MemoryContextSwitchTo(function->fn_mcxt);
        heapscan_layout *layout = glue_layout(descriptor);
        size_t size = heapscan_decider_size(layout, NULL, 0);
        heapscan_decider *decider;

        CALL(heapscan_decider_init, palloc(size), size, layout, NULL, 0,
             HEAPSCAN_DECIDER_EXPANDED | HEAPSCAN_DECIDER_ALL_COLUMNS, &decider);
        function->fn_extra = decider;
        MemoryContextSwitchTo(caller);
    }
    return function->fn_extra;
}

/* A C function may return a TOAST pointer into memory. The library knows only what can be stored. */
static bool points_into_memory(HeapTuple tuple, TupleDesc descriptor) {
    for (int i = 0; HeapTupleHasExternal(tuple) && i < descriptor->natts; i++) {
        bool is_null;
        Datum datum = heap_getattr(tuple, i + 1, descriptor, &is_null);

        if (!is_null && TupleDescAttr(descriptor, i)->attlen == -1 &&
            VARATT_IS_EXTERNAL_INDIRECT(DatumGetPointer(datum)))
            return true;
    }
    return false;
}

/*
 * Such an update may move the row into a publication's row filter. It is then published as an insert, in
 * which a value out of line that was kept arrives as NULL.
 */
static bool changes_published_identity(Relation relation, const heapscan_change *changes) {
    if (!RelationIsLogicallyLogged(relation))
        return false;

    Bitmapset *identity = RelationGetIndexAttrBitmap(relation, INDEX_ATTR_BITMAP_IDENTITY_KEY);

    for (int member = -1; (member = bms_next_member(identity, member)) >= 0;)
        if (changes[member + FirstLowInvalidHeapAttributeNumber - 1] == HEAPSCAN_CHANGE_CHANGED)
            return true;
    return false;
}

static HeapTuple with_old_datums(HeapTuple new, HeapTuple old, TupleDesc descriptor, const heapscan_change *changes) {
    Datum *datums = palloc(descriptor->natts * sizeof(Datum));
    bool *nulls = palloc(descriptor->natts * sizeof(bool));
    bool *put_back = palloc(descriptor->natts * sizeof(bool));

    heap_deform_tuple(old, descriptor, datums, nulls);
    for (int i = 0; i < descriptor->natts; i++)
        put_back[i] = changes[i] == HEAPSCAN_CHANGE_SAME_IMAGE;
    return heap_modify_tuple(new, descriptor, datums, nulls, put_back);
}

PG_FUNCTION_INFO_V1(heapscan_keep_unchanged);
Datum heapscan_keep_unchanged(PG_FUNCTION_ARGS) {
    TriggerData *trigger = checked_trigger(fcinfo);
    TupleDesc descriptor = RelationGetDescr(trigger->tg_relation);
    /* The server has locked the old row, so its values out of line stay until this update replaces it. */
    HeapTuple old = trigger->tg_trigtuple, new = trigger->tg_newtuple;
    heapscan_decider *decider = cached_decider(fcinfo->flinfo, descriptor);
    const heapscan_decision *decision;
    heapscan_error failure;

    if (heapscan_decider_start(decider, old->t_data, old->t_len, new->t_data, new->t_len, &decision, &failure) !=
        HEAPSCAN_OK) {
        if (points_into_memory(new, descriptor))
            return PointerGetDatum(new);
        failure.line = ItemPointerGetOffsetNumberNoCheck(&old->t_self);
        glue_raise(&failure, trigger->tg_relation, ItemPointerGetBlockNumberNoCheck(&old->t_self));
    }
    while (decision->question.kind != HEAPSCAN_QUESTION_NONE) {
        const heapscan_question *question = &decision->question;
        bool same = question->kind == HEAPSCAN_QUESTION_SAME_IMAGE &&
                    datum_image_eq(question->old_value, question->new_value, false, -1);

        CALL(heapscan_decider_answer, decider, same ? HEAPSCAN_ANSWER_YES : HEAPSCAN_ANSWER_UNKNOWN);
    }
    if (memchr(decision->columns, HEAPSCAN_CHANGE_SAME_IMAGE, descriptor->natts) == NULL ||
        changes_published_identity(trigger->tg_relation, decision->columns))
        return PointerGetDatum(new);
    return PointerGetDatum(with_old_datums(new, old, descriptor, decision->columns));
}
