#!/bin/bash
# Runs examples/c/modbus_live.c against a simulated meter on loopback. The meter brings its own model.
# Usage, from the project's root: run.sh STAGE
set -euo pipefail
stage=$(realpath "$1") out=build/tests/modbus
mkdir -p $out

export PKG_CONFIG_PATH=$stage/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
read -ra libraries <<<"$(pkg-config --cflags --libs gridlens libmodbus)"
for source in tests/modbus/meter.c examples/c/modbus_live.c; do
    "${CC:-cc}" -std=c99 -O1 -Wall -Wextra -Wpedantic -Werror "$source" -o "$out/$(basename "$source" .c)" \
        "${libraries[@]}" -Wl,-rpath,"$stage/lib"
done

exec 3< <($out/meter $out/home.model)
meter=$!
trap 'kill $meter' EXIT
read -r -t 60 port <&3

live() { timeout 60 $out/modbus_live 127.0.0.1 "$port" 1 "$1" $out/home.model "$2" >$out/log; }

live 12 90
# Of each line keep the news, less the system's words for a dropped link. Further losses are allowed, as a stalled
# machine can time out at any poll.
sed -E 's/^[^ ]+ //; s/^(meter lost).*/\1/' $out/log >$out/news
grep -v '^meter' $out/news |
    diff - <(printf '%s\n' 'kettle: on, 2000 W' 'fridge: on, 120 W' 'kettle: off' 'fridge: off')
if [[ $(<$out/news) != *'kettle: on'*'meter lost'*'meter: answering'*'fridge: on'* ]]; then
    echo "The dropped connection was not reported:" >&2
    cat $out/log >&2
    exit 1
fi

if live 100 3 || ! grep -q 'meter lost: Illegal data address' $out/log; then
    echo "A wrong register was not reported:" >&2
    cat $out/log >&2
    exit 1
fi
echo "modbus: the right appliances are reported, across a dropped connection"
