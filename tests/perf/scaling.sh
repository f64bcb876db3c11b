# shellcheck shell=bash
# Below each limit, ten times the input may cost about ten times the time, and no more.
elapsed() { "$BUILD/perf/timed" "$EXITLAB" "$@" | cut -d' ' -f1; }

# tenfold WHAT SMALL FUNCTION: times FUNCTION for ten times SMALL and for SMALL, in the fewest rounds
# that give an interval.
tenfold() {
    for _ in {1..9}; do echo "$($3 $(($2 * 10))) $($3 "$2")"; done >rounds
    ratio_goal "time for $(($2 * 10)) / $2 $1" rounds 13 ms
}

samples() { elapsed run control.empty --runs 1 --samples "$1"; }
drawn_vcpus() { elapsed topo --smp "$1" --format json; }
running_vcpus() { elapsed run control.empty --runs 1 --samples 1 --smp "$1"; }
vms() { elapsed run control.empty --runs 1 --samples 1 --vms "$1"; }
points() {
    local vary
    mapfile -t vary < <(seq -f '--vary=delay=%g' "$1")
    elapsed sweep exit.mmio --runs 1 --samples 1 "${vary[@]}"
}
results() {
    exitlab run exit.mmio --runs 10 --samples 10 --format json 2>/dev/null |
        jq -c --argjson count "$1" '.results[0] as $one
            | .results = [range($count) as $i | $one | .config.delay = $i]' >many.json
    elapsed compare many.json many.json
}

tenfold samples 1000000 samples
tenfold "vCPUs in topo" 400 drawn_vcpus
tenfold "running vCPUs" 50 running_vcpus
tenfold VMs 25 vms
tenfold "sweep points" 100 points
tenfold "results compared" 500 results
