#!/bin/sh
# Lists the functions that a header declares. Usage: exports.sh HEADER
set -eu
sed -n 's/^\([a-z][^(]*[ *]\)\{0,1\}\(gridlens_[a-z0-9_]*\)(.*/\2/p' "$1" | LC_ALL=C sort
