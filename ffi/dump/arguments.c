// The command line.
#include "dump.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char **end_of(const char **list) {
    while (*list)
        list++;
    return list;
}

// Takes `--name VALUE` or `--name=VALUE`, and leaves `word` at the last word that it used.
static bool take(char ***word, const char *name, const char **value) {
    size_t length = strlen(name);
    if (strncasecmp(**word, name, length) != 0 || ((**word)[length] && (**word)[length] != '='))
        return false;
    if (*value)
        fail_usage("%s is given twice", name);
    *value = (**word)[length] ? **word + length + 1 : *++*word;
    if (!*value)
        fail_usage("%s needs a value", name);
    return true;
}

static heapscan_backend parse_backend(const char *text) {
    const char *name = trim(copy_of(text ? text : "auto"));
    if (strcasecmp(name, "auto") == 0)
        return heapscan_backend_detect();
    for (heapscan_backend backend = HEAPSCAN_BACKEND_PORTABLE; backend <= HEAPSCAN_BACKEND_NEON; backend++)
        if (strcasecmp(name, heapscan_backend_name(backend)) == 0)
            return backend;
    fail_usage("unknown backend \"%s\"; use auto, portable, avx2 or neon", name);
}

static uint32_t parse_segment_blocks(const char *text) {
    const char *digits = trim(copy_of(text));
    unsigned long long blocks = strtoull(digits, NULL, 10);
    if (!is_digits(digits) || blocks == 0 || blocks > UINT32_MAX)
        fail_usage("--segment-blocks takes a positive number, not \"%s\"", text);
    return (uint32_t)blocks;
}

static bool take_flag(const char *word, const char *name, bool *flag) {
    bool matches = strcasecmp(word, name) == 0;
    *flag |= matches;
    return matches;
}

static void answer_and_exit_if_asked(const char *word) {
    uint32_t version = heapscan_version();
    if (strcasecmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
        print_help();
    else if (strcasecmp(word, "--version") == 0 || strcmp(word, "-V") == 0)
        printf("heapscan-dump %u.%u.%u\n", version / 1000000, version / 1000 % 1000, version % 1000);
    else
        return;
    flush_output();
    exit(0);
}

static void check_cluster_form(const struct arguments *arguments, bool list) {
    const struct request *request = &arguments->request;
    if (arguments->file)
        fail_usage("\"%s\" would be a FILE beside --pgdata; put quotes around a value that has spaces",
                   arguments->file);
    if (request->columns || *request->missing_values || arguments->xact_folder || arguments->toast_file ||
        arguments->segment_blocks)
        fail_usage("--columns, --missing, --xact, --toast and --segment-blocks go with a FILE; --pgdata needs none");
    if (list && (arguments->table || request->select || *request->conditions))
        fail_usage("--list takes no --table, --select or --where");
    if (!list && (!arguments->database || !arguments->table))
        fail_usage("--pgdata needs --database and --table, or --list to show what there is");
}

static void check_file_form(const struct arguments *arguments, bool list) {
    if (list || arguments->database || arguments->table)
        fail_usage("--database, --table and --list need --pgdata");
    if (!arguments->file)
        fail_usage("--pgdata or the table's FILE is missing; see --help");
    if (!arguments->request.columns)
        fail_usage("--columns is needed, because a table's file does not say what its types are");
}

struct arguments parse_arguments(int count, char **words) {
    size_t list_size = (size_t)count * sizeof(char *);
    struct arguments arguments = {
        .request = {.conditions = allocate(list_size), .missing_values = allocate(list_size)}};
    struct request *request = &arguments.request;
    const char *backend = NULL, *segment_blocks = NULL;
    bool needs_table = false, list = false, no_checksums = false;
    for (char **word = words + 1; *word; word++) {
        answer_and_exit_if_asked(*word);
        if (take(&word, "--backend", &backend))
            continue;
        needs_table = true;
        if (take(&word, "--pgdata", &arguments.data_folder) || take(&word, "--database", &arguments.database) ||
            take(&word, "--table", &arguments.table) || take(&word, "--columns", &request->columns) ||
            take(&word, "--select", &request->select) || take(&word, "--where", end_of(request->conditions)) ||
            take(&word, "--missing", end_of(request->missing_values)) ||
            take(&word, "--xact", &arguments.xact_folder) || take(&word, "--toast", &arguments.toast_file) ||
            take(&word, "--segment-blocks", &segment_blocks))
            continue;
        if (take_flag(*word, "--list", &list) || take_flag(*word, "--hex", &request->hex) ||
            take_flag(*word, "--no-checksums", &no_checksums) || take_flag(*word, "--force", &arguments.force) ||
            take_flag(*word, "--keep-going", &arguments.keep_going) || take_flag(*word, "--strict", &is_strict))
            continue;
        if (**word == '-')
            fail_usage("unknown option %s; see --help", *word);
        if (arguments.file)
            fail_usage("\"%s\" would be a second FILE; put quotes around a value that has spaces", *word);
        arguments.file = *word;
    }
    arguments.verify_checksums = !no_checksums;
    arguments.backend = parse_backend(backend);
    if (segment_blocks)
        arguments.segment_blocks = parse_segment_blocks(segment_blocks);
    if (arguments.data_folder)
        check_cluster_form(&arguments, list);
    else if (needs_table)
        check_file_form(&arguments, list);
    return arguments;
}
