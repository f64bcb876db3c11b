# shellcheck shell=bash
# The monitor against a bare KVM_RUN loop, and how it scales. Pairs alternate, on one host CPU.
# KVM does more at each exit of a guest in Linux's state, and the yardstick's guest is bare.
probe=exit.mmio same_guest=()
[[ $(uname -m) == x86_64 ]] && probe=exit.pio same_guest=(--set guest-state=bare)
cpu=$(exitlab run "$probe" --runs 1 --samples 1 --format json | jq '.results[0].config.host_cpus[0]')
timed() { "$BUILD/perf/timed" "$@"; }

# Ours is the whole timed phase over its exits, so it includes emptying the log into histograms.
# jq waits until the end, since its start would compete with our side alone.
for _ in {1..601}; do
    taskset -c "$cpu" "$BUILD/perf/bare" 5000
    exitlab run "$probe" "${same_guest[@]}" --clock monitor --runs 1 --samples 5000 --format json 2>/dev/null
done >rounds
jq -r '. as $bare | input | .results[0]
    | (.vcpus[0].exits[] | select(.phase == "timed" and (.type == "pio" or .type == "mmio"))) as $exits
    | "\(1e9 / .metrics.ops_per_second) \($bare) \($exits.monitor_ns / $exits.count)"' rounds >trips
ratio_goal "exit round trip, recorded / bare" trips 1.03 ns
goal "monitor's own ns for an exit" "$(column 3 trips)" '<=' \
    "$(calc "($(column 2 trips) * 0.02 > 60 ? $(column 2 trips) * 0.02 : 60)")"

for _ in {1..101}; do
    timed "$BUILD/perf/bare" 1 >>bare
    timed "$EXITLAB" run "$probe" --runs 1 --samples 1 >>as-table
    timed "$EXITLAB" run "$probe" --runs 1 --samples 1 --format json >>as-json
done
for format in table json; do
    paste -d' ' <(cut -d' ' -f1 "as-$format") bare >starts
    ratio_goal "start to first result / bare program; $format" starts 2 ms
done

timed "$EXITLAB" run >default
goal "default run, seconds" "$(calc "$(column 1 default) / 1000")" '<=' 5
goal "default run, peak MiB" "$(calc "$(column 2 default) / 1024")" '<=' 8

peak() { timed "$EXITLAB" run control.empty --runs 1 --samples "$1" | cut -d' ' -f2; }
for _ in {1..9}; do echo "$(peak 10000000) $(peak 1000000)"; done >peaks
ratio_goal "memory, ten times the samples" peaks 1.05 KiB

# Linear growth: a vCPU between 64 and 256 costs about what one between 1 and 64 does.
for vcpus in 1 64 256; do
    for _ in {1..9}; do timed "$EXITLAB" run control.empty --runs 1 --samples 1 --smp "$vcpus"; done >"smp-$vcpus"
done
slope() { calc "($(column "$1" "smp-$3") - $(column "$1" "smp-$2")) / ($3 - $2)"; }
goal "start-up for each vCPU, 64-256 / 1-64" "$(calc "$(slope 1 64 256) / $(slope 1 1 64)")" '<=' 1.5 \
    "$(slope 1 64 256) / $(slope 1 1 64) ms"
goal "memory for each vCPU, 64-256 / 1-64" "$(calc "$(slope 2 64 256) / $(slope 2 1 64)")" '<=' 1.5 \
    "$(slope 2 64 256) / $(slope 2 1 64) KiB"
if timed "$EXITLAB" run control.empty --runs 1 --samples 1 --smp 1024 >largest 2>/dev/null; then
    echo "1,024 vCPUs: $(column 1 largest) ms, $(column 2 largest) KiB"
else
    echo "1,024 vCPUs: $(exitlab run control.empty --runs 1 --samples 1 --smp 1024 2>&1 | tail -1)"
fi
