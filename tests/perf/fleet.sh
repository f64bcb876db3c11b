# shellcheck shell=bash
# A fleet of 64 two-vCPU VMs, and the chase against the same loop in a host process.
for _ in {1..5}; do
    exitlab study fleet --vms 64 --runs 1 --time 200ms --set chain=64K --set host-page=base \
        --set reclaim=off --format json 2>/dev/null | jq '.results[0].metrics'
done >fleets
goal "64 VMs started, seconds" "$(jq '.start_ns / 1e9' fleets | median)" '<=' 1
goal "private monitor MiB for a VM, the largest" \
    "$(jq -s 'map(.monitor_private_bytes) | max / 1048576' fleets)" '<=' 2

# A chain that fits the first-level cache. Pairs alternate, on one host CPU.
chain=16384
cpu=$(exitlab run mem.chase --runs 1 --samples 1 --format json | jq '.results[0].config.host_cpus[0]')
for _ in {1..15}; do
    taskset -c "$cpu" "$BUILD/perf/chase" "$chain"
    exitlab run mem.chase --set chain="$chain" --set loads=16384 --runs 1 --samples 2000 --format json 2>/dev/null
done >rounds
jq -r '. as $native | input | "\(.results[0].p50) \($native)"' rounds >chases
ratio_goal "a load in the chase, guest / host process" chases 1.1 ns
