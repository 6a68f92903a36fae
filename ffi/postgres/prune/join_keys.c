/*
 * The rows are watched on their way to the Hash, so it does not matter how many batches the table has. Under a
 * Parallel Hash each process sees only its share, and publishes that when its input ends. No process reads the outer
 * side before all have got that far.
 */
#include "prune/join_keys.h"

#include "executor/executor.h"
#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "internals/nodes.h"
#include "prune/buckets.h"
#include "prune/observer.h"
#include "translate/functions.h"
#include "translate/harmless.h"

#define FIRST_CAPACITY 256
/* A cancel is honoured after each so many keys. */
#define KEYS_AT_A_TIME 65536

/* The fingerprints that one process has gathered. */
typedef struct Piece {
    dsa_pointer next;
    size_t count;
    double table_rows; /* How many rows the process has put in the join's table. */
    int64_t least, greatest;
    int64_t fingerprints[FLEXIBLE_ARRAY_MEMBER];
} Piece;

typedef struct InnerKey {
    AttrNumber column; /* Invalid for an expression. */
    ExprState *state;
    int16 length;
    bool by_value;
} InnerKey;

typedef struct JoinKeys {
    Pruner pruner;
    RowObserver observer;
    HashJoinState *join;
    int key_count;
    InnerKey *keys;
    heapscan_type *inner_types;
    heapscan_value *values;
    bool is_one_number; /* The only key is its own fingerprint. */
    ExprContext *context;
    BucketPrefetch buckets;

    /* For one build of the table. */
    MemoryContext memory;
    Piece *own;
    size_t capacity;
    bool is_void; /* Some key is missing, so every row must be kept. */
    heapscan_key_set *set;
} JoinKeys;

static JoinKeys *keys_of(RowObserver *observer) {
    return (JoinKeys *)((char *)observer - offsetof(JoinKeys, observer));
}

static bool find_equality(const HashJoin *join, int key, NativeFunction *native) {
    Oid function = get_opcode(list_nth_oid(join->hashoperators, key));

    return find_native_function(function, list_nth_oid(join->hashcollations, key), native) &&
           native->scalar == HEAPSCAN_SCALAR_EQUAL && native->flags == 0;
}

static Expr *inner_key(const HashJoin *join, int key) {
    return without_relabeling(list_nth(((const Hash *)innerPlan(join))->hashkeys, key));
}

bool can_filter_by_key(const HashJoin *join, int key) {
    NativeFunction native;
    Expr *inner = inner_key(join, key);

    /* The Hash stops at a NULL key, which may be one that the filter leaves out. So only the first may fail. */
    return find_equality(join, key, &native) && can_evaluate_again(inner) && (key == 0 || is_harmless(inner));
}

static HashState *hash_of(const JoinKeys *keys) {
    return (HashState *)innerPlanState(keys->join);
}

static void forget(JoinKeys *keys) {
    MemoryContextReset(keys->memory);
    keys->own = NULL;
    keys->set = NULL;
    keys->is_void = false;
}

static Size piece_size(size_t count) {
    return offsetof(Piece, fingerprints) + count * sizeof(int64_t);
}

static void start(RowObserver *observer) {
    JoinKeys *keys = keys_of(observer);

    forget(keys);
    keys->capacity = FIRST_CAPACITY;
    keys->own = MemoryContextAlloc(keys->memory, piece_size(keys->capacity));
    *keys->own = (Piece){.least = PG_INT64_MAX, .greatest = PG_INT64_MIN};
}

/* The fingerprints take no more memory than the join's table may. */
static pg_noinline bool grow(JoinKeys *keys) {
    size_t size = piece_size(2 * keys->capacity);

    if (size > Min(get_hash_memory_limit() + sizeof(Piece), MaxAllocSize))
        return false;
    keys->own = repalloc(keys->own, size);
    keys->capacity *= 2;
    return true;
}

static pg_noinline int64_t compute_fingerprint(JoinKeys *keys, TupleTableSlot *row, bool *has_null) {
    MemoryContext caller = MemoryContextSwitchTo(keys->context->ecxt_per_tuple_memory);
    int64_t fingerprint = 0;

    keys->context->ecxt_outertuple = row;
    *has_null = false;
    for (int i = 0; i < keys->key_count && !*has_null; i++) {
        const InnerKey *key = &keys->keys[i];
        Datum datum =
            key->state ? ExecEvalExpr(key->state, keys->context, has_null) : slot_getattr(row, key->column, has_null);

        if (!*has_null && key->length == -1)
            datum = PointerGetDatum(PG_DETOAST_DATUM_PACKED(datum));
        keys->values[i] = glue_value(datum, *has_null, key->length, key->by_value);
    }
    if (!*has_null)
        keys->is_void = heapscan_fingerprint(keys->inner_types, keys->values, keys->key_count, &fingerprint, has_null,
                                             NULL) != HEAPSCAN_OK;
    MemoryContextSwitchTo(caller);
    ResetExprContext(keys->context);
    return fingerprint;
}

