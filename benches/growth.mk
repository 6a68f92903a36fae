.PHONY: bench-growth

bench-growth: ## Count instructions at ten times the pages, TIDs, transactions and list items (needs valgrind)
	@$(CARGO) run --quiet --locked --release -p heapscan-benches --bin growth
