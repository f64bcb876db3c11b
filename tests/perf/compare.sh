# shellcheck shell=bash
# How often a verdict is wrong: on simulated hosts, and on this one, whose noise is real.
# Changes are planted by scaling identical runs. No part of it needs KVM.

# simulate NOISE SPELLS: skewed noise, and spells of about 8 runs that are 40% slower.
simulate() {
    awk -v noise="$1" -v spells="$2" 'BEGIN { srand(1); for (i = 0; i < 10000; i++) {
        if (rand() < 1 / 8) slow = rand() < spells
        print 1000 * (slow ? 1.4 : 1) * (1 - noise * log(1 - rand())) } }'
}
simulate 0.015 0 | tee quiet.files >quiet.rounds
simulate 0.03 0.2 | tee spells.files >spells.rounds

on_host=(run linux.yield --set on=host --format json)
for _ in $(seq "${FILES:-120}"); do exitlab "${on_host[@]}" 2>>errors; done | jq '.results[0].runs[]' >real.files
started=$EPOCHREALTIME
exitlab "${on_host[@]}" --runs 1000 --time 3ms 2>>errors | jq '.results[0].runs[]' >real.rounds
round_seconds=$(calc "2 * ($EPOCHREALTIME - $started) / 1000")

rate() { awk -v name="$1" '$1 == name { print $2 }' rates; }
for host in quiet spells real; do
    for design in files rounds; do "$BUILD/perf/error_rates" "$design" <"$host.$design"; done >rates
    goal "$host: one file a side, alike fails the gate, %" "$(rate one-fails)" '<=' 5 "$(rate one-passes)% pass"
    goal "$host: one file a side, 2x fails the gate, %" "$(rate one-doubled)" '>=' 90
    goal "$host: five in turns, alike called different, %" "$(rate paired-alarms)" '<=' 5 \
        "$(rate apart-alarms)% one side after the other"
    goal "$host: five in turns, 10% called the same, %" "$(rate paired-hidden)" '<=' 0 \
        "found in $(rate paired-found)%; $(rate apart-found)% one side after the other"
    goal "$host: 10% found by the boots of 'needs', %" "$(rate advised-found)" '>=' 90
    goal "$host: --decide 2, alike called different, %" "$(rate rounds-alarms)" '<=' 5
    goal "$host: --decide 2, 1.9% called slower, %" "$(rate rounds-under)" '<=' 5
    goal "$host: --decide 2, 5% found, %" "$(rate rounds-found)" '>=' 90
    [[ $host == spells ]] ||
        goal "$host: seconds for nine in ten of those" "$(calc "$(rate rounds-taken) * $round_seconds")" '<=' 2 \
            "$(rate rounds-taken) rounds"
done

# copies COUNT: that many files, none a copy of another.
copies() { for ((i = 0; i < $1; i++)); do sed "s/\"operations\":[0-9]*/\"operations\":1$i/" one.json >"many-$i.json"; done; }
exitlab "${on_host[@]}" --time 3ms 2>>errors >one.json
copies 1000
files=(many-*.json)
for half in 50 500; do
    "$BUILD/perf/timed" "$EXITLAB" compare --before "${files[@]:0:half}" --after "${files[@]:half:half}" >"took-$half"
done
goal "compare, 1,000 files / 100" "$(calc "$(column 1 took-500) / $(column 1 took-50)")" '<=' 13
