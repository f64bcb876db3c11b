# shellcheck shell=bash
# The studies of several VMs: ple and fleet.
# shellcheck disable=SC2016,SC2154 # jq has variables too, and signals.sh sets pid

test_ple_gives_a_verdict_only_where_it_saw_pause_exits() {
    needs_kvm
    expect 0 exitlab study ple --smp 2 --runs 2 --time 5ms --warm-up 1ms --set lock=ticket -o ple.json
    holds ple.json '[.results[] | select(.label == "2x ticket exits on")][0]
        | .status == "ok" and .config.overcommit == 2 and (.crowd | length) == 2'
    holds ple.json '[.results[].config.lock] | unique == ["ticket"]'
    holds ple.json '([.results[] | select(.label == "2x ticket exits on") | .crowd[].ops_per_second] | max) as $most
        | .study.tables[] | select(.title | startswith("2x ticket"))
        | .rows[0][1] == 2 and (.rows[0][3] - $most / 1000 | fabs) < 0.01 and (.rows[2][7] | test("slower|faster|same|inconclusive|not tested"))'
    holds ple.json '.host.backend != "pvm" or (.study.conclusion | join(" ")
        | test("could not test PLE.*2x ticket") and (test("without pause exits against") | not))'
}

test_ple_refuses_what_it_varies_itself() {
    needs_kvm
    refused 'varies --set wait' study ple --set wait=kick
    refused 'varies --set wait' study ple --disable-exits pause
    refused 'needs a lock' study ple --set lock=none
    refused 'at least 2 vCPUs' study ple --smp 1
}

test_fleet_reports_every_row_and_every_vm() {
    needs_kvm
    expect 0 exitlab study fleet --vms 3 --runs 2 --time 10ms --set chain=64K -o fleet.json
    holds fleet.json '.results[0] | .label == "base" and .config.senders == 2
        and (.crowd[1].vm_operations | length == 3 and min > 0) and .guest.links_checked == .operations
        and .metrics.start_ns > 0 and .metrics.monitor_private_bytes > 0'
    holds fleet.json '.results[1] | .label == "base aged" and .metrics.reclaim_rounds >= 6'
    holds fleet.json '.host.swap or (.results[2] | .status == "skipped" and (.reason | test("swap")))'
    holds fleet.json '.study.conclusion[1] | test("base aged.*time [-+0-9]")'
    expect 0 exitlab compare fleet.json fleet.json
}

test_fleet_knows_the_hosts_facts_on_one_cpu() {
    needs_kvm
    local cpu
    cpu=$(awk -F'[^0-9]+' '/^Cpus_allowed_list/ {print $2}' /proc/self/status)
    expect 0 taskset -c "$cpu" "$EXITLAB" study fleet --vms 1 --runs 1 --samples 2 --set chain=64K \
        --set host-page=base --set reclaim=off --format json
    holds out '(.host.thp // "absent") as $thp | .study.differences[0] | endswith("THP is \($thp).")'
    expect 0 taskset -c "$cpu" "$EXITLAB" study ple --runs 1 --samples 2 --set lock=ticket --format json
    holds out '.host.module_parameters | length > 0'
}

test_fleet_refuses_what_cannot_work() {
    needs_kvm
    refused 'fleet needs [0-9]+ MiB.*insist=on|exceed the host' study fleet --vms 1024 --set chain=2G
    refused 'limit needs cgroups' study fleet --set limit=1M
    refused 'is no cgroup' study fleet --set cgroup=.
    echo cpu >cgroup.subtree_control
    refused 'no memory controller' study fleet --set cgroup=.
}

# Leaves the ids of the study's processes in `children`.
fleet_has_three_vms() {
    mapfile -t children < <(grep -lsE "^PPid:\s+$pid$" /proc/[0-9]*/status | cut -d/ -f3 || true)
    ((${#children[@]} == 3))
}

# An orphan may stay a zombie, where nobody reaps those.
fleet_has_no_vm_left() {
    local child
    for child in "${children[@]}"; do
        if grep -qsE '^State:\s+[^Z[:space:]]' "/proc/$child/status"; then return 1; fi
    done
}

fleet_start() {
    needs_kvm
    exitlab_in_background study fleet --vms 3 --time 600 --set chain=64K --set host-page=base --set reclaim=off \
        -o fleet.json
    eventually fleet_has_three_vms
}

# fleet_ends STATUS. The VMs' time is longer than this waits, so they cannot pass by finishing.
fleet_ends() {
    ends_with "$1"
    eventually fleet_has_no_vm_left
}

test_fleet_interrupted_leaves_no_process() {
    fleet_start
    kill -INT "$pid"
    fleet_ends 130
    holds fleet.json '.results[0].status == "skipped"'
}

test_fleet_killed_leaves_no_process() {
    fleet_start
    kill -KILL "$pid"
    fleet_ends 137
}

test_fleet_with_a_dead_vm_fails_and_leaves_no_process() {
    fleet_start
    kill -KILL "${children[1]}"
    fleet_ends 1
    holds fleet.json '.results[0] | .status == "failed" and (.reason | test("VM [0-2] died")) and .p50 == null'
    holds fleet.json '.study.tables[0].rows[0][1:7] == [0, null, null, null, null, null]'
}
