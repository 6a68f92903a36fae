# Build and install it with `make install-extension` in the project's top folder.
MODULE_big = heapscan
EXTENSION = heapscan
DATA = heapscan--0.1.sql
FOLDERS = plan translate index source scan aggregate sink prune executor planner trigger
SOURCES = module.c $(patsubst $(VPATH)/%,%,$(wildcard $(FOLDERS:%=$(VPATH)/%/*.c)))
include $(PROJECT)/ffi/postgres/module.mk
