// What the files of heapscan-dump offer each other. To learn the library, read scan.c and then sample.c.
#ifndef DUMP_H
#define DUMP_H

#define _POSIX_C_SOURCE 200809L
#define _FILE_OFFSET_BITS 64

#include <setjmp.h>
#include <stdio.h>
#include <sys/types.h>

#include "heapscan.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// Neither pglz nor lz4 shrinks a value by more than this factor.
#define MOST_COMPRESSION ((size_t)255)

// fail.c: every failure ends the program, except that one with a place lands at the rescue if there is one.

struct place {
    uint32_t block;
    uint32_t line; // 0 if the whole page is meant.
};

struct rescue {
    jmp_buf landing;
    uint32_t line; // Of the failure.
};

extern struct rescue *rescue; // No callback of the library may jump there.
extern bool is_strict;
extern const char *program_name;
extern const char *partition_name; // The one that messages are about, or NULL.

void warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail_at(struct place place, const char *format, ...) __attribute__((format(printf, 2, 3)));
// For a sign that the output may be wrong: a warning, or with --strict a failure.
void doubt(const char *format, ...) __attribute__((format(printf, 1, 2)));
void doubt_at(struct place place, const char *format, ...) __attribute__((format(printf, 2, 3)));
_Noreturn void fail_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));
void flush_output(void);

// Receives the cause when a call of the library fails. A program with threads needs one in each.
extern heapscan_error cause;
void check(heapscan_status status);
void check_at(struct place place, heapscan_status status);

// memory.c

struct allocation;
void *allocate(size_t size); // Zeroed, and aligned well enough for the library.
void *allocate_pages(size_t size);
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
struct allocation *memory_mark(void);
void free_since(struct allocation *mark);

// Memory that grows and keeps its contents. It starts zeroed, and its owner frees `bytes`.
struct buffer {
    void *bytes;
    size_t size;
};

struct list {
    struct buffer buffer;
    size_t count;
};

void *buffer_reserve(struct buffer *buffer, size_t size);
void *list_add(struct list *list, size_t item_size); // Gives room for one more item.

// progress.c

void progress_show(uint32_t block, uint64_t end_block);
void progress_clear(void);

// names.c

char *take_name(const char **text); // Steps over a name and the spaces around it, or gives NULL.
char *spell_name(const char *name); // In quotes if it needs them.

// words.c: takes typed text apart, in place.

char *trim(char *text);
char *copy_of(const char *text);
char *next_item(char **list);
bool skip_word(char **text, const char *word);
bool is_digits(const char *text);
bool unquote(char **text);

// types.c

struct column {
    const char *name; // Only the catalogs know it.
    const char *type_name;
    heapscan_type type;   // HEAPSCAN_TYPE_OTHER can only be tested for NULL.
    heapscan_field field; // How it is printed. Its column number is filled in by output_open.
    bool with_zone;
    int width; // The n of char(n), else 0.
    int scale; // The s of numeric(p,s), else -1.
    heapscan_column stored;
    bool has_missing; // Whether `stored.missing` is known to be its value in older rows.
    bool is_generated, is_virtual;
};

struct column parse_column(char *text);
void choose_comparisons(struct column *column); // By the type of its field.
bool is_dropped(const struct column *column);

// calendar.c: days and microseconds since 2000-01-01.

bool parse_date(char *text, int32_t *days);
bool parse_timestamp(char *text, bool with_zone, int64_t *microseconds);

// constants.c

struct constant {
    heapscan_type type;
    heapscan_value value;
};

heapscan_value parse_missing_value(const struct column *column, char *text);
struct constant parse_compared_constant(const struct column *column, char *text);

// query.c: in the text, columns have names or else count from 1. Once it is parsed they count from 0.

#define NO_COLUMN UINT32_MAX

enum { SERVER_ENCODING_UTF8 = 6, SERVER_ENCODING_LATIN1 = 8 };

// Conditions stand in postfix order: AND, OR and NOT follow their operands, and have no column.
struct condition {
    enum condition_kind { COMPARISON, IS_NULL, LIKE, AND, OR, NOT } kind;
    uint32_t operand_count;
    uint32_t column;
    heapscan_comparison comparison;
    struct constant constant;
    heapscan_encoding encoding; // For LIKE.
};

