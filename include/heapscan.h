/*
 * heapscan: reads PostgreSQL heap pages a page at a time.
 *
 * A scan in five steps:
 *
 *   heapscan_layout_init      describe the table's columns
 *   heapscan_plan_init        then add quals and choose columns: heapscan_plan_*
 *   heapscan_collector_init   give the snapshot
 *   heapscan_scan_init        once for each thread
 *   heapscan_scan_page        for each page; then heapscan_scan_next and heapscan_scan_column
 *
 * Numbers.   Columns count from 0 and lines (offset numbers) from 1. A page's lines are cut into
 *            batches of 64: bit r of batch b's mask is line 64 * b + r + 1.
 * Errors.    A function that can fail returns a heapscan_status. Its last argument may be NULL, or
 *            receives the cause. After a failure, outputs are unset unless the function says
 *            otherwise, and objects remain usable.
 * Memory.    The library allocates nothing. Ask heapscan_X_size, and give heapscan_X_init that much
 *            memory, 8-byte aligned. The object lives there and must not be moved. There is nothing
 *            to destroy: free the memory when you are done.
 * Pointers.  NULL and misaligned pointers are refused, but an array may be NULL when it is empty.
 *            Beyond that, a pointer must be valid for the size given with it, an object must come
 *            from its init function, and what a function writes must not overlap another argument.
 *            Arguments are not kept after the call unless the function says so.
 * Pages.     A page has 1, 2, 4, 8, 16 or 32 kB and is 8-byte aligned. Its bytes are not trusted:
 *            damage gives HEAPSCAN_DAMAGED with the line. Reading never writes to a page, and others
 *            may set hint bits meanwhile. In a server, collect under the share lock; a pin is enough
 *            for the rest. Tuples that overlap are not detected: if hint bits are set on such a page,
 *            a value may change after it was checked, and its datum is then unsafe to follow.
 * Threads.   Any number of threads may share a layout, an aggregate, and a finished plan or list.
 *            Every other object is for one thread at a time.
 * Callbacks. They must return: no longjmp and no exception. They must not call into the object that
 *            called them.
 * Numerics.  The kernels take what fits 128 bits, 38 digits, with a scale of up to 36; others are
 *            "too long". A library built without the `numeric` feature refuses the type as a
 *            mismatch.
 * Growth.    Zero an input struct before filling it. Reserved fields may get a meaning later, and the
 *            structs that an object owns (heapscan_visibility, heapscan_decision) may get longer.
 */

#ifndef HEAPSCAN_H
#define HEAPSCAN_H

/* Written by cbindgen from ffi/src. Do not edit: run `make header`. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The compiler warns of a status that is ignored.
#if defined(__GNUC__) || defined(__clang__)
#define HEAPSCAN_MUST_CHECK __attribute__((warn_unused_result))
#else
#define HEAPSCAN_MUST_CHECK
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ========================================================================================================
 * Statuses, and how a failure reaches C
 * ======================================================================================================== */

// How a call ended: HEAPSCAN_OK, or one of the statuses that follow it. The numbers never change.
typedef uint32_t heapscan_status;

// Success.
#define HEAPSCAN_OK 0

// A required pointer is NULL.
#define HEAPSCAN_NULL_POINTER 1

// An argument makes no sense: an unknown enum value, column or expression, or a call out of order.
#define HEAPSCAN_INVALID_ARGUMENT 2

// A buffer, an object's memory or a plan's room for nodes is too small.
#define HEAPSCAN_BUFFER_TOO_SMALL 3

// A pointer is not aligned as it must be.
#define HEAPSCAN_MISALIGNED 4

// A value, an operand or a type does not fit where it is used.
#define HEAPSCAN_TYPE_MISMATCH 5

// One of the documented limits is passed.
#define HEAPSCAN_LIMIT_EXCEEDED 6

// The bytes of a page, a tuple or a value are impossible.
#define HEAPSCAN_DAMAGED 7

// The stored checksum is not the page's.
#define HEAPSCAN_CHECKSUM_MISMATCH 8

// The page has no room for the tuple; an empty one would.
#define HEAPSCAN_PAGE_FULL 9

// Only the host can settle a row or a value, and the call has no mask to return it in.
#define HEAPSCAN_UNDECIDED 10

// An aggregate left its type's range, where the server raises an error too.
#define HEAPSCAN_OVERFLOW 11

// This CPU lacks the backend that was asked for.
#define HEAPSCAN_UNSUPPORTED_BACKEND 12

// A TID bitmap's memory cannot hold its pages, even as lossy ones. It has lost nothing.
#define HEAPSCAN_BITMAP_FULL 13

// A chunk or an Arrow batch has no room for the row; an empty one would.
#define HEAPSCAN_BATCH_FULL 14

// The cluster was not stopped cleanly, so its files may lack changes.
#define HEAPSCAN_UNCLEAN_CLUSTER 15

// The host's poll has stopped a call on a TID bitmap or a join table.
#define HEAPSCAN_INTERRUPTED 16

// The cause of a failure. It is written only when a call fails.
typedef struct heapscan_error {
  // What the call returned.
  heapscan_status status;
  // The line of the page that is to blame, or 0.
  uint32_t line;
  // The cause in words. The string is static.
  const char *message;
  // Zero.
  uint64_t reserved[1];
} heapscan_error;

// What a status means, as a static string. A heapscan_error says more.
const char *heapscan_status_message(heapscan_status status);

/* ========================================================================================================
 * Which release this is
 * ======================================================================================================== */

// The version of this header: 1000000 * major + 1000 * minor + patch.
#define HEAPSCAN_VERSION 2000

// The version of the library that is running, in the form of HEAPSCAN_VERSION. A library serves programs
// built with its own header, or with an earlier one of the same soname.
uint32_t heapscan_version(void);

/* ========================================================================================================
 * Choosing an instruction set
 * ======================================================================================================== */

// An instruction set: HEAPSCAN_BACKEND_*. All give the same results.
typedef uint32_t heapscan_backend;

// The fastest that this CPU has.
#define HEAPSCAN_BACKEND_AUTO 0

// Plain scalar code.
#define HEAPSCAN_BACKEND_PORTABLE 1

// AVX2, on x86-64.
#define HEAPSCAN_BACKEND_AVX2 2

// NEON, on 64-bit Arm.
#define HEAPSCAN_BACKEND_NEON 3

// The backend that HEAPSCAN_BACKEND_AUTO stands for on this CPU.
heapscan_backend heapscan_backend_detect(void);

// A backend's name in lower case, as a static string; "unknown" for a number that is none.
const char *heapscan_backend_name(heapscan_backend backend);

/* ========================================================================================================
 * Values and types
 * ======================================================================================================== */

// A value as the server passes it, 64 bits wide on every target: a by-value type sign-extended from
// its width (floats are their bits), or else the address of the stored bytes.
typedef uint64_t heapscan_datum;

// What a heapscan_value holds: HEAPSCAN_VALUE_*.
typedef uint32_t heapscan_value_kind;

// SQL's NULL. A zeroed heapscan_value is one.
#define HEAPSCAN_VALUE_NULL 0

// A by-value type, in `word`. For a constant of a float type it is refused, as it could be an integer.
#define HEAPSCAN_VALUE_WORD 1

// `length` bytes without a header: a fixed-length type, a C string with its NUL, or a varlena's contents.
#define HEAPSCAN_VALUE_BYTES 2

// A varlena in any stored form, header included, of which `length` bytes may be read.
#define HEAPSCAN_VALUE_VARLENA 3

// What heapscan_value_float4 makes: a float's bits in `word`. The library gives floats back as HEAPSCAN_VALUE_WORD.
#define HEAPSCAN_VALUE_FLOAT4 4

// What heapscan_value_float8 makes, likewise.
#define HEAPSCAN_VALUE_FLOAT8 5

// One value, for constants, for forming tuples and for results.
typedef struct heapscan_value {
  // Which of the other fields count.
  heapscan_value_kind kind;
  // The bits of a by-value type. Signed integers are sign-extended.
  uint64_t word;
  // The bytes of any other type.
  const void *bytes;
  // How many there are.
  size_t length;
} heapscan_value;

// A value of float4.
struct heapscan_value heapscan_value_float4(float number);

// A value of float8.
struct heapscan_value heapscan_value_float8(double number);

// How an expression's values are read and compared: HEAPSCAN_TYPE_*. A domain has its base's type.
typedef uint32_t heapscan_type;

// Any type at all, for an expression that is only tested for NULL or counted.
#define HEAPSCAN_TYPE_OTHER 0

// bool.
#define HEAPSCAN_TYPE_BOOL 1

// "char".
#define HEAPSCAN_TYPE_CHAR 2

// int2.
#define HEAPSCAN_TYPE_INT2 3

// int4.
#define HEAPSCAN_TYPE_INT4 4

// int8.
#define HEAPSCAN_TYPE_INT8 5

// oid, and enums where only equality is asked.
#define HEAPSCAN_TYPE_OID 6

// float4.
#define HEAPSCAN_TYPE_FLOAT4 7

// float8.
#define HEAPSCAN_TYPE_FLOAT8 8

// date: days since 2000-01-01.
#define HEAPSCAN_TYPE_DATE 9

// time: microseconds since midnight.
#define HEAPSCAN_TYPE_TIME 10

// timestamp and timestamptz: microseconds since 2000-01-01. A date that meets one means midnight without
// a time zone, so comparing a date with a timestamptz is the host's job.
#define HEAPSCAN_TYPE_TIMESTAMP 11

// numeric.
#define HEAPSCAN_TYPE_NUMERIC 12

// text and varchar, compared by their bytes. That is the server's equality under any deterministic
// collation, and its order under the C collation.
#define HEAPSCAN_TYPE_TEXT 13

// char(n): as text, but comparisons ignore trailing spaces.
#define HEAPSCAN_TYPE_BPCHAR 14

// name: as text, up to its NUL.
#define HEAPSCAN_TYPE_NAME 15

// bytea.
#define HEAPSCAN_TYPE_BYTEA 16

// uuid.
#define HEAPSCAN_TYPE_UUID 17

// jsonb, as an argument or a result of functions. Equal values can differ in their bytes, so it cannot be compared.
#define HEAPSCAN_TYPE_JSONB 18

// interval, as an argument of functions. It cannot be compared either.
#define HEAPSCAN_TYPE_INTERVAL 19

// The type for a built-in type's OID, and HEAPSCAN_TYPE_OTHER for any other. Give a domain as its base type.
heapscan_type heapscan_type_of_oid(uint32_t oid);

/* ========================================================================================================
 * Describing a table
 * ======================================================================================================== */

// For heapscan_column.flags: `attbyval`.
#define HEAPSCAN_COLUMN_BY_VALUE 1

// For heapscan_column.flags: `attisdropped`. Old tuples still hold the bytes, so it keeps its place.
#define HEAPSCAN_COLUMN_DROPPED 2

// For heapscan_column.flags: STORAGE PLAIN. Forming never gives the values a one-byte header.
#define HEAPSCAN_COLUMN_PLAIN 4

// For heapscan_column.flags: it is generated when it is read. Tuples hold NULL for it, so plans and deformers
// refuse it.
#define HEAPSCAN_COLUMN_VIRTUAL 8

// One column, as pg_attribute describes it.
typedef struct heapscan_column {
  // `attlen`: a size, -1 for a varlena or -2 for a C string.
  int16_t length;
  // `attalign` in bytes: 1, 2, 4 or 8.
  uint16_t alignment;
  // HEAPSCAN_COLUMN_* flags.
  uint32_t flags;
  // The value in tuples formed before the column was added (`attmissingval`). It is copied.
  struct heapscan_value missing;
  // `atttypid`, or 0. With it, a plan refuses to read a built-in type as another.
  uint32_t type_oid;
  // Zero.
  uint64_t reserved[1];
} heapscan_column;

// A table's columns with their cached offsets. It must outlive every object that is made from it.
typedef struct heapscan_layout heapscan_layout;

// The memory that heapscan_layout_init needs for these columns. Like every size query it cannot
// fail: for bad arguments it returns some size, and the init function says what is wrong.
size_t heapscan_layout_size(const struct heapscan_column *columns, size_t count);

// Makes a layout of up to 1664 columns: all of the table's in order, or just its leading ones.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_layout_init(void *memory,
                                     size_t size,
                                     const struct heapscan_column *columns,
                                     size_t count,
                                     struct heapscan_layout **layout,
                                     struct heapscan_error *error);

// How some rows of a page agree with a layout. A line is 0 where there is none.
typedef struct heapscan_fit {
  // The first line in which the columns' widths do not add up to the tuple's length. If the tuple has more
  // columns than the layout, that shows only when the layout's run past its end.
  uint32_t misfit_line;
  // That tuple's last value if the layout is known to misread it, or else -1.
  int32_t misread_column;
  // The first line that stores fewer than `least_columns` columns.
  uint32_t short_line;
  // How many it stores.
  uint32_t short_columns;
  // Zero.
  uint64_t reserved[2];
} heapscan_fit;

// The batches on the fullest page of the largest size.
#define HEAPSCAN_MAX_BATCHES 19

// A set of lines of one page.
typedef struct heapscan_rows {
  // Bit r of word b is line 64 * b + r + 1.
  uint64_t words[HEAPSCAN_MAX_BATCHES];
} heapscan_rows;

// Compares some rows of a page with a layout that a person has typed.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_layout_fit(const struct heapscan_layout *layout,
                                    const void *page,
                                    size_t size,
                                    const struct heapscan_rows *rows,
                                    size_t least_columns,
                                    struct heapscan_fit *fit,
                                    struct heapscan_error *error);

/* ========================================================================================================
 * Looking at pages and tuples
 * ======================================================================================================== */

// The rows in one batch.
#define HEAPSCAN_BATCH_ROWS 64

// What a page's header says.
typedef struct heapscan_page_info {
  // How many line pointers there are, in any state.
  uint32_t line_count;
  // Whether the page is marked visible to every transaction.
  bool all_visible;
  // The checksum that the header holds. It is 0 if the page was written without one.
  uint16_t checksum;
  // The size that the header states, which is 0 on a page of zeros.
  uint32_t size;
  // Zero.
  uint64_t reserved[3];
} heapscan_page_info;

// The state of a line pointer: HEAPSCAN_LINE_*, numbered as in the server.
typedef uint32_t heapscan_line_state;

// Free for a new tuple.
#define HEAPSCAN_LINE_UNUSED 0

// It has a tuple.
#define HEAPSCAN_LINE_NORMAL 1

// The root of a HOT chain that now starts at another line.
#define HEAPSCAN_LINE_REDIRECT 2

// Its tuple is gone, but indexes may still point at it.
#define HEAPSCAN_LINE_DEAD 3

// What a line pointer says. Fields that its state does not use are 0.
typedef struct heapscan_line {
  // Which of the other fields count.
  heapscan_line_state state;
  // Where a normal line's tuple starts in the page.
  uint16_t position;
  // That tuple's exact length.
  uint16_t length;
  // The line that a redirect points to.
  uint16_t redirect;
} heapscan_line;

// A tuple's header fields, raw: hint bits and multixacts are not interpreted.
typedef struct heapscan_tuple_info {
  // t_xmin.
  uint32_t xmin;
  // t_xmax.
  uint32_t xmax;
  // t_cid.
  uint32_t command;
  // The block of t_ctid.
  uint32_t ctid_block;
  // The line of t_ctid.
  uint16_t ctid_line;
  // t_infomask.
  uint16_t infomask;
  // t_infomask2.
  uint16_t infomask2;
  // How many columns the table had when the tuple was formed.
  uint16_t column_count;
  // Zero.
  uint64_t reserved[2];
} heapscan_tuple_info;

// The most lines that a page of this size can have: the server's MaxHeapTuplesPerPage.
size_t heapscan_page_max_lines(size_t size);

// Checks a page's header. A page of zeros is valid, and has no lines.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_page_inspect(const void *page,
                                      size_t size,
                                      struct heapscan_page_info *info,
                                      struct heapscan_error *error);

// The page size that the first 24 or more bytes of a page state, for a host that has no control file to ask.
// It is 0 for a page of zeros, and for nonsense.
size_t heapscan_page_stated_size(const void *header, size_t length);

// Gives HEAPSCAN_DAMAGED for a page of an index, a free space map or a visibility map, which have the same
// header as a heap's. A map's page passes if its first entries are all zero, and so does a sequence's.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_page_expect_heap(const void *page, size_t size, struct heapscan_error *error);

// Checks and reads one line pointer.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_page_line(const void *page,
                                   size_t size,
                                   uint16_t line,
                                   struct heapscan_line *info,
                                   struct heapscan_error *error);

// Computes the checksum that a page should carry. Nobody may be writing to the page. `block` counts
// within the whole relation, not within its 1 GB segment.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_page_checksum(const void *page,
                                       size_t size,
                                       uint32_t block,
                                       uint16_t *checksum,
                                       struct heapscan_error *error);

// Checks the checksum of a page read from a file; a page of zeros has none, and passes. Nobody may be
// writing to it. In a server's buffer the stored checksum is stale, and a cluster without checksums
// stores none: verify only if heapscan_control.has_checksums, or else if heapscan_page_info.checksum is not 0.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_page_verify_checksum(const void *page,
                                              size_t size,
                                              uint32_t block,
                                              struct heapscan_error *error);

// Which pages of a file have their checksums verified: HEAPSCAN_CHECKSUMS_*.
typedef uint32_t heapscan_checksums;

// Those whose header holds one, for a host that has no control file to ask.
#define HEAPSCAN_CHECKSUMS_WHERE_STORED 0

// All, as heapscan_control.has_checksums says that the cluster has them.
#define HEAPSCAN_CHECKSUMS_ALWAYS 1

// None. A cluster whose checksums were turned off keeps stale ones.
#define HEAPSCAN_CHECKSUMS_NEVER 2

// Checks a page that was read from a table's file, before it is scanned: its checksum, its header, and that it is a
// heap's. `block` counts within the whole relation, not within its 1 GB segment.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_page_from_file(const void *page,
                                        size_t size,
                                        uint32_t block,
                                        heapscan_checksums checksums,
                                        struct heapscan_error *error);

// Checks and reads the header of an 8-byte aligned tuple.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_tuple_inspect(const void *tuple,
                                       size_t length,
                                       struct heapscan_tuple_info *info,
                                       struct heapscan_error *error);