static void see(RowObserver *observer, TupleTableSlot *row) {
    JoinKeys *keys = keys_of(observer);
    int64_t fingerprint;
    bool has_null;

    if (keys->is_void)
        return;
    if (likely(keys->is_one_number))
        fingerprint = glue_word(slot_getattr(row, keys->keys[0].column, &has_null), keys->keys[0].length);
    else
        fingerprint = compute_fingerprint(keys, row, &has_null);
    if (has_null)
        return;
    if (unlikely(keys->own->count == keys->capacity) && !grow(keys)) {
        keys->is_void = true;
        return;
    }

    Piece *own = keys->own;

    own->fingerprints[own->count++] = fingerprint;
    own->least = Min(own->least, fingerprint);
    own->greatest = Max(own->greatest, fingerprint);
}

static void publish(RowObserver *observer) {
    JoinKeys *keys = keys_of(observer);
    SharedPruner *shared = keys->pruner.shared;
    const HashState *hash = hash_of(keys);

    keys->own->table_rows = own_rows_in_hash(hash);
    if (!is_shared_hash(hash) || shared == NULL)
        return;

    dsa_area *area = observer->node->state->es_query_dsa;
    Size size = piece_size(keys->own->count);
    dsa_pointer place = keys->is_void ? InvalidDsaPointer : dsa_allocate_extended(area, size, DSA_ALLOC_NO_OOM);

    if (DsaPointerIsValid(place)) {
        Piece *piece = memcpy(dsa_get_address(area, place), keys->own, size);

        piece->next = dsa_pointer_atomic_read(&shared->pieces);
        while (!dsa_pointer_atomic_compare_exchange(&shared->pieces, &piece->next, place))
            continue;
    }
    forget(keys);
}

static void start_sharing(Pruner *pruner, bool is_again) {
    JoinKeys *keys = (JoinKeys *)pruner;
    dsa_area *area = keys->observer.node->state->es_query_dsa;
    dsa_pointer next;

    for (dsa_pointer place = is_again ? dsa_pointer_atomic_read(&pruner->shared->pieces) : InvalidDsaPointer;
         DsaPointerIsValid(place); place = next) {
        next = ((Piece *)dsa_get_address(area, place))->next;
        dsa_free(area, place);
    }
    dsa_pointer_atomic_init(&pruner->shared->pieces, InvalidDsaPointer);
    forget(keys);
}

/* False if there is none to be had. */
static bool find_pieces(JoinKeys *keys, List **pieces) {
    SharedPruner *shared = keys->pruner.shared;

    if (!is_shared_hash(hash_of(keys))) {
        *pieces = list_make1(keys->own);
        return keys->own != NULL;
    }
    if (shared == NULL)
        return false;
    for (dsa_pointer place = dsa_pointer_atomic_read(&shared->pieces); DsaPointerIsValid(place);
         place = ((Piece *)llast(*pieces))->next)
        *pieces = lappend(*pieces, dsa_get_address(keys->observer.node->state->es_query_dsa, place));
    return true;
}

static bool make_set(JoinKeys *keys, List *pieces) {
    Piece whole = {.least = PG_INT64_MAX, .greatest = PG_INT64_MIN};
    ListCell *cell;

    foreach (cell, pieces) {
        const Piece *piece = lfirst(cell);

        whole.count += piece->count;
        whole.table_rows += piece->table_rows;
        whole.least = Min(whole.least, piece->least);
        whole.greatest = Max(whole.greatest, piece->greatest);
    }
    /* Each row of the table must be vouched for. A process that has lost its observer, or a key, has left no piece. */
    if (whole.table_rows != rows_in_hash_table(keys->join))
        return false;

    size_t size = heapscan_key_set_size(whole.count, whole.least, whole.greatest);

    /* Under a Parallel Hash each process makes a set of the keys of all. */
    if (size > 2 * get_hash_memory_limit())
        return false;
    CALL(heapscan_key_set_init, MemoryContextAllocHuge(keys->memory, size), size, whole.count, whole.least,
         whole.greatest, &keys->set);
    foreach (cell, pieces) {
        const Piece *piece = lfirst(cell);

        for (size_t done = 0; done < piece->count; done += KEYS_AT_A_TIME) {
            CHECK_FOR_INTERRUPTS();
            CALL(heapscan_key_set_add, keys->set, piece->fingerprints + done, Min(piece->count - done, KEYS_AT_A_TIME));
        }
    }
    return true;
}

