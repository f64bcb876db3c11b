# shellcheck shell=bash disable=SC2016 # the quoted text is jq's
# exitlab watch finds what was planted in a VM of another process.

needs_tracepoints() { [[ -r /sys/kernel/tracing/events/kvm/kvm_exit/format ]] || skip "KVM's tracepoints need root"; }

watch_has_begun() {
    kill -0 "$1" || fail "the VM ended: $(cat planted)"
    "$EXITLAB" watch "$1" --time 0.2 -o early.json 2>/dev/null || return
    jq -e '.watch.cores.total > 0 and .watch.placement[0]' early.json >/dev/null
}

# plant ARGUMENT...: starts `exitlab run` with them, as process $vm, for longer than any test takes.
plant() {
    "$EXITLAB" run --runs 1 --time 600 --warm-up 1ms "$@" >planted 2>&1 &
    vm=$!
    trap 'kill $vm 2>/dev/null || true' EXIT
    eventually watch_has_begun "$vm"
}

# A planted rate is a ceiling: a busy host beneath a lab can take half of the time away.
# watched FILTER: holds of a watch of $vm, whose shares of CPU must add up.
watched() {
    expect 0 exitlab watch "$vm" --time 3 -o watch.json
    holds watch.json '.watch.cores | .guest + .kernel + .polling + .monitor + .other_threads - .total | fabs < 0.01'
    holds watch.json ".watch | $1"
}

test_watch_finds_a_guest_that_sleeps_and_replays_its_idle_times() {
    needs_kvm
    needs_tracepoints
    plant hlt.timer --set idle=20ms --halt-poll 0
    watched '.vcpus == 1 and .halts.polled == 0 and .cores.polling == 0 and .cores.total < 0.5'
    # It returns to the monitor once in a batch, so next to none of its time may be put there.
    holds watch.json '.watch.cores | .monitor < 0.02 + 0.1 * .total'
    holds watch.json '.watch | .halts.slept / .seconds / 50 | . > 0.5 and . < 1.1'
    holds watch.json '.watch.halts.idle_ns | sort | .[length / 2 | floor] / 2e7 | . > 0.9 and . < 1.5'
    holds watch.json '.watch.exits[] | select(.probe == "hlt.wake") | .latency.p50 < 1e7'
    expect 0 exitlab run hlt.timer --runs 1 --samples 2 --set idle=@watch.json --format json
    holds out '.results[0].idle_times.median_ns > 1.5e7'
}

test_watch_finds_a_guest_that_polls() {
    needs_kvm
    needs_tracepoints
    plant hlt.timer --set idle=2ms --halt-poll 50ms
    watched '.cores.polling > 0.4 * .cores.total and any(.advice[]; test("study halt-poll"))'
}

test_watch_finds_a_storm_of_ipis_and_two_vcpus_on_one_cpu() {
    needs_kvm
    needs_tracepoints
    plant ipi.halted --pin "$(exitlab topo --pin spread --format json | jq '.vcpus[0].host_cpu')" --halt-poll 0
    watched '.vcpus == 2 and all(.placement[]; .shares_cpu) and .cores.run_queue > 0'
    [[ -z ${EXITLAB_LAB-} ]] || holds watch.json 'any(.watch.exits[]; (.detail | test("IPI")) and .probe == "ipi.halted")'
}

# exits_take NS: exits last the planted time, and at their rate they fill the vCPU's time. A busy
# host makes some of them longer and so all of them fewer, which neither claim depends on.
exits_take() {
    holds watch.json ".watch.exits[0].latency | .p50 > 0.95 * $1 and .min < 1.25 * $1"
    holds watch.json '.watch.exits[0] | .per_second * .latency.mean / 1e9 | . > 0.75 and . < 1.25'
    holds watch.json '.watch | .exits_per_second / .exits[0].per_second > 0.99'
}

