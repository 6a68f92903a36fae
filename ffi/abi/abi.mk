# record.txt holds what compiled programs depend on. docs/install.md says which changes are allowed.

DESCRIBE_HEADER = CC='$(CC)' $(PYTHON) ffi/abi/describe.py
DESCRIBE_ABI = $(DESCRIBE_HEADER) include/heapscan.h > $(TARGET)/abi.txt

.PHONY: abi test-abi test-stored

abi: ## Accept the header's functions, constants and structs as the new ABI record
	@mkdir -p $(TARGET) && $(DESCRIBE_ABI) && cp $(TARGET)/abi.txt ffi/abi/record.txt

test-abi: ## Compare the header with the ABI record
	@mkdir -p $(TARGET) && $(DESCRIBE_ABI)
	@diff -U0 ffi/abi/record.txt $(TARGET)/abi.txt || { \
		echo 'The ABI differs from its record. Lines marked - break programs that are already built, and need a new soname.' >&2; \
		echo 'If the change is meant, run `make abi` and commit the record.' >&2; exit 1; }

# Release 0.1.0 wrote these pages. If this fails, change the library and not the files.
test-stored: $(BUILD)/demo ## Check that stored pages still give their rows
	$(BUILD)/demo ffi/abi/stored/pages.heap --columns int2,text,int8 --force >$(BUILD)/stored.out
	diff -u ffi/abi/stored/pages.expected $(BUILD)/stored.out