/* A join may ask for its first outer row before it builds. Until then the keys are those of an earlier table. */
static bool is_ready(Pruner *pruner) {
    JoinKeys *keys = (JoinKeys *)pruner;

    if (!has_hash_table(keys->join) || keys->is_void)
        return false;
    if (likely(keys->set != NULL))
        return true;

    MemoryContext caller = MemoryContextSwitchTo(keys->memory);
    List *pieces = NIL;

    keys->is_void = !find_pieces(keys, &pieces) || !make_set(keys, pieces);
    if (keys->own != NULL)
        pfree(keys->own);
    keys->own = NULL;
    MemoryContextSwitchTo(caller);
    return !keys->is_void;
}

static uint64 keep(Pruner *pruner, const Evaluation *evaluation, const heapscan_expr *nodes, uint64 rows) {
    const JoinKeys *keys = (JoinKeys *)pruner;
    uint64_t kept;

    CALL_FOR(evaluation, heapscan_scan_keep_members, keys->set, nodes, keys->key_count, rows, &kept);
    return kept;
}

static int prefetch_for_join(Pruner *pruner, const Evaluation *evaluation, heapscan_expr key, uint64 rows) {
    JoinKeys *keys = (JoinKeys *)pruner;

    return prefetch_buckets(&keys->buckets, keys->join, evaluation, key, rows);
}

static InnerKey make_inner_key(Expr *source) {
    InnerKey key = {0};

    get_typlenbyval(exprType((Node *)source), &key.length, &key.by_value);
    if (IsA(source, Var))
        key.column = ((Var *)source)->varattno;
    else
        key.state = ExecInitExpr(source, NULL);
    return key;
}

static bool is_number(heapscan_type type) {
    return type == HEAPSCAN_TYPE_INT2 || type == HEAPSCAN_TYPE_INT4 || type == HEAPSCAN_TYPE_INT8 ||
           type == HEAPSCAN_TYPE_DATE || type == HEAPSCAN_TYPE_TIMESTAMP;
}

static bool is_one_number(const HashJoin *join, List *numbers) {
    NativeFunction native;

    return list_length(numbers) == 1 && IsA(inner_key(join, linitial_int(numbers)), Var) &&
           find_equality(join, linitial_int(numbers), &native) && is_number(native.arguments[1]);
}

/* A number is stored as it is. Any other key is hashed, which costs about half of what the join spends on a row. */
bool is_worth_gathering(const HashJoin *join, List *numbers, double outer_rows) {
    return outer_rows >= innerPlan(join)->plan_rows * (is_one_number(join, numbers) ? 2 : 4);
}

Pruner *make_join_pruner(HashJoinState *join, List *numbers) {
    const HashJoin *plan = (const HashJoin *)join->js.ps.plan;
    JoinKeys *keys = palloc0(sizeof(JoinKeys));
    int count = list_length(numbers);
    heapscan_type *outer_types = palloc(count * sizeof(heapscan_type));

    keys->join = join;
    keys->key_count = count;
    keys->keys = palloc(count * sizeof(InnerKey));
    keys->inner_types = palloc(count * sizeof(heapscan_type));
    keys->values = palloc(count * sizeof(heapscan_value));
    for (int i = 0; i < count; i++) {
        NativeFunction native;

        find_equality(plan, list_nth_int(numbers, i), &native);
        outer_types[i] = native.arguments[0];
        keys->inner_types[i] = native.arguments[1];
        keys->keys[i] = make_inner_key(inner_key(plan, list_nth_int(numbers, i)));
    }
    keys->is_one_number = is_one_number(plan, numbers);
    keys->context = CreateExprContext(join->js.ps.state);
    keys->memory = AllocSetContextCreate(CurrentMemoryContext, "heapscan join keys", ALLOCSET_DEFAULT_SIZES);
    keys->pruner = (Pruner){.label = "Join Keys",
                            .id = pruner_id(&plan->join.plan, numbers),
                            .key_types = outer_types,
                            .is_ready = is_ready,
                            .keep = keep};
    if (innerPlan(plan)->parallel_aware)
        keys->pruner.start_sharing = start_sharing;
    else if (keys->is_one_number && list_length(plan->hashkeys) == 1)
        keys->pruner.prefetch = prefetch_for_join;
    keys->observer = (RowObserver){.start = start, .see = see, .finish = publish};
    attach_observer(&keys->observer, outerPlanState(hash_of(keys)));
    return &keys->pruner;
}
