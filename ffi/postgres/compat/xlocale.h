/* conda-forge's PostgreSQL 18 headers include <xlocale.h>, which current glibc no longer has. */
#include <locale.h>
