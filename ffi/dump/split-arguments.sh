#!/bin/sh
# Usage: split-arguments.sh PROGRAM. Runs it with the words of $DEMO_ARGS, split and expanded as the shell does,
# except that parentheses need no quotes: numeric(10,2) is a word.
set -eu
# All that may stand before the next bare parenthesis: plain characters, escaped ones, and quoted strings.
before="([^'\"\\\\()]|\\\\.|'[^']*'|\"([^\"\\\\]|\\\\.)*\")*"
# With one more parenthesis at the end, no match can start inside a quoted string. It is dropped again.
words=$(printf '%s(' "$DEMO_ARGS" | sed -zE "s/($before)([()])/\\1\\\\\\4/g; s/\\\\?\\(\$//")
eval "exec \"\$1\" $words"
