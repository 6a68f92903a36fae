# The benchmarks. docs/performance.md has their methods and figures.

.PHONY: bench-sql bench-tpch bench-overhead bench-kernels bench-trigger bench-dump bench-backends bench-time bench-instructions bench-growth
RUN_BENCH = $(CARGO) run --quiet --locked --release -p heapscan-benches --bin

bench-sql: ## Time SQL queries with the extension off and on; ARGS=--help lists options
	@$(RUN_PYTHON) benches/sql/run.py $(ARGS)

bench-tpch: PYTHON_FOLDERS := $(PYTHON_FOLDERS):$(CURDIR)/benches/sql
bench-tpch: ## Time TPC-H with the extension off and on; ARGS="1 18" picks queries
	@$(CARGO) build --quiet --locked --release -p heapscan-benches --bin tpch
	@$(RUN_PYTHON) benches/tpch/tpch.py --generator $(TARGET)/release/tpch $(ARGS)

bench-overhead: ## Time what the extension cannot speed up: pgbench -S, LIMIT 1 and small tables
	@$(RUN_PYTHON) benches/sql/overhead.py $(ARGS)

bench-kernels: ## Time each kernel against the server's own routine
	@$(RUN_PYTHON) benches/kernels/run.py $(ARGS)

bench-trigger: ## Time updates without and with heapscan_keep_unchanged()
	@$(RUN_PYTHON) benches/trigger/run.py $(ARGS)

bench-dump: $(BUILD)/demo ## Time the dump program against the server's COPY TO
	@$(RUN_PYTHON) benches/dump/run.py $(ARGS)

bench-backends: ## Time each kernel on the portable and on the fastest backend; ARGS=WORD picks some
	@$(RUN_BENCH) backends -- $(ARGS)

bench-time: ## Time each kernel with criterion, which compares with its last run; ARGS=PATTERN picks some
	@$(CARGO) bench --quiet --locked -p heapscan-benches --bench time -- $(ARGS)

bench-instructions: ## Count each kernel's instructions, and check their limits (needs valgrind, iai-callgrind-runner)
	@$(PYTHON) benches/instructions.py $(ARGS)

bench-growth: ## Count instructions at ten times the pages, TIDs, transactions and list items (needs valgrind)
	@$(RUN_BENCH) growth
