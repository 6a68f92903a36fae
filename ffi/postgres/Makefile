# Build and install it with `make install-extension` in the project's top folder.
MODULE_big = heapscan
EXTENSION = heapscan
DATA = heapscan--0.1.sql heapscan--0.1--0.2.sql
FOLDERS = internals operation plan translate pipeline index heap btree filter prune aggregate output source join nodes planner trial trigger
SOURCES = module.c $(patsubst $(VPATH)/%,%,$(wildcard $(FOLDERS:%=$(VPATH)/%/*.c)))
PG_CPPFLAGS = -DRELEASE='"$(VERSION_OF_PROJECT)"'
include $(PROJECT)/ffi/postgres/module.mk

module.o: $(PROJECT)/Cargo.toml
