// Columns that a person has typed may be wrong. This compares them with the rows.
#include "dump.h"

#include <inttypes.h>

#define ADVICE "compare --columns with the table, dropped columns included"

static bool needs_default(const struct query *query, uint32_t column) {
    return !query->columns[column].has_missing && query_uses(query, column);
}

// The columns that a row must store, of the first `count`, for none to be read as a NULL that is only a guess.
uint32_t least_columns(const struct query *query, uint32_t count) {
    while (count > 0 && !needs_default(query, count - 1))
        count--;
    return count;
}

static heapscan_fit fit_of(const struct reader *reader, const struct page *page, const heapscan_rows *rows) {
    heapscan_fit fit;
    check_at((struct place){.block = page->block}, heapscan_layout_fit(reader->layout, page->bytes, reader->page_size,
                                                                       rows, reader->least_columns, &fit, &cause));
    return fit;
}

// Rows that the quals would drop are checked too, as they may be dropped by mistake. Each doubt is told once.
void check_typed_columns(struct reader *reader, const struct page *page) {
    for (;;) {
        heapscan_fit fit = fit_of(reader, page, &reader->pending);
        if (fit.misfit_line && !reader->has_misfit) {
            doubt_at((struct place){page->block, fit.misfit_line},
                     "the columns' widths do not add up to the tuple's length; " ADVICE);
            reader->has_misfit = true;
        }
        if (!fit.short_line)
            return;
        for (uint32_t column = fit.short_columns; column < reader->least_columns; column++)
            if (needs_default(reader->query, column))
                doubt_at((struct place){page->block, fit.short_line},
                         "the row is older than column %" PRIu32 ", which is taken as NULL; give the default with "
                         "which it was added, or NULL, as --missing %" PRIu32 "=VALUE",
                         column + 1, column + 1);
        reader->least_columns = least_columns(reader->query, fit.short_columns);
    }
}

// A misfit does no harm if a column that is not printed is to blame. It is certain to if a printed one is misread.
void refuse_misread_values(const struct reader *reader, const struct page *page, uint32_t batch, uint64_t rows) {
    for (; rows; rows &= rows - 1) {
        heapscan_rows first = {{0}};
        first.words[batch] = rows & -rows;
        heapscan_fit fit = fit_of(reader, page, &first);
        if (fit.misread_column >= 0 && query_selects(reader->query, (uint32_t)fit.misread_column))
            fail_at((struct place){page->block, fit.misfit_line},
                    "column %" PRId32 " would be misread, as the row goes on behind it; " ADVICE,
                    fit.misread_column + 1);
    }
}