/* ========================================================================================================
 * Reading variable-length values: their forms and their compression
 * ======================================================================================================== */

// How a value is compressed: HEAPSCAN_COMPRESSION_*.
typedef uint32_t heapscan_compression;

// Not compressed.
#define HEAPSCAN_COMPRESSION_NONE 0

// PostgreSQL's own method.
#define HEAPSCAN_COMPRESSION_PGLZ 1

// An LZ4 block without a frame.
#define HEAPSCAN_COMPRESSION_LZ4 2

// What a varlena holds.
typedef struct heapscan_varlena_info {
  // The contents, or their compressed stream. NULL if they are stored out of line.
  const void *bytes;
  // How many bytes that is, here or in the TOAST relation.
  size_t length;
  // The size of the contents once decompressed.
  size_t size;
  // The bytes at the datum's address, header included: what a copy of the datum takes.
  size_t stored_length;
  // How the bytes are compressed.
  heapscan_compression compression;
  // For a value stored out of line, its chunk_id; else 0.
  uint32_t toast_value;
  // For a value stored out of line, the OID of the TOAST relation; else 0.
  uint32_t toast_relation;
  // Zero.
  uint64_t reserved[2];
} heapscan_varlena_info;

// Says what the datum of a varlena column holds. The datum must come from a deformer or a scan, which
// have checked its length, or be as trustworthy.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_varlena_inspect(heapscan_datum datum,
                                         struct heapscan_varlena_info *info,
                                         struct heapscan_error *error);

// Decompresses a stream into exactly `size` bytes, as heapscan_varlena_inspect reports them. A stream
// that gives more, less or nonsense is HEAPSCAN_DAMAGED, and HEAPSCAN_COMPRESSION_NONE is refused. The
// stream of a value stored out of line is its chunks joined in order, without their first 4 bytes.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_decompress(heapscan_compression compression,
                                    const void *stream,
                                    size_t length,
                                    void *contents,
                                    size_t size,
                                    struct heapscan_error *error);

/* ========================================================================================================
 * Constants from text, and numerics as text and as scaled integers
 * ======================================================================================================== */

// Whether a heapscan_numeric is a number, from HEAPSCAN_NUMERIC_FINITE to HEAPSCAN_NUMERIC_NEGATIVE_INFINITY.
typedef uint32_t heapscan_numeric_kind;

// A number.
#define HEAPSCAN_NUMERIC_FINITE 0

// NaN.
#define HEAPSCAN_NUMERIC_NAN 1

// Infinity.
#define HEAPSCAN_NUMERIC_INFINITY 2

// Minus infinity.
#define HEAPSCAN_NUMERIC_NEGATIVE_INFINITY 3

// A signed 128-bit integer divided by 10^`scale`. For a value that is no number, all but `kind` is zero.
typedef struct heapscan_numeric {
  // The integer's low half.
  uint64_t low;
  // Its high half.
  int64_t high;
  // How many decimals it is shown with: at most 36.
  uint32_t scale;
  // Whether it is a number.
  heapscan_numeric_kind kind;
} heapscan_numeric;

// Prints a numeric's contents, of any length, as the server does, with a NUL after them. `text_length`
// gets their length without the NUL, even when the status is HEAPSCAN_BUFFER_TOO_SMALL.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_numeric_print(const void *contents,
                                       size_t length,
                                       char *text,
                                       size_t capacity,
                                       size_t *text_length,
                                       struct heapscan_error *error);

// Turns `length` bytes of text into a constant of the built-in type with this OID: bool, an integer, oid, numeric,
// date, time, either timestamp, uuid, bytea or any kind of text. `value` may point into `buffer`, for which the text's
// length and 64 bytes are always enough.
//
// Dates are in ISO style, and a timestamptz needs its offset. Other text gives HEAPSCAN_TYPE_MISMATCH, with a message
// that says how to write it.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_value_parse(uint32_t type_oid,
                                     const char *text,
                                     size_t length,
                                     void *buffer,
                                     size_t capacity,
                                     struct heapscan_value *value,
                                     struct heapscan_error *error);

// Room for the contents of any numeric that the library computes.
#define HEAPSCAN_NUMERIC_SIZE 80

// Makes the numeric `units` / 10^`scale`, shown with `scale` decimals, of which there are at most 36.
// `value` points into `buffer`, for which HEAPSCAN_NUMERIC_SIZE bytes are always enough.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_numeric_make(int64_t units,
                                      uint32_t scale,
                                      void *buffer,
                                      size_t capacity,
                                      struct heapscan_value *value,
                                      struct heapscan_error *error);

// Like heapscan_numeric_make for any heapscan_numeric.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_numeric_write(const struct heapscan_numeric *numeric,
                                       void *buffer,
                                       size_t capacity,
                                       struct heapscan_value *value,
                                       struct heapscan_error *error);

// Reads a numeric's contents. One that is too long gives HEAPSCAN_UNDECIDED; heapscan_numeric_print takes that.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_numeric_read(const void *contents,
                                      size_t length,
                                      struct heapscan_numeric *numeric,
                                      struct heapscan_error *error);

/* ========================================================================================================
 * Forming tuples and filling pages
 * ======================================================================================================== */

// For heapscan_origin.flags: hinted as committed.
#define HEAPSCAN_ORIGIN_COMMITTED 1

// For heapscan_origin.flags: frozen, as by COPY FREEZE.
#define HEAPSCAN_ORIGIN_FROZEN 2

// Who inserted a tuple. Where a function takes one, NULL makes the tuple visible to every snapshot:
// the choice of a writer without transactions.
typedef struct heapscan_origin {
  // The inserting transaction.
  uint32_t xid;
  // The inserting command of that transaction.
  uint32_t command;
  // HEAPSCAN_ORIGIN_* flags.
  uint32_t flags;
  // Zero.
  uint64_t reserved[2];
} heapscan_origin;

// Forms a tuple as the server does, from one value for each column; a dropped column stores NULL.
// Nothing is compressed or moved out of line. `length` gets the tuple's length, even when the status
// is HEAPSCAN_BUFFER_TOO_SMALL.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_tuple_form(const struct heapscan_layout *layout,
                                    const struct heapscan_value *values,
                                    size_t count,
                                    const struct heapscan_origin *origin,
                                    void *tuple,
                                    size_t capacity,
                                    size_t *length,
                                    struct heapscan_error *error);

// Makes an empty page. The functions that write to a page need it to themselves, and leave it
// unchanged if they fail.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_page_init(void *page, size_t size, struct heapscan_error *error);

// Forms a tuple in place on the page that will be stored as `block`, and gives its line.
// HEAPSCAN_PAGE_FULL asks for a new page; HEAPSCAN_LIMIT_EXCEEDED means that no page would do.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_page_insert(void *page,
                                     size_t size,
                                     uint32_t block,
                                     const struct heapscan_layout *layout,
                                     const struct heapscan_value *values,
                                     size_t count,
                                     const struct heapscan_origin *origin,
                                     uint16_t *line,
                                     struct heapscan_error *error);

// Like heapscan_page_insert, for a tuple that is already formed. The copy's t_ctid points at itself.
// Nobody may be writing to the tuple, not even hint bits.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_page_add_tuple(void *page,
                                        size_t size,
                                        uint32_t block,
                                        const void *tuple,
                                        size_t length,
                                        uint16_t *line,
                                        struct heapscan_error *error);

// Marks a page visible to everyone, so that scans skip its tuples' transactions. That must be true of
// each tuple, as it is of frozen ones. Adding a tuple takes the mark off again.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_page_set_all_visible(void *page, size_t size, struct heapscan_error *error);

// Stores a page's checksum. Any later change clears it, so this comes last.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_page_set_checksum(void *page,
                                           size_t size,
                                           uint32_t block,
                                           struct heapscan_error *error);

/* ========================================================================================================
 * Visibility
 * ======================================================================================================== */

// For heapscan_snapshot.flags: `suboverflowed`.
#define HEAPSCAN_SNAPSHOT_OVERFLOWED 1

// For heapscan_snapshot.flags: `takenDuringRecovery`.
#define HEAPSCAN_SNAPSHOT_DURING_RECOVERY 2

// For heapscan_snapshot.flags: sees every committed transaction and has none of its own, whatever the
// other fields say. It is the snapshot for reading files.
#define HEAPSCAN_SNAPSHOT_LATEST 4

// An MVCC snapshot, as in the server's SnapshotData. The arrays may be in any order, but long ones are
// searched faster if they ascend.
typedef struct heapscan_snapshot {
  // Transactions before this one had finished.
  uint32_t xmin;
  // Transactions from this one on had not.
  uint32_t xmax;
  // `curcid`: our own transaction's work is seen if it was done before this command.
  uint32_t command;
  // HEAPSCAN_SNAPSHOT_* flags.
  uint32_t flags;
  // `xip`: the transactions in between that had not finished.
  const uint32_t *running;
  // How many those are.
  size_t running_count;
  // `subxip`: their subtransactions.
  const uint32_t *subtransactions;
  // How many those are.
  size_t subtransaction_count;
  // Zero.
  uint64_t reserved[2];
} heapscan_snapshot;

// What the collector made of one tuple: HEAPSCAN_VERDICT_*.
typedef uint32_t heapscan_verdict;

// The snapshot does not see it.
#define HEAPSCAN_VERDICT_INVISIBLE 0

// The snapshot sees it.
#define HEAPSCAN_VERDICT_VISIBLE 1

// The host must settle it.
#define HEAPSCAN_VERDICT_UNDECIDED 2

// What only the host knows about transactions. A question stores its answer and returns true, or
// returns false for "I cannot say", as a NULL function does. Rows that depend on such an answer come
// back undecided. The collector remembers every answer, that one included.
typedef struct heapscan_host {
  // Passed to each function.
  void *context;
  // Is this our own transaction, or one of its subtransactions that was not rolled back? A host that
  // never writes must still answer no: `did_commit` is asked only after that.
  bool (*is_current)(void *context, uint32_t xid, bool *answer);
  // Did it commit? Asked only once the snapshot counts it as finished, so if the commit log shows it
  // in progress it has crashed, and the answer is no.
  bool (*did_commit)(void *context, uint32_t xid, bool *answer);
  // What is its top-level transaction, which may be itself? Asked only for an overflowed snapshot.
  bool (*top_level)(void *context, uint32_t xid, uint32_t *answer);
  // Which member of the multixact updated or deleted the row? 0 if all only lock it.
  bool (*multixact_updater)(void *context, uint32_t multixact, uint32_t *answer);
  // Which of our own commands inserted and deleted the row that has this combo id?
  bool (*combo_commands)(void *context, uint32_t combo, uint32_t *cmin, uint32_t *cmax);
  // For the functions that end in _serializable: gets each tuple that they visit, invisible ones too.
  void (*check_conflict)(void *context, uint16_t line, heapscan_verdict verdict);
  // Zero.
  uint64_t reserved[4];
} heapscan_host;

// The rows of one page under one snapshot. The collector owns it, and overwrites it for the next page.
//
// The hint masks name bits that could be set; the library never sets them. A server must go through
// HeapTupleSetHintBits under the same lock, as a commit may not be flushed yet.
typedef struct heapscan_visibility {
  // How many words of each mask the page uses. The others are zero.
  uint32_t batch_count;
  // How many rows are visible.
  uint32_t visible_count;
  // How many rows are undecided.
  uint32_t undecided_count;
  // How many rows are in one or more of the hint masks.
  uint32_t hint_count;
  // The rows that the snapshot sees.
  struct heapscan_rows visible;
  // The rows that the host must settle. None of them is in `visible`.
  struct heapscan_rows undecided;
  // The inserter committed.
  struct heapscan_rows hint_xmin_committed;
  // The inserter aborted or crashed.
  struct heapscan_rows hint_xmin_invalid;
  // The deleter committed.
  struct heapscan_rows hint_xmax_committed;
  // The deleter aborted or crashed.
  struct heapscan_rows hint_xmax_invalid;
} heapscan_visibility;

// Finds the rows that one snapshot sees, page after page.
typedef struct heapscan_collector heapscan_collector;

// The memory that heapscan_collector_init needs.
size_t heapscan_collector_size(size_t transactions);

// Makes a collector. It keeps the snapshot's two arrays, which must not change, and a copy of
// `host`, which may be NULL.
// It remembers the host's answers about at least `transactions` transactions; with more than that it
// forgets them all and asks again. A few hundred suit most tables.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_collector_init(void *memory,
                                        size_t size,
                                        const struct heapscan_snapshot *snapshot,
                                        const struct heapscan_host *host,
                                        size_t transactions,
                                        heapscan_backend backend,
                                        struct heapscan_collector **collector,
                                        struct heapscan_error *error);

// While skimming, collecting a page asks the host nothing. It finds the rows that are hinted as older than the
// snapshot and were never deleted, and leaves all others undecided. That suits a host which would have to
// visit those rows anyway, and would otherwise pay for them twice.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_collector_set_skimming(struct heapscan_collector *collector,
                                                bool is_skimming,
                                                struct heapscan_error *error);

// Decides every row of a page. The result is valid until the collector's next page.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_collector_collect(struct heapscan_collector *collector,
                                           const void *page,
                                           size_t size,
                                           const struct heapscan_visibility **visibility,
                                           struct heapscan_error *error);

// Like heapscan_collector_collect, and hands every tuple to the host's `check_conflict`, in line order.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_collector_collect_serializable(struct heapscan_collector *collector,
                                                        const void *page,
                                                        size_t size,
                                                        const struct heapscan_visibility **visibility,
                                                        struct heapscan_error *error);

// Writes the lines of the visible rows in ascending order, like the server's rs_vistuples. There are
// `visible_count` of them, and the rest of the array may be overwritten.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_visibility_offsets(const struct heapscan_visibility *visibility,
                                            uint16_t *offsets,
                                            size_t capacity,
                                            struct heapscan_error *error);

/* ========================================================================================================
 * Reading pg_xact and pg_multixact
 * ======================================================================================================== */

// What the commit log says about a transaction: HEAPSCAN_XACT_*.
typedef uint32_t heapscan_xact_state;

// Running, prepared, or lost in a crash.
#define HEAPSCAN_XACT_IN_PROGRESS 0

// Committed.
#define HEAPSCAN_XACT_COMMITTED 1

// Rolled back.
#define HEAPSCAN_XACT_ABORTED 2

// A subtransaction caught in the middle of its parent's commit. It shares that parent's fate.
#define HEAPSCAN_XACT_SUB_COMMITTED 3

// Finds the page of pg_xact that holds a transaction's state, in a cluster with this page size. The
// file is named by `segment` as printf's %04X, and the page starts at byte `offset` of it.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_xact_locate(uint32_t xid,
                                     size_t page_size,
                                     uint32_t *segment,
                                     uint32_t *offset,
                                     struct heapscan_error *error);

// Reads a transaction's state from the page that heapscan_xact_locate names.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_xact_read(const void *page,
                                   size_t size,
                                   uint32_t xid,
                                   heapscan_xact_state *state,
                                   struct heapscan_error *error);

// Fills a page from pg_multixact, and says whether it could. `folder` is "offsets" or "members". The file in it
// is named by `segment` as printf's %04X, and the page starts at byte `offset` of that.
typedef bool (*heapscan_multixact_reader)(void *context,
                                          const char *folder,
                                          uint32_t segment,
                                          uint32_t offset,
                                          void *page);

// Answers heapscan_host.multixact_updater from the files. `page` is room of the cluster's page size.
// A multixact that they do not have, or that `read` cannot get, gives HEAPSCAN_UNDECIDED.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_multixact_updater(uint32_t multixact,
                                           void *page,
                                           size_t size,
                                           heapscan_multixact_reader read,
                                           void *context,
                                           uint32_t *updater,
                                           struct heapscan_error *error);

/* ========================================================================================================
 * Stopping a long call
 * ======================================================================================================== */

// Returns whether the call in progress is to stop. It must return, and must not use an object of that call.
typedef bool (*heapscan_poll)(void *context);

/* ========================================================================================================
 * The TID bitmap
 * ======================================================================================================== */

// The bytes of a TID as index pages store it: the server's ItemPointerData.
#define HEAPSCAN_TID_SIZE 6

// A set of TIDs of one relation. When memory runs short it keeps whole pages instead, and drops no TID.
typedef struct heapscan_bitmap heapscan_bitmap;

// What a bitmap holds of one heap page.
typedef struct heapscan_bitmap_page {
  // The page's block number.
  uint32_t block;
  // Any row of the page may match, and `roots` is empty.
  bool lossy;
  // The host must test the rows against the index's condition again. Always set for a lossy page.
  bool recheck;
  // Set by heapscan_bitmap_next when no page is left; the other fields are then 0.
  bool end;
  // The lines that were added. Each is the root of a HOT chain, and not yet a visible row.
  struct heapscan_rows roots;
  // Zero.
  uint64_t reserved[1];
} heapscan_bitmap_page;

// The memory in which this many pages stay exact: 56 bytes each for pages of 8 kB. With 0 it is the
// least that heapscan_bitmap_init accepts.
size_t heapscan_bitmap_size(size_t page_size, size_t pages);

// Makes an empty bitmap for heap pages of `page_size`. All of the memory is its budget, and is touched
// only as the bitmap fills.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_bitmap_init(void *memory,
                                     size_t size,
                                     size_t page_size,
                                     struct heapscan_bitmap **bitmap,
                                     struct heapscan_error *error);

// Has each call on the bitmap, and on later copies of it, ask `poll` about once for each thousand entries
// that it goes over. NULL ends that.
//
// A call that is stopped fails with HEAPSCAN_INTERRUPTED. So does every later call on a bitmap that it was
// given through a pointer that is not const, as that is left half changed.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_bitmap_set_poll(struct heapscan_bitmap *bitmap,
                                         heapscan_poll poll,
                                         void *context,
                                         struct heapscan_error *error);

// Makes a bitmap with the same content in other memory, as after HEAPSCAN_BITMAP_FULL. The original's
// size is always enough. Pages that are lossy stay so. The original is unchanged, and can be freed.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_bitmap_copy(void *memory,
                                     size_t size,
                                     const struct heapscan_bitmap *original,
                                     struct heapscan_bitmap **copy,
                                     struct heapscan_error *error);

// How many more pages can be added before any turns lossy. Each of the last few TIDs that were pushed may
// count as a page.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_bitmap_room(const struct heapscan_bitmap *bitmap,
                                     size_t *pages,
                                     struct heapscan_error *error);

