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

/* The argument by which a table's owner says that no reader of its changes needs a value that has not changed. */
#define OMIT_FROM_DECODING "omit_from_decoding"

static bool omits_from_decoding(const Trigger *trigger) {
    return trigger->tgnargs == 1 && strcmp(trigger->tgargs[0], OMIT_FROM_DECODING) == 0;
}

static TriggerData *checked_trigger(FunctionCallInfo fcinfo) {
    if (!CALLED_AS_TRIGGER(fcinfo))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("heapscan_keep_unchanged() can only be called as a trigger"));

    TriggerData *trigger = (TriggerData *)fcinfo->context;
    bool has_bad_argument = trigger->tg_trigger->tgnargs != 0 && !omits_from_decoding(trigger->tg_trigger);
    const char *rule = !TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ? "must fire on UPDATE only"
                       : !TRIGGER_FIRED_BEFORE(trigger->tg_event)  ? "must fire BEFORE the update"
                       : !TRIGGER_FIRED_FOR_ROW(trigger->tg_event) ? "must fire FOR EACH ROW"
                       : has_bad_argument                          ? "takes no argument but '" OMIT_FROM_DECODING "'"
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
static bool may_change_identity(const TriggerData *trigger, const Bitmapset *identity, const heapscan_change *changes) {
    Relation relation = trigger->tg_relation;

    for (int member = -1; (member = bms_next_member(identity, member)) >= 0;) {
        int column = member + FirstLowInvalidHeapAttributeNumber - 1;

        if (changes[column] == HEAPSCAN_CHANGE_CHANGED ||
            TupleDescAttr(RelationGetDescr(relation), column)->attgenerated)
            return true;
    }
    return !bms_is_empty(identity) && has_later_trigger(trigger);
}

/*
 * Logical decoding can tell a kept datum in two ways. A value out of line is not logged again, and so arrives as a
 * placeholder. And the old replica identity is logged only if its stored bytes differ from the new one's.
 */
static void spare_decoding(const TriggerData *trigger, const heapscan_change *changes, const Datum *old_datums,
                           bool *put_back) {
    TupleDesc descriptor = RelationGetDescr(trigger->tg_relation);
    Bitmapset *identity = RelationGetIndexAttrBitmap(trigger->tg_relation, INDEX_ATTR_BITMAP_IDENTITY_KEY);
    bool may_omit = omits_from_decoding(trigger->tg_trigger);

    if (may_omit && !may_change_identity(trigger, identity, changes))
        return;
    for (int i = 0; i < descriptor->natts; i++) {
        if (!put_back[i])
            continue;

        bool is_out_of_line =
            TupleDescAttr(descriptor, i)->attlen == -1 && VARATT_IS_EXTERNAL(DatumGetPointer(old_datums[i]));
        bool is_in_identity = bms_is_member(i + 1 - FirstLowInvalidHeapAttributeNumber, identity);

        if (is_out_of_line || (is_in_identity && !may_omit))
            put_back[i] = false;
    }
}

static HeapTuple with_old_datums(const TriggerData *trigger, const heapscan_change *changes) {
    TupleDesc descriptor = RelationGetDescr(trigger->tg_relation);
    Datum *datums = palloc(descriptor->natts * sizeof(Datum));
    bool *nulls = palloc(descriptor->natts * sizeof(bool));
    bool *put_back = palloc(descriptor->natts * sizeof(bool));

    heap_deform_tuple(trigger->tg_trigtuple, descriptor, datums, nulls);
    for (int i = 0; i < descriptor->natts; i++)
        put_back[i] = changes[i] == HEAPSCAN_CHANGE_SAME_IMAGE;
    if (RelationIsLogicallyLogged(trigger->tg_relation))
        spare_decoding(trigger, changes, datums, put_back);
    return heap_modify_tuple(trigger->tg_newtuple, descriptor, datums, nulls, put_back);
}

/* Fetching such a value to compare it with the new one would be in vain. */
static bool cannot_be_kept(const TriggerData *trigger, Datum old_value) {
    return VARATT_IS_EXTERNAL(DatumGetPointer(old_value)) && RelationIsLogicallyLogged(trigger->tg_relation) &&
           !omits_from_decoding(trigger->tg_trigger);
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
        bool same = question->kind == HEAPSCAN_QUESTION_SAME_IMAGE && !cannot_be_kept(trigger, question->old_value) &&
                    datum_image_eq(question->old_value, question->new_value, false, -1);

        CALL(heapscan_decider_answer, decider, same ? HEAPSCAN_ANSWER_YES : HEAPSCAN_ANSWER_UNKNOWN);
    }
    if (memchr(decision->columns, HEAPSCAN_CHANGE_SAME_IMAGE, descriptor->natts) == NULL)
        return PointerGetDatum(new);
    return PointerGetDatum(with_old_datums(trigger, decision->columns));
}
