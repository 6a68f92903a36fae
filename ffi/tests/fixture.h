// A small table that most tests share, and shorthands for the library's objects.
#ifndef FIXTURE_H
#define FIXTURE_H

#include "check.h"

// Line n holds id n, label "odd" or "even", and amount 10 * n, which is NULL in every tenth line.
enum { ID, LABEL, AMOUNT, COLUMN_COUNT };
enum { PAGE = 8192, ROWS = 100 };
// Where a tuple's header keeps the fields that the writer does not set.
enum { XMAX_OFFSET = 4, INFOMASK_OFFSET = 20 };

extern const heapscan_column COLUMNS[COLUMN_COUNT];
extern const heapscan_value SQL_NULL;

heapscan_value word(int64_t number);
heapscan_value text(const char *string);
uint64_t bit(unsigned line); // In its batch's mask.
uint64_t lines(unsigned first, unsigned last);
bool holds_text(heapscan_datum datum, const char *expected);
bool prints_as(heapscan_value numeric, const char *expected);

heapscan_layout *layout_of(const heapscan_column *columns, size_t count);
heapscan_layout *table_layout(void);
char *empty_page(void);
void insert_row(char *page, const heapscan_layout *layout, int id, const heapscan_origin *origin);
char *table_page(const heapscan_origin *origin);
char *tuple_at(char *page, uint16_t line);
void damage_line(char *page, uint16_t line);

heapscan_collector *collector_of(const heapscan_snapshot *snapshot, const heapscan_host *host);
heapscan_collector *latest_collector(const heapscan_host *host);
heapscan_plan *plan_of(const heapscan_layout *layout, size_t nodes);
heapscan_plan *table_plan(void);
heapscan_expr column(heapscan_plan *plan, uint32_t number);
heapscan_expr constant(heapscan_plan *plan, heapscan_type type, heapscan_value value);
heapscan_expr compare(heapscan_plan *plan, heapscan_expr left, heapscan_comparison comparison, int64_t right);
heapscan_scan *scan_of(const heapscan_plan *plan); // It hands undecided rows back.
heapscan_found first_batch(heapscan_scan *scan, const char *page);
heapscan_scan *scan_of_all_columns(const char *page); // It is on the page's first batch.
heapscan_exporter *exporter_of(const heapscan_field *fields, size_t count);

#endif