// Whether the bitmap holds no TID and no page.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_bitmap_is_empty(const struct heapscan_bitmap *bitmap,
                                         bool *empty,
                                         struct heapscan_error *error);

// Adds `count` TIDs in any order and of any alignment, each `stride` bytes after the one before:
// HEAPSCAN_TID_SIZE for a plain array. With `recheck`, their pages are marked for one.
//
// After an impossible offset nothing has been added. After HEAPSCAN_BITMAP_FULL some may have been: add
// the batch again to a larger copy.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_bitmap_add(struct heapscan_bitmap *bitmap,
                                    const void *tids,
                                    size_t count,
                                    size_t stride,
                                    bool recheck,
                                    struct heapscan_error *error);

// Adds one TID. It waits for others to make a batch, but every call counts it as added. After a failure it
// has not been added, and all earlier ones have.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_bitmap_push(struct heapscan_bitmap *bitmap,
                                     uint32_t block,
                                     uint16_t line,
                                     bool recheck,
                                     struct heapscan_error *error);

// Adds a whole page, as a lossy one.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_bitmap_add_page(struct heapscan_bitmap *bitmap,
                                         uint32_t block,
                                         struct heapscan_error *error);

// Adds all of `other`. A page that is lossy in either is lossy. After
// HEAPSCAN_BITMAP_FULL a part has been added: repeat the call on a larger copy.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_bitmap_union(struct heapscan_bitmap *bitmap,
                                      const struct heapscan_bitmap *other,
                                      struct heapscan_error *error);

// Keeps only what may be in `other` too, whose content stays as it is. An exact page that is lossy there
// keeps its TIDs, to be rechecked. A lossy page stays lossy if `other` has any of it.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_bitmap_intersect(struct heapscan_bitmap *bitmap,
                                          struct heapscan_bitmap *other,
                                          struct heapscan_error *error);

// Gives the first page whose block is not below `*cursor`, and moves the cursor past it. Start with 0.
// The bitmap may change between calls, at the price of sorting it again.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_bitmap_next(struct heapscan_bitmap *bitmap,
                                     uint64_t *cursor,
                                     struct heapscan_bitmap_page *page,
                                     struct heapscan_error *error);

/* ========================================================================================================
 * Searching HOT chains
 * ======================================================================================================== */

// What the snapshot sees of one HOT chain.
typedef struct heapscan_member {
  // Undecided if the host must search the chain itself.
  heapscan_verdict verdict;
  // The visible member's line, or 0.
  uint16_t line;
  // Has the hints for the members that were visited. It is valid until the collector's next call.
  const struct heapscan_visibility *visibility;
  // Zero.
  uint64_t reserved[1];
} heapscan_member;

// Searches the HOT chain that starts at line `root`, as the server's heap_hot_search_buffer does. A line
// that the page does not have is no error: VACUUM may have removed it since the index was read.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_collector_fetch(struct heapscan_collector *collector,
                                         const void *page,
                                         size_t size,
                                         uint16_t root,
                                         struct heapscan_member *member,
                                         struct heapscan_error *error);

// Like heapscan_collector_fetch, and hands each member that it visits to the host's `check_conflict`.
// The host also owes a predicate lock on the visible one.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_collector_fetch_serializable(struct heapscan_collector *collector,
                                                      const void *page,
                                                      size_t size,
                                                      uint16_t root,
                                                      struct heapscan_member *member,
                                                      struct heapscan_error *error);

// Finds the visible rows that a bitmap has on this page: all if it is lossy, else a member of each
// chain. On an exact page the undecided rows are roots, whose chains the host must search itself.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_collector_collect_bitmap(struct heapscan_collector *collector,
                                                  const void *page,
                                                  size_t size,
                                                  const struct heapscan_bitmap_page *entry,
                                                  const struct heapscan_visibility **visibility,
                                                  struct heapscan_error *error);

// Like heapscan_collector_collect_bitmap, and hands each tuple that it visits to the host's
// `check_conflict`. The host also owes a predicate lock on each visible one.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_collector_collect_bitmap_serializable(struct heapscan_collector *collector,
                                                               const void *page,
                                                               size_t size,
                                                               const struct heapscan_bitmap_page *entry,
                                                               const struct heapscan_visibility **visibility,
                                                               struct heapscan_error *error);

// How far heapscan_collector_list_members got.
typedef struct heapscan_listed {
  // How many lines it wrote.
  uint32_t count;
  // The root at which it stopped, or 0. The host must search that chain itself, and none after it was searched.
  uint16_t undecided;
  // Has the hints for the members that were visited. It is valid until the collector's next call.
  const struct heapscan_visibility *visibility;
  // Zero.
  uint64_t reserved[1];
} heapscan_listed;

// Writes the line of each chain's visible member, in the order of their `roots`. That is the order of the
// server's bitmap heap scan, and what heapscan_scan_lines takes. `lines` needs room for one line a root.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_collector_list_members(struct heapscan_collector *collector,
                                                const void *page,
                                                size_t size,
                                                const struct heapscan_rows *roots,
                                                uint16_t *lines,
                                                size_t capacity,
                                                struct heapscan_listed *listed,
                                                struct heapscan_error *error);

// Whether every member of the HOT chain that starts at line `root` is dead to all snapshots, so that its index
// entries can go. So is a chain without members. No snapshot counts a transaction before `horizon` as running.
//
// Only hint bits count, as they prove that a commit is on disk. So ask after a search has found no visible
// member, and its hints have been set.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_chain_is_all_dead(const void *page,
                                           size_t size,
                                           uint16_t root,
                                           uint32_t horizon,
                                           bool *all_dead,
                                           struct heapscan_error *error);

/* ========================================================================================================
 * Deforming, without quals
 * ======================================================================================================== */

// One column's values for the rows of a batch.
typedef struct heapscan_vector {
  // 64 datums, one for each row, valid until the next batch. Those of NULLs and of rows outside the
  // batch mean nothing. By-reference datums point into the page, or for a missing value the layout.
  const heapscan_datum *datums;
  // The rows in which the column is NULL.
  uint64_t nulls;
} heapscan_vector;

// Extracts a chosen set of columns.
typedef struct heapscan_deformer heapscan_deformer;

// For heapscan_deformer_size and heapscan_deformer_init: as `count`, it chooses every column.
#define HEAPSCAN_ALL_COLUMNS 4294967295

// The memory that heapscan_deformer_init needs for `count` columns.
size_t heapscan_deformer_size(const struct heapscan_layout *layout, size_t count);

// Makes a deformer of these columns, in any order. With HEAPSCAN_ALL_COLUMNS, `columns` is not read.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_deformer_init(void *memory,
                                       size_t size,
                                       const struct heapscan_layout *layout,
                                       const uint32_t *columns,
                                       size_t count,
                                       heapscan_backend backend,
                                       struct heapscan_deformer **deformer,
                                       struct heapscan_error *error);

// Deforms one 8-byte aligned tuple, as the server's heap_deform_tuple does.
//
// Both arrays are indexed by column, and their `count` entries reach at least to the last chosen one.
// Entries before that which were not chosen are left alone or filled in too, whichever is faster.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_deformer_tuple(const struct heapscan_deformer *deformer,
                                        const void *tuple,
                                        size_t length,
                                        heapscan_datum *datums,
                                        bool *nulls,
                                        size_t count,
                                        struct heapscan_error *error);

// Deforms `rows` of one batch of a page into columns. The rows must be visible to some snapshot: a
// dead tuple need not fit the layout.
//
// `vectors` is indexed by column, and its `count` entries reach at least to the last chosen one. Only
// the chosen ones are written.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_deformer_batch(struct heapscan_deformer *deformer,
                                        const void *page,
                                        size_t size,
                                        uint32_t batch,
                                        uint64_t rows,
                                        struct heapscan_vector *vectors,
                                        size_t count,
                                        struct heapscan_error *error);

/* ========================================================================================================
 * Building expressions
 * ======================================================================================================== */

// The most nodes in a plan.
#define HEAPSCAN_MAX_NODES 8192

// The deepest nesting of an expression.
#define HEAPSCAN_MAX_DEPTH 128

// The most items in a list.
#define HEAPSCAN_MAX_LIST_LENGTH 4194304

// An expression of a plan, and of the scans made from that plan.
typedef uint32_t heapscan_expr;

// A comparison, from HEAPSCAN_EQUAL to HEAPSCAN_GREATER_OR_EQUAL.
typedef uint32_t heapscan_comparison;

// The comparison `=`.
#define HEAPSCAN_EQUAL 1

// The comparison `<>`.
#define HEAPSCAN_NOT_EQUAL 2

// The comparison `<`.
#define HEAPSCAN_LESS 3

// The comparison `<=`.
#define HEAPSCAN_LESS_OR_EQUAL 4

// The comparison `>`.
#define HEAPSCAN_GREATER 5

// The comparison `>=`.
#define HEAPSCAN_GREATER_OR_EQUAL 6

// HEAPSCAN_QUANTIFIER_ANY or HEAPSCAN_QUANTIFIER_ALL.
typedef uint32_t heapscan_quantifier;

// The comparison holds for some item of the list. With HEAPSCAN_EQUAL it is IN.
#define HEAPSCAN_QUANTIFIER_ANY 1

// The comparison holds for every item of the list. With HEAPSCAN_NOT_EQUAL it is NOT IN.
#define HEAPSCAN_QUANTIFIER_ALL 2

// HEAPSCAN_ADD, HEAPSCAN_SUBTRACT or HEAPSCAN_MULTIPLY.
typedef uint32_t heapscan_arithmetic;

// The operator `+`.
#define HEAPSCAN_ADD 1

// The operator `-`.
#define HEAPSCAN_SUBTRACT 2

// The operator `*`.
#define HEAPSCAN_MULTIPLY 3

// A test that never gives NULL: HEAPSCAN_IS_*. Its negation is a heapscan_plan_not above it.
typedef uint32_t heapscan_test;

// IS NULL, and for a boolean IS UNKNOWN. A composite value's fields are not looked at.
#define HEAPSCAN_IS_NULL 1

// IS TRUE.
#define HEAPSCAN_IS_TRUE 2

// IS FALSE.
#define HEAPSCAN_IS_FALSE 3

// What `_` matches in a LIKE pattern: HEAPSCAN_ENCODING_*.
typedef uint32_t heapscan_encoding;

// One byte: single-byte encodings, and bytea.
#define HEAPSCAN_ENCODING_SINGLE_BYTE 1

// One UTF-8 character.
#define HEAPSCAN_ENCODING_UTF8 2

// What a scan does: its quals in order, further expressions, and the columns that it returns. A call
// that fails leaves it as it was.
typedef struct heapscan_plan heapscan_plan;

// The memory that heapscan_plan_init needs.
size_t heapscan_plan_size(const struct heapscan_layout *layout, size_t nodes);

// Makes an empty plan with room for `nodes` expressions, at most 8192. Each call that gives a
// heapscan_expr takes one: a column compared with a constant takes three.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_init(void *memory,
                                   size_t size,
                                   const struct heapscan_layout *layout,
                                   size_t nodes,
                                   struct heapscan_plan **plan,
                                   struct heapscan_error *error);

// Appends a boolean expression as a qual. Quals run in the order given, each on the rows that those
// before it passed.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_filter(struct heapscan_plan *plan,
                                     heapscan_expr qual,
                                     struct heapscan_error *error);

// Sets the condition of a bitmap's indexes. It runs before the quals on every page, but for one that
// heapscan_scan_bitmap_page knows to be exact. A plan has one: join several with heapscan_plan_and.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_recheck(struct heapscan_plan *plan,
                                      heapscan_expr condition,
                                      struct heapscan_error *error);

// Lets scans return a column. Those that expressions use can be returned without this.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_select(struct heapscan_plan *plan,
                                     uint32_t column,
                                     struct heapscan_error *error);

// A column, read as `column_type`, which must fit its length, and its `type_oid` if it has one. However often it
// is used, it is fetched once.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_column(struct heapscan_plan *plan,
                                     uint32_t column,
                                     heapscan_type column_type,
                                     heapscan_expr *expr,
                                     struct heapscan_error *error);

// A constant. Its bytes are kept, not copied. Each scan may rebind it. That of a float type comes
// from heapscan_value_float4 or heapscan_value_float8.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_constant(struct heapscan_plan *plan,
                                       heapscan_type value_type,
                                       const struct heapscan_value *value,
                                       heapscan_expr *expr,
                                       struct heapscan_error *error);

// A constant without a value yet. Rows that reach it before heapscan_scan_bind are undecided.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_parameter(struct heapscan_plan *plan,
                                        heapscan_type value_type,
                                        heapscan_expr *expr,
                                        struct heapscan_error *error);

// Compares two integers, two floats, two kinds of text, dates and timestamps, or two values of any
// other one type. Either side may be any expression.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_compare(struct heapscan_plan *plan,
                                      heapscan_expr left,
                                      heapscan_comparison comparison,
                                      heapscan_expr right,
                                      heapscan_expr *expr,
                                      struct heapscan_error *error);

// IS DISTINCT FROM.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_distinct(struct heapscan_plan *plan,
                                       heapscan_expr left,
                                       heapscan_expr right,
                                       heapscan_expr *expr,
                                       struct heapscan_error *error);

// `operand comparison ANY (list)` or `ALL (list)`. Each scan gives the list by heapscan_scan_bind_list.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_quantified(struct heapscan_plan *plan,
                                         heapscan_expr operand,
                                         heapscan_comparison comparison,
                                         heapscan_quantifier quantifier,
                                         heapscan_type item_type,
                                         heapscan_expr *expr,
                                         struct heapscan_error *error);

// `text LIKE pattern`, with the backslash as escape. A char(n) keeps its trailing spaces.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_like(struct heapscan_plan *plan,
                                   heapscan_expr text,
                                   heapscan_expr pattern,
                                   heapscan_encoding encoding,
                                   heapscan_expr *expr,
                                   struct heapscan_error *error);

// IS NULL, IS TRUE or IS FALSE.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_is(struct heapscan_plan *plan,
                                 heapscan_expr operand,
                                 heapscan_test test,
                                 heapscan_expr *expr,
                                 struct heapscan_error *error);

// NOT.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_not(struct heapscan_plan *plan,
                                  heapscan_expr operand,
                                  heapscan_expr *expr,
                                  struct heapscan_error *error);

// AND. An operand is evaluated only for rows in which none before it was false.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_and(struct heapscan_plan *plan,
                                  const heapscan_expr *operands,
                                  size_t count,
                                  heapscan_expr *expr,
                                  struct heapscan_error *error);

// OR. An operand is evaluated only for rows in which none before it was true.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_or(struct heapscan_plan *plan,
                                 const heapscan_expr *operands,
                                 size_t count,
                                 heapscan_expr *expr,
                                 struct heapscan_error *error);

// Arithmetic on two integers, two floats or two numerics. The result has the wider type. A row for
// which the server would raise an error is undecided.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_arithmetic(struct heapscan_plan *plan,
                                         heapscan_expr left,
                                         heapscan_arithmetic operation,
                                         heapscan_expr right,
                                         heapscan_expr *expr,
                                         struct heapscan_error *error);

// A cast that cannot fail: an integer to a wider one, a float or a numeric; or float4 to float8.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_cast(struct heapscan_plan *plan,
                                   heapscan_expr operand,
                                   heapscan_type to,
                                   heapscan_expr *expr,
                                   struct heapscan_error *error);

/* ========================================================================================================
 * Functions in expressions. All of them go through one entry point
 * ======================================================================================================== */

// A strict function of one row's values: HEAPSCAN_SCALAR_*.
typedef uint32_t heapscan_scalar;

// `=` of two integers, two floats, two kinds of text, dates and timestamps, or any other one type.
#define HEAPSCAN_SCALAR_EQUAL 1

// `<>`, likewise.
#define HEAPSCAN_SCALAR_NOT_EQUAL 2

// `<`, likewise.
#define HEAPSCAN_SCALAR_LESS 3

// `<=`, likewise.
#define HEAPSCAN_SCALAR_LESS_OR_EQUAL 4

// `>`, likewise.
#define HEAPSCAN_SCALAR_GREATER 5

// `>=`, likewise.
#define HEAPSCAN_SCALAR_GREATER_OR_EQUAL 6

// `+` of two integers, two floats or two numerics. The result has the wider type.
#define HEAPSCAN_SCALAR_ADD 7

// `-`, likewise.
#define HEAPSCAN_SCALAR_SUBTRACT 8

// `*`, likewise.
#define HEAPSCAN_SCALAR_MULTIPLY 9

// `-` of one integer, float or numeric.
#define HEAPSCAN_SCALAR_NEGATE 10

// `text LIKE pattern`, with the backslash as escape, and the same of two byteas. A char(n) keeps its trailing spaces.
#define HEAPSCAN_SCALAR_LIKE 11

// Any number, bool, text or jsonb as int4. Text is undecided unless it is plain decimal notation.
#define HEAPSCAN_SCALAR_TO_INT4 13

// Any number, text or jsonb as int8.
#define HEAPSCAN_SCALAR_TO_INT8 14

// The same as float4.
#define HEAPSCAN_SCALAR_TO_FLOAT4 15

// The same as float8.
#define HEAPSCAN_SCALAR_TO_FLOAT8 16

// The same as numeric.
#define HEAPSCAN_SCALAR_TO_NUMERIC 17

// An integer or a uuid as text, or a char(n) or a name without its padding. The results take room in the
// decompression buffer.
#define HEAPSCAN_SCALAR_TO_TEXT 18

// Like HEAPSCAN_SCALAR_TO_INT8, as int2.
#define HEAPSCAN_SCALAR_TO_INT2 19

// An int4, text or jsonb as bool.
#define HEAPSCAN_SCALAR_TO_BOOL 20

// A numeric as numeric(precision, scale). The second argument is the server's type modifier, as int4.
#define HEAPSCAN_SCALAR_LIMIT_NUMERIC 21

// `/` of two integers, two floats or two numerics. The result has the wider type.
#define HEAPSCAN_SCALAR_DIVIDE 22

// `%` of two integers or two numerics.
#define HEAPSCAN_SCALAR_MODULO 23

// abs of an integer, a float or a numeric.
#define HEAPSCAN_SCALAR_ABS 24

