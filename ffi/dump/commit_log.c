// Answers the collector's questions about transactions, from the files of pg_xact and pg_multixact.
#include "dump.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

// The collector remembers the answers, so one page is cache enough.
struct commit_log {
    const char *folder;
    char *path;
    void *page, *multixact_page;
    size_t page_size;
    bool loaded;
    uint32_t segment, offset;
    char read_problem[900]; // Not every failed read leaves a row undecided.
    char problem[1024];
};

struct commit_log *commit_log_open(const char *folder, size_t page_size) {
    struct stat status;
    if (folder && stat(folder, &status) != 0)
        fail("cannot open %s: %s", folder, strerror(errno));
    if (folder && !S_ISDIR(status.st_mode))
        fail_usage("--xact takes the folder pg_xact, and %s is no folder", folder);
    struct commit_log *log = allocate(sizeof *log);
    log->folder = folder;
    log->path = folder ? allocate(strlen(folder) + sizeof "/../pg_multixact/offsets/FFFFFFFF") : NULL;
    log->page = allocate(page_size);
    log->multixact_page = allocate(page_size);
    log->page_size = page_size;
    return log;
}

static bool read_page(struct commit_log *log, uint32_t offset, void *page) {
    ssize_t length = read_file_at(log->path, offset, page, log->page_size);
    if (length == (ssize_t)log->page_size)
        return true;
    snprintf(log->read_problem, sizeof log->read_problem, "%s: %s", log->path,
             length < 0 ? strerror(errno) : "the file is too short");
    return false;
}

static bool load_page_of(struct commit_log *log, uint32_t xid) {
    uint32_t segment, offset;
    check(heapscan_xact_locate(xid, log->page_size, &segment, &offset, &cause));
    if (log->loaded && log->segment == segment && log->offset == offset)
        return true;
    log->segment = segment;
    log->offset = offset;
    sprintf(log->path, "%s/%04" PRIX32, log->folder, segment);
    log->loaded = read_page(log, offset, log->page);
    if (!log->loaded)
        snprintf(log->problem, sizeof log->problem, "cannot read transaction %" PRIu32 " from %s", xid,
                 log->read_problem);
    return log->loaded;
}

static bool did_commit(void *context, uint32_t xid, bool *answer) {
    struct commit_log *log = context;
    if (!log->folder) {
        strcpy(log->problem, "it has no hint bits; name the cluster's pg_xact with --xact");
        return false;
    }
    if (!load_page_of(log, xid))
        return false;
    heapscan_xact_state state;
    check(heapscan_xact_read(log->page, log->page_size, xid, &state, &cause));
    if (state == HEAPSCAN_XACT_SUB_COMMITTED) {
        snprintf(log->problem, sizeof log->problem, "the parent of subtransaction %" PRIu32 " was committing", xid);
        return false;
    }
    *answer = state == HEAPSCAN_XACT_COMMITTED;
    return true;
}

static bool read_multixact_page(void *context, const char *folder, uint32_t segment, uint32_t offset, void *page) {
    struct commit_log *log = context;
    sprintf(log->path, "%s/../pg_multixact/%s/%04" PRIX32, log->folder, folder, segment);
    return read_page(log, offset, page);
}

static bool multixact_updater(void *context, uint32_t multixact, uint32_t *answer) {
    struct commit_log *log = context;
    if (!log->folder) {
        strcpy(log->problem, "its deleter is in a multixact; name the cluster's pg_xact with --xact");
        return false;
    }
    *log->read_problem = '\0';
    heapscan_error error;
    if (heapscan_multixact_updater(multixact, log->multixact_page, log->page_size, read_multixact_page, log, answer,
                                   &error) == HEAPSCAN_OK)
        return true;
    snprintf(log->problem, sizeof log->problem, "multixact %" PRIu32 ": %s", multixact,
             *log->read_problem ? log->read_problem : error.message);
    return false;
}

heapscan_host commit_log_host(struct commit_log *log) {
    return (heapscan_host){.context = log, .did_commit = did_commit, .multixact_updater = multixact_updater};
}

const char *commit_log_problem(const struct commit_log *log) {
    return log->problem;
}
