#include "operation/statistics.h"

#include "access/parallel.h"
#include "catalog/pg_authid.h"
#include "common/hashfn.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#if PG_VERSION_NUM >= 160000
#include "nodes/queryjumble.h"
#else
#include "utils/queryjumble.h"
#endif

#define MOST_ENTRIES 4096
#define TABLE_NAME "heapscan statistics"

typedef struct Key {
    Oid user, database;
    uint64 query;   /* Its id, or without one a hash of its text. */
    uint64 refusal; /* A hash of that; or 0 for the entry that counts the runs. */
} Key;

/* The texts are in the database's encoding. */
typedef struct Entry {
    Key key;
    bool has_query_id;
    uint64 last_use;
    uint64 totals[TOTALS]; /* A refusal has only the first. */
    char text[256], node[16], table[NAMEDATALEN], reason[192];
} Entry;

typedef struct Header {
    LWLock *lock; /* NULL in a session's own table. */
    uint64 uses;
} Header;

static Header own_header;
static Header *header = &own_header;
static HTAB *entries;
static HASHCTL sizes = {.keysize = sizeof(Key), .entrysize = sizeof(Entry)};

static shmem_request_hook_type next_request;
static shmem_startup_hook_type next_startup;

static void request_memory(void) {
    if (next_request)
        next_request();
    RequestAddinShmemSpace(add_size(MAXALIGN(sizeof(Header)), hash_estimate_size(MOST_ENTRIES, sizeof(Entry))));
    RequestNamedLWLockTranche(TABLE_NAME, 1);
}

static void start_memory(void) {
    bool is_found;

    if (next_startup)
        next_startup();
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    header = ShmemInitStruct(TABLE_NAME " header", sizeof(Header), &is_found);
    if (!is_found)
        *header = (Header){.lock = &GetNamedLWLockTranche(TABLE_NAME)->lock};
    entries = ShmemInitHash(TABLE_NAME, MOST_ENTRIES, MOST_ENTRIES, &sizes, HASH_ELEM | HASH_BLOBS);
    LWLockRelease(AddinShmemInitLock);
}

void install_statistics(void) {
    if (!process_shared_preload_libraries_in_progress)
        return;
    next_request = shmem_request_hook;
    shmem_request_hook = request_memory;
    next_startup = shmem_startup_hook;
    shmem_startup_hook = start_memory;
}

static void lock_table(LWLockMode mode) {
    if (entries == NULL)
        entries = hash_create(TABLE_NAME, 16, &sizes, HASH_ELEM | HASH_BLOBS);
    if (header->lock != NULL)
        LWLockAcquire(header->lock, mode);
}

static void unlock_table(void) {
    if (header->lock != NULL)
        LWLockRelease(header->lock);
}

static void forget_until(uint64 use) {
    HASH_SEQ_STATUS scan;

    hash_seq_init(&scan, entries);
    for (Entry *entry; (entry = hash_seq_search(&scan)) != NULL;)
        if (entry->last_use <= use)
            hash_search(entries, &entry->key, HASH_REMOVE, NULL);
}

static int compare_uses(const void *left, const void *right) {
    return (*(const uint64 *)left > *(const uint64 *)right) - (*(const uint64 *)left < *(const uint64 *)right);
}

/* An eighth goes at once, so that the sort is rare. */
static void forget_least_recent(void) {
    uint64 uses[MOST_ENTRIES];
    int count = 0;
    HASH_SEQ_STATUS scan;

    hash_seq_init(&scan, entries);
    for (const Entry *entry; (entry = hash_seq_search(&scan)) != NULL;)
        uses[count++] = entry->last_use;
    qsort(uses, count, sizeof(uint64), compare_uses);
    forget_until(uses[count / 8]);
}

static Entry *use_entry(const Key *key, bool *is_new) {
    Entry *entry = hash_search(entries, key, HASH_FIND, NULL);

    *is_new = entry == NULL;
    if (*is_new && hash_get_num_entries(entries) >= MOST_ENTRIES)
        forget_least_recent();
    if (*is_new) {
        entry = hash_search(entries, key, HASH_ENTER, NULL);
        *entry = (Entry){.key = *key};
    }
    entry->last_use = ++header->uses;
    return entry;
}

static void copy_clipped(char *to, size_t size, const char *from, int length) {
    memcpy(to, from, pg_mbcliplen(from, length, size - 1));
}

#define KEEP(field, string) copy_clipped(entry->field, sizeof(entry->field), string, strlen(string))

static uint64 hash_text(const char *text, int length, uint64 seed) {
    return hash_bytes_extended((const unsigned char *)text, length, seed);
}

static uint64 hash_refusal(const Refusal *refusal) {
    const char *parts[] = {refusal->node, refusal->table ? refusal->table : "", refusal->reason};
    uint64 hash = 0;

    for (size_t i = 0; i < lengthof(parts); i++)
        hash = hash_text(parts[i], strlen(parts[i]), hash);
    return hash | 1;
}

Author current_author(void) {
    return (Author){GetUserId(), !InSecurityRestrictedOperation() && !IsParallelWorker()};
}