// round of a float8 or a numeric. A numeric may be followed by its decimals, as int4.
#define HEAPSCAN_SCALAR_ROUND 25

// trunc, likewise.
#define HEAPSCAN_SCALAR_TRUNC 26

// floor, likewise.
#define HEAPSCAN_SCALAR_FLOOR 27

// ceil, likewise.
#define HEAPSCAN_SCALAR_CEIL 28

// `&` of two integers of one type.
#define HEAPSCAN_SCALAR_BIT_AND 29

// `|`, likewise.
#define HEAPSCAN_SCALAR_BIT_OR 30

// `#`, likewise.
#define HEAPSCAN_SCALAR_BIT_XOR 31

// A timestamp as date, or a timestamptz that is followed by a zone: see heapscan_zone_span. All functions of
// dates and timestamps leave years before 1 and after 290,000 or so undecided.
#define HEAPSCAN_SCALAR_TO_DATE 32

// The same as time.
#define HEAPSCAN_SCALAR_TO_TIME 33

// A date as timestamp, or a timestamptz that is followed by a zone.
#define HEAPSCAN_SCALAR_TO_TIMESTAMP 34

// A date or a timestamp, followed by a zone, as timestamptz.
#define HEAPSCAN_SCALAR_TO_TIMESTAMPTZ 35

// `+` of a date and an int4, or of a date or a timestamp and an interval. For a timestamptz a zone follows.
#define HEAPSCAN_SCALAR_ADD_TO_MOMENT 36

// `-`, likewise, and of two dates or two timestamps. Intervals take room in the decompression buffer.
#define HEAPSCAN_SCALAR_SUBTRACT_FROM_MOMENT 37

// date_bin of a stride, a timestamp and an origin.
#define HEAPSCAN_SCALAR_DATE_BIN 38

// extract of a unit's name, as a text constant, and a date or a timestamp. For a timestamptz a zone follows.
// Infinities are undecided, as are `julian` and the zone's own fields. Of an interval it gives epoch, year, month,
// day and the fields of the clock.
#define HEAPSCAN_SCALAR_EXTRACT 39

// date_part, likewise but not for a date.
#define HEAPSCAN_SCALAR_DATE_PART 40

// date_trunc, likewise but only for timestamps. Infinities stay as they are.
#define HEAPSCAN_SCALAR_DATE_TRUNC 41

// octet_length of a text, a char(n) or a bytea.
#define HEAPSCAN_SCALAR_OCTET_LENGTH 42

// length. That of a char(n) leaves out its trailing spaces.
#define HEAPSCAN_SCALAR_LENGTH 43

// substring of a text or a bytea, a start and perhaps a count. Both are int4. With a count, and for left and
// starts_with, a value that is compressed is undecided.
#define HEAPSCAN_SCALAR_SUBSTRING 45

// left.
#define HEAPSCAN_SCALAR_LEFT 47

// right.
#define HEAPSCAN_SCALAR_RIGHT 49

// starts_with, or `^@`, of two texts.
#define HEAPSCAN_SCALAR_STARTS_WITH 51

// lower of any kind of text, and perhaps a table of the collation's cases: see heapscan_case. The results take room
// in the decompression buffer.
#define HEAPSCAN_SCALAR_LOWER 52

// upper, likewise.
#define HEAPSCAN_SCALAR_UPPER 53

// `text ILIKE pattern`, perhaps followed by the table of lower. It folds only ASCII letters. Where that is not enough
// a row is undecided: for a pattern that is not ASCII, or under Turkish rules. LIKE of both sides in lower case
// serves those.
#define HEAPSCAN_SCALAR_ILIKE 54

// `->` of a jsonb and a key as text or an index as int4. With a bytea it is `#>`: that holds the steps of the
// path, each ended by a zero byte. A scalar takes room in the decompression buffer.
#define HEAPSCAN_SCALAR_JSONB_GET 59

// `->>` or `#>>`, likewise. An object or an array, which would have to be printed, is undecided.
#define HEAPSCAN_SCALAR_JSONB_GET_TEXT 60

// jsonb_typeof.
#define HEAPSCAN_SCALAR_JSONB_TYPEOF 61

// `?` of a jsonb and a text.
#define HEAPSCAN_SCALAR_JSONB_EXISTS 62

// `@>` of two jsonb values.
#define HEAPSCAN_SCALAR_JSONB_CONTAINS 63

// `(value ->> key)::numeric` without the text between the two. The key must be a constant.
#define HEAPSCAN_SCALAR_JSONB_GET_NUMERIC 64

// `=` of two jsonb values.
#define HEAPSCAN_SCALAR_JSONB_EQUAL 65

// `||` of two or three texts. The results take room in the decompression buffer.
#define HEAPSCAN_SCALAR_CONCAT 66

// btrim of a text, and perhaps the characters to take away. In UTF-8 those must be ASCII.
#define HEAPSCAN_SCALAR_TRIM 67

// ltrim, likewise.
#define HEAPSCAN_SCALAR_TRIM_LEFT 68

// rtrim, likewise.
#define HEAPSCAN_SCALAR_TRIM_RIGHT 69

// strpos of a text and what to look for.
#define HEAPSCAN_SCALAR_POSITION 70

// split_part of a text, a delimiter and an int4.
#define HEAPSCAN_SCALAR_SPLIT_PART 71

// replace of three texts. The results take room in the decompression buffer.
#define HEAPSCAN_SCALAR_REPLACE 72

// to_char of a timestamp and a constant pattern. For a timestamptz a zone follows. Years past 9999 are undecided, and
// so are all rows unless heapscan_to_char_takes the pattern.
#define HEAPSCAN_SCALAR_TO_CHAR 73

// The stored bytes of any kind of text, a uuid, a jsonb or an interval, as bytea.
#define HEAPSCAN_SCALAR_TO_BYTEA 74

// What a function of text must know of the database and the collation: any of HEAPSCAN_TEXT_*, or 0.
typedef uint32_t heapscan_text_rules;

// Each byte is one character. Without this, text is UTF-8.
#define HEAPSCAN_TEXT_SINGLE_BYTE 1

// Only ASCII letters have cases, as under the C collation. Without this or a table of cases, ASCII letters have their
// usual cases, and a text with any other letter is undecided.
#define HEAPSCAN_TEXT_ASCII_CASES 2

// What lower or upper makes of one character.
//
// Those functions take a table as a bytea constant whose bytes are an array of these, for each character from number
// 0 on. A text with a character past its end is undecided, apart from common punctuation, signs and the scripts of
// East Asia.
typedef struct heapscan_case {
  // How many of `bytes` it becomes. Give 0 to a character whose case depends on a neighbour, or bears on a
  // neighbour's. A text that has it is undecided.
  uint8_t length;
  // In the text's encoding.
  uint8_t bytes[7];
} heapscan_case;

// A stretch of time in which a zone's clocks do not change. It lasts until the next one starts.
//
// A function takes a zone as a bytea constant whose bytes are an array of these, in order. A local time counts
// as part of the last span that has started by that span's own clocks, which is how the server settles one
// that is skipped or repeated. That takes offsets of less than a day, and spans of at least two days. Around
// other changes give a span whose offset is INT64_MIN, with two days to spare at either end. Rows in such a
// span, or before the first, are undecided.
typedef struct heapscan_zone_span {
  // Its first instant, as a timestamptz. That of the first span may be INT64_MIN.
  int64_t start;
  // How many microseconds its clocks are ahead of UTC.
  int64_t offset;
} heapscan_zone_span;

// A function of other expressions. It is NULL where one of them is, and undecided where the server would
// raise an error. Text is taken to be UTF-8.
//
// A program that calls this links every function. A firmware is smaller with heapscan_plan_compare and its like.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_call(struct heapscan_plan *plan,
                                   heapscan_scalar function,
                                   const heapscan_expr *arguments,
                                   size_t count,
                                   heapscan_expr *expr,
                                   struct heapscan_error *error);

// heapscan_plan_call for text of any encoding and collation.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_call_with(struct heapscan_plan *plan,
                                        heapscan_scalar function,
                                        heapscan_text_rules rules,
                                        const heapscan_expr *arguments,
                                        size_t count,
                                        heapscan_expr *expr,
                                        struct heapscan_error *error);

// Whether a pattern of `length` bytes has only YYYY, YY, IYYY, Q, MM, WW, IW, DDD, DD, HH24, HH12, HH, MI, SS, MS and
// US, with punctuation or quoted ASCII between them.
bool heapscan_to_char_takes(const void *pattern,
                            size_t length);

/* ========================================================================================================
 * A scan and its constants
 * ======================================================================================================== */

// Fills `size` bytes with the decompressed contents of a value that is stored out of line, and says whether
// it could. A host that reads files passes this on to heapscan_toast_fetch.
typedef bool (*heapscan_fetcher)(void *context, heapscan_datum datum, void *contents, size_t size);

// One thread's execution of a plan: its constants and its scratch space.
typedef struct heapscan_scan heapscan_scan;

// The memory that heapscan_scan_init needs for the plan as it now stands.
size_t heapscan_scan_size(const struct heapscan_plan *plan);

// Makes a scan. It copies the plan, but keeps the plan's layout and the bytes of its constants.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_init(void *memory,
                                   size_t size,
                                   const struct heapscan_plan *plan,
                                   heapscan_backend backend,
                                   struct heapscan_scan **scan,
                                   struct heapscan_error *error);

// Sets the function that gets values which are stored out of line, and keeps `context`. They go to the
// decompression buffer. Rows that need one are undecided if it does not fit there, or without this.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_set_fetcher(struct heapscan_scan *scan,
                                          heapscan_fetcher fetcher,
                                          void *context,
                                          struct heapscan_error *error);

// Says that the host settles the rows that the scan cannot. They then come back in heapscan_found.undecided and
// from heapscan_scan_fold_rows. Without this, such a row gives HEAPSCAN_UNDECIDED. It ends the current page.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_hand_back_undecided(struct heapscan_scan *scan,
                                                  struct heapscan_error *error);

// Gives expressions a buffer to decompress values in, which the scan keeps. A row is undecided if the
// values that one function needs of it do not fit together, as is every compressed one without this. A
// value is decompressed once a batch if all of the batch's fit, for which 255 times the page's size is
// always enough. It ends the current page.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_set_decompression_buffer(struct heapscan_scan *scan,
                                                       void *buffer,
                                                       size_t size,
                                                       struct heapscan_error *error);

// Bounds the work for one batch in each call, so that the host gets to honour a cancel. A step is about
// one byte compared or decompressed, and rows that a call cannot afford are undecided. Without a limit, a
// LIKE may take its pattern's length times its text's for each row.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_set_work_limit(struct heapscan_scan *scan,
                                             uint64_t steps,
                                             struct heapscan_error *error);

// Gives a constant or a parameter a new value, whose bytes are kept, not copied. A NULL value also
// makes a list a NULL array. It ends the current page.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_bind(struct heapscan_scan *scan,
                                   heapscan_expr constant,
                                   const struct heapscan_value *value,
                                   struct heapscan_error *error);

// Makes a constant or a list unbound, so that rows which reach it are undecided. It ends the current page.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_unbind(struct heapscan_scan *scan,
                                     heapscan_expr constant,
                                     struct heapscan_error *error);

// Says whether a row has been left undecided because it needed this unbound constant or list.
//
// Evaluating that row would have evaluated the constant too. So a host whose constants may fail can
// wait for this before it computes them, and never raises an error that it otherwise would not.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_awaits(const struct heapscan_scan *scan,
                                     heapscan_expr constant,
                                     bool *awaited,
                                     struct heapscan_error *error);

/* ========================================================================================================
 * A scan at work on one batch, of a page or of any other input
 * ======================================================================================================== */

// The rows of one batch that are left after the quals.
typedef struct heapscan_found {
  // The rows that pass every qual.
  uint64_t rows;
  // The rows for which the host must evaluate the quals itself. None of them is in `rows`. Causes: a
  // value out of line, a numeric too long to compute with, an unbound constant, or arithmetic that would
  // raise an error. There are none without heapscan_scan_hand_back_undecided.
  uint64_t undecided;
  // Which batch of the page this is: row r is line 64 * batch + r + 1.
  uint32_t batch;
  // Set by heapscan_scan_next when the page has no more; the other fields are then 0.
  bool end;
} heapscan_found;

// What an expression gave for some rows. No row is in two of the masks. A row in none is false, or for
// other types than bool has a value.
typedef struct heapscan_outcome {
  // The rows for which a boolean is true.
  uint64_t truth;
  // The rows for which it is NULL.
  uint64_t nulls;
  // The rows that only the host can evaluate.
  uint64_t undecided;
} heapscan_outcome;

// Applies the plan's quals to the input's next batch in which any row is left by them. The functions
// below then speak of that batch. A row that the quals cannot decide gives HEAPSCAN_UNDECIDED with its line,
// unless the host has called heapscan_scan_hand_back_undecided.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_next(struct heapscan_scan *scan,
                                   struct heapscan_found *found,
                                   struct heapscan_error *error);

// Like heapscan_scan_next for any one batch of the input, as a backward scan needs it.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_batch(struct heapscan_scan *scan,
                                    uint32_t batch,
                                    struct heapscan_found *found,
                                    struct heapscan_error *error);

// Drops all rows of the batch but these, after a test of the host's own, so that later fetches do less.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_retain(struct heapscan_scan *scan, uint64_t rows, struct heapscan_error *error);

// Fetches a column of the plan for the rows that are left in the batch, undecided ones included.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_column(struct heapscan_scan *scan,
                                     uint32_t column,
                                     struct heapscan_vector *vector,
                                     struct heapscan_error *error);

// Evaluates any expression of the plan for some of the rows that are left: a later qual, an aggregate's
// FILTER, or its argument, to learn which rows the host must evaluate itself.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_evaluate(struct heapscan_scan *scan,
                                       heapscan_expr expr,
                                       uint64_t rows,
                                       struct heapscan_outcome *outcome,
                                       struct heapscan_error *error);

// Like heapscan_scan_evaluate, and decompresses the values too. A row that is not undecided here is not so as a
// key or as an aggregate's argument, for the rest of the batch. A value of more than `longest` bytes is undecided,
// and is neither decompressed nor fetched.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_unpack(struct heapscan_scan *scan,
                                     heapscan_expr expr,
                                     uint64_t rows,
                                     uint32_t longest,
                                     struct heapscan_outcome *outcome,
                                     struct heapscan_error *error);

// A function of one type of input. It holds no state, so threads may share it.
//
// A state is heapscan_aggregate_state_words words of the caller's, all zero at first. It may be copied
// and moved. Its first word is the count of values that were not NULL.
typedef struct heapscan_aggregate heapscan_aggregate;

// Folds an expression for some of the rows that are left, each into the state at `states[groups[row]]`. `states`
// has `count` words: it is a table's words, moved on by the aggregate's place among a group's states. If `groups`
// is NULL, all rows go to the first state. For FILTER, give only the rows that pass.
//
// It stops before a value that is undecided for the aggregate or would overflow. That gives HEAPSCAN_UNDECIDED.
// After heapscan_scan_hand_back_undecided, `left` instead gets the rows with a value from that one on, and
// heapscan_aggregate_add tells which of the two it is.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_fold_rows(struct heapscan_scan *scan,
                                        const struct heapscan_aggregate *aggregate,
                                        uint64_t *states,
                                        size_t count,
                                        const uint32_t *groups,
                                        heapscan_expr argument,
                                        uint64_t rows,
                                        uint64_t *left,
                                        struct heapscan_error *error);

/* ========================================================================================================
 * Starting a scan on rows that do not lie in a page
 * ======================================================================================================== */

// Gives a column's vector, of which only `rows` are read, and says whether it could. It must return, and must not
// use the scan that asks.
typedef bool (*heapscan_vector_source)(void *context,
                                       uint32_t column,
                                       uint64_t rows,
                                       struct heapscan_vector *vector);

// Starts on one batch of the host's own, in place of a page: these `rows` of `count` vectors, one for each column
// of the plan's layout. Go on with heapscan_scan_next, as for a page.
//
// The scan keeps the vectors until its input ends, and reads one when a row first needs that column. A varlena may
// be in any form that a tuple can store.
//
// It copies the by-reference values that it reads to `area`, each with up to 11 bytes more. That is 8-byte aligned
// and has at least 1 kB, of which as much is used as makes a power of two. The scan keeps it too. Values that do not
// fit give HEAPSCAN_BUFFER_TOO_SMALL.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_vectors(struct heapscan_scan *scan,
                                      const struct heapscan_vector *vectors,
                                      size_t count,
                                      uint64_t rows,
                                      void *area,
                                      size_t size,
                                      struct heapscan_error *error);

// Like heapscan_scan_vectors for vectors that the host makes only when they are asked for, and only for the rows
// that are left by then. A join's pairs are such an input. The scan keeps `context`.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_lazy_vectors(struct heapscan_scan *scan,
                                           heapscan_vector_source source,
                                           void *context,
                                           uint64_t rows,
                                           void *area,
                                           size_t size,
                                           struct heapscan_error *error);

// Columns of typed values, in batches of 64 rows of which only the last may be short. It owns their bytes,
// so the pages can go, and none of its rows is undecided.
typedef struct heapscan_chunk heapscan_chunk;

// Like heapscan_scan_vectors for the batches of a chunk, whose columns are those of the plan's layout. The chunk
// must stay as it is until the scan's input ends.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_chunk(struct heapscan_scan *scan,
                                    const struct heapscan_chunk *chunk,
                                    void *area,
                                    size_t size,
                                    struct heapscan_error *error);

// Like heapscan_scan_vectors for rows of another scan's batch, in any order and any number of times: row r is row
// `picks[r]` of `from`. There are up to 64 picks, among the rows that are left there, and the scan keeps them.
//
// A column is fetched from `from`, whose plan must select it, when a row first needs it here. That is an error once
// `from` has left its batch.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_gather(struct heapscan_scan *scan,
                                     struct heapscan_scan *from,
                                     const uint8_t *picks,
                                     size_t count,
                                     void *area,
                                     size_t size,
                                     struct heapscan_error *error);

/* ========================================================================================================
 * Starting a scan on a page
 * ======================================================================================================== */

