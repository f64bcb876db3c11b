# shellcheck shell=bash disable=SC2016 # the quoted text is jq's, or a script's
# The user's own command, on the host. tests/linux/command.sh has the same in a guest.

on_the_host() { exitlab run --set on=host --device /nonexistent --runs 2 --format json "$@"; }

# script NAME LINE...
command_script() { printf '%s\n' '#!/bin/sh' "${@:2}" >"$1"; chmod +x "$1"; }

test_command_gets_its_words_exactly_and_no_environment() {
    linux_program
    expect 0 on_the_host -- ./echo-args 0 'a  b' "c'd" '' --runs '$HOME'
    holds out ".results[0] | .proof == \"ok\" and .output == \"[./echo-args][0][a  b][c'd][][--runs][\$HOME]\""
    expect 0 on_the_host linux.exec --set program=echo-args --set "args=0  'a  b' \"c'\"d ''"
    holds out ".results[0].output == \"[echo-args][0][a  b][c'd][]\""
    SECRET=hush expect 0 on_the_host --env A=1 --env 'B=x y' --env A=2 -- env
    holds out '.results[0].output | split("\n") | map(sub("^(?<n>PATH|HOME)=.*"; .n)) | sort == ["", "A=2", "B=x y", "HOME", "PATH"]'
    lacks out hush
}

test_command_starts_each_run_from_the_same_files() {
    mkdir -p in/data
    echo first >in/data/file
    echo above >outside
    cd in || return
    command_script bench 'cat data/file renamed ../outside; echo second >data/file; stat -f -c %T .; pwd >&2'
    expect 0 on_the_host --put data --put data/file:renamed --put ../outside --runs 3 -- ./bench
    holds out '.results[0] | (.output, .other_output) | startswith("first\nfirst\nabove\n")'
    holds out '.results[0] | (.output | test("tmpfs|ramfs")) or any(.warning_codes[]; . == "folder-on-disk")'
    has data/file first
    [[ ! -e $(jq -r '.results[0].output | split("\n")[-2]' out) ]] || fail "its folder was left"
}

test_command_has_a_figure_of_its_own() {
    command_script bench 'echo "1 ops"; echo "total: $N ops"; seq 100000'
    expect 0 on_the_host --env N=1,234.5 --score '([0-9,.]+) ops$' -- ./bench
    holds out '.results[0] | .metrics.score == 1234.5 and .run_figures.score == [1234.5, 1234.5]'
    expect 0 on_the_host --env N=5 --vms 2 --score '([0-9]+) ops' -- ./bench
    holds out '.results[0] | .metrics.score == 10 and .crowd[0].vm_scores == [5, 5]'
    expect 0 on_the_host --env N=5 --vms 2 --cost '([0-9]+) ops' -- ./bench
    holds out '.results[0].metrics.score == 5'
    expect 1 on_the_host --score 'rate ([0-9]+)' -- ./bench
    has err 'matches nothing.*99999.100000$'
    expect 1 on_the_host --env N=many --score 'total: (.*) ops' -- ./bench
    has err 'is no number'

    local sweep=(sweep --set on=host --device /nonexistent --vary=env=N={785,266} --format json)
    expect 0 exitlab "${sweep[@]}" --score '([0-9]+) ops$' -- ./bench
    holds out '.comparisons[0] | .metric == "score" and .verdict == "slower" and .after == 266'
    expect 0 exitlab "${sweep[@]}" --cost '([0-9]+) ops$' -- ./bench
    holds out '.comparisons[0].verdict == "faster"'
}

test_command_that_times_itself_is_not_judged_by_wall_time() {
    command_script bench 'sleep "0.0$N"; echo "did $N rounds"'
    local sweep=(sweep --set on=host --device /nonexistent --vary=env=N={1,9})
    expect 0 exitlab "${sweep[@]}" -- ./bench
    has out '^Against the first: 1 inconclusive'
    has out 'did 1 rounds +did 9 rounds'
    has out "add --score 'did \*\(\[0-9.\]\+\)'"
    has out '^wall time'
    expect 0 exitlab "${sweep[@]}" --metric p50 --format json -- ./bench
    holds out '.comparisons[0] | has("doubt") and .doubt == "untested" | not'
}