test_watch_finds_time_in_the_monitor_at_the_planted_rate() {
    needs_kvm
    needs_tracepoints
    plant exit.mmio --set delay=10ms
    watched '.cores.monitor > 0.8 * .cores.total'
    holds watch.json '.watch.exits[0] | (.detail | startswith("0x")) and .probe == "exit.mmio"'
    exits_take 1e7
    cp watch.json slow.json
    kill "$vm"
    plant exit.mmio --set delay=2ms
    watched '.exits[0].per_second < 750'
    exits_take 2e6
    expect 0 exitlab compare slow.json watch.json --format json
    holds out 'any(.comparisons[]; .unit == "a second" and .verdict == "slower") and any(.comparisons[]; .probe == "cores.monitor")'
}

test_watch_names_a_port() {
    needs_kvm
    needs_tracepoints
    [[ $(uname -m) == x86_64 ]] || skip "only x86 has ports"
    plant exit.pm-timer
    watched 'any(.exits[]; .detail == "0x608 ACPI PM timer" and .probe == "exit.pm-timer")'
}

test_watch_finds_a_busy_thread_of_the_monitor() {
    needs_kvm
    plant io.roundtrip --set worker=sqpoll --set state=running
    watched '.cores.other_threads > 0.2 * .cores.total and any(.advice[]; test("no vCPU"))'
}

test_watch_without_privilege_gives_null_and_the_remedy() {
    needs_kvm
    ((EUID == 0)) || skip "it takes root to be another user"
    plant exit.mmio
    cp "$EXITLAB" /tmp/exitlab-$$
    expect 0 setpriv --reuid 65534 --regid 65534 --clear-groups /tmp/exitlab-$$ watch --time 1 --format json "$vm"
    rm /tmp/exitlab-$$
    holds out '.watch | .cores.total > 0 and .cores.polling == null and .exits == null and .halts.slept == null'
    has err 'tracepoints'
}

test_watch_ends_with_its_vm() {
    needs_kvm
    plant exit.mmio
    if [[ $(exitlab watch --time 0.2 --format json 2>err | jq .watch.pid) != "$vm" ]]; then
        has err "processes have VMs; name one: .*\\b$vm \\(exitlab\\)" # the svm lab has its own
    fi
    exitlab_in_background watch "$vm" --time 600 --format json
    eventually sleeps_in 'poll|nanosleep'
    sleep 2
    kill -KILL "$vm"
    ends_with 0
    holds out '.watch | .seconds < 60 and any(.limits[]; test("ended meanwhile"))'
}

test_watch_refuses_what_is_no_vm_and_foreign_prices() {
    expect 2 exitlab watch $$
    has err 'has no KVM VM'
    expect 2 exitlab watch 2147483647
    has err 'no process'
    made_up other.json 'r("p"; 1)'
    expect 2 exitlab watch $$ --prices other.json
    has err 'another CPU'
}

test_watch_is_shown_in_every_format() {
    local format
    jq -n '{format: "exitlab/1", results: [], watch: {pid: 7, name: "<q>", vcpus: 2, seconds: 5,
        cores: {guest: 0.25, kernel: 0.5, polling: null, total: 0.75}, intervals: [{guest: 0.25}], limits: ["needs root"],
        exits: [{reason: "IO", detail: "0x71 RTC", per_second: 1024, cores: 0.5, rates: [1024]}]}}' >watch.json
    for format in table markdown mail csv ministat prometheus html; do
        expect 0 exitlab show watch.json --format "$format"
        has out '0x71 RTC'
        has out 1024
        lacks out 'nan|polling"|<q>.*</p>'
        cat out err >all
        has all 'needs root'
    done
}

test_watch_names_of_exits_lead_to_probes() {
    local name probe
    while read -r name probe; do
        expect 0 exitlab explain "$name"
        has out "^$probe: "
        expect 0 exitlab list "$name" --device /nonexistent
        has out "$probe"
    done <<'END'
EPT_MISCONFIG exit.mmio
EPT_VIOLATION exit.first-touch
npf exit.first-touch
DABT_LOW exit.mmio
HVC64 exit.hypercall
WFx hlt.wake
EXTERNAL_INTERRUPT ipi.running
PAUSE_INSTRUCTION lock.spin
END
}
