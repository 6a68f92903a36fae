# Build and install it with `make install-extension` in the project's top folder.
MODULE_big = heapscan
EXTENSION = heapscan
DATA = heapscan--0.1.sql
SOURCES = module.c $(patsubst $(VPATH)/%,%,$(wildcard $(addprefix $(VPATH)/,planner/*.c translate/*.c scan/*.c aggregate/*.c trigger/*.c)))
include $(PROJECT)/ffi/postgres/module.mk