// Collects a page's visible rows and starts on them. The scan keeps the page until the page ends.
// It verifies no checksum: a page from a file goes through heapscan_page_from_file first.
//
// A row of undecided visibility gives HEAPSCAN_UNDECIDED with its line. A host that can settle such
// rows, or has a lock to release, calls heapscan_collector_collect and heapscan_scan_rows instead.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_page(struct heapscan_scan *scan,
                                   struct heapscan_collector *collector,
                                   const void *page,
                                   size_t size,
                                   struct heapscan_error *error);

// Like heapscan_scan_page for the rows that a bitmap has on this page: one step of a bitmap heap scan.
// Where the entry asks for a recheck, the condition of heapscan_plan_recheck runs before the quals. If the
// plan has none, that gives HEAPSCAN_INVALID_ARGUMENT.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_bitmap_page(struct heapscan_scan *scan,
                                          struct heapscan_collector *collector,
                                          const void *page,
                                          size_t size,
                                          const struct heapscan_bitmap_page *entry,
                                          struct heapscan_error *error);

// Starts on these rows of a page, which the host knows to be visible. The scan copies the rows, and
// keeps the page until the page ends. Batches past the page's last are never visited.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_rows(struct heapscan_scan *scan,
                                   const void *page,
                                   size_t size,
                                   const struct heapscan_rows *rows,
                                   struct heapscan_error *error);

// Starts on these visible lines of a page, in this order and side by side: row r of batch b is
// `lines[64 * b + r]`. A few scattered rows then cost no more than as many neighbours. The scan keeps the page
// and the lines until the page ends. Until then, the line that an error names is a place in `lines`, from 1.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_lines(struct heapscan_scan *scan,
                                    const void *page,
                                    size_t size,
                                    const uint16_t *lines,
                                    size_t count,
                                    struct heapscan_error *error);

// Ends the current page or other input, if there is one: the scan then reads neither it nor the page named for
// prefetching. Starting on another page ends it too, but reaching its last batch does not.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_end_page(struct heapscan_scan *scan,
                                       struct heapscan_error *error);

// Names a page that comes soon, so that its rows are on their way into the cache while the current one
// is scanned. Call it just after starting on a page. The named page must stay readable until the current
// one ends. It changes no result, so it need not be locked, and damage is ignored here.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_prefetch(struct heapscan_scan *scan,
                                       const void *next_page,
                                       size_t size,
                                       struct heapscan_error *error);

// Loads a little more of the page that heapscan_scan_prefetch named, if there is one. The scan does so
// between its own passes. A host that has work of its own for each page, such as pinning and locking,
// keeps memory busy by calling this every 100 ns or so. It does not read the current page.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_prefetch_step(struct heapscan_scan *scan, struct heapscan_error *error);

/* ========================================================================================================
 * CASE and its kin
 * ======================================================================================================== */

// CASE. The operands are pairs of a condition and its result, and then, if their count is odd, the result
// for all other rows. The results have one type. A condition is evaluated only where none before it was true,
// and a result only where it is chosen. For `CASE x WHEN`, compare one x in each condition: it is computed once.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_case(struct heapscan_plan *plan,
                                   const heapscan_expr *operands,
                                   size_t count,
                                   heapscan_expr *expr,
                                   struct heapscan_error *error);

// COALESCE of values of one type. An operand is evaluated only where all before it were NULL.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_coalesce(struct heapscan_plan *plan,
                                       const heapscan_expr *operands,
                                       size_t count,
                                       heapscan_expr *expr,
                                       struct heapscan_error *error);

// NULLIF of two values that can be compared. It has the left one's type, and counts as two nodes.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_null_if(struct heapscan_plan *plan,
                                      heapscan_expr left,
                                      heapscan_expr right,
                                      heapscan_expr *expr,
                                      struct heapscan_error *error);

// GREATEST of two values of one type, which is NULL only if both are. It counts as two nodes.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_greatest(struct heapscan_plan *plan,
                                       heapscan_expr left,
                                       heapscan_expr right,
                                       heapscan_expr *expr,
                                       struct heapscan_error *error);

// LEAST, likewise.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_least(struct heapscan_plan *plan,
                                    heapscan_expr left,
                                    heapscan_expr right,
                                    heapscan_expr *expr,
                                    struct heapscan_error *error);

/* ========================================================================================================
 * Functions that the host computes between calls
 * ======================================================================================================== */

// A strict function of the host's own, which gives `result_type`. Rows that reach it are undecided until
// heapscan_scan_supply, so it belongs in an expression for heapscan_scan_evaluate, and not in a qual of the
// plan's own. An argument of HEAPSCAN_TYPE_OTHER is only tested for NULL.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_plan_host_call(struct heapscan_plan *plan,
                                        heapscan_type result_type,
                                        const heapscan_expr *arguments,
                                        size_t count,
                                        heapscan_expr *expr,
                                        struct heapscan_error *error);

// The rows that heapscan_scan_evaluate has left undecided for want of this call. All its arguments have a value
// in them, which heapscan_scan_values or heapscan_scan_column gives.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_wanted(struct heapscan_scan *scan,
                                     heapscan_expr host_call,
                                     uint64_t *rows,
                                     struct heapscan_error *error);

// Gives a call's values for some or all of the rows that it wants: one for each row of `given`, in their order.
// Evaluating again then goes on from there.
//
// Bytes are copied to the decompression buffer. A row stays undecided if it is left out, or if its value is not
// plain, does not fit the buffer, or is too long a numeric.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_supply(struct heapscan_scan *scan,
                                     heapscan_expr host_call,
                                     uint64_t given,
                                     const struct heapscan_value *values,
                                     struct heapscan_error *error);

/* ========================================================================================================
 * Lists, for IN, ANY and ALL
 * ======================================================================================================== */

// The memory that heapscan_scan_bind_list needs for `count` items.
size_t heapscan_scan_list_size(size_t count);

// Gives a heapscan_plan_quantified its list: up to 4194304 items, in any order, NULLs included. It is
// built in `memory`, which the scan keeps, as it does the items' bytes. To use the same memory for
// a new list, unbind the old one first. It ends the current page.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_bind_list(struct heapscan_scan *scan,
                                        heapscan_expr quantified,
                                        const struct heapscan_value *items,
                                        size_t count,
                                        void *memory,
                                        size_t size,
                                        struct heapscan_error *error);

// A list that the host fills in pieces, so that no call takes long. Any number of scans may then use it.
typedef struct heapscan_list heapscan_list;

// The memory that heapscan_list_init needs.
size_t heapscan_list_size(size_t capacity);

// Makes an empty list with room for `capacity` items, for a heapscan_plan_quantified of these two types.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_list_init(void *memory,
                                   size_t size,
                                   heapscan_type operand_type,
                                   heapscan_type item_type,
                                   size_t capacity,
                                   struct heapscan_list **list,
                                   struct heapscan_error *error);

// Adds items, NULLs included, to a list that no scan is using. Their bytes are kept, not copied. After a
// failure, those before the one at fault have been added.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_list_add(struct heapscan_list *list,
                                  const struct heapscan_value *items,
                                  size_t count,
                                  struct heapscan_error *error);

// Like heapscan_scan_bind_list for such a list, which the scan keeps. It ends the current page.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_use_list(struct heapscan_scan *scan,
                                       heapscan_expr quantified,
                                       const struct heapscan_list *list,
                                       struct heapscan_error *error);

/* ========================================================================================================
 * The values of any expression
 * ======================================================================================================== */

// Contents without a header. A char(n) has its trailing spaces, and a name ends before its NUL.
typedef struct heapscan_bytes {
  // Where they start.
  const void *bytes;
  // How many there are.
  size_t length;
} heapscan_bytes;

// The values of up to 64 rows. Of its arrays only the one for its type is written, and it means something only for `rows`.
typedef struct heapscan_values {
  // The rows that have a value.
  uint64_t rows;
  // The rows that are NULL.
  uint64_t nulls;
  // The rows whose value only the host can get.
  uint64_t undecided;
  // For bool: the rows that are true.
  uint64_t truth;
  // Their type.
  heapscan_type value_type;
  // Zero.
  uint64_t reserved[3];
  // For every other by-value type.
  heapscan_datum words[64];
  // For text of all kinds, bytea and uuid.
  struct heapscan_bytes bytes[64];
  // For numeric.
  struct heapscan_numeric numerics[64];
} heapscan_values;

// Gives the values of any expression of the plan, for some of the rows that are left. For a varlena
// column, ask for its heapscan_plan_column as text or bytea.
//
// Bytes are valid until the next batch. Compressed ones stay in the decompression buffer for so long, and
// those that do not fit beside the others are undecided.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_values(struct heapscan_scan *scan,
                                     heapscan_expr expr,
                                     uint64_t rows,
                                     struct heapscan_values *values,
                                     struct heapscan_error *error);

/* ========================================================================================================
 * Aggregates, on states that the caller keeps
 * ======================================================================================================== */

// An aggregate function: HEAPSCAN_FUNCTION_*. All after the first five need the library's feature `statistics`, as do
// extremes of text.
//
// These keep the same state for the same input, so that one fold serves them all: a sum and an average that are not
// of floats; their short forms; the four variances and deviations, and with them an average of floats.
typedef uint32_t heapscan_function;

// Counts the values that are not NULL, of any type. Gives int8.
#define HEAPSCAN_FUNCTION_COUNT 1

// Gives int8 for int2 and int4, numeric for int8 and numeric, and a float's own type.
#define HEAPSCAN_FUNCTION_SUM 2

// Gives float8 for floats, and numeric for integers and numeric.
#define HEAPSCAN_FUNCTION_AVERAGE 3

// Of numbers, oids, dates, times and timestamps. Gives the input's type. A heapscan_aggregate also takes text and
// char(n), in the order of their bytes. One of more than 96 bytes is undecided if it is the best so far.
#define HEAPSCAN_FUNCTION_MIN 4

// Like HEAPSCAN_FUNCTION_MIN.
#define HEAPSCAN_FUNCTION_MAX 5

// var_samp. Gives float8 for floats, and numeric for integers and numeric. A numeric of more than 64 bits or 18
// decimals is undecided.
#define HEAPSCAN_FUNCTION_SAMPLE_VARIANCE 6

// var_pop, likewise.
#define HEAPSCAN_FUNCTION_POPULATION_VARIANCE 7

// stddev_samp, likewise.
#define HEAPSCAN_FUNCTION_SAMPLE_DEVIATION 8

// stddev_pop, likewise.
#define HEAPSCAN_FUNCTION_POPULATION_DEVIATION 9

// bool_and of bool, and bit_and of integers.
#define HEAPSCAN_FUNCTION_AND 10

// bool_or and bit_or.
#define HEAPSCAN_FUNCTION_OR 11

// The sum of numerics in four words, and not seven. A value is undecided if it is not finite, or if the sum would
// pass 128 bits.
#define HEAPSCAN_FUNCTION_SHORT_SUM 12

// Their average, likewise.
#define HEAPSCAN_FUNCTION_SHORT_AVERAGE 13

// For heapscan_scan_fold: the argument of count(*).
#define HEAPSCAN_NO_ARGUMENT 4294967295

// The memory that heapscan_aggregate_init needs.
size_t heapscan_aggregate_size(void);

// Makes an aggregate, or refuses a type that the function does not take.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_aggregate_init(void *memory,
                                        size_t size,
                                        heapscan_function function,
                                        heapscan_type input_type,
                                        struct heapscan_aggregate **aggregate,
                                        struct heapscan_error *error);

// Marks an aggregate as a DISTINCT call, to which the host gives each value once. Two states may have seen the same
// value, so heapscan_aggregate_merge and heapscan_groups_merge then refuse it. Call this before threads share it.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_aggregate_set_distinct(struct heapscan_aggregate *aggregate,
                                                struct heapscan_error *error);

// How many words a state has: one for a count, three for a sum of integers, seven for one of numerics.
size_t heapscan_aggregate_state_words(const struct heapscan_aggregate *aggregate);

// Like heapscan_scan_fold, for a state.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_fold_state(struct heapscan_scan *scan,
                                         const struct heapscan_aggregate *aggregate,
                                         uint64_t *state,
                                         heapscan_expr argument,
                                         uint64_t rows,
                                         struct heapscan_error *error);

// Like heapscan_accumulator_add, for a state.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_aggregate_add(const struct heapscan_aggregate *aggregate,
                                       uint64_t *state,
                                       const struct heapscan_value *value,
                                       struct heapscan_error *error);

// Adds what `other` has seen to `state`, as if those values had come later. It is exact but for the
// rounding of floats. After HEAPSCAN_OVERFLOW the state is as it was.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_aggregate_merge(const struct heapscan_aggregate *aggregate,
                                         uint64_t *state,
                                         const uint64_t *other,
                                         struct heapscan_error *error);

// Gives a state's result. A numeric comes as its contents in `buffer`, for which HEAPSCAN_NUMERIC_SIZE
// bytes are always enough. A text points into the state. Other results need no buffer.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_aggregate_result(const struct heapscan_aggregate *aggregate,
                                          const uint64_t *state,
                                          void *buffer,
                                          size_t capacity,
                                          struct heapscan_value *value,
                                          struct heapscan_error *error);

// What the server's own partial state holds beside the count.
typedef struct heapscan_sums {
  // The result, or for an average or a variance the sum. That of floats is then a float8.
  struct heapscan_value value;
  // For a variance of integers or numerics, the sum of their squares as a numeric; else NULL.
  struct heapscan_value squares;
  // For an average or a variance of floats, the sum of their squared deviations; else 0.
  double squared_deviations;
} heapscan_sums;

// Like heapscan_aggregate_result, but gives what the server's own partial state holds. Twice HEAPSCAN_NUMERIC_SIZE
// bytes are always enough.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_aggregate_partial(const struct heapscan_aggregate *aggregate,
                                           const uint64_t *state,
                                           void *buffer,
                                           size_t capacity,
                                           struct heapscan_sums *sums,
                                           struct heapscan_error *error);

/* ========================================================================================================
 * Accumulators: an aggregate together with one state
 * ======================================================================================================== */

// The running state of one aggregate. Floats are added in the order given, as the server adds them.
typedef struct heapscan_accumulator heapscan_accumulator;

// The memory that heapscan_accumulator_init needs.
size_t heapscan_accumulator_size(void);

// Makes an accumulator that has seen no value. To start over, call it again on the same memory.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_accumulator_init(void *memory,
                                          size_t size,
                                          heapscan_function function,
                                          heapscan_type input_type,
                                          struct heapscan_accumulator **accumulator,
                                          struct heapscan_error *error);

// Folds an expression of the plan into an accumulator, for some of the rows left in the scan's batch.
//
// If the argument is undecided for one of them, nothing is folded and HEAPSCAN_UNDECIDED names it. A
// host that settles such rows finds them by heapscan_scan_evaluate, folds the rows around them, and
// gives its own values to heapscan_accumulator_add in between.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_fold(struct heapscan_scan *scan,
                                   struct heapscan_accumulator *accumulator,
                                   heapscan_expr argument,
                                   uint64_t rows,
                                   struct heapscan_error *error);

// Adds one value; a NULL changes nothing. Neither does a failure: HEAPSCAN_OVERFLOW where the server
// raises an error, or HEAPSCAN_UNDECIDED for a numeric that is too long, compressed or out of line.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_accumulator_add(struct heapscan_accumulator *accumulator,
                                         const struct heapscan_value *value,
                                         struct heapscan_error *error);

// Adds what another accumulator of the same function and type has seen, as heapscan_aggregate_merge does.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_accumulator_merge(struct heapscan_accumulator *accumulator,
                                           const struct heapscan_accumulator *other,
                                           struct heapscan_error *error);

// Gives the aggregate's result so far. A numeric comes as its contents, which lie in the accumulator
// and are valid until the next call on it.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_accumulator_result(struct heapscan_accumulator *accumulator,
                                            struct heapscan_value *value,
                                            struct heapscan_error *error);

/* ========================================================================================================
 * Chunks: the rows that are left of many pages, side by side
 * ======================================================================================================== */

// How far appending got, to a chunk or to an Arrow batch.
typedef struct heapscan_appended {
  // The rows that were appended: the first so many of those offered.
  uint64_t rows;
  // The row after those, if only the host can compute it. Otherwise, if any row is left, there is no room.
  uint64_t undecided;
} heapscan_appended;

// The memory that heapscan_chunk_init needs.
size_t heapscan_chunk_size(const heapscan_type *types, size_t count, size_t rows, size_t bytes);

// Makes an empty chunk of `count` columns for up to `rows` rows, whose text and other bytes take up to
// `bytes` together.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_chunk_init(void *memory,
                                    size_t size,
                                    const heapscan_type *types,
                                    size_t count,
                                    size_t rows,
                                    size_t bytes,
                                    struct heapscan_chunk **chunk,
                                    struct heapscan_error *error);

// Appends some of the rows that are left in the scan's batch, with one expression for each column.
//
// It keeps their order, and so stops at a row that is undecided. The host then gives that one to
// heapscan_chunk_push, or empties a full chunk, and offers the rest again.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_append(struct heapscan_scan *scan,
                                     struct heapscan_chunk *chunk,
                                     const heapscan_expr *exprs,
                                     size_t count,
                                     uint64_t rows,
                                     struct heapscan_appended *appended,
                                     struct heapscan_error *error);

// Appends a row that the host has settled itself: one plain value for each column. A full chunk gives
// HEAPSCAN_BATCH_FULL. A numeric that is too long gives HEAPSCAN_UNDECIDED, and needs a column of bytea.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_chunk_push(struct heapscan_chunk *chunk,
                                    const struct heapscan_value *values,
                                    size_t count,
                                    struct heapscan_error *error);

// How many rows a chunk holds.
size_t heapscan_chunk_length(const struct heapscan_chunk *chunk);

// Gives a column's values in one batch: row r of it is row 64 * batch + r of the chunk. Bytes are valid
// until the chunk is cleared.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_chunk_values(const struct heapscan_chunk *chunk,
                                      uint32_t column,
                                      uint32_t batch,
                                      struct heapscan_values *values,
                                      struct heapscan_error *error);

// Like heapscan_scan_fold_rows for a column in one batch of a chunk. If it stops short, the status is
// HEAPSCAN_UNDECIDED, and `left` is set all the same.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_chunk_fold_rows(const struct heapscan_chunk *chunk,
                                         uint32_t batch,
                                         const struct heapscan_aggregate *aggregate,
                                         uint64_t *states,
                                         size_t count,
                                         const uint32_t *groups,
                                         uint32_t column,
                                         uint64_t rows,
                                         uint64_t *left,
                                         struct heapscan_error *error);