struct query {
    struct column *columns;
    size_t column_count;
    struct condition *conditions;
    size_t condition_count;
    uint32_t *selected;
    size_t selected_count;
    uint32_t encoding; // By the server's numbers.
    bool has_names;    // Whether the columns come from the catalogs, and were not typed.
};

// The options that make a query, as they were typed. They can only be parsed once the columns are known.
struct request {
    const char *columns, *select;
    const char **conditions, **missing_values; // Each list ends with NULL.
    bool hex; // Whether a type that cannot be printed is shown as hex, and not refused.
};

void query_set_columns(struct query *query, const char *list);
void query_complete(struct query *query, const struct request *request);
uint32_t find_column(const struct query *query, const char *name);
uint32_t column_named_by(const struct query *query, const char *text); // Spelled as in SQL.
uint32_t parse_column_reference(const struct query *query, const char *text, const char *option);
bool query_selects(const struct query *query, uint32_t column);
bool query_uses(const struct query *query, uint32_t column);

// where.c

void query_add_condition(struct query *query, const char *text);

// arguments.c

struct arguments {
    // With neither of the first two, the sample table is meant.
    const char *data_folder, *file;
    const char *database, *table; // Where one is NULL, those that it could name are listed.
    const char *xact_folder, *toast_file;
    struct request request;
    heapscan_backend backend;
    bool verify_checksums, force, keep_going;
    uint32_t segment_blocks; // 0 if it is not given.
};

struct arguments parse_arguments(int count, char **words);

// help.c

void print_help(void);

// segments.c

uint32_t cut_segment_number(char *path);
int64_t segment_size(const char *base_path, uint32_t segment);
uint32_t find_last_segment(const char *base_path, uint32_t first, uint32_t segment_blocks);

// table_file.c

// How a cluster keeps its pages.
struct storage {
    size_t page_size;
    uint32_t segment_blocks; // 0 for the usual 1 GB.
    heapscan_checksums checksums;
};

#define SPAN_SIZE (128 << 10)

// What one read gives: some sound pages, and after them perhaps some that cannot be used.
struct span {
    char *bytes; // SPAN_SIZE of them.
    size_t page_size;
    uint32_t first_block, sound_pages;
    char problem[1024]; // Why they cannot, or empty.
    uint32_t last_lost_block;
};

// These read all that there is of `size` bytes, or give -1 and set errno.
ssize_t read_at(int descriptor, uint64_t offset, void *buffer, size_t size);
ssize_t read_file_at(const char *path, uint64_t offset, void *buffer, size_t size);
size_t find_page_size(const char *path);

struct table_file;
struct table_file *table_file_open(const char *path, const struct storage *storage);
uint64_t table_file_end_block(const struct table_file *file);
const char *table_file_base_path(const struct table_file *file);
uint32_t table_file_segment_blocks(const struct table_file *file);
// Gives false after the last page. It neither allocates nor fails, so another thread may call it.
bool table_file_read(struct table_file *file, struct span *span);
bool table_file_read_again(struct table_file *file, uint32_t block, void *page);
void table_file_close(struct table_file *file);

// read_ahead.c

struct page {
    const void *bytes;
    const void *next; // The page after it, if that is in memory.
    uint32_t block;
    const char *problem; // Why the page cannot be used, or NULL.
    uint32_t last_block; // The last that has this problem.
};

struct read_ahead;
// Nothing else may use the file until read_ahead_next has given false, which it does after the last page.
struct read_ahead *read_ahead_start(struct table_file *file);
bool read_ahead_next(struct read_ahead *ahead, struct page *page);

// commit_log.c

struct commit_log;
struct commit_log *commit_log_open(const char *folder, size_t page_size);
heapscan_host commit_log_host(struct commit_log *log);
const char *commit_log_problem(const struct commit_log *log); // Why a row was left undecided.

// toast.c

struct toast;
struct toast *toast_open(const char *path, const struct storage *storage); // Without a path, every fetch fails.
bool toast_fetch(void *toast, heapscan_datum datum, void *contents, size_t size);
const char *toast_take_problem(struct toast *toast); // Why a fetch has failed since the last call, or NULL.
void toast_close(struct toast *toast);

