// Whether a cluster's files can be trusted without its WAL.
#include "dump.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_file(const char *data_folder, const char *name) {
    return access(format_text("%s/%s", data_folder, name), F_OK) == 0;
}

static bool is_same_folder(const char *left, const char *right) {
    struct stat a, b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// postmaster.pid starts with a line for the process and one for its folder. A crash leaves the file behind, and a
// copy of a running cluster has it too, so the process must be at work in this very folder.
static bool has_server(const char *data_folder) {
    char lines[4200] = {0};
    if (read_file_at(format_text("%s/postmaster.pid", data_folder), 0, lines, sizeof lines - 1) <= 0)
        return false;
    char *rest;
    const char *working_folder = format_text("/proc/%ld/cwd", strtol(lines, &rest, 10));
    if (access(working_folder, F_OK) == 0 || errno != EACCES)
        return is_same_folder(working_folder, data_folder);
    // The process is another user's, so the file's word must do.
    const char *stated_folder = strtok(rest, "\n");
    return stated_folder && is_same_folder(stated_folder, data_folder);
}

// Its reason is NULL if the cluster was stopped cleanly.
struct distrust {
    const char *reason, *remedy;
};

static struct distrust distrust_of(const char *data_folder, const heapscan_control *control) {
    if (has_file(data_folder, "backup_label"))
        return (struct distrust){"this is a backup whose WAL has not been replayed",
                                 "Start a server on a copy of it and stop that cleanly"};
    if (control->state == HEAPSCAN_CLUSTER_STOPPED_STANDBY)
        return (struct distrust){"this is a standby, which may have stopped without writing all that it had replayed",
                                 "Start a server on a copy of it without standby.signal and stop that cleanly"};
    if (control->state != HEAPSCAN_CLUSTER_STOPPED)
        return (struct distrust){"the cluster crashed or was copied while it ran, and its WAL has not been replayed",
                                 "Start a server on it or on a copy and stop that cleanly"};
    return (struct distrust){NULL, NULL};
}

void refuse_unless_forced(bool force, const char *reason, const char *remedy) {
    if (!force)
        fail("%s, so rows may be missing, doubled or out of date. %s, or give --force to read the files as they are",
             reason, remedy);
    warn("%s, so rows may be missing, doubled or out of date", reason);
}

// A lone FILE is read by its own hint bits, whatever has become of the cluster around it.
static void report(const struct arguments *arguments, struct distrust distrust) {
    if (arguments->data_folder || arguments->xact_folder || is_strict)
        refuse_unless_forced(arguments->force, distrust.reason, distrust.remedy);
    else
        warn("%s, so rows may be missing, doubled or out of date. %s", distrust.reason, distrust.remedy);
}

bool check_cluster_state(const char *data_folder, const heapscan_control *control, const struct arguments *arguments) {
    if (has_server(data_folder)) {
        doubt("the server is running, so its files may lack recent changes; stop it, or run CHECKPOINT while nobody "
              "writes");
        return true;
    }
    struct distrust distrust = distrust_of(data_folder, control);
    if (distrust.reason)
        report(arguments, distrust);
    return false;
}

// A table's file is in global or in base/DATABASE. In a tablespace, only a path through pg_tblspc leads back.
static const char *find_data_folder(const struct arguments *arguments) {
    const char *folder = dirname(copy_of(arguments->file));
    const char *link = strstr(arguments->file, "pg_tblspc/");
    const char *candidates[] = {
        arguments->xact_folder ? format_text("%s/..", arguments->xact_folder) : NULL,
        link ? format_text("%.*s.", (int)(link - arguments->file), arguments->file) : NULL,
        format_text("%s/../..", folder),
        format_text("%s/..", folder),
    };
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        if (candidates[i] && has_file(candidates[i], "global/pg_control"))
            return candidates[i];
    return NULL;
}

bool check_cluster_of_file(const struct arguments *arguments, heapscan_control *control, bool *is_running) {
    const char *data_folder = find_data_folder(arguments);
    if (!data_folder) {
        if (arguments->xact_folder)
            doubt("there is no global/pg_control beside %s to say whether the cluster was stopped cleanly",
                  arguments->xact_folder);
        return false;
    }
    char bytes[512];
    const char *path = format_text("%s/global/pg_control", data_folder);
    ssize_t length = read_file_at(path, 0, bytes, sizeof bytes);
    if (length < 0) {
        doubt("cannot tell whether the cluster was stopped cleanly: %s: %s", path, strerror(errno));
        return false;
    }
    heapscan_status status = heapscan_control_read(bytes, (size_t)length, control, &cause);
    if (status == HEAPSCAN_OK)
        *is_running = check_cluster_state(data_folder, control, arguments);
    else if (status == HEAPSCAN_LIMIT_EXCEEDED)
        doubt("cannot tell whether the cluster was stopped cleanly: %s", cause.message);
    else
        report(arguments, (struct distrust){format_text("%s is damaged (%s)", path, cause.message), "Restore it"});
    return status == HEAPSCAN_OK;
}
