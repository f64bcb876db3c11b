# shellcheck shell=bash disable=SC2016 # the script's own variables
# build/lab/exitlab, and the front door: the overview and each command's help.

test_lab_command_takes_files_along_and_brings_output_back() {
    local status=0 wrapper
    wrapper=$(dirname "$EXITLAB")/lab/exitlab
    mkdir -p 'a folder/results'
    cd 'a folder' || exit
    echo 'found 42 things' >"../it's data"
    printf '#!/bin/sh\nread -r line <"$1" && echo "$line"\n' >show
    cp "../it's data" data
    chmod +x show
    "$wrapper" run --set on=host --runs 2 --put data --put "../it's data" --score 'found ([0-9]+)' \
        -o results/kept.json -- ./show data >out 2>err || status=$?
    ((status != SKIPPED)) || skip "this host cannot start a lab"
    ((status == 0)) || fail "status $status: $(cat err)"
    holds results/kept.json '.results[0].status == "ok" and ([.. | numbers] | any(. == 42))'
    cp results/kept.json before.json
    expect 2 "$wrapper" run no-such-probe -o results/kept.json
    cmp before.json results/kept.json
    expect 2 "$wrapper" run -o absent/result.json
    has err 'cannot write absent/result.json'
    expect 3 exitlab run --device /nonexistent
    has err 'build/lab/exitlab'
}

test_help_groups_the_commands_and_leads_with_everyday_options() {
    expect 0 exitlab --help
    grep -A2 '^Your own workload' out >group
    has group '^  overhead '
    has group '^  watch '
    exitlab sweep --help | sed '/^Further options/,$d' >first
    has first '^  --vary '
    lacks first '^  --warm-up '
    expect 0 exitlab list --help
    lacks out '^  --runs '
    expect 0 exitlab list --runs 3 --format names
    has err 'warning: --runs is not used'
}
