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
    has out '^ +0 +4 +4 +4 +1 +4 +0 +[-0-9]+$'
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

# Ten cores in one socket, with an L3 of 96 MiB for the first five and one of 32 MiB for the rest.
placement_unequal_caches() {
    local cpu core first folder
    for cpu in {0..19}; do
        core=$((cpu % 10)) first=$((cpu % 10 / 5 * 5)) folder=$1/sys/devices/system/cpu/cpu$cpu
        mkdir -p "$folder/"{topology,cache/index3}
        echo "$core,$((core + 10))" >"$folder/topology/core_cpus_list"
        echo 0-19 >"$folder/topology/package_cpus_list"
        echo "$first-$((first + 4)),$((first + 10))-$((first + 14))" >"$folder/cache/index3/shared_cpu_list"
        echo "$((first ? 32768 : 98304))K" >"$folder/cache/index3/size"
    done
    echo 0-19 >"$1/sys/devices/system/cpu/online"
}

test_placement_mirror_keeps_each_die_within_one_l3() {
    placement_unequal_caches host
    local topo=(topo --arch x86_64 --sysroot host --format json)
    expect 0 exitlab "${topo[@]}" --smp 6,dies=2,cores=3 --pin mirror
    holds out '.warnings == [] and ([.vcpus | group_by(.die)[] | map(.host_llc_kib) | unique] | sort) == [[32768], [98304]]'
    expect 0 exitlab "${topo[@]}" --smp 6 --pin mirror
    holds out '.warnings[0] | test("does not fit in one host L3")'
    expect 0 exitlab "${topo[@]}" --smp 1x2x1 --pin 1,11
    holds out '.warnings[0] | test("share a host core")'
    rm -r host/sys/devices/system/cpu/cpu*
    expect 2 exitlab "${topo[@]}"
    has err 'no topology files'
}

test_placement_shows_nodes_and_says_where_they_do_not_fit() {
    placement_sysroot host
    expect 0 exitlab topo --sysroot host --smp 2x2x1 --numa socket --pin mirror --format json
    holds out '[.vcpus[].node] == [0, 0, 1, 1] and .warnings == []'
    expect 0 exitlab topo --sysroot host --smp 2x2x1 --numa socket --pin 0,1,2,4 --format json
    holds out '.warnings[0] | test("guest node 1 are not within one host node")'
}

test_placement_hides_the_l3_from_hwloc_and_dtc() {
    needs_program lstopo-no-graphics
    needs_program dtc
    local vendor l3
    for l3 in on off; do
        for vendor in intel amd; do
            expect 0 exitlab topo --smp 2x2x1 --vendor "$vendor" --l3 "$l3" --cpuid-dump "$vendor-$l3"
            HWLOC_COMPONENTS=x86,stop HWLOC_CPUID_PATH=$vendor-$l3 lstopo-no-graphics >"$l3"
            has "$l3" L2
            if [[ $l3 == on ]]; then has on L3; else lacks off L3; fi
        done
    done
    exitlab topo --smp 3x2x1 --numa socket --l3 off --dtb - | expect 0 dtc -I dtb
    lacks err .
    lacks out l3-cache
    [[ $(grep -c 'numa-node-id = <0x02>' out) == 3 ]] || fail "node 2 is not two CPUs and memory: $(cat out)"
}

test_placement_says_what_does_not_apply_and_what_is_too_small() {
    needs_kvm
    expect 0 exitlab run exit.mmio --runs 1 --samples 2 --smp 2x1x1 --numa socket --l3 off --format json
    holds out '.results[0] | .config.numa == "none" and ([.warnings[] | select(test("does not apply"))] | length == 2)'
    expect 0 exitlab sweep sched.pingpong --runs 1 --samples 4 --smp 1x2x1 --vary=l3={on,off} --format json
    holds out '[.results[].metrics.ipis_per_switch] == [1, 0]'
    expect 2 exitlab run linux.yield --smp 4x1x1 --numa socket --memory 200M
    has err 'use --memory 256M'
    expect 0 exitlab run exit.first-touch --runs 1 --samples 20 --set host-page=huge --format json
    holds out '.results[0] | .status == "skipped" or (.proof == "ok" and .metrics.huge_page_fraction > 0.9)'
}
