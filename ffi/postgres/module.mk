# What every PostgreSQL module of this project shares. A module's makefile sets MODULE_big and
# SOURCES, then includes this. The top makefile's `install-module` runs it out of tree.

GLUE = $(addprefix glue/,$(notdir $(wildcard $(PROJECT)/ffi/postgres/glue/*.c)))
OBJS = $(SOURCES:.c=.o) $(GLUE:.c=.o)
vpath glue/%.c $(PROJECT)/ffi/postgres
LIBRARY = $(BUILD)/libheapscan.a
PG_CPPFLAGS += -I$(PROJECT)/include -I$(PROJECT)/ffi/postgres -idirafter $(PROJECT)/ffi/postgres/compat
# The server's headers are not written for -Wextra, so they count as system headers.
PG_CPPFLAGS += -isystem $(shell $(PG_CONFIG) --includedir-server)
# Functions start at a cache line, as the library's do on x86-64. .cargo/config.toml says why.
PG_CFLAGS += -falign-functions=64
SHLIB_LINK = $(LIBRARY) -Wl,--exclude-libs,ALL -lm

# conda-forge's servers record the compilers that built them, which a user does not have.
override with_llvm = no
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
override CFLAGS := $(filter-out -Wmissing-variable-declarations -Wdeclaration-after-statement,$(CFLAGS)) $(WARNINGS)

$(OBJS): $(wildcard $(PROJECT)/include/*.h $(PROJECT)/ffi/postgres/*.h $(PROJECT)/ffi/postgres/*/*.h $(VPATH)/*.h) | folders
$(shlib): $(LIBRARY)

.PHONY: folders
folders:
	@mkdir -p $(sort $(dir $(OBJS)))
