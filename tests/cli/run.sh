# shellcheck shell=bash
# shellcheck disable=SC2016 # jq's variables
# exitlab run and list, as a user meets them.

test_run_default_set_covers_every_family() {
    needs_kvm
    expect 0 exitlab run --runs 2 --format json
    holds out '.format == "exitlab/1" and .command[0] == "run" and .host.counter_hz > 0'
    holds out '[.results[] | select(.status == "ok") | .probe | split(".")[0]] | unique
        | contains(["control", "exit", "hlt", "ipi", "tlb"])'
    holds out 'all(.results[]; .status == "ok" and .unit == "ns" and (.runs | length) == 2
        and .min <= .p50 and .p50 <= .p99 and .p99 <= .max)'
    exitlab doctor >checks
    grep -q '^warning *statistics' checks || holds out 'all(.results[]; .counters | has("exits"))'
    holds out '.host.counter_hz as $hz | all(.results[]; (.ticks.p50 * 1e9 / $hz - .p50 | fabs) < 0.1)'
}

test_run_table_is_plain_unless_on_a_terminal() {
    needs_kvm
    expect 0 exitlab run exit.mmio --runs 1
    has out '^exit\.mmio +kernel +[0-9]+ .* ok$'
    has out 'mmio exits, mean [0-9.]+ (ns|µs) in KVM_RUN'
    lacks out $'\033'
    lacks err $'\033'
    TERM=xterm NO_COLOR='' script -qec "'$EXITLAB' run exit.mmio --runs 2" /dev/null >terminal
    has terminal $'\033\\[1m'
    has terminal 'run 1 of 2: exit\.mmio'
    TERM=xterm NO_COLOR=1 script -qec "'$EXITLAB' run exit.mmio --runs 1" /dev/null >terminal
    lacks terminal $'\033\\[[0-9]+m'
}

# refused MESSAGE ARGUMENT...: one line on standard error, nothing else, and status 2.
refused() {
    local message=$1
    shift
    expect 2 exitlab "$@"
    has err "$message"
    [[ $(wc -l <err) == 1 && ! -s out ]] || fail "'$*' printed more than one message"
}

test_run_bad_input_is_named_before_kvm_is_needed() {
    local run=(run --device /nonexistent)
    refused "did you mean 'hlt.wake'" "${run[@]}" hlt.wkae
    refused "did you mean '--samples'" "${run[@]}" --sampels 3
    refused "needs a value" "${run[@]}" --runs
    refused "--samples: cannot read '-5'" "${run[@]}" --samples -5
    refused "limit of 1000000000" "${run[@]}" --samples 1000000001
    refused "--runs: 0 is too small" "${run[@]}" --runs 0
    refused "not one of auto, kernel, user" "${run[@]}" --mode root
    refused "did you mean 'idle'" "${run[@]}" hlt.wake --set idel=3
    refused "not KEY=VALUE" "${run[@]}" --set idle
    refused "--format" "${run[@]}" --format xml
    refused "cannot write 'missing/x.json'" "${run[@]}" -o missing/x.json
    refused "did you mean 'run'" rnu
    refused "'nope'; 'exitlab list' shows" "${run[@]}" nope
    refused "'foo'; 'exitlab list PROBE' shows" "${run[@]}" --set foo=1
    refused "only 'exitlab report' and 'exitlab show' write HTML" "${run[@]}" -o page.html
}

test_run_bad_placement_is_named() {
    needs_kvm
    refused "8000" run control.empty --pin 8000
    refused "no vCPU 5 in a VM of 2" run ipi.running --smp 2 --set target=5
    refused "both vCPU 0" run ipi.running --set target=0
}

test_run_without_kvm_exits_with_3() {
    expect 3 exitlab run --device /nonexistent
    has err 'does not exist'
    expect 3 exitlab run --device /dev/null
    has err 'not a KVM device'
    install -m 0 /dev/null forbidden
    local drop=()
    ((EUID != 0)) || drop=(setpriv --bounding-set=-dac_override)
    expect 3 "${drop[@]}" "$EXITLAB" run --device forbidden
    has err 'no permission.*usermod'
}

test_run_a_failed_probe_exits_with_1_and_the_rest_are_kept() {
    needs_kvm
    expect 1 exitlab run tlb.page control.empty --set flush=off --runs 1 -o result.json
    has err 'tlb.page failed: a stale translation'
    holds result.json '[.results[].status] == ["failed", "ok"] and (.results[0] | has("p50") | not)'
}

test_run_timeout_bounds_a_run() {
    needs_kvm
    expect 1 timeout 30 "$EXITLAB" run hlt.timer --samples 1e9 --timeout 0.3
    has err 'longer than --timeout'
}

test_run_interrupted_keeps_finished_results() {
    needs_kvm
    local signal pid
    for signal in INT TERM; do
        exitlab_in_background run control.empty hlt.timer --samples 1000 --set idle=1s -o result.json
        eventually sleeps_in kvm_vcpu_block
        kill -"$signal" "$pid"
        ends_with 130
        holds result.json '.results[0] | .status == "ok" and (.runs | length) == 1
            and any(.warnings[]; contains("interrupted after 1 of"))'
        holds result.json '.results[1] | .status == "skipped" and (.reason | contains("interrupted"))'
    done
}

test_run_never_replaces_a_good_file_with_half_of_one() {
    needs_kvm
    local pid
    echo good >result.json
    exitlab_in_background run hlt.timer --samples 1e9 -o result.json
    eventually has_vcpu
    kill -KILL "$pid"
    wait "$pid" || true
    (ulimit -f 1; expect 1 exitlab run control.empty --runs 1 -o result.json)
    has err 'cannot write .*result.json'
    [[ $(cat result.json) == good && $(echo .[!.]*) == '.[!.]*' ]] || fail "the folder holds $(ls -A)"
    expect 1 exitlab run control.empty --runs 1 -o /dev/full
    has err 'No space'
}

test_run_a_pause_is_flagged_in_the_result() {
    needs_kvm
    local pid
    exitlab_in_background run exit.mmio --runs 1 --time 4 --warm-up 1ms --format json
    eventually has_vcpu
    eventually has_used_ticks $(($(cpu_ticks) + 50))
    kill -STOP "$pid"
    sleep 0.6
    kill -CONT "$pid"
    wait "$pid"
    holds out 'any(.results[0].warnings[]; contains("paused"))'
}

test_list_works_with_and_without_kvm() {
    expect 0 exitlab list --device /nonexistent --format json
    holds out 'all(.probes[]; .available == false and (.reason | contains("does not exist")))'
    needs_kvm
    expect 0 exitlab list hlt.wake
    has out '^hlt\.wake +\* yes'
    has out '^ +idle +50us'
    expect 0 exitlab list ipi.running --smp 1
    has out 'at least 2 vCPUs'
}

test_help_and_version() {
    expect 0 exitlab --version
    has out '^exitlab [0-9]+\.[0-9]+\.[0-9]+$'
    expect 0 exitlab --help
    local command names
    mapfile -t names < <(awk '/^  [a-z]+  / { print $1 }' out)
    for command in "${names[@]}"; do
        expect 0 exitlab "$command" --help
        has out "^usage: exitlab $command "
    done
    ((${#names[@]})) || fail "the help lists no command"
}
