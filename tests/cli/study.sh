# shellcheck shell=bash
# shellcheck disable=SC2016 # jq's variables
# exitlab study, and the topology study.

test_study_lists_studies_and_their_parameters() {
    expect 0 exitlab study
    (($(wc -l <out) < 10)) || fail "$(cat out)"
    expect 0 exitlab study -v
    has out '^topology +Why'
    has out '--set idle=halt\|poll'
    has out '--set period=200ms' # the fleet's default, not its probe's
}

test_study_bad_input_is_named_before_kvm_is_needed() {
    local study=(study --device /nonexistent)
    refused 'name one study' "${study[@]}" --quick
    refused 'name one study' "${study[@]}" topology topology
    refused 'topology' "${study[@]}" topolgy
    refused "no parameter 'wrok'; did you mean 'work'" "${study[@]}" topology --set wrok=1
    refused 'halt.*poll' "${study[@]}" topology --set idle=spin
    refused 'append is for a Linux guest' "${study[@]}" topology --append quiet
    refused "no parameter 'work'" "${study[@]}" topology --kernel absent --set work=1
    expect 3 exitlab "${study[@]}" topology
}

test_study_topology_writes_labelled_results_and_tables_made_of_them() {
    needs_kvm
    expect 0 exitlab study topology --quick --runs 2 --samples 8 --format json
    holds out '.format == "exitlab/1" and .study.name == "topology"'
    holds out '[.results[:6][] | [.label, .config.idle, .metrics.ipis_per_switch]] ==
        [["8x1x1", "halt", 0], ["4x2x1", "halt", 1], ["2x4x1", "halt", 1], ["2x2x2", "halt", 1],
         ["1x4x2", "halt", 1], ["1x4x2 idle=poll nohz=off", "poll", 0]]'
    holds out '[.results[].label] as $labels | all(.study.tables[]; (.columns | length) as $width
        | [.rows[][0]] == $labels and all(.rows[]; length == $width))'
    holds out '.study.tables[0].rows[4][1] - .results[4].metrics.switches_per_second | fabs < 1'
    holds out '.study.conclusion[0] | startswith("This rests on a model")'
    holds out '.study.conclusion[0] | test("Tasks on two vCPUs.*needs --runs")'
    holds out '.study.differences[0] | test("model")'
}

test_study_topology_scales_its_layouts_and_then_drops_the_published_scores() {
    needs_kvm
    refused 'steps of 4' study topology --smp 6
    expect 0 exitlab study topology --smp 12 --runs 1 --samples 2 --format json
    holds out '[.results[:5][].label] == ["12x1x1", "6x2x1", "2x6x1", "2x3x2", "1x6x2"]'
    holds out 'all(.study.tables[0].rows[]; .[5] == null)'
}

test_study_saves_the_verdicts_that_its_table_shows() {
    needs_kvm
    expect 0 exitlab study topology --runs 7 --samples 4 --format json
    holds out '.comparisons as $all | .study.tables[0].rows[1:] | length == 11 and all(.[]; . as $row
        | first($all[] | select(.label == $row[0] and .baseline == $row[3]))
        | .verdict as $verdict | $row[4] | if . == "not tested" then $verdict == "inconclusive" else endswith($verdict) end)'
}

test_study_says_where_a_row_overrides_the_users_setting() {
    needs_kvm
    expect 0 exitlab study topology --runs 1 --samples 2 --halt-poll 1 --set nohz=on --format json
    holds out '[.study.notes[] | select(test("in place of"))] == [
        "sched.pingpong 1x4x2 idle=poll nohz=off, sched.pingpong 1x4x2 nohz=off: the study sets nohz=off here, in place of what you gave",
        "sched.pingpong 1x4x2 halt-poll=0: the study sets halt-poll=0 here, in place of what you gave"]'
}

test_study_topology_does_not_judge_polling_where_none_took_place() {
    needs_kvm
    expect 0 exitlab study topology --runs 3 --samples 2 --halt-poll 0 --format json
    holds out '.study.tables[0].rows[10] | .[0] == "1x4x2 halt-poll=0" and .[4] == "not tested"'
    holds out 'all(.study.notes[]; test("[0-9] ns") | not)' # those would be of round trips
}

test_study_prints_text_and_markdown() {
    needs_kvm
    expect 0 exitlab study topology --runs 1 --samples 2
    has out '^  8x1x1 +[0-9]+ .* 382036$'
    has out 'Wanpeng Li'
    has out '^- This rests on a model'
    lacks out '^probe '
    expect 0 exitlab study topology --runs 1 --samples 2 --format markdown
    has out '^\| 8x1x1 +\| +[0-9]+ \|.* 382036 \|$'
    has out '^- This rests on a model'
}

test_study_interrupted_keeps_what_is_finished() {
    needs_kvm
    interrupt_after_runs 1 study topology --runs 10000 --samples 2 -o kept.json
    holds kept.json '.results[0].status == "ok" and (.results[0].runs | length) < 10000'
    holds kept.json '.study.conclusion[0] | test("interrupted")'
}

test_study_a_saved_file_shows_whatever_its_study_holds() {
    needs_kvm
    expect 0 exitlab run control.empty --runs 1 -o plain.json
    jq '.study = {title: "a\u001b[2Jb", conclusion: ["kept"], differences: null, tables: [{},
        {columns: ["a"], rows: [[null, 1e300, "x|y"], [], [range(40)]]}]}' plain.json >odd.json
    expect 0 exitlab show odd.json
    has out '^- kept$'
    lacks out $'\033'
    expect 0 exitlab show odd.json --format markdown
    has out 'x\\\|y'
}
