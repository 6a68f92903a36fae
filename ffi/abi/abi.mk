# record.txt holds what compiled programs depend on. docs/install.md says which changes are allowed.

DESCRIBE_HEADER = CC='$(CC)' $(PYTHON) ffi/abi/describe.py
DESCRIBE_ABI = $(DESCRIBE_HEADER) include/heapscan.h > $(TARGET)/abi.txt

.PHONY: abi test-abi

abi: ## Accept the header's functions, constants and structs as the new ABI record
	@mkdir -p $(TARGET) && $(DESCRIBE_ABI) && cp $(TARGET)/abi.txt ffi/abi/record.txt

# heapscan_page_info has given some of its reserved room to `size`. The struct's own size is still compared.
test-abi: ## Compare the header with the released one, and with the ABI record
	@mkdir -p $(TARGET) && $(DESCRIBE_ABI)
	@$(DESCRIBE_HEADER) ffi/abi/released/heapscan.h | grep -v '^field heapscan_page_info.reserved:' > $(TARGET)/abi-released.txt
	@grep -vxFf $(TARGET)/abi.txt $(TARGET)/abi-released.txt; [ $$? = 1 ] || { \
		echo 'These lines of the released ABI are changed or gone. `make abi` does not excuse that.' >&2; exit 1; }
	@diff -U0 ffi/abi/record.txt $(TARGET)/abi.txt || { \
		echo 'The ABI differs from its record. Lines marked - break programs that are already built.' >&2; \
		echo 'If the change is meant, run `make abi` and commit the record.' >&2; exit 1; }
