#!/bin/sh
# Every job from the command line, each with its report. Usage: reports.sh TOOL SAMPLE_FOLDER REPORT_FOLDER
set -eu
tool=$1 sample=$2 out=$3
mkdir -p "$out"

gridlens() {
    printf '\n$ gridlens %s\n' "$*"
    "$tool" "$@"
}

profile() {
    analysis=$1
    shift
    gridlens profile "$analysis" "$sample/profile/load.csv" --sites "$sample/profile/sites.csv" \
        --holidays "$sample/profile/holidays.csv" "$@" -o "$out/$analysis.csv" --report "$out/$analysis.html"
}

gridlens fhmm fit "$sample/fhmm/train.csv" -o "$out/home.model"
gridlens fhmm evaluate "$out/home.model" "$sample/fhmm/test.csv" --report "$out/fhmm.html"
gridlens fhmm energy "$out/home.model" "$sample/fhmm/mains.csv" --per day -o "$out/bill.csv" --report "$out/bill.html"

gridlens monitor fit "$sample/monitor/healthy.csv" --false-alarms 1/week -o "$out/pump.model"
gridlens monitor evaluate "$out/pump.model" "$sample/monitor/week.csv" --incidents "$sample/monitor/incidents.csv" \
    --report "$out/monitor.html"

gridlens iforest fit "$sample/iforest/history.csv" -o "$out/forest.model"
gridlens iforest score "$out/forest.model" "$sample/iforest/today.csv" -o "$out/scores.csv" --report "$out/iforest.html"

gridlens profile response "$sample/profile/estates.csv" --orders "$sample/profile/peaks.csv" \
    --weather "$sample/profile/weather.csv" -o "$out/savings.csv" --curves "$out/curves.csv" --report "$out/savings.html"
profile response --orders "$sample/profile/orders.csv"
profile abnormal --from 2025-02-24 --to 2025-02-28

gridlens diagnose fit "$sample/piles-train.csv" --label state -o "$out/piles.model"
gridlens diagnose evaluate "$out/piles.model" "$sample/piles-test.csv" --report "$out/diagnosis.html"

gridlens codec encode "$sample/codec/frames" --max-error 8 -o "$out/camera.glv" --report "$out/codec.html"

printf '\nThe reports are in %s: open any .html file there.\n' "$out"
