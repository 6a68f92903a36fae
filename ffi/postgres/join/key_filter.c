#include "join/key_filter.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "translate/functions.h"
#include "translate/harmless.h"

#define FIRST_CAPACITY 256
/* A cancel is honoured after each so many keys. */
#define KEYS_AT_A_TIME 1024

/* The fingerprints that one process has gathered. */
struct KeyPiece {
    dsa_pointer next;
    uint64 pruner_id;
    size_t count;
    int64_t least, greatest;
    int64_t fingerprints[FLEXIBLE_ARRAY_MEMBER];
};

static NativeFunction equality_of(const HashJoin *join, int key) {
    NativeFunction native = {0};

    find_native_equality(list_nth_oid(join->hashoperators, key), list_nth_oid(join->hashcollations, key), &native);
    return native;
}

/* After a handover the keys are evaluated both here and by the Hash. */
bool can_filter_by_keys(const HashJoin *join) {
    return can_evaluate_again((Expr *)((const Hash *)innerPlan(join))->hashkeys);
}

static bool is_one_number(const HashJoin *join, List *numbers) {
    heapscan_type type = equality_of(join, linitial_int(numbers)).arguments[1];

    return list_length(numbers) == 1 &&
           (type == HEAPSCAN_TYPE_INT2 || type == HEAPSCAN_TYPE_INT4 || type == HEAPSCAN_TYPE_INT8 ||
            type == HEAPSCAN_TYPE_DATE || type == HEAPSCAN_TYPE_TIMESTAMP);
}

/* A number is taken as it is. Any other key is hashed. */
bool is_worth_filtering(const HashJoin *join, List *numbers, double outer_rows) {
    return outer_rows >= innerPlan(join)->plan_rows * (is_one_number(join, numbers) ? 2 : 4);
}

static dsa_area *area_of(const KeyFilter *filter) {
    return filter->table->side->child->state->es_query_dsa;
}

void key_filter_forget(KeyFilter *filter) {
    if (filter->memory != NULL)
        MemoryContextReset(filter->memory);
    filter->own = NULL;
    filter->set = NULL;
    filter->is_void = false;
}

static Size piece_size(size_t count) {
    return offsetof(KeyPiece, fingerprints) + count * sizeof(int64_t);
}

#define EMPTY_PIECE(filter)                                                                                            \
    ((KeyPiece){.pruner_id = (filter)->pruner.id, .least = PG_INT64_MAX, .greatest = PG_INT64_MIN})

/* The fingerprints take no more memory than the join's table may. */
static pg_noinline bool grow(KeyFilter *filter) {
    size_t capacity = filter->own != NULL ? 2 * filter->capacity : FIRST_CAPACITY;

    if (piece_size(capacity) > Min(get_hash_memory_limit() + sizeof(KeyPiece), MaxAllocSize))
        return false;
    if (filter->own == NULL) {
        filter->own = MemoryContextAlloc(filter->memory, piece_size(capacity));
        *filter->own = EMPTY_PIECE(filter);
    }
    filter->own = repalloc(filter->own, piece_size(capacity));
    filter->capacity = capacity;
    return true;
}

static inline void widen(KeyPiece *piece, int64_t least, int64_t greatest) {
    piece->least = Min(piece->least, least);
    piece->greatest = Max(piece->greatest, greatest);
}

/* False for a row with a NULL key. It evaluates no key that the server's Hash would not. */
static bool fingerprint_row(KeyFilter *filter, TupleTableSlot *row, int64_t *fingerprint) {
    Side *side = filter->table->side;
    bool has_null = false;

    side_evaluate_keys(side, row);
    if (likely(filter->is_one_number)) {
        *fingerprint = side->key_values[filter->numbers[0]].word;
        return side->key_values[filter->numbers[0]].kind != HEAPSCAN_VALUE_NULL;
    }
    for (int i = 0; i < filter->key_count; i++)
        filter->values[i] = side->key_values[filter->numbers[i]];
    filter->is_void = heapscan_fingerprint(filter->inner_types, filter->values, filter->key_count, fingerprint,
                                           &has_null, NULL) != HEAPSCAN_OK;
    return !has_null && !filter->is_void;
}

