/* Whether a bitmap scan's answer can depend on which of its pages are lossy. */
#ifndef HEAPSCAN_INDEX_LOSSY_PAGES_H
#define HEAPSCAN_INDEX_LOSSY_PAGES_H

#include "glue/glue.h"

#include "nodes/plannodes.h"

/*
 * Whether a qual of this batch scan could fail, have an effect or give another answer for a row that it meets on only
 * one kind of page. `may_pause` says that other statements may run between its rows, as between a cursor's fetches.
 */
extern bool lossy_pages_matter(const Plan *scan, bool may_pause);

/* Whether the table is so small that even the server's bitmap has room for all of its pages. */
extern bool stays_exact(Relation table);

#endif
