/* A qual that is one call of a function of the server's, made for a batch's rows in a loop. */
#ifndef HEAPSCAN_SCAN_SCALAR_H
#define HEAPSCAN_SCAN_SCALAR_H

#include "source/page.h"
#include "translate/translate.h"

typedef struct ScalarQual ScalarQual;

/* NULL unless the qual is such a call, on columns and invariants, and is harmless. */
extern ScalarQual *make_scalar_qual(Translator *translator, Expr *qual);

/* The function runs in `scratch`, which is reset. */
extern heapscan_outcome run_scalar_qual(ScalarQual *qual, heapscan_scan *library, const PinnedPage *page, uint64 rows,
                                        MemoryContext scratch);

#endif
