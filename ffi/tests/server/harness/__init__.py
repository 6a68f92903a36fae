"""Real PostgreSQL servers for the tests and benchmarks: finding one, and running throwaway clusters."""
