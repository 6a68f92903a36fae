/* Whether a bitmap scan's answer can depend on which of its pages are lossy. */
#ifndef HEAPSCAN_INDEX_LOSSY_PAGES_H
#define HEAPSCAN_INDEX_LOSSY_PAGES_H

#include "glue/glue.h"

#include "nodes/plannodes.h"

/* Whether a qual of this batch scan could fail, or have an effect, for a row that it meets on only one kind of page. */
extern bool lossy_pages_matter(const Plan *scan);

/* Whether the table is so small that even the server's bitmap has room for all of its pages. */
extern bool stays_exact(Relation table);

#endif
