# The listings of asm-notes. Both targets need binutils for x86-64 and for aarch64.

.PHONY: asm test-asm asm-objects
RUN_LISTINGS = $(PYTHON) asm-notes/listings.py $(BUILD)/heapscan.o $(TARGET)/aarch64-unknown-linux-gnu/c/heapscan.o

asm-objects: library
	@.ci/machines.sh aarch64-library

asm: asm-objects ## Write the listings in asm-notes again, and check the claims about them
	@$(RUN_LISTINGS) --write

test-asm: asm-objects ## Only check those claims
	@$(RUN_LISTINGS)
