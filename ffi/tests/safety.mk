# Slower checks of the C ABI, each with a build of the library of its own.

SANITIZED_HOST = $(shell rustc --print host-tuple)
SANITIZED = $(TARGET)/sanitized/$(SANITIZED_HOST)/debug

.PHONY: test-sanitized test-planted-panic

# The Rust side is instrumented too, and keeps its overflow checks. Both sides use the C compiler's runtime.
test-sanitized: ## Test the C ABI under AddressSanitizer and UndefinedBehaviorSanitizer
	RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Zsanitizer=address -Zexternal-clangrt -Copt-level=1 -Cdebuginfo=line-tables-only' \
		$(CARGO) rustc --quiet --locked -p heapscan-ffi --crate-type staticlib --target $(SANITIZED_HOST) --target-dir $(TARGET)/sanitized
	@$(COMPILE_C_TESTS) -g -fsanitize=address,undefined -fno-sanitize-recover=all $(SANITIZED)/libheapscan.a $(LDFLAGS) -o $(SANITIZED)/tests
	$(SANITIZED)/tests

test-planted-panic:
	ffi/tests/planted-panic.sh $(TARGET)/planted
