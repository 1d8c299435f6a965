#!/bin/bash
# Holds a binding's numbers against C's, which make has built. Usage, from the project's root: compare.sh PROGRAM
set -euo pipefail
in_c=$(build/tests/numbers tests/golden)
"$1" tests/golden | diff <(echo "$in_c") -
echo "$(basename "$1") prints the $(wc -l <<<"$in_c") lines that C prints"
