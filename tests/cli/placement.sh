# shellcheck shell=bash
# Where vCPUs run: topo --pin, and the same in real runs.

# A sys/ tree of two sockets and nodes, each of four cores. CPUs n and n + 8 are siblings.
placement_sysroot() {
    local cpu core first system=$1/sys/devices/system
    for cpu in {0..15}; do
        core=$((cpu % 8)) first=$((cpu % 8 / 4 * 4))
        mkdir -p "$system/cpu/cpu$cpu/"{topology,cache/index3} "$system/node/node$((first / 4))"
        echo "$core,$((core + 8))" >"$system/cpu/cpu$cpu/topology/core_cpus_list"
        echo "$first-$((first + 3)),$((first + 8))-$((first + 11))" |
            tee "$system/cpu/cpu$cpu/"{topology/package_cpus_list,cache/index3/shared_cpu_list} \
                >"$system/node/node$((first / 4))/cpulist"
    done
    echo 0-15 >"$system/cpu/online"
}

test_placement_topo_shows_it_for_another_machine() {
    placement_sysroot 'other host'
    expect 0 exitlab topo --smp 2x1x2 --pin mirror --sysroot 'other host' --format json
    holds out '[.vcpus[].host_cpu] == [1, 9, 4, 12] and .warnings == []'
    expect 0 exitlab topo --smp 4 --sysroot 'other host/'
    has out '^ +0 +4 +4 +4 +1 +4 +0$'
    expect 0 exitlab topo --smp 1x2x2 --pin 3,4,11,12 --sysroot 'other host'
    has out '^warning: .*--pin 3,11,4,12 would match'
    expect 0 exitlab topo --smp 1x2x2 --pin 3,4,11,12 --sysroot 'other host' --format json
    holds out '.warnings[0] | contains("3,11,4,12")'
    expect 0 exitlab topo --pin none --format json
    holds out '[.vcpus[].host_cpu] == [null, null]'
    expect 0 exitlab topo --format json
    holds out '(has("warnings") or (.vcpus[0] | has("host_cpu"))) | not'
}

test_placement_topo_refuses_what_a_run_would() {
    placement_sysroot other
    echo old >kept
    expect 2 exitlab topo --pin 16 --sysroot other -o kept
    has err 'CPU 16 .*among 0-15'
    expect 2 exitlab topo --pin spraed -o kept
    has err "did you mean 'spread'"
    expect 2 exitlab topo --sysroot other/sys -o kept
    has err 'the folder that holds sys/'
    expect 2 exitlab topo --sysroot '' -o kept
    expect 1 exitlab topo --smp 5 --pin mirror --sysroot other -o kept
    has err 'more than 4'
    has kept '^old$'
}

test_placement_a_run_takes_the_cpus_that_topo_shows() {
    needs_kvm
    expect 0 exitlab topo --smp 2 --pin spread --format json -o topo.json
    expect 0 exitlab run ipi.halted --runs 1 --samples 3 --format json
    holds out ".results[0].config.host_cpus == $(jq -c '[.vcpus[].host_cpu]' topo.json)"
    holds out '.host.settings_cpu == .results[0].config.sender_cpu'
    holds out '.results[0].config.host_shares | IN("cpu", "core", "llc", "node", "socket", "none")'
    mv out run.json
    expect 0 exitlab show run.json --format prometheus -o series
    has series 'host_shares='
    lacks series host_nodes
}

# So it is with isolcpus, which keeps CPUs out of every process's mask.
test_placement_a_named_cpu_outside_the_affinity_mask_is_used() {
    needs_kvm
    (($(nproc) > 1)) || skip "one CPU"
    local first last
    first=$(awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    last=$(last_allowed_cpu)
    expect 0 taskset -c "$first" "$EXITLAB" run ipi.halted --pin "$last,$first" --runs 1 --samples 3 \
        --format json
    holds out ".host.settings_cpu == $last and (.results[0] | .status == \"ok\"
        and .config.host_cpus == [$last, $first] and all(.warnings[]; test(\"host CPU\") | not))"
}
