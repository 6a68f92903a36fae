//! The program's entry. `docs/dump.md` is its manual.

fn main() -> std::process::ExitCode {
    heapscan_dump::main()
}
