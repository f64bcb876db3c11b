# shellcheck shell=bash

test_doctor_accepts_a_working_host() {
    needs_kvm
    expect 0 exitlab doctor
    has out '^ok +device +/dev/kvm'
    lacks out $'\e'
    expect 0 exitlab doctor --format json -o report.json
    lacks out .
    holds report.json '.usable and all(.findings[]; .level != "failure")'
    holds report.json 'all(.findings[]; (.level == "ok") == (.remedy == null))'
    holds report.json '["capabilities", "vcpus", "backend", "cpus"] - [.findings[].check] == []'
}

test_doctor_reports_the_rest_without_kvm() {
    expect 3 exitlab doctor --device ./missing
    has out '^failure +device .*\./missing'
    has out ' clocksource '
    has err '^exitlab: .*\./missing'
    expect 3 exitlab doctor --device /dev/null --format json
    holds out '(.usable | not) and (.findings[0].detail | test("not .*KVM"))'
}

test_doctor_explains_a_forbidden_device() {
    local unprivileged=()
    ((EUID != 0)) || unprivileged=(setpriv --bounding-set=-dac_override)
    install -m 0 /dev/null locked
    "${unprivileged[@]}" test ! -w locked || skip "cannot give up root's access to files"
    expect 3 "${unprivileged[@]}" "$EXITLAB" doctor --device ./locked
    has out '^failure +device +no permission.*group'
}

test_doctor_keeps_json_valid_for_any_device_name() {
    expect 3 exitlab doctor --device $'./odd"\xff' --format json
    holds out '.findings[0].detail | contains("odd\"?")'
}

test_doctor_shows_the_fingerprint() {
    expect 3 env EXITLAB_EMULATED=1 "$EXITLAB" doctor --device ./missing --format json
    holds out ".host | .kernel == \"$(uname -r)\" and .page_size == $(getconf PAGESIZE)"
    holds out '.host.emulated and any(.findings[]; .check == "nesting" and .level == "warning")'
}

test_doctor_notices_a_single_cpu() {
    local first
    first=$(awk -F'[\t,-]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
    expect 3 taskset -c "$first" "$EXITLAB" doctor --device ./missing
    has out '^warning +cpus +1 allowed'
    has out '-> .*affinity'
}

test_doctor_notices_a_low_limit_on_open_files() {
    needs_kvm
    ulimit -n 24
    expect 0 exitlab doctor
    has out '^note +vcpus .* about 4$'
    has out '-> .*ulimit -n'
}

test_doctor_refuses_bad_usage() {
    expect 2 exitlab doctor --format csv
    has err 'table.*json'
    expect 2 exitlab doctor -o no/such/folder
    lacks out .
}

test_doctor_selftest_prints_a_block_to_paste() {
    needs_kvm
    expect 0 exitlab doctor --selftest
    [[ $(head -n 1 out)$(tail -n 1 out) == '``````' ]] || fail "not fenced: $(cat out)"
    has out '^ok +stale-page +made to fail: a stale translation'
    has out '^ok +watchdog +made to fail: timed out'
    has out '^ok +ipi.running +p50 [0-9]+ ns'
    has out '"counter_hz":[1-9]'
    expect 3 exitlab doctor --selftest --device /nonexistent
    has out '^failure +device'
}
