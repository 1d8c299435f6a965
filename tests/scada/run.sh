#!/bin/bash
# Builds the programs of examples/scada, and runs them against real servers on loopback.
# Usage, from the project's root: run.sh STAGE
set -euo pipefail
stage=$(realpath "$1") out=build/examples/scada venv=build/scada-venv
scripts/need.sh cmake pkg-config python3-venv
scripts/open62541.sh library
[ -d $venv ] || python3 -m venv $venv
$venv/bin/pip install --quiet --requirement tests/scada/requirements.txt

mkdir -p $out
for program in iec104 opcua; do
    read -ra flags <<<"$(PKG_CONFIG_PATH=$stage/lib/pkgconfig:build/open62541/lib/pkgconfig \
        pkg-config --cflags --libs gridlens open62541)"
    "${CC:-cc}" -std=c99 -O1 -Wall -Wextra -Wpedantic -Werror examples/scada/$program.c -o $out/$program \
        -isystem build/open62541/include "${flags[@]}" -Wl,-rpath,"$stage/lib"
done
$venv/bin/python -B -m pytest --quiet --tb=short -p no:cacheprovider tests/scada
