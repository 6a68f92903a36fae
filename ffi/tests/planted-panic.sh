#!/bin/sh
# Usage: planted-panic.sh SCRATCH_FOLDER
#
# Checks that no-panic.sh can fail: builds a copy of the library with one unchecked index, and expects a refusal.
set -eu
mkdir -p "$1"
tar -c --exclude=target Cargo.toml Cargo.lock Makefile core ffi include benches asm-notes | tar -x -C "$1"
cat >>"$1/ffi/src/lib.rs" <<'RUST'
#[unsafe(no_mangle)]
extern "C" fn heapscan_planted(bytes: &[u8; 3], index: usize) -> u8 {
    bytes[index]
}
RUST
env -u CARGO_TARGET_DIR -u MAKEFLAGS make --silent -C "$1" library
ffi/tests/no-panic.sh "$1/target/c/libheapscan.a" 2>&1 | grep -q panic_bounds_check ||
    { echo "planted-panic.sh: no-panic.sh missed an unchecked index" >&2 && exit 1; }
