/* What batch nodes need to learn of their statement: the nodes above them, and each run. */
#ifndef HEAPSCAN_NODES_HOOKS_H
#define HEAPSCAN_NODES_HOOKS_H

#include "glue/glue.h"

extern void install_executor_hooks(void);

#endif
