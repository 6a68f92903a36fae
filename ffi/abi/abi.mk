# record.txt holds what compiled programs depend on. docs/install.md says which changes are allowed.

DESCRIBE_ABI = CC='$(CC)' $(PYTHON) ffi/abi/describe.py include/heapscan.h > $(TARGET)/abi.txt

.PHONY: abi test-abi

abi: ## Accept the header's functions, constants and structs as the new ABI record
	@mkdir -p $(TARGET) && $(DESCRIBE_ABI) && cp $(TARGET)/abi.txt ffi/abi/record.txt

test-abi: ## Compare the header with the ABI record
	@mkdir -p $(TARGET) && $(DESCRIBE_ABI)
	@diff -U0 ffi/abi/record.txt $(TARGET)/abi.txt || { \
		echo 'The ABI differs from its record. Lines marked - break programs that are already built.' >&2; \
		echo 'If the change is meant, run `make abi` and commit the record.' >&2; exit 1; }