test_command_that_fails_fails_the_result() {
    linux_program
    expect 1 on_the_host -- ./echo-args 3 why
    holds out '.results[0] | .status == "failed" and .p50 == null and (.reason | test("status 3.*why"))'
    expect 1 on_the_host -- ./echo-args abort
    has err 'killed by signal 6'
    command_script cold '[ -e warm ] || { : >warm; exit 5; }'
    expect 1 on_the_host --warm-up 1ms -- ./cold
    has err 'status 5'
}

test_command_is_timed_to_the_end_of_its_tree_and_leaves_nothing() {
    expect 0 on_the_host --runs 1 -- sh -c 'sleep 0.3 &'
    holds out '.results[0] | .p50 > 3e8 * 0.99 and .guest.processes_left == 0'
    expect 0 on_the_host --runs 1 -- sh -c "setsid sleep 1$$ &"
    has err "left processes running, such as 'sleep'"
    expect 1 on_the_host --timeout 0.3 -- sh -c "setsid sleep 1$$ & wait"
    has err 'timed out'
    expect 1 pgrep -f "^sleep 1$$"
}

test_command_ends_with_a_killed_exitlab() {
    "$EXITLAB" run --set on=host -- sh -c "setsid sleep 2$$ & wait" &
    eventually process_exists "^sleep 2$$"
    local folder
    folder=$(readlink "/proc/$(cat pids)/cwd")
    kill -KILL $!
    eventually process_is_gone "^sleep 2$$"
    eventually test ! -e "$folder"
}

test_command_that_is_paused_is_flagged_and_not_timed_out() {
    # The command itself stops exitlab, so the pause cannot come too late.
    (exec "$EXITLAB" run --set on=host --runs 1 --timeout 1.5 -o out.json \
        -- sh -c "kill -STOP $BASHPID; : >$PWD/began; sleep 0.5") &
    eventually test -e began
    sleep 2
    kill -CONT $!
    wait $!
    holds out.json 'any(.results[0].warning_codes[]; . == "paused")'
}

test_command_that_cannot_start_is_refused_before_any_boot() {
    refuses() { expect 2 exitlab run --device /nonexistent --set on=host "${@:2}"; has err "$1"; }
    command_script plain true
    refuses "'no-such-command' is not found on PATH" -- no-such-command
    refuses 'write ./plain' -- plain
    refuses 'cannot read absent' --put absent -- ./plain
    refuses 'would overwrite the input' --format json -o plain -- ./plain
    refuses 'has no group' --score ops -- ./plain
    refuses 'either --score or --cost' --score '(a)' --cost '(a)' -- ./plain
    refuses 'not NAME=VALUE' --env A -- ./plain
    refuses 'is for a command' linux.yield --put plain
    refuses "leave out 'linux.yield'" linux.yield -- ./plain
    refuses 'nothing follows' --
    refuses 'not closed' linux.exec --set program=plain --set "args='open"
    truncate -s 1G huge
    refuses 'over the limit of 900 MiB' --put huge -- ./plain
    chmod -x plain
    refuses 'chmod' -- ./plain
    printf '#!/bin/sh\r\ntrue\r\n' >windows
    cp /bin/true foreign
    printf '\363\000' | dd of=foreign bs=1 seek=18 conv=notrunc status=none
    chmod +x windows
    refuses 'Windows line ends' -- ./windows
    refuses 'another architecture' -- ./foreign
}

test_command_brings_a_library_that_lies_beside_it() {
    mkdir -p bin lib
    echo 'int answer(void) { return 0; }' | cc -shared -fPIC -o lib/libanswer.so -x c -
    echo 'int answer(void); int main(void) { return answer(); }' |
        cc -o bin/ask -x c - -Llib -lanswer -Wl,-rpath,'$ORIGIN/../lib'
    expect 0 on_the_host -- bin/ask
    rm lib/libanswer.so
    expect 2 on_the_host -- bin/ask
    has err 'needs the library libanswer.so'
}
