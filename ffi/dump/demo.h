// What the demo's files offer each other. To learn the library, read scan.c and then sample.c.
#ifndef DEMO_H
#define DEMO_H

#define _POSIX_C_SOURCE 200809L
#define _FILE_OFFSET_BITS 64

#include <stdio.h>

#include "heapscan.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// fail.c: every failure ends the program. So does the scan, and what lives until then is never freed.

struct place {
    uint32_t block;
    uint32_t line; // 0 if the whole page is meant.
};

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail_at(struct place place, const char *format, ...) __attribute__((format(printf, 2, 3)));
_Noreturn void fail_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *allocate(size_t size); // Zeroed, and aligned well enough for the library.
void flush_output(void);

// Receives the cause when a call of the library fails. A program with threads needs one in each.
extern heapscan_error cause;
void check(heapscan_status status);
void check_at(struct place place, heapscan_status status);

// words.c: takes typed text apart, in place.

char *trim(char *text);
char *copy_of(const char *text);
char *next_item(char **list);
bool skip_word(char **text, const char *word);
bool is_digits(const char *text);
bool unquote(char **text);

// types.c

struct column {
    const char *type_name;
    heapscan_type type;   // HEAPSCAN_TYPE_OTHER can only be tested for NULL.
    heapscan_field field; // How it is printed. Its column number is filled in by output_open.
    bool with_zone;
    int width; // The n of char(n), else 0.
    int scale; // The s of numeric(p,s), else -1.
    heapscan_column stored;
};

struct column parse_column(char *text);

// calendar.c: days and microseconds since 2000-01-01.

bool parse_date(char *text, int32_t *days);
bool parse_timestamp(char *text, bool with_zone, int64_t *microseconds);

// numerics.c

bool parse_numeric(const char *text, int scale, heapscan_value *value);

// constants.c

struct constant {
    heapscan_type type;
    heapscan_value value;
};

heapscan_value parse_missing_value(const struct column *column, char *text);
struct constant parse_compared_constant(const struct column *column, char *text);

// query.c: columns count from 1 in the text, and from 0 once it is parsed.

struct condition {
    uint32_t column;
    enum { COMPARISON, IS_NULL, IS_NOT_NULL } kind;
    heapscan_comparison comparison;
    struct constant constant;
};

struct query {
    struct column *columns;
    size_t column_count;
    struct condition *conditions;
    size_t condition_count;
    uint32_t *selected;
    size_t selected_count;
    bool hex; // Whether a type that cannot be printed is shown as hex, and not refused.
};

void query_set_columns(struct query *query, const char *list);
void query_set_missing(struct query *query, const char *assignment);
void query_add_condition(struct query *query, const char *text);
void query_select(struct query *query, const char *list); // NULL selects all.

// arguments.c

struct arguments {
    const char *file; // NULL asks for the sample table.
    const char *xact_folder;
    struct query query;
    heapscan_backend backend;
    bool verify_checksums;
    uint32_t segment_blocks; // 0 for the usual 1 GB.
};

struct arguments parse_arguments(int count, char **words);

// table_file.c

struct table_file {
    size_t page_size;
    char *base_path;
    char *path;
    FILE *stream;
    uint32_t segment;
    uint32_t segment_blocks;
    uint32_t next_block;
};

struct page {
    void *bytes;
    size_t length; // Less than the page size if the file is cut short.
    uint32_t block;
};

struct table_file table_file_open(const char *path, uint32_t segment_blocks);
bool table_file_read(struct table_file *file, struct page *page);
bool has_checksum(const struct page *page);

// commit_log.c

struct commit_log;
struct commit_log *commit_log_open(const char *folder, size_t page_size);
bool commit_log_did_commit(void *log, uint32_t xid, bool *answer);
const char *commit_log_problem(const struct commit_log *log);

// copy_output.c

// Neither pglz nor lz4 shrinks a value to less than a 256th, and no page is larger than 32 kB.
#define MAX_DECOMPRESSED_SIZE ((size_t)256 * 32768)

struct output;
struct output *output_open(const struct query *query);
void output_rows(struct output *output, heapscan_scan *scan, uint64_t rows, struct place first_of_batch);

// scan.c

heapscan_layout *make_layout(const struct query *query);
heapscan_plan *make_plan(const struct query *query, const heapscan_layout *layout, size_t spare_nodes);
heapscan_collector *make_collector(const heapscan_host *host, heapscan_backend backend);
heapscan_scan *make_scan(const heapscan_plan *plan, heapscan_backend backend);
void scan_file(const struct arguments *arguments);

// sample.c

void scan_sample(heapscan_backend backend);

#endif