// Drops all of a chunk's rows.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_chunk_clear(struct heapscan_chunk *chunk, struct heapscan_error *error);

/* ========================================================================================================
 * The HOT-update decision
 * ======================================================================================================== */

// In heapscan_index.keys: an expression, where `indkey` has a zero.
#define HEAPSCAN_EXPRESSION 4294967295

// Among the columns that an expression or a predicate reads: the whole row. It always counts as changed.
#define HEAPSCAN_WHOLE_ROW 4294967294

// For heapscan_index.flags: `indisunique`. Unless the index has an expression or a predicate, its keys
// are the table's key columns.
#define HEAPSCAN_INDEX_UNIQUE 1

// For heapscan_index.flags: its keys are the replica identity. It is unique, without expression or predicate.
#define HEAPSCAN_INDEX_REPLICA_IDENTITY 2

// For heapscan_index.flags: it has a predicate.
#define HEAPSCAN_INDEX_PARTIAL 4

// For heapscan_index.flags: `amsummarizing`, as BRIN from PostgreSQL 16 on. It never prevents HOT.
#define HEAPSCAN_INDEX_SUMMARIZING 8

// For heapscan_index.flags: its method can tell whether two values give the same entries.
#define HEAPSCAN_INDEX_OWN_COMPARISON 16

// Some of a table's columns.
typedef struct heapscan_column_list {
  // Their numbers in the table.
  const uint32_t *columns;
  // How many there are.
  size_t count;
} heapscan_column_list;

// One index, as pg_index describes it.
typedef struct heapscan_index {
  // Its keys in order, each a column or HEAPSCAN_EXPRESSION.
  struct heapscan_column_list keys;
  // Its INCLUDE columns.
  struct heapscan_column_list included;
  // Every column that its expressions read.
  struct heapscan_column_list expression_inputs;
  // With HEAPSCAN_INDEX_PARTIAL: every column that its predicate reads.
  struct heapscan_column_list predicate_inputs;
  // With HEAPSCAN_INDEX_OWN_COMPARISON: the columns that an index-only scan can read from it. Its method
  // is never asked about those, nor about included ones.
  struct heapscan_column_list returnable;
  // HEAPSCAN_INDEX_* flags.
  uint32_t flags;
  // Zero.
  uint64_t reserved[2];
} heapscan_index;

// For heapscan_decider_init: an index is affected only when its entries would differ, which takes
// questions. Without it the decider does as PostgreSQL 15 to 18: it compares stored bytes, and never asks.
#define HEAPSCAN_DECIDER_EXPANDED 1

// For heapscan_decider_init: compares every column that is not dropped, not only those that indexes read.
#define HEAPSCAN_DECIDER_ALL_COLUMNS 2

// For heapscan_decider_init: REPLICA IDENTITY FULL. Every update logs the old row.
#define HEAPSCAN_DECIDER_FULL_IDENTITY 4

// What an update did to one column: HEAPSCAN_CHANGE_*.
typedef uint8_t heapscan_change;

// No index reads the column, or it is dropped.
#define HEAPSCAN_CHANGE_NOT_COMPARED 0

// The stored bytes are the same, or both are NULL.
#define HEAPSCAN_CHANGE_UNCHANGED 1

// The value is the same but is stored differently. Only in the expanded mode, where it counts as unchanged.
#define HEAPSCAN_CHANGE_SAME_IMAGE 2

// It differs, or nobody has shown that it does not.
#define HEAPSCAN_CHANGE_CHANGED 3

// What only the host can tell: HEAPSCAN_QUESTION_*. Answer one that you do not know with HEAPSCAN_ANSWER_UNKNOWN.
typedef uint32_t heapscan_question_kind;

// No question is open: the decision is final.
#define HEAPSCAN_QUESTION_NONE 0

// Do the varlenas `old_value` and `new_value` of `column` hold the same bytes, as by datum_image_eq?
// They have one size, and one is stored out of line or both are compressed.
#define HEAPSCAN_QUESTION_SAME_IMAGE 1

// Is the predicate of `index` true for the old row? NULL is a no.
#define HEAPSCAN_QUESTION_OLD_ROW_MATCHES 2

// Is the predicate of `index` true for the new row?
#define HEAPSCAN_QUESTION_NEW_ROW_MATCHES 3

// Does the method of `index` make the same entries for `key` of the old and the new value of `column`?
// `old_value` and `new_value` are not set: read both from the tuples. Either may be NULL.
#define HEAPSCAN_QUESTION_SAME_ENTRIES 4

// Does each expression of `index` give the same image for both rows, or NULL for both? For a partial
// index it is asked only if both rows are in it.
#define HEAPSCAN_QUESTION_SAME_RESULTS 5

// A question. The fields that its kind does not name are zero.
typedef struct heapscan_question {
  // What is asked.
  heapscan_question_kind kind;
  // The position among the decider's indexes, from 0.
  uint32_t index;
  // The position among that index's keys, from 0.
  uint32_t key;
  // The table's column.
  uint32_t column;
  // Points into the old tuple, or for a missing value the layout.
  heapscan_datum old_value;
  // Likewise for the new tuple.
  heapscan_datum new_value;
  // Zero.
  uint64_t reserved[2];
} heapscan_question;

// An answer to a question: HEAPSCAN_ANSWER_*.
typedef uint32_t heapscan_answer;

// No.
#define HEAPSCAN_ANSWER_NO 0

// Yes.
#define HEAPSCAN_ANSWER_YES 1

// "I cannot say": the column counts as changed, or the index as affected.
#define HEAPSCAN_ANSWER_UNKNOWN 2

// The decision as it stands. The decider owns it, and each answer and each new update overwrites it. It is
// safe to act on at any time: while a question is open it is not HOT.
typedef struct heapscan_decision {
  // The open question, for heapscan_decider_answer.
  struct heapscan_question question;
  // One entry for each column of the layout.
  const heapscan_change *columns;
  // For each index, whether it must be offered the new tuple: all of them unless the update can be HOT,
  // and then the summarizing ones that it affects. If the tuple goes to another page, all must.
  const bool *needs_entry;
  // The indexes allow a HOT update. The new tuple must also fit the old one's page.
  bool can_be_hot;
  // A key column changed, so the update needs LockTupleExclusive and not just LockTupleNoKeyExclusive.
  bool key_changed;
  // If the table is logically logged, the old replica identity must go into the WAL record.
  bool logs_old_identity;
} heapscan_decision;

// Decides whether the updates of one table can be heap-only (HOT).
typedef struct heapscan_decider heapscan_decider;

// The memory that heapscan_decider_init needs for these indexes.
size_t heapscan_decider_size(const struct heapscan_layout *layout,
                             const struct heapscan_index *indexes,
                             size_t count);

// Makes a decider for a table with these indexes, among which belong those still being built. They are
// copied. `flags` are HEAPSCAN_DECIDER_*.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_decider_init(void *memory,
                                      size_t size,
                                      const struct heapscan_layout *layout,
                                      const struct heapscan_index *indexes,
                                      size_t count,
                                      uint32_t flags,
                                      struct heapscan_decider **decider,
                                      struct heapscan_error *error);

// Starts on an update, and drops the previous one even if a question was open. Both tuples are 8-byte
// aligned. The new one is as the executor made it, before any value is compressed or moved out of line.
// After a failure there is no decision: its arrays are NULL.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_decider_start(struct heapscan_decider *decider,
                                       const void *old_tuple,
                                       size_t old_length,
                                       const void *new_tuple,
                                       size_t new_length,
                                       const struct heapscan_decision **decision,
                                       struct heapscan_error *error);

// Answers the open question, and brings the decision up to date: it may hold the next question. No
// question comes twice for one update. Those about an index come only if it reads a changed column, and
// only while the update can still be HOT.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_decider_answer(struct heapscan_decider *decider,
                                        heapscan_answer answer,
                                        struct heapscan_error *error);

/* ========================================================================================================
 * Optional filters, for rows that a join or a top-N sort would drop
 * ======================================================================================================== */

// One word for a row's keys, which is the same for keys that are equal in SQL. Integers of any width agree, as do
// floats and kinds of text. For a single integer, date or time it is that number. `has_null` says that a key is
// NULL, and so has no partner. A value that is not plain, or too long a numeric, gives HEAPSCAN_UNDECIDED.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_fingerprint(const heapscan_type *types,
                                     const struct heapscan_value *keys,
                                     size_t count,
                                     int64_t *result,
                                     bool *has_null,
                                     struct heapscan_error *error);

// The fingerprints of a join's keys: as a range, a bit for each value in it, or a Bloom filter, whichever suits.
// Once it is filled, threads may share it.
typedef struct heapscan_key_set heapscan_key_set;

// The memory that heapscan_key_set_init needs for `count` fingerprints from `least` to `greatest`: at most 16 bytes
// for each, or 32 kB.
size_t heapscan_key_set_size(size_t count,
                             int64_t least,
                             int64_t greatest);

// Makes an empty set.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_key_set_init(void *memory,
                                      size_t size,
                                      size_t count,
                                      int64_t least,
                                      int64_t greatest,
                                      struct heapscan_key_set **set,
                                      struct heapscan_error *error);

// Adds fingerprints. One outside the set's range is an error.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_key_set_add(struct heapscan_key_set *set,
                                     const int64_t *fingerprints,
                                     size_t count,
                                     struct heapscan_error *error);

// Finds those of `rows` whose keys may be in the set. A row with a NULL key is in none, and an undecided one in
// all. Pass the result to heapscan_scan_retain before other columns are fetched.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_keep_members(struct heapscan_scan *scan,
                                           const struct heapscan_key_set *set,
                                           const heapscan_expr *keys,
                                           size_t count,
                                           uint64_t rows,
                                           uint64_t *kept,
                                           struct heapscan_error *error);

// How a sort orders its first key: any of HEAPSCAN_ORDER_*.
typedef uint32_t heapscan_order;

// DESC.
#define HEAPSCAN_ORDER_DESCENDING 1

// NULLS FIRST.
#define HEAPSCAN_ORDER_NULLS_FIRST 2

// A row that ties with the last of the best may still win, as by a second key.
#define HEAPSCAN_ORDER_KEEPS_TIES 4

// The best values that it has been given, for ORDER BY with LIMIT. Text is ordered by its first 48 bytes.
typedef struct heapscan_best heapscan_best;

// The memory that heapscan_best_init needs.
size_t heapscan_best_size(size_t count);

// Follows the `count` best values: for a query, its LIMIT and its OFFSET together.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_best_init(void *memory,
                                   size_t size,
                                   heapscan_type key_type,
                                   heapscan_order order,
                                   size_t count,
                                   struct heapscan_best **best,
                                   struct heapscan_error *error);

// Notes the key of a row that the sort has been given. One that is not plain, or too long a numeric, is left out,
// which only makes the bound looser.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_best_add(struct heapscan_best *best,
                                  const struct heapscan_value *key,
                                  struct heapscan_error *error);

// Finds those of `rows` whose key may still be among the best, or is undecided.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_keep_best(struct heapscan_scan *scan,
                                        const struct heapscan_best *best,
                                        heapscan_expr key,
                                        uint64_t rows,
                                        uint64_t *kept,
                                        struct heapscan_error *error);

/* ========================================================================================================
 * Group tables: GROUP BY and DISTINCT
 * ======================================================================================================== */

// The different keys that it has been given, each with some words of states, which are zero at first.
//
// Keys are compared exactly, as SQL groups them: NULLs are equal, and so are 1.0 and 1.00, -0 and 0, all NaNs, and
// char(n)s that differ in trailing spaces. Text is compared by its bytes.
//
// It keeps its groups in an array of words of the caller's. A group is the number of the word at which its states
// start, and the caller may read and write those between calls. It lays out any aggregates there.
typedef struct heapscan_groups heapscan_groups;

// No group has this number.
#define HEAPSCAN_NO_GROUP 0

// What became of the rows that were offered to a group table.
typedef struct heapscan_placed {
  // The rows that are the first of their groups.
  uint64_t first;
  // The rows that have no group, as the table is full or closed. Nothing is lost: offer them again once it has
  // more words. No row after the first of them has added a group.
  uint64_t missing;
  // The group of each other row that was offered. The entries of rows that were not offered are left as they were.
  uint32_t groups[64];
} heapscan_placed;

// The memory that heapscan_groups_init needs for so many keys, apart from the groups.
size_t heapscan_groups_size(size_t key_count);

// Makes an empty table with `state_words` for each group. It keeps `words`, of which it needs 16 and uses up to 2^31.
//
// Whoever knows `seed` can choose keys that collide, so it should be random where keys come from others.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_groups_init(void *memory,
                                     size_t size,
                                     const heapscan_type *key_types,
                                     size_t key_count,
                                     size_t state_words,
                                     uint64_t seed,
                                     uint64_t *words,
                                     size_t count,
                                     struct heapscan_groups **groups,
                                     struct heapscan_error *error);

// Goes on in other words, which start with a copy of the old ones, as realloc leaves them. There must be at least
// heapscan_groups_words_used. Groups keep their numbers. It takes time in proportion to the groups.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_groups_move(struct heapscan_groups *groups,
                                     uint64_t *words,
                                     size_t count,
                                     struct heapscan_error *error);

// From now on the table adds no group, so rows that were missing once always are.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_groups_close(struct heapscan_groups *groups, struct heapscan_error *error);

// Drops all groups, and opens the table again.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_groups_clear(struct heapscan_groups *groups, struct heapscan_error *error);

// How many groups a table has.
size_t heapscan_groups_count(const struct heapscan_groups *groups);

// The words that its groups and their index take.
size_t heapscan_groups_words_used(const struct heapscan_groups *groups);

// Gives some of the rows that are left in the scan's batch their groups, and adds those that are new. There is one
// expression for each key, and none may be undecided.
//
// `within` is NULL, or the 64 groups of these rows in another table. They are then this table's first key, of
// HEAPSCAN_TYPE_OID, and `keys` are the rest. The rows that are first are those that a DISTINCT aggregate takes.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_group(struct heapscan_scan *scan,
                                    struct heapscan_groups *groups,
                                    const uint32_t *within,
                                    const heapscan_expr *keys,
                                    size_t count,
                                    uint64_t rows,
                                    struct heapscan_placed *placed,
                                    struct heapscan_error *error);

// Like heapscan_scan_group for one batch of a chunk, with one of its columns for each key.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_chunk_group(const struct heapscan_chunk *chunk,
                                     uint32_t batch,
                                     struct heapscan_groups *groups,
                                     const uint32_t *within,
                                     const uint32_t *columns,
                                     size_t count,
                                     uint64_t rows,
                                     struct heapscan_placed *placed,
                                     struct heapscan_error *error);

// Like heapscan_scan_group for one row that the host has settled itself. `group` is HEAPSCAN_NO_GROUP if it is
// missing. A value that is not plain, or too long a numeric, gives HEAPSCAN_UNDECIDED.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_groups_place(struct heapscan_groups *groups,
                                      const struct heapscan_value *keys,
                                      size_t count,
                                      uint32_t *group,
                                      bool *is_first,
                                      struct heapscan_error *error);

// The group after this one in the order of their first rows. HEAPSCAN_NO_GROUP is before the first and after the last.
uint32_t heapscan_groups_next(struct heapscan_groups *groups,
                              uint32_t after);

// Gives one of a group's keys, as its first row had it. Bytes and numerics are copied to `buffer`. If that is too
// small, `value->length` is set to a size that will do.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_groups_key(struct heapscan_groups *groups,
                                    uint32_t group,
                                    uint32_t key,
                                    void *buffer,
                                    size_t capacity,
                                    struct heapscan_value *value,
                                    struct heapscan_error *error);

// Merges up to `most` of another table's groups into this one, as if their rows had come later. Both were made with
// the same keys, states and seed. The states are those of `count` aggregates, one after another.
//
// `from` is the first group to merge, and moves past those that were: to HEAPSCAN_NO_GROUP at the end. If `merged`
// is less than `most` before the end, this table is full.
//
// It refuses DISTINCT aggregates, and tables whose rows were grouped `within` another's.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_groups_merge(struct heapscan_groups *groups,
                                      struct heapscan_groups *other,
                                      const struct heapscan_aggregate *const *aggregates,
                                      size_t count,
                                      size_t most,
                                      uint32_t *from,
                                      size_t *merged,
                                      struct heapscan_error *error);

/* ========================================================================================================
 * Hash joins: building the table
 * ======================================================================================================== */

// The rows of a join's build side, and once they are complete an index of their keys.
//
// Keys are equal as in SQL: a NULL has no partner, and integers, floats and kinds of text of any width can meet.
// The rows and the index lie in two arrays of words of the caller's, and hold no address. Calls that take it as
// `const` may run in several threads at once.
typedef struct heapscan_join heapscan_join;

// Which pairs a join gives: a sum of HEAPSCAN_JOIN_*. With none of them it is an inner join.
typedef uint32_t heapscan_join_rules;

// An outer row without a partner makes a pair with HEAPSCAN_NO_ROW, as in a left or full join.
#define HEAPSCAN_JOIN_UNMATCHED 1

// Each outer row ends with such a pair. It is for a host with more conditions than the keys, which keeps that pair
// only if it has rejected all the others.
#define HEAPSCAN_JOIN_ALWAYS_UNMATCHED 2

// Only the partner that was added last makes a pair, as in a semi join.
#define HEAPSCAN_JOIN_FIRST_MATCH 4

// No partner makes a pair. With HEAPSCAN_JOIN_UNMATCHED that is an anti join.
#define HEAPSCAN_JOIN_NO_MATCH 8

// Build rows with a NULL key are kept for heapscan_join_unmarked, as in a right or full join.
#define HEAPSCAN_JOIN_NULL_KEYS 16

// The last column is always the first key. A table may then keep only one of the two.
#define HEAPSCAN_JOIN_LAST_COLUMN_IS_KEY 32

// The memory that heapscan_join_init needs, apart from the rows and their index.
size_t heapscan_join_size(size_t key_count, const struct heapscan_layout *columns);

// Makes a table without rows, and without room for any until heapscan_join_move. The keys are of types that can be
// grouped, and the columns of any.
//
// Whoever knows `seed` can choose keys that collide, so it should be random where keys come from others.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_join_init(void *memory,
                                   size_t size,
                                   const heapscan_type *key_types,
                                   size_t key_count,
                                   const struct heapscan_layout *columns,
                                   heapscan_join_rules rules,
                                   uint64_t seed,
                                   struct heapscan_join **join,
                                   struct heapscan_error *error);

