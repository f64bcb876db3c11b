# shellcheck shell=bash disable=SC2016 # the quoted text is shell code
# The test harness itself: no way of writing a test hides a failure.

test_harness_fails_a_test_wherever_a_command_fails() {
    local body
    while read -r body; do
        echo "test_it() { echo '[1, 0]' >file; $body; true; }" >it.sh
        CLI_TESTS=$PWD expect 1 "$ROOT/tests/cli/run" "$EXITLAB"
        has out '^FAILED test_it'
    done <<'END'
false | cat
cat <(false)
for x in $(false); do :; done
local x=$(false)
x=$(false; echo 1)
(has file absent) || true
lacks missing .
lacks file '('
holds file '.[] == 0'
holds file empty
: >file; holds file true
END
    echo "test_it() { echo '[1]' >file; lacks file 2; holds file '.[] == 1'; false || true; }" >it.sh
    CLI_TESTS=$PWD expect 0 "$ROOT/tests/cli/run" "$EXITLAB"
}

test_harness_keeps_off_a_pvm_hosts_device() {
    mkdir -p pvm/kvm_pvm amd/kvm_amd
    [[ $(MODULES=amd EXITLAB_DEVICE='' "$ROOT/tests/device") == /dev/kvm ]] || fail "not the real device"
    MODULES=pvm EXITLAB_DEVICE='' "$ROOT/tests/device" >out
    has out '^/pvm-is-not-used/'
}

test_harness_lint_refuses_checks_that_cannot_fail() {
    needs_program shfmt
    printf '%s\n' 'a && b' '! a' '[[ -z $(a) ]] || b' 'f() { [[ a ]] && b; }' \
        'a && b || c' 'if ! a && b; then c; fi' '[[ a ]] && break' >it.sh
    expect 1 "$ROOT/tests/shell-lint" it.sh
    cut -d: -f2 out | sort | xargs >lines
    has lines '^1 2 3 4$'
}

test_harness_holds_a_lab_to_its_tables() {
    mkdir probes skips
    export EXPECTED=$PWD
    printf '%s\n' 'probe one two' 'a.same ok NO' 'a.same/6.1 NO NO' 'a.chancy ok|NO -' 'a.gone ok -' >probes/a
    jq -n '[("a.same", "a.chancy", "a.new") | {probe: ., status: "ok", reason: "",
        warnings: [], evidence: [{verdict: "contradicted"}]}]' >results.json
    expect 1 "$ROOT/tests/lab/expected" outcomes one 6.12 results.json
    has err 'a.same is NO in one/6.12, not ok'
    has err 'a.gone is - in one/6.12, not ok'
    has err 'a.new is NO in one, and has no row'
    lacks err a.chancy
    expect 1 "$ROOT/tests/lab/expected" outcomes one 6.1 results.json
    lacks err a.same

    printf '%s\n' 'listed o*,two why' 'stale one why' 'old */6.1 why' >skips/a
    printf '[  SKIPPED ] %s\n' listed old >log
    echo '[       OK ] stale' >>log
    expect 1 "$ROOT/tests/lab/expected" skips one 6.12 log
    has err 'old was skipped'
    has err 'stale ran'
    lacks err listed
    expect 1 "$ROOT/tests/lab/expected" skips one 6.1 log
    lacks err old
}
