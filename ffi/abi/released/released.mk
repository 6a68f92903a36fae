# Programs and pages of release 0.1.0, with that release's header. Every compatible release must give their answers.
# If one of these tests fails, change the library and not this folder.

RELEASED = ffi/abi/released
RELEASED_PROGRAMS = $(addprefix $(BUILD)/released-,static shared rebuilt)
COMPILE_RELEASED = $(CC) -std=c11 $(CFLAGS) $(WARNINGS) $<
READ_RELEASED_PAGES = $(BUILD)/demo $(RELEASED)/pages.heap --columns int2,text,int8
# Usage: $(call expect_output,FILE,COMMAND). A pipe would lose the command's status.
expect_output = $(2) >$(BUILD)/released.out && diff -u $(RELEASED)/$(1) $(BUILD)/released.out

.PHONY: test-released

$(BUILD)/released-static: $(RELEASED)/released.c $(RELEASED)/heapscan.h $(BUILD)/libheapscan.a
	@$(COMPILE_RELEASED) -I$(RELEASED) $(BUILD)/libheapscan.a $(LDFLAGS) -o $@

$(BUILD)/released-shared: $(RELEASED)/released.c $(RELEASED)/heapscan.h $(BUILD)/libheapscan.so
	@$(COMPILE_RELEASED) -I$(RELEASED) -L$(BUILD) -lheapscan -Wl,-rpath,'$$ORIGIN' $(LDFLAGS) -o $@

$(BUILD)/released-rebuilt: $(RELEASED)/released.c include/heapscan.h $(BUILD)/libheapscan.a
	@$(COMPILE_RELEASED) -Iinclude $(BUILD)/libheapscan.a $(LDFLAGS) -o $@

test-released: $(RELEASED_PROGRAMS) $(BUILD)/demo ## Check that programs and pages of release 0.1.0 still give their answers
	for program in $(RELEASED_PROGRAMS); do $(call expect_output,released.c.expected,$$program) || exit; done
	$(call expect_output,released.rs.expected,$(CARGO) run --quiet --locked -p heapscan-released)
	$(call expect_output,pages.expected,$(READ_RELEASED_PAGES))
