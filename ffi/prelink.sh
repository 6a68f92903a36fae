#!/bin/sh
# Usage: prelink.sh RUST_ARCHIVE OBJECT
#
# Turns rustc's archive into one object in which only heapscan_* is global. The raw archive carries
# compiler builtins that would replace libm's functions, and clashes with other Rust libraries.
set -eu
roots=$("${NM:-nm}" -g --defined-only "$1" 2>/dev/null | awk '$3 ~ /^heapscan_/ { print "-u", $3 }')
# Section groups are dissolved: a final link keeps one group of each name, and ours, with its symbols
# made local, would push out that of another Rust library.
# Each crate numbers its outlined functions from 0. Joined by name, one would keep another's callees alive.
# shellcheck disable=SC2086 # The roots are separate words.
"${LD:-ld}" -r --force-group-allocation --unique='*.OUTLINED_FUNCTION_*' --gc-sections $roots "$1" -o "$2.tmp"
"${OBJCOPY:-objcopy}" --wildcard --keep-global-symbol='heapscan_*' --strip-debug -R .llvmbc -R .llvmcmd "$2.tmp"
mv "$2.tmp" "$2"
