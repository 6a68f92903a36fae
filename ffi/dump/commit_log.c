// Answers the collector's question "did this transaction commit?" from the files of pg_xact.
#include "demo.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

// The collector remembers the answers, so one page is cache enough.
struct commit_log {
    const char *folder;
    char *path;
    void *page;
    size_t page_size;
    bool loaded;
    uint32_t segment, offset;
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
    log->path = folder ? allocate(strlen(folder) + sizeof "/FFFFFFFF") : NULL;
    log->page = allocate(page_size);
    log->page_size = page_size;
    return log;
}

static bool load_page_of(struct commit_log *log, uint32_t xid) {
    uint32_t segment, offset;
    check(heapscan_xact_locate(xid, log->page_size, &segment, &offset, &cause));
    if (log->loaded && log->segment == segment && log->offset == offset)
        return true;
    log->segment = segment;
    log->offset = offset;
    sprintf(log->path, "%s/%04" PRIX32, log->folder, segment);
    errno = 0;
    FILE *stream = fopen(log->path, "rb");
    log->loaded = stream && fseek(stream, offset, SEEK_SET) == 0 && fread(log->page, log->page_size, 1, stream) == 1;
    if (!log->loaded)
        snprintf(log->problem, sizeof log->problem, "cannot read transaction %" PRIu32 " from %s: %s", xid, log->path,
                 errno ? strerror(errno) : "the file is too short");
    if (stream)
        fclose(stream);
    return log->loaded;
}

bool commit_log_did_commit(void *context, uint32_t xid, bool *answer) {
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

// Why a row was left undecided. If the log answered every question, only one cause remains.
const char *commit_log_problem(const struct commit_log *log) {
    return *log->problem ? log->problem : "its deleter is in a multixact, and the demo does not read pg_multixact";
}
