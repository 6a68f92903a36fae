/* What every module of this project needs between the server and the library. */
#ifndef HEAPSCAN_GLUE_GLUE_H
#define HEAPSCAN_GLUE_GLUE_H

#include "glue/convert.h"
#include "glue/errors.h"
#include "glue/rows.h"

#endif