void key_filter_see(KeyFilter *filter, TupleTableSlot *row) {
    int64_t fingerprint;

    if (filter->key_count == 0 || filter->is_void || !fingerprint_row(filter, row, &fingerprint))
        return;
    if (unlikely(filter->own == NULL || filter->own->count == filter->capacity) && !grow(filter)) {
        filter->is_void = true;
        return;
    }
    filter->own->fingerprints[filter->own->count++] = fingerprint;
    widen(filter->own, fingerprint, fingerprint);
}

static bool publish_piece(const KeyFilter *filter) {
    Size size = piece_size(filter->own->count);
    dsa_pointer place = dsa_allocate_extended(area_of(filter), size, DSA_ALLOC_NO_OOM);

    if (!DsaPointerIsValid(place))
        return false;

    KeyPiece *piece = memcpy(dsa_get_address(area_of(filter), place), filter->own, size);

    piece->next = dsa_pointer_atomic_read(&filter->shared->pieces);
    while (!dsa_pointer_atomic_compare_exchange(&filter->shared->pieces, &piece->next, place))
        continue;
    return true;
}

/* A worker may have other settings than the leader, and so no filter. */
void key_filter_publish(KeyFilter *filter) {
    if (filter->shared == NULL)
        return;
    if (filter->key_count == 0 || filter->is_void || (filter->own != NULL && !publish_piece(filter)))
        filter->shared->is_void = true;
    key_filter_forget(filter);
}

void shared_keys_init(SharedKeys *shared, dsa_area *area) {
    dsa_pointer place = area != NULL ? dsa_pointer_atomic_read(&shared->pieces) : InvalidDsaPointer;

    while (DsaPointerIsValid(place)) {
        dsa_pointer next = ((KeyPiece *)dsa_get_address(area, place))->next;

        dsa_free(area, place);
        place = next;
    }
    dsa_pointer_atomic_init(&shared->pieces, InvalidDsaPointer);
    shared->is_void = false;
}

/* Under a Parallel Hash each process makes a set of the keys of all, which may be too large for one. */
static bool start_set(KeyFilter *filter, const KeyPiece *whole) {
    size_t size = heapscan_key_set_size(whole->count, whole->least, whole->greatest);

    if (size > get_hash_memory_limit())
        return false;
    CALL(heapscan_key_set_init, MemoryContextAllocHuge(filter->memory, size), size, whole->count, whole->least,
         whole->greatest, &filter->set);
    return true;
}

static List *find_pieces(const KeyFilter *filter) {
    List *pieces = NIL;

    if (filter->shared == NULL)
        return filter->own != NULL ? list_make1(filter->own) : NIL;
    for (dsa_pointer place = dsa_pointer_atomic_read(&filter->shared->pieces); DsaPointerIsValid(place);
         place = ((KeyPiece *)llast(pieces))->next)
        pieces = lappend(pieces, dsa_get_address(area_of(filter), place));
    return pieces;
}

static bool make_set_of_pieces(KeyFilter *filter) {
    List *pieces = find_pieces(filter);
    KeyPiece whole = EMPTY_PIECE(filter);
    ListCell *cell;

    if (filter->shared != NULL && filter->shared->is_void)
        return false;
    foreach (cell, pieces) {
        const KeyPiece *piece = lfirst(cell);

        if (piece->pruner_id != whole.pruner_id)
            return false;
        whole.count += piece->count;
        widen(&whole, piece->least, piece->greatest);
    }
    if (!start_set(filter, &whole))
        return false;
    foreach (cell, pieces) {
        const KeyPiece *piece = lfirst(cell);

        for (size_t done = 0; done < piece->count; done += KEYS_AT_A_TIME) {
            CHECK_FOR_INTERRUPTS();
            CALL(heapscan_key_set_add, filter->set, piece->fingerprints + done,
                 Min(piece->count - done, KEYS_AT_A_TIME));
        }
    }
    return true;
}

