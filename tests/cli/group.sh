# shellcheck shell=bash
# Several VMs at once: --vms and --overcommit.

test_group_limits_are_named() {
    refused '--vms.*1024' run --device /nonexistent --vms 1025
    refused '--overcommit' run --device /nonexistent --overcommit 0
    needs_kvm
    refused 'mirror is for one VM' run exit.mmio --vms 2 --pin mirror
}

test_group_shows_throughput_and_fairness() {
    needs_kvm
    expect 0 exitlab run exit.mmio --vms 2 --runs 1 --time 50ms
    has out 'all VMs: [0-9]+ operations a second, fairness [01]\.[0-9]+'
    expect 0 exitlab run exit.mmio --vms 4 --overcommit 4 --runs 1 --format json
    holds out '.results[0] | .config.time_ns == 1e9 and .config.overcommit == 4 and (.config.shared_cpus | length) == 1
        and (.crowd[0].vm_operations | add) == .operations'
}

test_group_interrupted_ends_every_vm() {
    needs_kvm
    exitlab_in_background run hlt.timer --vms 4 \
        --time 1000 --format json
    interrupt_when has_vcpu
    holds out '.results[0].status == "skipped"'
}
