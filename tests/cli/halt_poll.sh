# shellcheck shell=bash
# shellcheck disable=SC2016 # jq's variables
# Idle times that vary, and the halt-poll study.

test_idle_times_that_cannot_be_used_are_named_before_kvm_is_needed() {
    local run=(run hlt.timer --device /nonexistent --set)
    printf 'idle\r\n20us\r\nsoon\r\n' >bad.txt
    seq 100001 >long.txt
    truncate -s 4194305 large.txt
    printf '2\0000\000' >wide.txt
    refused "'bad.txt', line 3: 'soon' is not a time" "${run[@]}" idle=@bad.txt
    printf 'idle_us,state\n20,checked\n' >columns.txt
    refused 'line 2: .* several columns' "${run[@]}" idle=@columns.txt
    refused 'over the limit of 1000000000 ns' "${run[@]}" idle=1ms-2s
    printf '@usecs:\n[16, 32)   120 |@@@@@@   |\n' >histogram.txt
    refused 'is a histogram.*exitlab watch' "${run[@]}" idle=@histogram.txt
    echo 20us >kept.txt
    refused 'would overwrite the input' "${run[@]}" idle=@kept.txt -o kept.txt
    refused "no format has the extension '.gz'" "${run[@]}" idle=20us -o x.json.gz
    refused 'limit of 100000' "${run[@]}" idle=@long.txt
    refused 'limit of 4 MiB' "${run[@]}" idle=@large.txt
    refused 'UTF-16' "${run[@]}" idle=@wide.txt
    refused 'No such file' "${run[@]}" idle=@absent.txt
    refused 'not a regular file' "${run[@]}" idle=@.
    refused 'runs backwards' "${run[@]}" idle=2ms-1ms
    refused 'line 3' study halt-poll --device /nonexistent --set idle=@bad.txt
}

# A halt is never shorter than its idle time, but on a busy host it can be far longer.
test_idle_times_of_a_file_or_a_range_reach_the_guest() {
    needs_kvm
    printf 'idle (ms)\n0.1\n0.1\n0.1\n40\n' >idle.txt
    expect 0 exitlab run hlt.timer hlt.wake hlt.poll --set idle=@idle.txt --runs 1 --samples 8 \
        --warm-up 1ms --format json
    holds out 'all(.results[]; .config.idle == "@idle.txt" and (.series.idle_period
        | .min >= 99000 and .min < 10e6 and .max >= 39.9e6))'
    expect 0 exitlab run hlt.timer --set idle=2-3ms --runs 1 --samples 8 --format json
    holds out '.results[0] | .config.idle == "2-3ms" and .series.idle_period.min >= 1.99e6'
}

test_halt_poll_study_tries_each_ceiling_once_and_in_order() {
    needs_kvm
    refused 'name one above 0' study halt-poll --set ceilings=0
    refused "ceilings: .*soon" study halt-poll --set ceilings=1us,soon
    refused 'varies --disable-exits' study halt-poll --disable-exits hlt
    expect 0 exitlab study halt-poll --set ceilings=1ms,1500,1000us --halt-poll 30us --runs 1 \
        --samples 4 --format json
    holds out '[.results[] | [.label, .config.halt_poll_ns]] == [["halt-poll=0", 0],
        ["halt-poll=1500", 1500], ["halt-poll=30us", 30000], ["halt-poll=1ms", 1000000],
        ["HLT exits off", 0], ["guest polls", 0]]'
    holds out '.study.tables[0] | .chart.x == "CPU %" and .rows[-1][4] == 100'
    holds out 'all(.study.tables[1].rows[]; .[3] >= .[2])' # the halts' p99 and p50
    holds out '.study.conclusion[0] | test("^Set ") | not' # one run shows nothing
}

test_halt_poll_study_tells_idle_times_above_every_ceiling_from_those_below() {
    needs_kvm
    local study=(exitlab study halt-poll --set idle=1ms-2ms --runs 1 --samples 4 --format json)
    expect 0 "${study[@]}" --set ceilings=900us
    holds out '.study.conclusion[0] | test("outlast even halt-poll=900us")'
    expect 0 "${study[@]}" --set ceilings=900us,1500us
    holds out '.study.conclusion[0] | test("outlast") | not'
}
