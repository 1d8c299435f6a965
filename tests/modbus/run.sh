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

meters=()
trap 'kill "${meters[@]}" 2>/dev/null || true' EXIT

# live HABIT UNIT REGISTER POLLS: polls a new meter, and keeps the news of each line without its time.
live() {
    exec 3< <(exec $out/meter $out/home.model "$1")
    meters+=($!)
    read -r -t 60 port <&3
    timeout 60 $out/modbus_live 127.0.0.1 "$port" "$2" "$3" $out/home.model "$4" | cut -d' ' -f2- >$out/news
}

fail() {
    echo "$1:" | cat - $out/news >&2
    exit 1
}

# story HABIT UNIT PATTERN: whatever the habit, the same appliances are reported, and the news matches the pattern.
story() {
    live "$1" "$2" 12 90
    grep -v '^meter' $out/news |
        diff - <(printf '%s\n' 'kettle: on, 2000 W' 'fridge: on, 120 W' 'kettle: off' 'fridge: off')
    [[ $(<$out/news) =~ $3 ]] || fail "The news of a meter that $1 is wrong"
}

story drops 1 'kettle: on.*meter lost.*meter: answering.*fridge: on'
story busy 255 'kettle: on.*meter refuses: .*busy.*meter: answering.*fridge: on'
story misroutes 1 'kettle: on.*meter lost: Response not from requested slave.*meter: answering.*fridge: on'
story closes 250 '^meter: answering'
# A stalled machine can time out at any poll, so that one cause of a loss is allowed.
if grep '^meter lost' $out/news | grep -qv 'timed out'; then
    fail "A meter that closes after each reply was called lost"
fi

if live drops 1 100 3 || ! grep -q 'meter refuses: Illegal data address' $out/news; then
    fail "A wrong register was not reported"
fi
echo "modbus: the right appliances are reported, whichever way the meter misbehaves"
