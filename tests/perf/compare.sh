# shellcheck shell=bash
# How often a comparison is wrong, from real VMs: on the host as it is, and under a bursty load.
#
# Each file is taken by a process of its own, in the order of the recipes, so the host's drift counts
# against us. No run is used in two trials. A slowdown is a spin in the monitor.

trials=${TRIALS:-100}
short=(--runs 5 --time 2ms)
quietly() { exitlab "$@" 2>>errors; }
judge() { quietly "${@:2}" --format json >>"$1.json"; }
# jq runs only after the trials, since its start would disturb them.
summarise() { jq -r '.comparisons[0] | "\(.verdict) \(.change_pct)"' "$1.json" >"$1"; }
share() { calc "100 * $(grep -cE "^($2) " "$1" || true) / $trials"; }
counts() { cut -d' ' -f1 "$1" | sort | uniq -c | xargs; }

# The delay that makes the exit PERCENT slower. The spin reads the clock, which costs something too.
delay_for() {
    local guess
    quietly run exit.mmio -o plain.json
    guess=$(jq "(.results[0].p50 * $1 / 100) | floor" plain.json)
    quietly sweep exit.mmio --vary=delay={0,"$guess"} --decide "$1" --runs 150 --budget 1ms --format json |
        jq ".comparisons[0] | [1, $guess + .before * ($1 - .change_pct) / 100] | max | floor"
}

# Busy and idle by turns, for up to 0.2 s each, until the file `loaded` is gone.
burst() {
    local end
    while [[ -e loaded ]]; do
        end=$((${EPOCHREALTIME/./} + RANDOM % 200 * 1000))
        while ((${EPOCHREALTIME/./} < end)); do :; done
        sleep "$(printf '0.%03d' $((RANDOM % 200)))"
    done
}

trial() {
    local i started
    for i in 1 2 3 4 5; do
        quietly run exit.mmio "${short[@]}" -o "a$i.json"
        quietly run exit.mmio "${short[@]}" --set delay="$ten" -o "slow$i.json"
        quietly run exit.mmio "${short[@]}" -o "b$i.json"
    done
    quietly run exit.mmio "${short[@]}" -o new.json
    judge "$1-five" compare --before a?.json --after b?.json
    judge "$1-one" compare --before a?.json b?.json --after new.json
    judge "$1-ten" compare --before a?.json --after slow?.json

    quietly run insn --set bytes="$one_exit" --runs 4 --time 1ms -o one.json
    quietly run insn --set bytes="$one_exit$one_exit" --runs 4 --time 1ms -o two.json
    judge "$1-exits" compare one.json two.json --metric exits

    judge "$1-sweep" sweep exit.mmio --vary=delay={0,0} --decide 2 --budget 500ms --seed "$2"
    started=$EPOCHREALTIME
    judge "$1-three" sweep exit.mmio --vary=delay={0,"$three"} --decide 2 --budget 10s --seed "$2"
    printf '%s\n' "$(calc "$EPOCHREALTIME - $started")" >>"$1-seconds"
}

one_exit=e6e0 # out %al, $0xe0
[[ $(uname -m) == x86_64 ]] || one_exit=0000bed2000000b9 # a store to the null device
three=$(delay_for 3) ten=$(delay_for 10)
trap 'rm -f loaded; wait' EXIT

for host in ${LOADS:-quiet bursty}; do
    if [[ $host == bursty ]]; then
        touch loaded
        for _ in $(seq "$(nproc)"); do burst & done
    fi
    for ((seed = 0; seed < trials; seed++)); do trial "$host" "$seed"; done
    rm -f loaded
    wait
    for design in five one ten exits sweep three; do summarise "$host-$design"; done

    echo "$host: delays of $three and $ten ns made exit.mmio $(column 2 "$host-three")% and $(column 2 "$host-ten")% slower"
    for design in 'sweep:a sweep' 'five:five files a side' 'one:one file against ten'; do
        file=$host-${design%%:*}
        goal "$host: alike called different, ${design#*:}, %" "$(share "$file" 'slower|faster')" '<=' 5 "$(counts "$file")"
    done
    goal "$host: 3% found by --decide 2, %" "$(share "$host-three" slower)" '>=' 90 "$(counts "$host-three")"
    if [[ $host == quiet ]]; then
        goal "$host: seconds for that, the median" "$(median <"$host-seconds")" '<=' 2
        goal "$host: 10% found by five files a side, %" "$(share "$host-ten" slower)" '>=' 90
    fi
    goal "$host: 10% called the same, %" "$(share "$host-ten" same)" '<=' 0 "$(counts "$host-ten")"
    goal "$host: one more exit found, %" "$(share "$host-exits" slower)" '>=' 100 "$(counts "$host-exits")"
done