// Goes on in `count` other words, which start with a copy of those that the rows take, as realloc leaves them. It keeps
// them, and uses up to 2^31. Like any change of the rows, it drops the index.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_join_move(struct heapscan_join *join,
                                   uint64_t *words,
                                   size_t count,
                                   struct heapscan_error *error);

// Drops the rows, and takes those in these words instead. With none, it is empty again.
//
// They may come from several tables that were made alike, with one seed: the words of their rows, one after another,
// are the words of all those rows. `poll` may be NULL.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_join_adopt(struct heapscan_join *join,
                                    uint64_t *words,
                                    size_t count,
                                    heapscan_poll poll,
                                    void *context,
                                    struct heapscan_error *error);

// Adds some of the rows that are left in the scan's batch, in their order. There is an expression for each key, and
// none may be undecided. `columns` names one of the plan's for each of the table's. Their values are kept as they
// are, even out of line.
//
// `left` gets the rows from the first on that has not been added. Offer them again: if none is taken then, the table
// needs more words. A first row of 64 kB or more gives HEAPSCAN_LIMIT_EXCEEDED.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_build(struct heapscan_scan *scan,
                                    struct heapscan_join *join,
                                    const heapscan_expr *keys,
                                    size_t key_count,
                                    const uint32_t *columns,
                                    size_t column_count,
                                    uint64_t rows,
                                    uint64_t *left,
                                    struct heapscan_error *error);

// Like heapscan_scan_build for one row that the host has settled itself. `is_added` is false if the table needs more
// words. A key that is not plain, or too long a numeric, gives HEAPSCAN_UNDECIDED.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_join_add(struct heapscan_join *join,
                                  const struct heapscan_value *keys,
                                  size_t key_count,
                                  const struct heapscan_value *columns,
                                  size_t column_count,
                                  bool *is_added,
                                  struct heapscan_error *error);

// Makes the index, after the last row. It keeps `words`. With fewer than heapscan_join_info asks for, it makes a
// denser one, or gives HEAPSCAN_BUFFER_TOO_SMALL. It asks `poll`, which may be NULL, about once for each thousand rows.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_join_index(struct heapscan_join *join,
                                    uint64_t *words,
                                    size_t count,
                                    heapscan_poll poll,
                                    void *context,
                                    struct heapscan_error *error);

// Drops its own rows, and reads the rows and the index of a table that was made alike, with the same seed, perhaps in
// another process. It keeps both arrays, and writes to neither.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_join_open(struct heapscan_join *join,
                                   const uint64_t *rows,
                                   size_t row_words,
                                   const uint64_t *index,
                                   size_t index_words,
                                   struct heapscan_error *error);

// What a join table holds.
typedef struct heapscan_join_contents {
  // How many rows.
  size_t rows;
  // The words that they take.
  size_t row_words;
  // Those that the index takes. Before there is one: the most that the best would, of which a part is touched only
  // if keys repeat.
  size_t index_words;
  // Each row's id is less than this, as is that of HEAPSCAN_NO_ROW.
  size_t id_count;
  // From the index on: no value of a column has more bytes.
  size_t longest_row;
  // A row's number, shifted down by so many bits, is its id. Ids are dense enough to be places in an array.
  uint32_t id_shift;
  // From the index on: the keys are their own places in it, and need no hash.
  bool is_direct;
  // From the index on: an outer row can have more than one partner.
  bool has_repeats;
  // Zero.
  uint64_t reserved[2];
} heapscan_join_contents;

// Says what a join table holds.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_join_info(const struct heapscan_join *join,
                                   struct heapscan_join_contents *contents,
                                   struct heapscan_error *error);

// Gives up to `*count` fingerprints of some of the keys, by their numbers, for heapscan_key_set_add. Rows with a NULL
// key have none. `after` starts as HEAPSCAN_NO_ROW, and moves on. `count` becomes smaller only at the end.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_join_fingerprints(const struct heapscan_join *join,
                                           const uint32_t *keys,
                                           size_t key_count,
                                           uint32_t *after,
                                           int64_t *fingerprints,
                                           size_t *count,
                                           struct heapscan_error *error);

/* ========================================================================================================
 * Hash joins: probing the table, and reading its rows
 * ======================================================================================================== */

// No build row has this number. All of its columns are NULL.
#define HEAPSCAN_NO_ROW 0

// What a table has found for a batch of outer rows, and how far its pairs have been listed.
typedef struct heapscan_probe {
  // The outer rows that still have pairs to come. No other's columns need be fetched.
  uint64_t ahead;
  // The library's.
  uint64_t state[66];
} heapscan_probe;

// Up to 64 pairs of an outer row and a build row, in the order of the outer rows. Bit p of a mask is pair p. An outer
// row's partners come in the opposite order to that in which they were added.
typedef struct heapscan_pairs {
  // The pairs that there are.
  uint64_t rows;
  // Those that are the first of their outer row.
  uint64_t starts;
  // Those whose build row is HEAPSCAN_NO_ROW.
  uint64_t unmatched;
  // Each pair's row in the outer batch. It is the pair's own number if the table has no repeats and
  // HEAPSCAN_JOIN_ALWAYS_UNMATCHED is not among its rules.
  uint8_t outer[64];
  // Each pair's build row.
  uint32_t build[64];
} heapscan_pairs;

// Looks up some of the rows that are left in the scan's batch. There is an expression for each key, and none may be
// undecided. Go on with heapscan_join_pairs.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_probe(struct heapscan_scan *scan,
                                    const struct heapscan_join *join,
                                    const heapscan_expr *keys,
                                    size_t count,
                                    uint64_t rows,
                                    struct heapscan_probe *probe,
                                    struct heapscan_error *error);

// Like heapscan_scan_probe for one row that the host has settled itself, which becomes row 0. A key that is not plain,
// or too long a numeric, gives HEAPSCAN_UNDECIDED.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_join_probe(const struct heapscan_join *join,
                                    const heapscan_type *types,
                                    const struct heapscan_value *keys,
                                    size_t count,
                                    struct heapscan_probe *probe,
                                    struct heapscan_error *error);

// Lists a probe's next pairs. There are some as long as `probe->ahead` is not 0. Where an outer row can have several,
// it lists no more than `most`: give HEAPSCAN_BATCH_ROWS, unless you expect to skip most of them.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_join_pairs(const struct heapscan_join *join,
                                    struct heapscan_probe *probe,
                                    size_t most,
                                    struct heapscan_pairs *pairs,
                                    struct heapscan_error *error);

// Leaves out an outer row's pairs that have not been listed yet, as a semi join does after its first match.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_probe_skip(struct heapscan_probe *probe, uint32_t row, struct heapscan_error *error);

// Lists the next build rows whose mark is zero, as pairs without an outer row. A row's mark is at its id, and the host
// sets it when the row finds a partner. `after` starts as HEAPSCAN_NO_ROW, and moves on until `end` is set. Before
// that, a call may well give no pair.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_join_unmarked(const struct heapscan_join *join,
                                       const uint8_t *marks,
                                       size_t count,
                                       uint32_t *after,
                                       struct heapscan_pairs *pairs,
                                       bool *end,
                                       struct heapscan_error *error);

// The build row that was added after this one. HEAPSCAN_NO_ROW is before the first and after the last.
uint32_t heapscan_join_next(const struct heapscan_join *join, uint32_t after);

// Fetches one of the table's columns for some of the pairs, into 64 `datums`. Those of by-reference values point into
// the table's words. `nulls` gets the pairs in which it is NULL.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_join_column(const struct heapscan_join *join,
                                     const struct heapscan_pairs *pairs,
                                     uint64_t rows,
                                     uint32_t column,
                                     heapscan_datum *datums,
                                     uint64_t *nulls,
                                     struct heapscan_error *error);

// Fetches the first `count` columns of one build row.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_join_row(const struct heapscan_join *join,
                                  uint32_t row,
                                  heapscan_datum *datums,
                                  bool *nulls,
                                  size_t count,
                                  struct heapscan_error *error);

/* ========================================================================================================
 * B-tree pages. Each call reads one page, which the host has pinned and locked, or copied
 * ======================================================================================================== */

// A search has no more parts in its key.
#define HEAPSCAN_BTREE_KEY_PARTS 4

// The value to look for in one of an index's leading columns. It is never NULL.
typedef struct heapscan_btree_key {
  // A number of any width, with its sign extended; or the address of a uuid.
  heapscan_datum datum;
  // Of the index's column: an integer, a date, a time, a timestamp or a uuid.
  heapscan_type type;
  // Not 0 if the column is DESC.
  uint16_t is_descending;
  // Not 0 if it is NULLS FIRST.
  uint16_t has_nulls_first;
} heapscan_btree_key;

// One row that an index points to.
typedef struct heapscan_btree_entry {
  // The root of its chain in the table, as the server's ItemPointerData.
  uint16_t tid[3];
  // Where its index tuple starts in the page. The rows of a posting list share one.
  uint16_t position;
} heapscan_btree_entry;

// What a search has found in a page.
typedef struct heapscan_btree_step {
  // The page at which it goes on: a child, or the right neighbour. 0 if this leaf has all of the key's matches.
  uint32_t next;
  // The line at which this leaf's matches start, if it has any. 0 if the search only passes through the page.
  uint16_t first;
  // For a child: how far along its tuples the key should lie, in 65,536ths. 0 if that cannot be told.
  uint16_t share;
  // Whether `next` is a child.
  bool goes_down;
} heapscan_btree_step;

// Reads from an index's block 0 the block at which searches start, or 0 if the index is empty. An index from before
// PostgreSQL 12 gives HEAPSCAN_LIMIT_EXCEEDED.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_btree_root(const void *page,
                                    size_t size,
                                    uint32_t *root,
                                    struct heapscan_error *error);

// Searches a page for the first tuple whose leading `count` columns equal the key. `share` is that of the step from the
// parent, or 0. It only spares time.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_btree_search(const void *page,
                                      size_t size,
                                      const struct heapscan_btree_key *key,
                                      size_t count,
                                      uint16_t share,
                                      struct heapscan_btree_step *step,
                                      struct heapscan_error *error);

// Lists a key's entries in the index's order. `line` starts as the `first` of a search, and becomes 0 once the leaf has
// no more. `entry_count` is the room for entries, and becomes how many there are. A tuple's are never split.
//
// `skips_dead` leaves out the tuples that are marked as dead. A standby must not trust those marks.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_btree_matches(const void *page,
                                       size_t size,
                                       const struct heapscan_btree_key *key,
                                       size_t count,
                                       bool skips_dead,
                                       uint16_t *line,
                                       struct heapscan_btree_entry *entries,
                                       size_t *entry_count,
                                       struct heapscan_error *error);

// Deforms one column of `rows` of some leaf tuples, whose columns are those of `layout`. Row r is the tuple at
// `positions[r]` in `tuples`: a copy of a leaf, or of some tuples on 8-byte boundaries. Both arrays have 64 entries.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_btree_column(const struct heapscan_layout *layout,
                                      const void *tuples,
                                      size_t size,
                                      const uint16_t *positions,
                                      uint64_t rows,
                                      uint32_t column,
                                      heapscan_datum *datums,
                                      uint64_t *nulls,
                                      struct heapscan_error *error);

/* ========================================================================================================
 * A cluster's files without its server
 * ======================================================================================================== */

// How the server left the files: HEAPSCAN_CLUSTER_*. In any state but the first, some changes may be only in
// the WAL or in the server's memory, so that rows are missing, doubled or of half a transaction.
typedef uint32_t heapscan_cluster_state;

// It was stopped cleanly. A standby counts if it has replayed nothing since its last checkpoint.
#define HEAPSCAN_CLUSTER_STOPPED 1

// Any other standby that was stopped. Unlike a primary, it need not have written its buffers first.
#define HEAPSCAN_CLUSTER_STOPPED_STANDBY 2

// It is running, or it crashed, or this is a copy that was taken while it ran.
#define HEAPSCAN_CLUSTER_OPEN 3

// Likewise, while it was replaying WAL.
#define HEAPSCAN_CLUSTER_RECOVERING 4

// What global/pg_control says.
typedef struct heapscan_control {
  // 15 to 18, or 0 for a version whose catalogs the library cannot read.
  uint32_t major_version;
  // Whether the files can be trusted.
  heapscan_cluster_state state;
  // In bytes.
  uint32_t page_size;
  // The pages in each file of a relation but its last.
  uint32_t segment_blocks;
  // Without this a page's checksum field means nothing, even where it is not zero.
  bool has_checksums;
  // Zero.
  uint64_t reserved[4];
} heapscan_control;

// Reads the first 512 or more bytes of the control file of PostgreSQL 13 to 18. That of another version gives
// HEAPSCAN_LIMIT_EXCEEDED.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_control_read(const void *file,
                                      size_t length,
                                      struct heapscan_control *control,
                                      struct heapscan_error *error);

// What a heapscan_file_reader returns if there is no such file.
#define HEAPSCAN_FILE_ABSENT -1

// What it returns for any other failure. The call that needed the file then gives HEAPSCAN_UNDECIDED.
#define HEAPSCAN_FILE_FAILED -2

// Fills a buffer from `offset` of the file at `path`, which is relative to the data directory. Returns how many
// bytes that was, fewer than `size` only at the end of the file, or one of the two numbers above.
typedef int64_t (*heapscan_file_reader)(void *context,
                                        const char *path,
                                        uint64_t offset,
                                        void *buffer,
                                        size_t size);

// A data directory of PostgreSQL 15 to 18. It sees what was committed.
typedef struct heapscan_cluster heapscan_cluster;

// For heapscan_cluster_init: read pages whose checksum is wrong.
#define HEAPSCAN_IGNORE_CHECKSUMS 1

// For heapscan_cluster_init: go on in any state, and believe a commit log that seems blanked or old.
// Rows may then be missing, doubled or of half a transaction.
#define HEAPSCAN_ALLOW_UNCLEAN 2

// For heapscan_cluster_init: read tables and catalogs that show a sign of lost pages, or are newer than the cluster.
#define HEAPSCAN_ALLOW_SHORT_TABLES 4

// The memory that heapscan_cluster_init needs.
size_t heapscan_cluster_size(void);

// Reads a cluster's control file, and keeps `read` and `context`. A cluster that was not stopped cleanly gives
// HEAPSCAN_UNCLEAN_CLUSTER, and `control` is set all the same. A backup that has not been replayed never counts as
// stopped.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_cluster_init(void *memory,
                                      size_t size,
                                      heapscan_file_reader read,
                                      void *context,
                                      uint32_t flags,
                                      struct heapscan_control *control,
                                      struct heapscan_cluster **cluster,
                                      struct heapscan_error *error);

// Makes a host that answers from the cluster's pg_xact and pg_multixact, for a collector with
// HEAPSCAN_SNAPSHOT_LATEST. Using that collector uses the cluster.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_cluster_host(struct heapscan_cluster *cluster,
                                      struct heapscan_host *host,
                                      struct heapscan_error *error);

// Which files hold a relation's rows.
typedef struct heapscan_location {
  // The tablespace's OID.
  uint32_t tablespace;
  // The database's OID.
  uint32_t database;
  // The number that names the files.
  uint32_t file_number;
  // How many pages they had when the relation was last vacuumed or analyzed, or 0. Fewer are a sign of loss.
  uint32_t known_blocks;
} heapscan_location;

// No path that the library makes needs more bytes, its NUL included.
#define HEAPSCAN_PATH_SIZE 80

// Writes the path of one of a relation's files, relative to the data directory. Segments count from 0.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_cluster_path(const struct heapscan_cluster *cluster,
                                      const struct heapscan_location *location,
                                      uint32_t segment,
                                      char *path,
                                      size_t capacity,
                                      struct heapscan_error *error);

// Reads one page of a relation, and checks that it is a sound heap page. Past the last, `found` is false.
// In place of that it gives HEAPSCAN_DAMAGED if the relation shows a sign of lost pages: see heapscan_loss.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_cluster_read_block(struct heapscan_cluster *cluster,
                                            const struct heapscan_location *location,
                                            uint32_t block,
                                            void *page,
                                            size_t size,
                                            bool *found,
                                            struct heapscan_error *error);

/* ========================================================================================================
 * The catalogs. Each call reads them from end to end, and what it hands to `visit` lasts only for that call
 * ======================================================================================================== */

// A row of pg_database.
typedef struct heapscan_database {
  // `oid`.
  uint32_t oid;
  // `dattablespace`.
  uint32_t tablespace;
  // `encoding`, by the server's numbers: 6 is UTF-8.
  uint32_t encoding;
  // `datname`.
  char name[64];
  // Zero.
  uint64_t reserved[2];
} heapscan_database;

// What a relation is: HEAPSCAN_RELATION_*.
typedef uint32_t heapscan_relation_kind;

// A composite type, or a kind that the library does not know.
#define HEAPSCAN_RELATION_OTHER 0

// A table, which may be a partition.
#define HEAPSCAN_RELATION_TABLE 1

// Its rows are in its partitions.
#define HEAPSCAN_RELATION_PARTITIONED_TABLE 2

// Its rows are stored like a table's.
#define HEAPSCAN_RELATION_MATERIALIZED_VIEW 3

// It holds another table's long values.
#define HEAPSCAN_RELATION_TOAST 4

// A view.
#define HEAPSCAN_RELATION_VIEW 5

// A foreign table.
#define HEAPSCAN_RELATION_FOREIGN_TABLE 6

// An index, partitioned or not.
#define HEAPSCAN_RELATION_INDEX 7

// A sequence.
#define HEAPSCAN_RELATION_SEQUENCE 8

// What becomes of a relation's rows when the server stops: HEAPSCAN_PERSISTENCE_*.
typedef uint32_t heapscan_persistence;

// They last.
#define HEAPSCAN_PERSISTENCE_PERMANENT 0

// Only a clean stop writes them all. A checkpoint does not.
#define HEAPSCAN_PERSISTENCE_UNLOGGED 1

// They belong to one session.
#define HEAPSCAN_PERSISTENCE_TEMPORARY 2

