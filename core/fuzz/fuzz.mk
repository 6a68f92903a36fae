# Fuzzing under AddressSanitizer, with the flags that cargo-fuzz would pass. It needs a C++ compiler.

FUZZ_TARGETS ?= $(basename $(notdir $(wildcard core/fuzz/targets/*.rs)))
FUZZ_SECONDS ?= 600
FUZZ_HOST = $(shell rustc --print host-tuple)
FUZZ_RUSTFLAGS = --cfg fuzzing -Zsanitizer=address -Cpasses=sancov-module \
	$(addprefix -Cllvm-args=-sanitizer-coverage-,level=4 inline-8bit-counters pc-table trace-compares)
# The library allocates nothing, so it has nothing to leak. A failing input is kept in target/fuzz.
RUN_FUZZER = ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0 $(TARGET)/fuzz/$(FUZZ_HOST)/release/$$target \
	-max_len=1024 -len_control=0 -timeout=60 -verbosity=0 -print_final_stats=1 -artifact_prefix=$(TARGET)/fuzz/$$target-

.PHONY: fuzzers fuzz test-fuzz

fuzzers:
	RUSTC_BOOTSTRAP=1 RUSTFLAGS='$(FUZZ_RUSTFLAGS)' $(CARGO) build --quiet --locked --release \
		--manifest-path core/fuzz/Cargo.toml --target $(FUZZ_HOST) --target-dir $(TARGET)/fuzz

fuzz: fuzzers ## Fuzz each of FUZZ_TARGETS for FUZZ_SECONDS, keeping a corpus in target/fuzz
	@for target in $(FUZZ_TARGETS); do echo "fuzzing $$target" && mkdir -p $(TARGET)/fuzz/corpus/$$target && \
		$(RUN_FUZZER) -max_total_time=$(FUZZ_SECONDS) $(TARGET)/fuzz/corpus/$$target || exit; done

test-fuzz: fuzzers ## Run each fuzz target briefly, from a fixed seed
	@for target in $(FUZZ_TARGETS); do echo "fuzzing $$target" && \
		$(RUN_FUZZER) -seed=1 -runs=4000 2>$(TARGET)/fuzz/log || { cat $(TARGET)/fuzz/log && exit 1; }; done
