# shellcheck shell=bash
# Cramped and locked-down hosts: the right result, or a message that names the cause.

last_allowed_cpu() { awk '/^Cpus_allowed_list/ { n = split($2, part, /[-,]/); print part[n] }' /proc/self/status; }

# A sanitiser reserves terabytes of address space, and has threads and a start-up of its own.
needs_plain_build() { ! grep -qa '__[at]san_init' "$EXITLAB" || skip "a sanitised build"; }

test_hostile_one_allowed_cpu_that_is_not_the_first() {
    needs_kvm
    local cpu
    cpu=$(last_allowed_cpu)
    expect 0 taskset -c "$cpu" "$EXITLAB" run --runs 1 --samples 3 --format json
    holds out "all(.results[]; .status == \"ok\" and all(.config.host_cpus[]; . == $cpu))"
    holds out '.results[] | select(.probe == "ipi.running")
        | .config.host_relation == "same-cpu" and any(.warnings[]; contains("share a host CPU"))'
}

test_hostile_a_low_descriptor_limit() {
    needs_kvm
    expect 0 prlimit --nofile=16:256 "$EXITLAB" run control.empty --smp 32 --runs 1
    expect 1 prlimit --nofile=16:16 "$EXITLAB" run control.empty --smp 32 --runs 1
    has err 'Too many open files; raise the descriptor limit'
}

test_hostile_a_memory_cap() {
    needs_kvm
    needs_plain_build
    expect 1 prlimit --as=$((128 << 20)) "$EXITLAB" run tlb.refill control.empty --set working-set=1G --runs 1 --format json
    has err 'guest memory.*raise the memory limit'
    holds out '[.results[].status] == ["failed", "ok"]'
}

test_hostile_no_capabilities() {
    needs_kvm
    ((EUID == 0)) || skip "every test here runs without root already"
    expect 0 setpriv --bounding-set=-all --inh-caps=-all "$EXITLAB" run --runs 1 --samples 3 --format json
    holds out 'all(.results[]; .status == "ok")'
}

test_hostile_no_io_uring() {
    needs_kvm
    needs_plain_build
    expect 0 strace -f -o /dev/null -e trace=io_uring_setup -e inject=io_uring_setup:error=EPERM \
        "$EXITLAB" run io.roundtrip --runs 1 --format json
    holds out '.results[0] | .status == "skipped" and (.reason | test("io_uring is disabled.*worker=read"))'
}

test_hostile_a_decimal_comma_locale() {
    on_host localedef -i de_DE -f UTF-8 ./de_DE.UTF-8 2>/dev/null || skip "no locale sources (Debian's locales)"
    needs_kvm
    local german=(env LOCPATH="$PWD" LC_ALL=de_DE.UTF-8)
    [[ $("${german[@]}" printf %.1f 1) == 1,0 ]] || fail "the locale is not in force"
    expect 0 "${german[@]}" "$EXITLAB" run hlt.timer --set idle=0.5ms --runs 1 --format json
    holds out '.results[0].config.idle == 500000'
    expect 2 "${german[@]}" "$EXITLAB" run hlt.timer --set idle=0,5ms
    has err "cannot read '0,5ms'.*1\.5ms"
}

test_hostile_a_read_only_folder() {
    local drop=()
    ((EUID != 0)) || drop=(setpriv --bounding-set=-dac_override)
    mkdir kept
    echo good >kept/result.json
    chmod 555 kept
    expect 2 "${drop[@]}" "$EXITLAB" run -o kept/result.json
    chmod 755 kept
    has err 'kept/result.json.*Permission denied'
    [[ $(cat kept/result.json) == good ]] || fail "the earlier file changed"
}

test_hostile_a_closed_pipe() {
    needs_kvm
    local status=0
    timeout 60 "$EXITLAB" run control.empty --runs 20 --format json 2>err | true || status=$?
    ((status == 141 || status == 1)) || fail "status $status"
}

test_hostile_limits_refuse_quickly_under_a_cap() {
    needs_plain_build
    local capped=(timeout 10 prlimit --as=$((128 << 20)) "$EXITLAB") vary=() value
    for value in {1..101}; do vary+=(--vary "idle=$value" --vary "halt-poll=$value"); done
    truncate -s 257M huge.json

    expect 2 "${capped[@]}" topo --smp 4097
    has err 'limit of 4,?096'
    expect 2 "${capped[@]}" run --samples 1000000001
    has err 'limit of 1000000000'
    expect 2 "${capped[@]}" run --vms 1025
    has err 'limit of 1,?024'
    expect 2 "${capped[@]}" sweep hlt.wake "${vary[@]}"
    has err '10,?000'
    expect 2 "${capped[@]}" compare huge.json huge.json
    has err 'huge.json.*256 MiB'
    expect 2 "${capped[@]}" compare --before {1..500}.json --after {501..1001}.json
    has err '1001 files are over the limit of 1000'
    expect 2 "${capped[@]}" report {1..1001}.json -o page.html
    has err '1001 files are over the limit of 1000'
}

test_hostile_more_vcpus_than_kvm_has_are_refused_under_a_cap() {
    needs_plain_build
    needs_kvm
    expect 0 exitlab list control.empty --smp 4096
    if grep -q ' yes ' out; then return; fi
    expect 2 prlimit --as=$((128 << 20)) "$EXITLAB" run --smp 4096
    has err 'KVM_CAP_MAX_VCPU'
}