// A row of pg_class.
typedef struct heapscan_relation {
  // `oid`, or 0 if no relation was found.
  uint32_t oid;
  // `relnamespace`.
  uint32_t schema;
  // From `relkind`.
  heapscan_relation_kind kind;
  // From `relpersistence`.
  heapscan_persistence persistence;
  // Where its heap pages are. It is all zero if it has none, is temporary, or is a materialized view that was
  // never filled.
  struct heapscan_location heap;
  // `reltoastrelid`, or 0.
  uint32_t toast;
  // `relnatts`, which counts dropped columns too.
  uint32_t column_count;
  // `relpages`: its size when it was last vacuumed or analyzed.
  uint32_t estimated_blocks;
  // `relname`.
  char name[64];
  // Zero.
  uint64_t reserved[2];
} heapscan_relation;

// A row of pg_attribute.
typedef struct heapscan_attribute {
  // `attrelid`.
  uint32_t relation;
  // Its place in the table's layout, counting from 0.
  uint32_t index;
  // `atttypid`, or 0 if the column is dropped.
  uint32_t type_oid;
  // `atttypmod`.
  int32_t type_modifier;
  // Whether it is generated. COPY leaves such columns out.
  bool is_generated;
  // Whether it is generated when it is read. The tuples then hold NULL.
  bool is_virtual;
  // For heapscan_layout_init. Copy the bytes of its missing value.
  struct heapscan_column column;
  // `attname`.
  char name[64];
  // Zero.
  uint64_t reserved[2];
} heapscan_attribute;

// A row of pg_type that is no domain.
typedef struct heapscan_type_info {
  // `oid`, which for a built-in type is the same in every cluster.
  uint32_t oid;
  // For an array, the type of its elements, which may be a domain; else 0.
  uint32_t element;
  // Whether its values are the OIDs of its labels.
  bool is_enum;
  // `typname`.
  char name[64];
  // Zero.
  uint64_t reserved[2];
} heapscan_type_info;

// Visits each database.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_cluster_databases(struct heapscan_cluster *cluster,
                                           void (*visit)(void *context,
                                                         const struct heapscan_database *database),
                                           void *context,
                                           struct heapscan_error *error);

// Visits each schema.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_cluster_schemas(struct heapscan_cluster *cluster,
                                         const struct heapscan_database *database,
                                         void (*visit)(void *context, uint32_t oid, const char *name),
                                         void *context,
                                         struct heapscan_error *error);

// Visits each relation of any kind.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_cluster_relations(struct heapscan_cluster *cluster,
                                           const struct heapscan_database *database,
                                           void (*visit)(void *context,
                                                         const struct heapscan_relation *relation),
                                           void *context,
                                           struct heapscan_error *error);

// Finds the relation with this OID.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_cluster_relation(struct heapscan_cluster *cluster,
                                          const struct heapscan_database *database,
                                          uint32_t oid,
                                          struct heapscan_relation *relation,
                                          struct heapscan_error *error);

// Finds the relation with exactly these names: they are neither quoted nor folded to lower case.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_cluster_relation_named(struct heapscan_cluster *cluster,
                                                const struct heapscan_database *database,
                                                const char *schema,
                                                const char *name,
                                                struct heapscan_relation *relation,
                                                struct heapscan_error *error);

// Visits the OID of each direct partition of a table, or of each table that inherits from it. Their columns have
// the parent's names, but may stand in another order.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_cluster_children(struct heapscan_cluster *cluster,
                                          const struct heapscan_database *database,
                                          uint32_t parent,
                                          void (*visit)(void *context, uint32_t child),
                                          void *context,
                                          struct heapscan_error *error);

// Visits each column of a relation, dropped ones too, in no particular order. Missing values are decompressed
// into `scratch`, for which 255 times the page's size is always enough.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_cluster_attributes(struct heapscan_cluster *cluster,
                                            const struct heapscan_database *database,
                                            uint32_t relation,
                                            void *scratch,
                                            size_t size,
                                            void (*visit)(void *context,
                                                          const struct heapscan_attribute *attribute),
                                            void *context,
                                            struct heapscan_error *error);

// heapscan_cluster_attributes in one pass for many relations, such as a table's partitions. Their OIDs must ascend.
// Here it is for the host to check that each of a relation's `column_count` columns came once.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_cluster_attributes_of_many(struct heapscan_cluster *cluster,
                                                    const struct heapscan_database *database,
                                                    const uint32_t *relations,
                                                    size_t count,
                                                    void *scratch,
                                                    size_t size,
                                                    void (*visit)(void *context,
                                                                  const struct heapscan_attribute *attribute),
                                                    void *context,
                                                    struct heapscan_error *error);

// Finds the type with this OID, or for a domain the type that it rests on.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_cluster_base_type(struct heapscan_cluster *cluster,
                                           const struct heapscan_database *database,
                                           uint32_t oid,
                                           struct heapscan_type_info *info,
                                           struct heapscan_error *error);

// One value of an enum: a row of pg_enum.
typedef struct heapscan_label {
  // What a column stores for it.
  uint32_t oid;
  // Its text, up to the first NUL.
  char text[64];
} heapscan_label;

// Visits each label of every enum, in no particular order.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_cluster_enum_labels(struct heapscan_cluster *cluster,
                                             const struct heapscan_database *database,
                                             void (*visit)(void *context,
                                                           uint32_t enum_type,
                                                           const struct heapscan_label *label),
                                             void *context,
                                             struct heapscan_error *error);

/* ========================================================================================================
 * Signs that a table has lost its last pages
 * ======================================================================================================== */

// A sign that a table once went on: HEAPSCAN_LOSS_*.
typedef uint32_t heapscan_loss;

// There is none.
#define HEAPSCAN_LOSS_NONE 0

// Its visibility map has later pages. That is certain.
#define HEAPSCAN_LOSS_MAPPED 1

// It ends just where a segment does, and its statistics have more pages.
#define HEAPSCAN_LOSS_SEGMENT 2

// Its statistics have more pages. They can also be restored from elsewhere, and outlast some kinds of TRUNCATE.
#define HEAPSCAN_LOSS_STATISTICS 3

// It ends just where a segment does, with a page in use, which is seldom chance.
#define HEAPSCAN_LOSS_BOUNDARY 4

// Where a table's pages end, and what else is known of its size.
typedef struct heapscan_table_end {
  // How many pages its files have.
  uint32_t blocks;
  // How many it had when it was last vacuumed or analyzed, or 0.
  uint32_t known_blocks;
  // The pages in each of its files but the last.
  uint32_t segment_blocks;
} heapscan_table_end;

// Looks for signs of lost pages, for a host that reads a table's files without heapscan_cluster_read_block. The
// cluster must be stopped: while a server runs, a table's files need not agree.
//
// The paths that `read` gets are what follows the name of the table's first file: "", ".1" or "_vm". `page` has the
// cluster's page size, and is overwritten.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_table_find_loss(const struct heapscan_table_end *end,
                                         heapscan_file_reader read,
                                         void *context,
                                         void *page,
                                         size_t size,
                                         heapscan_loss *loss,
                                         struct heapscan_error *error);

/* ========================================================================================================
 * Values that are stored out of line. Index each page of the TOAST relation, sort all the runs, and then fetch
 * ======================================================================================================== */

// Chunks of one value that follow each other on one page.
typedef struct heapscan_toast_run {
  // The value's chunk_id.
  uint32_t value;
  // The first chunk's chunk_seq.
  uint32_t sequence;
  // The page.
  uint32_t block;
} heapscan_toast_run;

// Writes the runs of one page of a TOAST relation, and says how many they are: at most one for each line.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_toast_index_page(const void *page,
                                          size_t size,
                                          uint32_t block,
                                          struct heapscan_toast_run *runs,
                                          size_t capacity,
                                          size_t *count,
                                          struct heapscan_error *error);

// Puts the runs of all pages in the order that heapscan_toast_fetch needs.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_toast_sort(struct heapscan_toast_run *runs,
                                    size_t count,
                                    struct heapscan_error *error);

// A TOAST relation, with room to work in.
typedef struct heapscan_toast {
  // The sorted runs of all its pages.
  const struct heapscan_toast_run *runs;
  // How many there are.
  size_t run_count;
  // Fills `page` with one of its blocks, and says whether it could.
  bool (*read)(void *context, uint32_t block, void *page);
  // Passed to `read`.
  void *context;
  // Room for one page, which only `read` writes to.
  void *page;
  // The cluster's page size.
  size_t page_size;
  // Room for a compressed value: its heapscan_varlena_info.length. A value that is not compressed needs none.
  void *compressed;
  // How much that is.
  size_t compressed_size;
  // Zero.
  uint64_t reserved[2];
} heapscan_toast;

// Fills exactly `size` bytes, as heapscan_varlena_inspect reports them, with the decompressed contents of a value
// that is stored out of line. A missing chunk is HEAPSCAN_DAMAGED, and a failure of `read` HEAPSCAN_UNDECIDED.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_toast_fetch(const struct heapscan_toast *toast,
                                     heapscan_datum datum,
                                     void *contents,
                                     size_t size,
                                     struct heapscan_error *error);

/* ========================================================================================================
 * Export: rows as the text of COPY
 * ======================================================================================================== */

// The flags of a heapscan_field: HEAPSCAN_FIELD_*.
typedef uint32_t heapscan_field_flags;

// The column holds arrays of the type that the rest describes. It is for arrays of enums and of domains,
// whose own OIDs the library cannot know.
#define HEAPSCAN_FIELD_ARRAY 1

// The type is an enum with `labels`, whatever its OID.
#define HEAPSCAN_FIELD_ENUM 2

// The stored bytes are exported as a bytea, whatever the type and the two flags above.
#define HEAPSCAN_FIELD_HEX 4

// The server is older than 17, so its largest and smallest interval are no infinities.
#define HEAPSCAN_FIELD_BEFORE_17 8

// In Arrow the field is the server's text, which every value has.
#define HEAPSCAN_FIELD_ARROW_AS_TEXT 16

// In Arrow a value that the field's type cannot hold, such as an infinite date, is NULL and no error.
#define HEAPSCAN_FIELD_ARROW_NULL_IF_UNFIT 32

// One column of an export.
typedef struct heapscan_field {
  // The column of the table. The scan's plan must select it.
  uint32_t column;
  // The OID of its type, or of a domain's base type. These are known, and the arrays of each: bool, "char",
  // int2, int4, int8, oid, float4, float8, numeric, text, varchar, char(n), name, bytea, uuid, date, time,
  // timetz, timestamp, timestamptz, interval, inet, cidr, json and jsonb.
  uint32_t type_oid;
  // Its atttypmod, or 0. It makes a numeric(p,s) a decimal in Arrow; text does not depend on it.
  int32_t type_modifier;
  // Its attlen. Only HEAPSCAN_FIELD_HEX needs it.
  int32_t length;
  // How to read the rest.
  heapscan_field_flags flags;
  // For an enum: its labels in the order of their OIDs. Those of other enums may be among them.
  const struct heapscan_label *labels;
  // How many there are.
  size_t label_count;
  // Zero.
  uint64_t reserved[2];
} heapscan_field;

// The fields of an export, and room to decompress one value.
typedef struct heapscan_exporter heapscan_exporter;

// How far heapscan_scan_print got.
typedef struct heapscan_printed {
  // The rows that were printed: the first so many of those offered.
  uint64_t rows;
  // The row after those, if it has a value that only the host can get.
  uint64_t undecided;
  // How many bytes the rows take.
  size_t length;
} heapscan_printed;

// Checks one field as heapscan_exporter_init does, so that a host can name the column that is refused. A
// type that can only be exported as hex gives HEAPSCAN_TYPE_MISMATCH.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_field_check(const struct heapscan_field *field, struct heapscan_error *error);

// The memory that heapscan_exporter_init needs.
size_t heapscan_exporter_size(size_t count, size_t decompressed_size);

// Makes an exporter of `count` fields, and keeps their labels. It exports compressed values of up to
// `decompressed_size` bytes, and leaves larger ones to the host.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_exporter_init(void *memory,
                                       size_t size,
                                       const struct heapscan_field *fields,
                                       size_t count,
                                       size_t decompressed_size,
                                       struct heapscan_exporter **exporter,
                                       struct heapscan_error *error);

// Gives the database's encoding, as heapscan_database has it: 6 is UTF-8. Arrow's strings are UTF-8, so without this
// any text but ASCII is an error there. LATIN1 is converted, and others are not. COPY's text is left as it is.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_exporter_set_encoding(struct heapscan_exporter *exporter,
                                               uint32_t encoding,
                                               struct heapscan_error *error);

// Prints some of the rows that are left in the scan's batch as COPY does, in their order and each one whole.
// The text is that of a server with default settings whose time zone is UTC. No NUL follows it, and the rest
// of the buffer is scratch space.
//
// It stops before a row that it cannot print, and the host offers the rest again. If that row is undecided,
// the host first takes it from heapscan_scan_row, puts the contents in place of each value that is compressed
// or out of line, and calls heapscan_exporter_print_row. Any other such row is an error once it is the first
// offered: HEAPSCAN_DAMAGED, or HEAPSCAN_BUFFER_TOO_SMALL, for which the host gives more room.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_print(struct heapscan_scan *scan,
                                    struct heapscan_exporter *exporter,
                                    uint64_t rows,
                                    void *buffer,
                                    size_t size,
                                    struct heapscan_printed *printed,
                                    struct heapscan_error *error);

// Gives the value of each of the exporter's `count` fields in one of the rows that are left, as it is stored.
// `row` is from 0 to 63. The `bytes` of a HEAPSCAN_VALUE_VARLENA are its datum.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_row(struct heapscan_scan *scan,
                                  const struct heapscan_exporter *exporter,
                                  uint32_t row,
                                  struct heapscan_value *values,
                                  size_t count,
                                  struct heapscan_error *error);

// Prints a row that the host has got itself, with its newline: one value of any size for each field.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_exporter_print_row(struct heapscan_exporter *exporter,
                                            const struct heapscan_value *values,
                                            size_t count,
                                            void *buffer,
                                            size_t size,
                                            size_t *length,
                                            struct heapscan_error *error);

// The index of the field whose value the last export refused or left to the host, or HEAPSCAN_NO_FIELD if no
// value was to blame.
uint32_t heapscan_exporter_failed_field(const struct heapscan_exporter *exporter);

// What heapscan_exporter_failed_field gives if no value was to blame.
#define HEAPSCAN_NO_FIELD 4294967295

/* ========================================================================================================
 * Export: rows as arrays of the Arrow C data interface
 * ======================================================================================================== */

// Arrow's own header defines it, before or after this one. So does ffi/examples/arrow/arrow_abi.h.
typedef struct ArrowSchema ArrowSchema;

// Arrow's own header defines it, before or after this one.
typedef struct ArrowArray ArrowArray;

// Called once, on whichever thread, when Arrow's consumer has released an array or a schema and every child
// that it moved out. It may be NULL, and with the memory as its context it may be `free`.
typedef void (*heapscan_arrow_free)(void *context);

// Rows of an exporter's fields in Arrow's layout. It owns their bytes, so the pages can go.
typedef struct heapscan_arrow_batch heapscan_arrow_batch;

// The memory that heapscan_arrow_schema needs.
size_t heapscan_arrow_schema_size(const char *const *names, size_t count);

// Describes an exporter's batches: a struct with a nullable child for each of its `count` fields. The names
// are UTF-8, and are copied. After success, the memory is the consumer's until `free_memory` is called.
//
// bool, int2, int4, int8, oid, float4 and float8 keep their types. date is date32, time is time64, timestamp
// and timestamptz count microseconds from 1970, the latter with the zone UTC, and interval has months, days and
// nanoseconds. numeric(p,s) is decimal128 if p <= 38 and 0 <= s <= min(p, 36). uuid is arrow.uuid, and bytea
// and hex are binary. All else, arrays too, is the server's text as utf8.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_arrow_schema(void *memory,
                                      size_t size,
                                      const struct heapscan_exporter *exporter,
                                      const char *const *names,
                                      size_t count,
                                      heapscan_arrow_free free_memory,
                                      void *context,
                                      struct ArrowSchema *schema,
                                      struct heapscan_error *error);

// The memory that heapscan_arrow_batch_init needs.
size_t heapscan_arrow_batch_size(const struct heapscan_exporter *exporter, size_t rows, size_t bytes);

// Makes an empty batch for up to `rows` rows, with room for `bytes` bytes in each text or binary column.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_arrow_batch_init(void *memory,
                                          size_t size,
                                          const struct heapscan_exporter *exporter,
                                          size_t rows,
                                          size_t bytes,
                                          struct heapscan_arrow_batch **batch,
                                          struct heapscan_error *error);

// Appends some of the rows that are left in the scan's batch to an Arrow batch, in their order.
//
// It stops as heapscan_scan_print does. The host gives an undecided row to heapscan_arrow_batch_push, or else
// hands the batch over and starts a new one, and offers the rest again. A row that does not fit an empty batch is
// HEAPSCAN_BUFFER_TOO_SMALL, and text that is not UTF-8 is HEAPSCAN_TYPE_MISMATCH.
//
// Floats keep NaN and the infinities. Those of other types have no value in Arrow, and nor have the time 24:00,
// timestamps from 294247-01-10 04:00:54.775808 on and intervals of over 2,562,047 hours. They give
// HEAPSCAN_LIMIT_EXCEEDED, unless the field has one of the flags HEAPSCAN_FIELD_ARROW_*.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_scan_append_arrow(struct heapscan_scan *scan,
                                           struct heapscan_exporter *exporter,
                                           struct heapscan_arrow_batch *batch,
                                           uint64_t rows,
                                           struct heapscan_appended *appended,
                                           struct heapscan_error *error);

// Appends a row that the host has got itself: one value for each field. A full batch gives HEAPSCAN_BATCH_FULL.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_arrow_batch_push(struct heapscan_arrow_batch *batch,
                                          struct heapscan_exporter *exporter,
                                          const struct heapscan_value *values,
                                          size_t count,
                                          struct heapscan_error *error);

// Hands a batch over as an array of structs, without copying. That ends the batch, and its memory is the
// consumer's until `free_memory` is called.
HEAPSCAN_MUST_CHECK
heapscan_status heapscan_arrow_batch_finish(struct heapscan_arrow_batch *batch,
                                            heapscan_arrow_free free_memory,
                                            void *context,
                                            struct ArrowArray *array,
                                            struct heapscan_error *error);

#ifdef __cplusplus
}
#endif

#endif  /* HEAPSCAN_H */