// cluster_state.c

void refuse_unless_forced(bool force, const char *reason, const char *remedy);
// Says whether the server is running.
bool check_cluster_state(const char *data_folder, const heapscan_control *control, const struct arguments *arguments);
// Says whether it has found a control file.
bool check_cluster_of_file(const struct arguments *arguments, heapscan_control *control, bool *is_running);

// catalog.c

struct catalog {
    const char *folder;
    heapscan_cluster *cluster;
    heapscan_control control;
    bool is_running;
    heapscan_database database;
    struct list schemas, relations, types; // What has been read already.
    // The library's messages name no file, so ours add the last that it asked for.
    char *last_path;
    int last_error, descriptor;
};

struct catalog *catalog_open(const struct arguments *arguments);
void check_catalog(const struct catalog *catalog, heapscan_status status);
void catalog_use_database(struct catalog *catalog, const char *name);
heapscan_relation catalog_find_table(struct catalog *catalog, const char *text);
void catalog_remember_relations(struct catalog *catalog); // Then catalog_relation need not read pg_class each time.
heapscan_relation catalog_relation(struct catalog *catalog, uint32_t oid);
char *spell_relation(const struct catalog *catalog, const heapscan_relation *relation);
void list_databases(struct catalog *catalog);
void list_tables(struct catalog *catalog);

// describe.c

struct query describe_table(struct catalog *catalog, const heapscan_relation *relation);
struct query *describe_partitions(struct catalog *catalog, const heapscan_relation *partitions, size_t count,
                                  const struct query *parent);
int compare_oids(const void *left, const void *right);

// copy_output.c

struct output;
struct output *output_open(const struct query *query, struct toast *toast);
// Takes each row out of `pending` once it is printed.
void output_rows(struct output *output, heapscan_scan *scan, uint64_t rows, uint64_t *pending,
                 struct place first_of_batch);
void output_close(struct output *output);

// page.c

// All that it takes to print the pages of one table.
struct reader {
    const struct query *query;
    size_t page_size;
    heapscan_layout *layout;
    heapscan_collector *collector;
    heapscan_scan *scan;
    struct commit_log *log;
    struct toast *toast;
    struct output *output;
    struct buffer unpacking; // The scan's decompression buffer.
    // Of typed columns: how many a row must store, and whether their widths have failed to add up.
    uint32_t least_columns;
    bool has_misfit;
    // Of the current page.
    uint32_t batch_count;
    heapscan_rows pending; // The visible rows that are not yet printed or dropped.
    heapscan_rows undecided;
    const char *where_problem;
};

void print_page(struct reader *reader, const struct page *page);
uint64_t rescue_page(struct reader *reader, const struct page *page); // Gives how often it skipped damage.

// typed_columns.c

uint32_t least_columns(const struct query *query, uint32_t count);
void check_typed_columns(struct reader *reader, const struct page *page);
void refuse_misread_values(const struct reader *reader, const struct page *page, uint32_t batch, uint64_t rows);

// scan.c

struct table {
    const char *path, *toast_path, *xact_folder;
    struct storage storage;
    uint32_t known_blocks; // It had so many pages when it was last vacuumed or analyzed.
    bool is_in_use;        // By a running server.
    struct query query;
};

heapscan_layout *make_layout(const struct query *query);
heapscan_plan *make_plan(const struct query *query, const heapscan_layout *layout, size_t spare_nodes);
heapscan_collector *make_collector(const heapscan_host *host, heapscan_backend backend);
heapscan_scan *make_scan(const heapscan_plan *plan, heapscan_backend backend);
uint64_t scan_table(const struct table *table, const struct arguments *arguments); // Gives how often it skipped damage.

// table_end.c: gives 1 if it goes on past a loss.

uint64_t check_table_end(const struct table *table, struct table_file *file, const struct arguments *arguments);

// sources.c: each gives how often it skipped damage.

uint64_t dump_from_cluster(const struct arguments *arguments);
uint64_t dump_from_file(const struct arguments *arguments);

// sample.c

void scan_sample(heapscan_backend backend);

#endif
