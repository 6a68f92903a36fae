// The scan of a table's file, in the five steps that heapscan.h begins with.
#include "dump.h"

#include <stdlib.h>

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

static heapscan_expr make_test(heapscan_plan *plan, heapscan_type type, const struct condition *condition) {
    heapscan_expr column, constant, qual;
    check(heapscan_plan_column(plan, condition->column, type, &column, &cause));
    if (condition->kind == IS_NULL) {
        check(heapscan_plan_is(plan, column, HEAPSCAN_IS_NULL, &qual, &cause));
        return qual;
    }
    // Integers of any widths compare as they are, and so do floats. An integer and 2.5 need a cast.
    if (condition->constant.type == HEAPSCAN_TYPE_NUMERIC && type != HEAPSCAN_TYPE_NUMERIC)
        check(heapscan_plan_cast(plan, column, HEAPSCAN_TYPE_NUMERIC, &column, &cause));
    check(heapscan_plan_constant(plan, condition->constant.type, &condition->constant.value, &constant, &cause));
    if (condition->kind == LIKE)
        check(heapscan_plan_like(plan, column, constant, condition->encoding, &qual, &cause));
    else
        check(heapscan_plan_compare(plan, column, condition->comparison, constant, &qual, &cause));
    return qual;
}

static heapscan_expr make_qual(heapscan_plan *plan, const struct query *query, const struct condition *condition,
                               const heapscan_expr *operands) {
    heapscan_expr qual;
    if (condition->kind == AND)
        check(heapscan_plan_and(plan, operands, condition->operand_count, &qual, &cause));
    else if (condition->kind == OR)
        check(heapscan_plan_or(plan, operands, condition->operand_count, &qual, &cause));
    else if (condition->kind == NOT)
        check(heapscan_plan_not(plan, *operands, &qual, &cause));
    else
        qual = make_test(plan, query->columns[condition->column].type, condition);
    return qual;
}

// Step 2: say which rows and columns are wanted.
heapscan_plan *make_plan(const struct query *query, const heapscan_layout *layout, size_t spare_nodes) {
    heapscan_plan *plan;
    size_t nodes = NODES_PER_CONDITION * query->condition_count + spare_nodes;
    size_t size = heapscan_plan_size(layout, nodes);
    check(heapscan_plan_init(allocate(size), size, layout, nodes, &plan, &cause));
    // Each condition takes its operands off a stack. What is left there at the end must all be true.
    heapscan_expr *stack = allocate(query->condition_count * sizeof *stack);
    size_t depth = 0;
    for (size_t i = 0; i < query->condition_count; i++) {
        depth -= query->conditions[i].operand_count;
        stack[depth] = make_qual(plan, query, &query->conditions[i], stack + depth);
        depth++;
    }
    for (size_t i = 0; i < depth; i++)
        check(heapscan_plan_filter(plan, stack[i], &cause));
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
    return scan;
}

uint64_t scan_table(const struct table *table, const struct arguments *arguments) {
    struct table_file *file = table_file_open(table->path, &table->storage);
    uint64_t end_block = table_file_end_block(file);
    uint64_t losses = check_table_end(table, file, arguments);

    struct reader reader = {.query = &table->query, .page_size = table->storage.page_size};
    reader.least_columns = least_columns(reader.query, (uint32_t)reader.query->column_count);
    reader.log = commit_log_open(table->xact_folder, reader.page_size);
    reader.toast = toast_open(table->toast_path, &table->storage);
    reader.output = output_open(reader.query, reader.toast);
    heapscan_host host = commit_log_host(reader.log);
    reader.layout = make_layout(reader.query);
    reader.collector = make_collector(&host, arguments->backend);
    reader.scan = make_scan(make_plan(reader.query, reader.layout, 0), arguments->backend);
    check(heapscan_scan_hand_back_undecided(reader.scan, &cause));
    check(heapscan_scan_set_fetcher(reader.scan, toast_fetch, reader.toast, &cause));

    // Step 5: scan each page.
    struct read_ahead *pages = read_ahead_start(file);
    for (struct page page; read_ahead_next(pages, &page);) {
        progress_show(page.block, end_block);
        if (arguments->keep_going)
            losses += rescue_page(&reader, &page);
        else
            print_page(&reader, &page);
    }

    free(reader.unpacking.bytes);
    output_close(reader.output);
    toast_close(reader.toast);
    table_file_close(file);
    return losses;
}
