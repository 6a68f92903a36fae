#include "pipeline/lists.h"

#include "miscadmin.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "pipeline/statement.h"

/* A cancel is honoured after each so many items. */
#define ITEMS_AT_A_TIME 256
/* Ten times what hashing takes. */
#define SECONDS_TO_WAIT_PER_ITEM 100e-9
#define SECONDS_TO_WAIT_PER_BYTE 2e-9
/* An array that would wait for less is hashed in about the time that a batch takes. */
#define NEGLIGIBLE_SECONDS 5e-6
/* Each scan compares its arrays with all of these. */
#define MOST_SHARED_LISTS 64

static bool is_same_list(const RuntimeConstant *one, const RuntimeConstant *other) {
    return one->operand_type == other->operand_type && one->item_type == other->item_type &&
           equal(one->source, other->source);
}

HashedList *find_list(EState *estate, const RuntimeConstant *constant) {
    Statement *statement = find_statement(estate);
    ListCell *cell;

    foreach (cell, constant->is_fixed ? statement->fixed_lists : NIL)
        if (is_same_list(((HashedList *)lfirst(cell))->first_user, constant))
            return lfirst(cell);

    HashedList *list = palloc(sizeof(HashedList));

    *list = (HashedList){.first_user = constant};
    if (constant->is_fixed && list_length(statement->fixed_lists) < MOST_SHARED_LISTS)
        statement->fixed_lists = lappend(statement->fixed_lists, list);
    return list;
}

/* The server detoasts the array for each row, so once more costs little. */
static double seconds_to_wait(Datum datum) {
    ArrayType *array = DatumGetArrayTypeP(datum);
    double seconds = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) * SECONDS_TO_WAIT_PER_ITEM +
                     VARSIZE(array) * SECONDS_TO_WAIT_PER_BYTE;

    if (PointerGetDatum(array) != datum)
        pfree(array);
    return seconds;
}

void list_set_due_time(HashedList *list, NullableDatum array) {
    list->seconds_to_wait = array.isnull ? 0 : seconds_to_wait(array.value);
    list->has_due_time = true;
    INSTR_TIME_SET_CURRENT(list->waits_since);
}

bool list_is_due(const HashedList *list) {
    instr_time waited;

    if (list->seconds_to_wait < NEGLIGIBLE_SECONDS)
        return true;
    INSTR_TIME_SET_CURRENT(waited);
    INSTR_TIME_SUBTRACT(waited, list->waits_since);
    return INSTR_TIME_GET_DOUBLE(waited) >= list->seconds_to_wait;
}

void list_hash(HashedList *list, Datum datum) {
    ArrayType *array = DatumGetArrayTypeP(datum);
    int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));

    list->is_made = true;
    if (count > HEAPSCAN_MAX_LIST_LENGTH)
        return;

    size_t size = heapscan_list_size(count);
    ArrayIterator iterator = array_create_iterator(array, 0, NULL);
    int16 length;
    bool by_value;

    get_typlenbyval(ARR_ELEMTYPE(array), &length, &by_value);
    CALL(heapscan_list_init, palloc(size), size, list->first_user->operand_type, list->first_user->item_type, count,
         &list->hashed);
    for (int left = count; left > 0; left -= ITEMS_AT_A_TIME) {
        heapscan_value items[ITEMS_AT_A_TIME];
        NullableDatum item;
        int taken = 0;

        CHECK_FOR_INTERRUPTS();
        while (taken < ITEMS_AT_A_TIME && array_iterate(iterator, &item.value, &item.isnull))
            items[taken++] = glue_constant(item.value, item.isnull, list->first_user->item_type, length, by_value);
        CALL(heapscan_list_add, list->hashed, items, taken);
    }
}

void list_forget(HashedList *list) {
    *list = (HashedList){.first_user = list->first_user};
}
