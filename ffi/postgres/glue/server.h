/* The headers that every file needs, and the servers that this code is right for. */
#ifndef HEAPSCAN_GLUE_SERVER_H
#define HEAPSCAN_GLUE_SERVER_H

#include "postgres.h"

#include "access/htup_details.h"
#include "port/pg_bitutils.h"
#include "storage/bufpage.h"
#include "utils/rel.h"
#include "utils/snapshot.h"

#include "heapscan.h"

/* Some of another version's changes would compile, and give wrong answers. */
#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "heapscan supports PostgreSQL 15 to 18 only. To port it, see the last section of ffi/postgres/README.md"
#endif

/* These belong to the server's build, and the library reads only this format. */
#ifdef WORDS_BIGENDIAN
#error "heapscan reads the little-endian page format only"
#endif
_Static_assert(MAXIMUM_ALIGNOF == 8 && ALIGNOF_DOUBLE == 8, "heapscan needs 8-byte alignment");
_Static_assert(sizeof(Datum) == sizeof(heapscan_datum) && FLOAT8PASSBYVAL, "heapscan needs 64-bit datums");
_Static_assert(PG_PAGE_LAYOUT_VERSION == 4 && SizeOfPageHeaderData == 24, "unknown page layout");
_Static_assert(SizeofHeapTupleHeader == 23 && offsetof(HeapTupleHeaderData, t_infomask) == 20, "unknown tuple layout");
_Static_assert(MaxHeapTuplesPerPage <= HEAPSCAN_MAX_BATCHES * HEAPSCAN_BATCH_ROWS, "pages are too large");

#endif
