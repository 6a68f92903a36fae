# Installing the C library and heapscan-dump. docs/install.md lists the files.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
# The other files of tests/ need pkg-config, CMake, a C++ compiler or git.
INSTALL_TESTS = test_*.py

# Passed through the environment, where no character in a path needs quoting.
install uninstall: export HEAPSCAN_PREFIX = $(PREFIX)
install uninstall: export HEAPSCAN_BINDIR = $(BINDIR)
install uninstall: export HEAPSCAN_LIBDIR = $(LIBDIR)
install uninstall: export HEAPSCAN_INCLUDEDIR = $(INCLUDEDIR)
install uninstall: export HEAPSCAN_DESTDIR = $(DESTDIR)

.PHONY: install uninstall test-install package test-package

install: library $(if $(BARE_METAL),,$(BUILD)/demo) ## Install heapscan-dump, the header, both libraries, and the files for pkg-config and CMake under PREFIX
	$(if $(BARE_METAL),$(error Bare metal has nothing to install: link $(BUILD)/libheapscan.a, and use include/heapscan.h))
	@ffi/install/install.sh install $(VERSION) $(BUILD)

uninstall: ## Remove what `make install` installed under PREFIX
	@ffi/install/install.sh uninstall $(VERSION)

test-install: library ## Build programs from the installed C library and from the packaged crate
	HEAPSCAN_TARGET=$(TARGET) $(PYTHON) -m unittest discover -v -s ffi/install/tests -p '$(INSTALL_TESTS)'

package: ## Build Debian packages in target/packages: the library with heapscan-dump, and the extension for PG_CONFIG
	@PG_CONFIG='$(PG_CONFIG)' ffi/install/package.sh $(VERSION) $(TARGET)/packages

test-package: package ## Install those packages on this machine, use them, and remove them
	HEAPSCAN_TARGET=$(TARGET) HEAPSCAN_PACKAGES=$(TARGET)/packages $(RUN_PYTHON) -m unittest discover -v -s ffi/install/tests -p as_packages.py
