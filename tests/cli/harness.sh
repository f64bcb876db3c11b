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

test_harness_lint_refuses_checks_that_cannot_fail() {
    needs_program shfmt
    printf '%s\n' 'a && b' '! a' '[[ -z $(a) ]] || b' 'f() { [[ a ]] && b; }' \
        'a && b || c' 'if ! a && b; then c; fi' '[[ a ]] && break' >it.sh
    expect 1 "$ROOT/tests/shell-lint" it.sh
    cut -d: -f2 out | sort | xargs >lines
    has lines '^1 2 3 4$'
}
