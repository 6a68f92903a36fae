/* What a collation does to the case of each character. The server is asked, so each provider's own rules hold. */
#ifndef HEAPSCAN_TRANSLATE_CASES_H
#define HEAPSCAN_TRANSLATE_CASES_H

#include "glue/glue.h"

typedef enum LetterCase { LOWER_CASE, UPPER_CASE } LetterCase;

/* The library's table, for UTF-8 or a single-byte encoding. It lasts as long as the process. */
extern heapscan_value table_of_cases(Oid collation, LetterCase wanted);

/* Whether `lower` does to ASCII text what it does under C. In Turkish, I and i are different letters. */
extern bool has_usual_ascii_cases(Oid collation);

#endif