/* Returns how many it has written, and 0 at the end. */
static size_t next_fingerprints(const KeyFilter *filter, uint32 *after, int64_t *fingerprints) {
    size_t count = KEYS_AT_A_TIME;

    CHECK_FOR_INTERRUPTS();
    CALL(heapscan_join_fingerprints, filter->table->join, filter->numbers, filter->key_count, after, fingerprints,
         &count);
    return count;
}

static bool make_set_of_table(KeyFilter *filter) {
    int64_t fingerprints[KEYS_AT_A_TIME];
    KeyPiece whole = EMPTY_PIECE(filter);
    uint32 after = HEAPSCAN_NO_ROW;
    size_t count;

    whole.count = filter->table->contents.rows;
    /* Hashes lie anywhere. */
    if (!filter->is_one_number)
        widen(&whole, PG_INT64_MIN, PG_INT64_MAX);
    while (filter->is_one_number && (count = next_fingerprints(filter, &after, fingerprints)) != 0)
        for (size_t i = 0; i < count; i++)
            widen(&whole, fingerprints[i], fingerprints[i]);
    if (!start_set(filter, &whole))
        return false;
    after = HEAPSCAN_NO_ROW;
    while ((count = next_fingerprints(filter, &after, fingerprints)) != 0)
        CALL(heapscan_key_set_add, filter->set, fingerprints, count);
    return true;
}

/* A join may ask for its first outer row before it builds. */
static bool is_ready(Pruner *pruner) {
    KeyFilter *filter = (KeyFilter *)pruner;

    if (!*filter->has_built || filter->is_void)
        return false;
    if (likely(filter->set != NULL))
        return true;

    MemoryContext caller = MemoryContextSwitchTo(filter->memory);

    filter->is_void = !(filter->is_fed ? make_set_of_pieces(filter) : make_set_of_table(filter));
    if (filter->own != NULL)
        pfree(filter->own);
    filter->own = NULL;
    MemoryContextSwitchTo(caller);
    return !filter->is_void;
}

static uint64 keep(Pruner *pruner, const Evaluation *evaluation, const heapscan_expr *nodes, uint64 rows) {
    KeyFilter *filter = (KeyFilter *)pruner;
    uint64_t kept;

    CALL_FOR(evaluation, heapscan_scan_keep_members, filter->set, nodes, filter->key_count, rows, &kept);
    filter->has_dropped |= kept != rows;
    return kept;
}

Pruner *use_key_filter(KeyFilter *filter, const HashJoin *join, List *numbers) {
    int count = list_length(numbers);
    heapscan_type *outer_types = palloc(count * sizeof(heapscan_type));

    filter->key_count = count;
    filter->numbers = palloc(count * sizeof(uint32));
    filter->inner_types = palloc(count * sizeof(heapscan_type));
    filter->values = palloc(count * sizeof(heapscan_value));
    for (int i = 0; i < count; i++) {
        NativeFunction native = equality_of(join, list_nth_int(numbers, i));

        filter->numbers[i] = list_nth_int(numbers, i);
        outer_types[i] = native.arguments[0];
        filter->inner_types[i] = native.arguments[1];
    }
    filter->is_one_number = is_one_number(join, numbers);
    filter->memory = AllocSetContextCreate(CurrentMemoryContext, "heapscan join keys", ALLOCSET_DEFAULT_SIZES);
    filter->pruner = (Pruner){.label = "Join Keys",
                              .id = pruner_id(&join->join.plan, numbers),
                              .key_types = outer_types,
                              .is_ready = is_ready,
                              .keep = keep};
    return &filter->pruner;
}
