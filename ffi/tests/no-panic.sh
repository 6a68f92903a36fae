#!/bin/sh
# Usage: no-panic.sh ARCHIVE
#
# Fails if a panic is reachable from an exported function. The archive was linked with --gc-sections, which keeps
# whatever the exports refer to, however indirectly. Every panic ends in the handler, so with the handler gone no
# input leads to one. The handler is looked for by rustc's name for it, and by what ours calls.
set -eu
symbols=$("${NM:-nm}" "$1")
echo "$symbols" | grep -q ' T heapscan_' || { echo "no-panic.sh: $1 exports nothing" >&2 && exit 2; }
if echo "$symbols" | grep -E 'rust_begin_unwind|core9panicking| U abort$' >&2; then
    echo "no-panic.sh: a panic is reachable in $1, through the symbols above" >&2
    exit 1
fi
