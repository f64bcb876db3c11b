# shellcheck shell=bash
# A fleet of two-vCPU VMs, a process each, and the chase against the same loop in a host process.
counted <<'END'
exitlab study fleet --vms 16 --runs 1 --time 20ms --set chain=64K --set host-page=base \
    --set reclaim=off -o fleet.json 2>/dev/null
END
goal "private monitor MiB for a VM" "$(jq '.results[0].metrics.monitor_private_bytes / 1048576' fleet.json)" '<=' 2

if [[ ! -w $EXITLAB_DEVICE ]]; then
    echo "skipped: the chase beside a host process, since an emulator has no caches to time"
    return
fi

# A chain that fits the first-level cache. Pairs alternate, on one host CPU.
chain=16384
cpu=$(exitlab run mem.chase --runs 1 --samples 1 --format json | jq '.results[0].config.host_cpus[0]')
for _ in {1..15}; do
    taskset -c "$cpu" "$BUILD/perf/chase" "$chain"
    exitlab run mem.chase --set chain="$chain" --set loads=16384 --runs 1 --samples 2000 --format json 2>/dev/null
done >rounds
jq -r '. as $native | input | "\(.results[0].p50) \($native)"' rounds >chases
ratio_goal "a load in the chase, guest / host process" chases 1.1 ns
