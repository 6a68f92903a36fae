#!/bin/sh
# Usage: symbols.sh HEADER ARCHIVE SHARED_LIBRARY TESTS_LINKED_TO_THE_SHARED_LIBRARY
#
# Checks that the libraries export the header's functions and nothing else, and that the tests call them all.
set -eu
nm=${NM:-nm}

fail() {
    echo "symbols.sh: $*" >&2
    exit 1
}

declared=$(sed -n 's/^[a-z].*[ *]\(heapscan_[a-z0-9_]*\)(.*/\1/p' "$1")
[ -n "$declared" ] || fail "$1 declares no function"

expect_declared() {
    difference=$(printf '%s\n' "$declared" "$2" | sort | uniq -u)
    [ -z "$difference" ] || fail "the header and $1 differ in: $difference"
}

expect_declared "the archive's globals" "$("$nm" -g --defined-only "$2" | awk 'NF == 3 { print $3 }')"
expect_declared "the shared library's exports" "$("$nm" -D --defined-only "$3" | awk '$2 == "T" && $3 !~ /^_/ { print $3 }')"
expect_declared "the tests' calls" "$("$nm" -D -u "$4" | awk '$2 ~ /^heapscan_/ { print $2 }')"
