/*
 * heapscan_keep_unchanged(): puts the old datum back wherever an update writes the same value in another
 * stored form. The server compares stored bytes, so it then sees no change: the update can be HOT, and a
 * value out of line is not stored a second time.
 */
#include "glue/glue.h"

#include "access/sysattr.h"
#include "access/xlog.h"
#include "catalog/catalog.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "fmgr.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"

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

static bool may_change_row(const Trigger *other, const Trigger *own) {
    return other->tgenabled != TRIGGER_DISABLED && other->tgfoid != own->tgfoid &&
           other->tgfoid != F_SUPPRESS_REDUNDANT_UPDATES_TRIGGER &&
           TRIGGER_TYPE_MATCHES(other->tgtype, TRIGGER_TYPE_ROW, TRIGGER_TYPE_BEFORE, TRIGGER_TYPE_UPDATE);
}

/* Triggers fire in the order of their names. */
static bool has_later_trigger(const TriggerData *trigger) {
    const TriggerDesc *all = trigger->tg_relation->trigdesc;
    const Trigger *own = trigger->tg_trigger;

    for (int i = 0; all && i < all->numtriggers; i++)
        if (strcmp(all->triggers[i].tgname, own->tgname) > 0 && may_change_row(&all->triggers[i], own))
            return true;
    return false;
}

/*
 * An update that changes the replica identity may move the row into a publication's row filter. It is then
 * published as an insert, in which a value out of line that was kept arrives as NULL.
 *
 * The row that a trigger sees is not final: later triggers may change it, and generated columns are computed after
 * all of them. With REPLICA IDENTITY FULL there is no key, and the whole old row is logged and fills the gap.
 */
static bool may_change_published_identity(const TriggerData *trigger, const heapscan_change *changes) {
    Relation relation = trigger->tg_relation;

    if (!RelationIsLogicallyLogged(relation))
        return false;

    Bitmapset *identity = RelationGetIndexAttrBitmap(relation, INDEX_ATTR_BITMAP_IDENTITY_KEY);

    for (int member = -1; (member = bms_next_member(identity, member)) >= 0;) {
        int column = member + FirstLowInvalidHeapAttributeNumber - 1;

        if (changes[column] == HEAPSCAN_CHANGE_CHANGED ||
            TupleDescAttr(RelationGetDescr(relation), column)->attgenerated)
            return true;
    }
    return !bms_is_empty(identity) && has_later_trigger(trigger);
}

static HeapTuple with_old_datums(const TriggerData *trigger, const heapscan_change *changes) {
    TupleDesc descriptor = RelationGetDescr(trigger->tg_relation);
    Datum *datums = palloc(descriptor->natts * sizeof(Datum));
    bool *nulls = palloc(descriptor->natts * sizeof(bool));
    bool *put_back = palloc(descriptor->natts * sizeof(bool));
    /* A value that lies in its tuple is always logged whole. */
    bool keeps_inline_only =
        HeapTupleHasExternal(trigger->tg_trigtuple) && may_change_published_identity(trigger, changes);

    heap_deform_tuple(trigger->tg_trigtuple, descriptor, datums, nulls);
    for (int i = 0; i < descriptor->natts; i++) {
        put_back[i] = changes[i] == HEAPSCAN_CHANGE_SAME_IMAGE;
        if (put_back[i] && keeps_inline_only && TupleDescAttr(descriptor, i)->attlen == -1)
            put_back[i] = !VARATT_IS_EXTERNAL(DatumGetPointer(datums[i]));
    }
    return heap_modify_tuple(trigger->tg_newtuple, descriptor, datums, nulls, put_back);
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
    if (memchr(decision->columns, HEAPSCAN_CHANGE_SAME_IMAGE, descriptor->natts) == NULL)
        return PointerGetDatum(new);
    return PointerGetDatum(with_old_datums(trigger, decision->columns));
}
