#!/bin/sh
# Tests the Go binding, its examples and its numbers. Usage, from the project's root: tests/go.sh STAGE SAMPLE_FOLDER
set -eu

stage=$(cd "$1" && pwd)
sample=$(cd "$2" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

. tests/go-environment.sh

(cd bindings/go && go test -race -count=1 .)
(cd examples/go && go test -race -count=1 ./service)

(cd examples/go && go build -o "$work/" ./fhmm ./monitor ./iforest ./profile ./diagnosis ./codec)
for job in fhmm monitor iforest profile diagnosis codec; do
    "$work/$job" "$sample" >"$work/$job.txt"
    echo "ok  examples/go/$job"
done

(cd tests/languages/go && go build -o "$work/numbers-go" .)
tests/languages/compare.sh "$work/numbers-go"
