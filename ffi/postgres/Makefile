# Build and install it with `make install-extension` in the project's top folder.
MODULE_big = heapscan
EXTENSION = heapscan
DATA = heapscan--0.1.sql
FOLDERS = internals plan translate pipeline index heap btree filter prune aggregate output source join nodes planner trigger
SOURCES = module.c $(patsubst $(VPATH)/%,%,$(wildcard $(FOLDERS:%=$(VPATH)/%/*.c)))
include $(PROJECT)/ffi/postgres/module.mk
