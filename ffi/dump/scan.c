// The scan of a table's file, in the five steps that heapscan.h begins with.
#include "demo.h"

#define REMEMBERED_TRANSACTIONS 1024
#define NODES_PER_CONDITION 4 // At most a column, its cast, a constant and their comparison.

// Step 1: describe the columns.
heapscan_layout *make_layout(const struct query *query) {
    heapscan_column *columns = allocate(query->column_count * sizeof *columns);
    for (size_t i = 0; i < query->column_count; i++)
        columns[i] = query->columns[i].stored;
    heapscan_layout *layout;
    size_t size = heapscan_layout_size(columns, query->column_count);
    check(heapscan_layout_init(allocate(size), size, columns, query->column_count, &layout, &cause));
    return layout;
}

static heapscan_expr make_qual(heapscan_plan *plan, heapscan_type type, const struct condition *condition) {
    heapscan_expr column, constant, qual;
    check(heapscan_plan_column(plan, condition->column, type, &column, &cause));
    if (condition->kind != COMPARISON) {
        check(heapscan_plan_is(plan, column, HEAPSCAN_IS_NULL, &qual, &cause));
        if (condition->kind == IS_NOT_NULL)
            check(heapscan_plan_not(plan, qual, &qual, &cause));
        return qual;
    }
    // Integers of any widths compare as they are, and so do floats. An integer and 2.5 need a cast.
    if (condition->constant.type == HEAPSCAN_TYPE_NUMERIC && type != HEAPSCAN_TYPE_NUMERIC)
        check(heapscan_plan_cast(plan, column, HEAPSCAN_TYPE_NUMERIC, &column, &cause));
    check(heapscan_plan_constant(plan, condition->constant.type, &condition->constant.value, &constant, &cause));
    check(heapscan_plan_compare(plan, column, condition->comparison, constant, &qual, &cause));
    return qual;
}

// Step 2: say which rows and columns are wanted.
heapscan_plan *make_plan(const struct query *query, const heapscan_layout *layout, size_t spare_nodes) {
    heapscan_plan *plan;
    size_t nodes = NODES_PER_CONDITION * query->condition_count + spare_nodes;
    size_t size = heapscan_plan_size(layout, nodes);
    check(heapscan_plan_init(allocate(size), size, layout, nodes, &plan, &cause));
    for (size_t i = 0; i < query->condition_count; i++) {
        const struct condition *condition = &query->conditions[i];
        heapscan_expr qual = make_qual(plan, query->columns[condition->column].type, condition);
        check(heapscan_plan_filter(plan, qual, &cause));
    }
    for (size_t i = 0; i < query->selected_count; i++)
        check(heapscan_plan_select(plan, query->selected[i], &cause));
    return plan;
}

// Step 3: give the snapshot, and a host to ask about transactions that have left no hint bits.
heapscan_collector *make_collector(const heapscan_host *host, heapscan_backend backend) {
    heapscan_snapshot snapshot = {.flags = HEAPSCAN_SNAPSHOT_LATEST};
    heapscan_collector *collector;
    size_t size = heapscan_collector_size(REMEMBERED_TRANSACTIONS);
    check(heapscan_collector_init(allocate(size), size, &snapshot, host, REMEMBERED_TRANSACTIONS, backend, &collector,
                                  &cause));
    return collector;
}

// Step 4: make this thread's scan.
heapscan_scan *make_scan(const heapscan_plan *plan, heapscan_backend backend) {
    heapscan_scan *scan;
    size_t size = heapscan_scan_size(plan);
    check(heapscan_scan_init(allocate(size), size, plan, backend, &scan, &cause));
    // Two columns that are compared would share the buffer, but the demo compares only with constants.
    check(heapscan_scan_set_decompression_buffer(scan, allocate(MAX_DECOMPRESSED_SIZE), MAX_DECOMPRESSED_SIZE, &cause));
    return scan;
}

static void check_page(const struct page *page, size_t size, bool verify_checksum) {
    struct place place = {.block = page->block};
    if (page->length < size)
        fail_at(place, "truncated: the file has only %zu of the page's %zu bytes", page->length, size);
    if (verify_checksum && has_checksum(page)) {
        heapscan_status status = heapscan_page_verify_checksum(page->bytes, size, page->block, &cause);
        if (status == HEAPSCAN_CHECKSUM_MISMATCH)
            fail_at(place, "checksum mismatch; --no-checksums reads the page anyway");
        check_at(place, status);
    }
}

// Prints what the quals leave of the current page, in batches of up to 64 rows.
static void print_page(heapscan_scan *scan, struct output *output, uint32_t block) {
    struct place whole_page = {.block = block};
    for (;;) {
        heapscan_found found;
        check_at(whole_page, heapscan_scan_next(scan, &found, &cause));
        if (found.end)
            return;
        struct place place = {block, HEAPSCAN_BATCH_ROWS * found.batch + 1};
        // Subtracting 1 from the undecided rows sets the bits below the first of them, or all if there is none.
        output_rows(output, scan, found.rows & (found.undecided - 1), place);
        if (found.undecided) {
            place.line += (uint32_t)__builtin_ctzll(found.undecided);
            fail_at(place, "cannot decide --where: a value is stored out of line, damaged or too long a numeric");
        }
    }
}

void scan_file(const struct arguments *arguments) {
    const struct query *query = &arguments->query;
    struct table_file file = table_file_open(arguments->file, arguments->segment_blocks);
    size_t size = file.page_size;
    struct commit_log *log = commit_log_open(arguments->xact_folder, size);
    heapscan_host host = {.context = log, .did_commit = commit_log_did_commit};

    heapscan_collector *collector = make_collector(&host, arguments->backend);
    heapscan_scan *scan = make_scan(make_plan(query, make_layout(query), 0), arguments->backend);
    struct output *output = output_open(query);
    fprintf(stderr, "backend: %s\n", heapscan_backend_name(arguments->backend));

    // Step 5: scan each page. Two buffers take turns, so that the next page can be named early.
    struct page page = {.bytes = allocate(size)}, next = {.bytes = allocate(size)};
    for (bool more = table_file_read(&file, &next); more;) {
        struct page finished = page;
        page = next;
        next = finished;
        more = table_file_read(&file, &next);

        struct place place = {.block = page.block};
        check_page(&page, size, arguments->verify_checksums);
        heapscan_status status = heapscan_scan_page(scan, collector, page.bytes, size, &cause);
        if (status == HEAPSCAN_UNDECIDED)
            fail_at((struct place){page.block, cause.line}, "cannot decide whether the row is visible: %s",
                    commit_log_problem(log));
        check_at(place, status);
        if (more)
            check_at(place, heapscan_scan_prefetch(scan, next.bytes, size, &cause));
        print_page(scan, output, page.block);
    }
}
