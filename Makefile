# `make help` lists the targets. Everything that is built goes to target/.

CARGO ?= cargo
PYTHON ?= python3
CFLAGS ?= -O2
# CI adds -Werror. A user's newer compiler may warn about more, and that should not stop the build.
WARNINGS = -Wall -Wextra $(WERROR)

# For another machine, give its Rust target and the prefix of its GNU tools. See docs/install.md.
RUST_TARGET =
PROFILE = release
FEATURES = numeric,statistics
ifneq ($(RUST_TARGET),)
CC = $(CROSS_COMPILE)gcc
AR = $(CROSS_COMPILE)ar
BINUTILS = NM=$(CROSS_COMPILE)nm LD=$(CROSS_COMPILE)ld OBJCOPY=$(CROSS_COMPILE)objcopy
endif
BARE_METAL = $(findstring -none,$(RUST_TARGET))

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
# The version without its patch number.
SONAME := libheapscan.so.$(basename $(VERSION))
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
BUILD := $(TARGET)$(addprefix /,$(RUST_TARGET))/c
RUST_SOURCES := $(shell find core/src ffi/src -name '*.rs') $(wildcard Cargo.* */Cargo.toml .cargo/*)
PYTHON_FOLDERS = $(CURDIR)/ffi/tests/server
RUN_PYTHON = PYTHONPATH=$(PYTHON_FOLDERS) HEAPSCAN_BUILD=$(BUILD) $(PYTHON)

.DELETE_ON_ERROR:
.PHONY: library help header demo test test-rust test-c test-server install-extension uninstall-extension install-module uninstall-module clean

library: $(BUILD)/libheapscan.a $(if $(BARE_METAL),,$(BUILD)/libheapscan.so) ## Build libheapscan.a and libheapscan.so in target/c

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 22

# Its name holds the options, so that other options build the library again.
OPTIONS_STAMP = $(BUILD)/options-$(PROFILE)-$(FEATURES)
$(OPTIONS_STAMP):
	@mkdir -p $(BUILD) && rm -f $(BUILD)/options-* && touch $@

# Build messages go to stderr, so that `make demo` can put rows on stdout.
$(BUILD)/heapscan.o: $(RUST_SOURCES) ffi/prelink.sh $(OPTIONS_STAMP)
	@$(CARGO) rustc --locked --profile $(PROFILE) -p heapscan-ffi --no-default-features --features '$(FEATURES)' \
		--crate-type staticlib $(addprefix --target=,$(RUST_TARGET)) --target-dir $(TARGET)/freestanding
	@$(BINUTILS) ffi/prelink.sh $(TARGET)/freestanding/$(RUST_TARGET)/$(PROFILE)/libheapscan.a $@

$(BUILD)/libheapscan.a: $(BUILD)/heapscan.o
	@rm -f $@ && $(AR) rcs $@ $<

$(BUILD)/libheapscan.so: $(BUILD)/heapscan.o
	@$(CC) -shared -Wl,-z,defs -Wl,-soname,$(SONAME) $(LDFLAGS) $< -o $@
	@ln -sf libheapscan.so $(BUILD)/$(SONAME)

header: ## Write include/heapscan.h again from ffi/src
	HEAPSCAN_WRITE_HEADER=1 $(CARGO) test --quiet --locked -p heapscan-ffi --test header

$(BUILD)/demo: $(shell find ffi/dump -name '*.rs') ffi/dump/Cargo.toml $(RUST_SOURCES)
	@$(CARGO) build --locked --profile dump -p heapscan-dump \
		$(if $(RUST_TARGET),--target $(RUST_TARGET) --config 'target.$(RUST_TARGET).linker="$(CC)"')
	@mkdir -p $(BUILD) && cp -f $(TARGET)/$(RUST_TARGET)/dump/heapscan-dump $@

demo: export DEMO_ARGS = $(ARGS)
demo: $(BUILD)/demo ## Scan a table made in memory, or with ARGS="--pgdata ..." a real one
	@ffi/dump/split-arguments.sh $<

test: test-rust test-c test-stored test-install test-server ## Run all tests; PG_CONFIG names the server

test-rust: ## Run the Rust tests, which need no server
	$(CARGO) test --locked
	$(CARGO) test --locked -p heapscan --no-default-features --test features

C_TESTS := $(wildcard ffi/tests/*.[ch]) include/heapscan.h
COMPILE_C_TESTS = $(CC) -std=c11 $(CFLAGS) $(WARNINGS) -pthread -Iinclude $(filter %.c,$(C_TESTS))

$(BUILD)/test-static: $(C_TESTS) $(BUILD)/libheapscan.a
	@$(COMPILE_C_TESTS) $(BUILD)/libheapscan.a $(LDFLAGS) -o $@

$(BUILD)/test-shared: $(C_TESTS) $(BUILD)/libheapscan.so
	@$(COMPILE_C_TESTS) -L$(BUILD) -lheapscan -Wl,-rpath,'$$ORIGIN' $(LDFLAGS) -o $@

EXAMPLES := $(patsubst ffi/examples/%.c,$(BUILD)/example-%,$(wildcard ffi/examples/*.c))

$(BUILD)/example-%: ffi/examples/%.c include/heapscan.h $(BUILD)/libheapscan.a
	@$(CC) -std=c11 $(CFLAGS) $(WARNINGS) -pthread -Iinclude $< $(BUILD)/libheapscan.a $(LDFLAGS) -o $@

# These read a real table's file, so the tests with a server run them.
FILE_EXAMPLES := $(BUILD)/read-file-c $(BUILD)/read-file-rust $(BUILD)/table_stream.so

$(BUILD)/count-rows: ffi/tests/server/count_rows.c include/heapscan.h $(BUILD)/libheapscan.a
	@$(CC) -std=c11 $(CFLAGS) $(WARNINGS) -Iinclude $< $(BUILD)/libheapscan.a $(LDFLAGS) -o $@

$(BUILD)/read-file-c: ffi/examples/read_file/read_file.c include/heapscan.h $(BUILD)/libheapscan.a
	@$(CC) -std=c11 $(CFLAGS) $(WARNINGS) -Iinclude $< $(BUILD)/libheapscan.a $(LDFLAGS) -o $@

$(BUILD)/read-file-rust: core/examples/read_file.rs $(RUST_SOURCES)
	@$(CARGO) build --quiet --locked -p heapscan --example read_file
	@mkdir -p $(BUILD) && cp $(TARGET)/debug/examples/read_file $@

$(BUILD)/table_stream.so: $(wildcard ffi/examples/arrow/*) include/heapscan.h $(BUILD)/libheapscan.a
	@$(CC) -std=c11 $(CFLAGS) $(WARNINGS) -shared -fPIC -Iinclude $(filter %.c %.a,$^) $(LDFLAGS) -o $@

test-c: $(BUILD)/test-static $(BUILD)/test-shared $(EXAMPLES) ## Test the C ABI of both libraries, without a server
	$(BINUTILS) ffi/tests/symbols.sh include/heapscan.h $(BUILD)/libheapscan.a $(BUILD)/libheapscan.so $(BUILD)/test-shared
	$(BINUTILS) ffi/tests/no-panic.sh $(BUILD)/libheapscan.a
	$(or $(EMULATOR),ulimit -d 200000 && ulimit -s 256 && ulimit -t 10 &&) $(BUILD)/test-static
	$(EMULATOR) $(BUILD)/test-shared
	for example in $(EXAMPLES); do $(EMULATOR) $$example || exit; done

# The tests of both folders run as one suite, so that a pattern need not match in each. Their names must differ.
SERVER_TESTS = $(basename $(notdir $(sort $(wildcard ffi/tests/server/test_*.py ffi/tests/extension/test_*.py))))

test-server: PYTHON_FOLDERS := $(PYTHON_FOLDERS):$(CURDIR)/ffi/tests/extension
test-server: library $(BUILD)/demo $(BUILD)/count-rows $(FILE_EXAMPLES) ## Run the tests against a real server; TESTS=PATTERN picks some
	$(RUN_PYTHON) -m unittest -v $(if $(TESTS),-k '$(TESTS)') $(SERVER_TESTS)

test-assertions: ## Run the server tests on a PostgreSQL with assertions, which it builds from Debian's source
	@PG_CONFIG=$$($(RUN_PYTHON) -m harness.servers assertions) && export PG_CONFIG && $(MAKE) --no-print-directory test-server

install-extension: ## Build and install the PostgreSQL extension for the server of PG_CONFIG
	@$(MAKE) --no-print-directory install-module MODULE=ffi/postgres

uninstall-extension: ## Remove what `make install-extension` installed
	@$(MAKE) --no-print-directory uninstall-module MODULE=ffi/postgres

# Builds the PGXS module in folder MODULE and installs it. Each server gets its own build folder.
MODULE_BUILD = $(TARGET)/modules/$(shell $(or $(PG_CONFIG),pg_config) | cksum | cut -d' ' -f1)/$(MODULE)
install-module: $(BUILD)/libheapscan.a
install-module uninstall-module:
	@mkdir -p $(MODULE_BUILD)
	@$(MAKE) -C $(MODULE_BUILD) -f $(CURDIR)/$(MODULE)/Makefile VPATH=$(CURDIR)/$(MODULE) PROJECT=$(CURDIR) \
		VERSION_OF_PROJECT=$(VERSION) BUILD=$(BUILD) CC='$(CC)' WARNINGS='$(WARNINGS)' \
		PG_CONFIG=$(abspath $(shell command -v $(or $(PG_CONFIG),pg_config))) $(@:-module=)

clean: ## Remove everything that was built
	rm -rf $(TARGET)

include asm-notes/asm.mk
include benches/benches.mk
include core/fuzz/fuzz.mk
include ffi/tests/safety.mk
include ffi/abi/abi.mk
include ffi/examples/firmware/firmware.mk
include ffi/install/install.mk
