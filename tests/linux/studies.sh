# shellcheck shell=bash disable=SC2016 # the quoted text is jq's, or the lab's shell's
# The studies with --kernel, each at its smallest. in_lab is in guests.sh.

test_linux_runs_each_study() {
    is_x86 || skip "the studies are the same code on both architectures"
    in_lab <<'END'
study() { guest "$1" study "$@" --kernel /boot/vmlinuz-* --time 100ms --warm-up 50ms; }
study topology --smp 2 --set layouts=extremes
study tlbi --smp 2
study pv-flush --overcommit 1
study ple --overcommit 1
study fleet --vms 2 --smp 1 --set chain=4M --set host-page=huge
END
    local study
    for study in topology tlbi pv-flush ple fleet; do
        measured "$study" '.probe | startswith("linux.")'
        lacks "$study.json" 'rests on a model'
    done
    holds topology.json '[.results[].label] == ["2x1x1", "1x1x2"] and all(.results[]; .metrics.settling_ns > 0)'
    holds topology.json '.study.tables[1].rows | map(.[2]) == [100, 0] and all(.[1] >= 0 and .[3] >= 0)'
    holds tlbi.json '.study.conclusion[0] | test("In the yield test a switch takes [0-9.]+ (ns|µs|ms)")'
    holds pv-flush.json '[.results[].config["pv-flush"]] == ["off", "on"]'
    # At 1x only the lab's own threads preempt a vCPU, and seldom.
    holds pv-flush.json '(.study.conclusion[0] | test("not tested")) or
        (.results[1].counters | .preemption_reported > 0 and .tlb_flush > 0)'
    holds ple.json '[.results[].config["pv-spinlocks"]] == ["off", "off", "on"]'
    holds fleet.json '.results[0].crowd[0].vm_operations | length == 2 and min > 0'
}