typedef struct Text {
    const char *start;
    int length;
    bool is_one_statement;
} Text;

/* A plan inside a utility statement, a rule or a worker has no place of its own, and gets all that the client sent. */
static Text text_of(const PlannedStmt *statement, const char *source) {
    int size = strlen(source);
    bool is_within = statement->stmt_location >= 0 && statement->stmt_location + statement->stmt_len <= size;
    int location = is_within ? statement->stmt_location : -1;
    Text text = {.length = statement->stmt_len};

    text.start = CleanQuerytext(source, &location, &text.length);
    if (text.length > 0 && text.start[text.length - 1] == ';')
        text.length--;
    text.is_one_statement = (is_within && statement->stmt_len > 0) || memchr(text.start, ';', text.length) == NULL;
    return text;
}

static void record(const PlannedStmt *statement, const char *source, Author author, const Refusal *refusal,
                   const uint64 *totals) {
    Text text = text_of(statement, source != NULL ? source : "");
    Key key = {.user = author.user,
               .database = MyDatabaseId,
               .query = statement->queryId != 0 ? (uint64)statement->queryId : hash_text(text.start, text.length, 0),
               .refusal = refusal != NULL ? hash_refusal(refusal) : 0};
    bool is_new;

    lock_table(LW_EXCLUSIVE);

    Entry *entry = use_entry(&key, &is_new);

    entry->has_query_id = statement->queryId != 0;
    /* The other statements of a text may be those of another role. */
    if (entry->text[0] == '\0' && author.owns_text && text.is_one_statement)
        copy_clipped(entry->text, sizeof(entry->text), text.start, text.length);
    if (is_new && refusal != NULL) {
        KEEP(node, refusal->node);
        KEEP(table, refusal->table ? refusal->table : "");
        KEEP(reason, refusal->reason);
    }
    for (Total total = 0; total < TOTALS; total++)
        entry->totals[total] += totals[total];
    unlock_table();
}

void record_run(const PlannedStmt *statement, const char *text, Author author, const uint64 totals[TOTALS]) {
    record(statement, text, author, NULL, totals);
}

void record_refusal(const PlannedStmt *statement, const char *text, const Refusal *refusal) {
    record(statement, text, current_author(), refusal, (uint64[TOTALS]){1});
}

/* So that no lock is held while rows are stored, which may wait for a disk. */
static List *visible_entries(void) {
    bool sees_all = has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
    List *copies = NIL;
    HASH_SEQ_STATUS scan;

    lock_table(LW_SHARED);
    hash_seq_init(&scan, entries);
    for (const Entry *entry; (entry = hash_seq_search(&scan)) != NULL;)
        if (sees_all || entry->key.user == GetUserId())
            copies = lappend(copies, memcpy(palloc(sizeof(Entry)), entry, sizeof(Entry)));
    unlock_table();
    return copies;
}

/* Another database may have another encoding, in which only ASCII is sure to mean the same. */
static Datum shown(const Entry *entry, char *text) {
    for (char *at = text; entry->key.database != MyDatabaseId && *at != '\0'; at++)
        if (IS_HIGHBIT_SET(*at))
            *at = '?';
    return CStringGetTextDatum(text);
}

PG_FUNCTION_INFO_V1(heapscan_statistics);

Datum heapscan_statistics(PG_FUNCTION_ARGS) {
    enum { USER, DATABASE, QUERY_ID, TEXT, NODE, TABLE, REASON, FIRST_TOTAL, COLUMNS = FIRST_TOTAL + TOTALS };
    ReturnSetInfo *result = (ReturnSetInfo *)fcinfo->resultinfo;
    ListCell *cell;

    InitMaterializedSRF(fcinfo, 0);
    foreach (cell, visible_entries()) {
        Entry *entry = lfirst(cell);
        Datum values[COLUMNS] = {[USER] = ObjectIdGetDatum(entry->key.user),
                                 [DATABASE] = ObjectIdGetDatum(entry->key.database),
                                 [QUERY_ID] = UInt64GetDatum(entry->key.query),
                                 [TEXT] = shown(entry, entry->text),
                                 [NODE] = shown(entry, entry->node),
                                 [TABLE] = shown(entry, entry->table),
                                 [REASON] = shown(entry, entry->reason)};
        bool nulls[COLUMNS] = {[QUERY_ID] = !entry->has_query_id,
                               [TEXT] = entry->text[0] == '\0',
                               [NODE] = entry->key.refusal == 0,
                               [TABLE] = entry->table[0] == '\0',
                               [REASON] = entry->key.refusal == 0};

        for (Total total = 0; total < TOTALS; total++)
            values[FIRST_TOTAL + total] = UInt64GetDatum(entry->totals[total]);
        tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
    }
    return (Datum)0;
}

PG_FUNCTION_INFO_V1(heapscan_reset_statistics);

Datum heapscan_reset_statistics(FunctionCallInfo fcinfo pg_attribute_unused()) {
    lock_table(LW_EXCLUSIVE);
    forget_until(header->uses);
    unlock_table();
    PG_RETURN_VOID();
}
