# shellcheck shell=bash
# shellcheck disable=SC2016 # jq has variables of its own
# sweep, matrix and compare.

# made_up FILE RESULTS: a file of jq's results, where r(PROBE; MEDIAN) has ten runs within 1%.
made_up() {
    jq -n 'def r(probe; median): {probe: probe, status: "ok", runs: [range(10) | median * (1 + . / 1000)]};
        {format: "exitlab/1", host: {kernel: "6.1"}, results: ['"$2"']}' >"$1"
}

test_compare_gives_each_verdict() {
    made_up a.json 'r("up"; 1000), r("down"; 1000), r("flat"; 1000), r("noisy"; 1000), r("gone"; 1)'
    made_up b.json 'r("down"; 500), r("up"; 1100), r("flat"; 1000), (r("noisy"; 1) | .runs = [range(10) | 550 + 100 * .])'
    expect 0 exitlab compare a.json b.json --format json
    holds out '[.comparisons[].verdict] == ["slower", "faster", "same", "inconclusive"]'
    holds out '.comparisons[0] | .change_pct == 10 and .low_pct < 10 and .high_pct > 10'
    # No overlap at all: 2 of the 184,756 ways to split 20 runs.
    holds out '.comparisons[0] | (.p_value * 184756 | round) == 2 and (.p_adjusted / .p_value | round) == 4'
    holds out '[.unmatched[].probe] == ["gone"]'
    expect 0 exitlab compare a.json b.json --min-effect 20%
    has out '^up .* \+10\.0% .* same'
    has out drift
    expect 0 exitlab compare a.json b.json a.json --format markdown
    has out '^\| up in b.json .*\| slower \|'
    has out '^\| up in a.json .*\| same \|'
    expect 0 exitlab compare a.json b.json --format csv
    has out '^down,-50,.*,faster,'
    expect 0 exitlab compare a.json b.json --format mail
    has out '^\+ up in b.json'
    expect 2 exitlab compare a.json b.json --format prometheus
    expect 2 exitlab compare a.json
}

test_compare_gate_never_passes_in_doubt() {
    made_up a.json 'r("p"; 1000)'
    made_up slow.json 'r("p"; 1100)'
    made_up few.json 'r("p"; 1000) | .runs |= .[:1]'
    made_up more.json 'r("p"; 1000), r("q"; 1000)'
    made_up skipped.json '{probe: "p", status: "skipped", reason: "needs luck"}'
    made_up none.json ''
    expect 0 exitlab compare a.json a.json --fail-above 5
    expect 4 exitlab compare a.json slow.json --fail-above 5
    expect 0 exitlab compare a.json slow.json --fail-above 15
    expect 125 exitlab compare a.json few.json --fail-above 5
    has out 'it needs 4 runs'
    expect 125 exitlab compare a.json more.json --fail-above 5
    expect 125 exitlab compare a.json skipped.json --fail-above 5
    has out 'needs luck'
    expect 125 exitlab compare none.json none.json --fail-above 5
    for limit in -1 nan 5x ''; do expect 2 exitlab compare a.json a.json --fail-above "$limit"; done
}

test_compare_matches_by_probe_then_by_what_varies() {
    made_up a.json 'r("p"; 100) + {config: {vcpus: 2}},
        r("q"; 100) + {config: {vcpus: 2, idle: 1}}, r("q"; 900) + {config: {vcpus: 2, idle: 2}}'
    made_up b.json 'r("p"; 100) + {config: {vcpus: 4}}, r("q"; 5) + {config: {vcpus: 4, idle: 3}},
        r("q"; 900) + {config: {vcpus: 4, idle: 2}}, r("q"; 100) + {config: {vcpus: 4, idle: 1}}'
    jq '.host.kernel = "6.12"' b.json | expect 0 exitlab compare a.json - --format json
    holds out '[.comparisons[].change_pct] == [0, 0, 0] and (.unmatched | length) == 1'
    holds out '[.differences[] | [.key, .before, .after]] == [["host.kernel", "6.1", "6.12"], ["config.vcpus", 2, 4]]'
}

test_compare_takes_one_tick_for_rounding() {
    made_up a.json 'r("p"; 0) | .runs[] = 80'
    made_up b.json 'r("p"; 0) | .runs[] = 120'
    jq '.host.counter_hz = 25e6' b.json | expect 125 exitlab compare a.json - --fail-above 5
    made_up zero.json 'r("p"; 0)'
    expect 0 exitlab compare zero.json b.json --format json
    holds out '.comparisons[0].change_pct == null'
}

test_sweep_refuses_before_it_opens_kvm() {
    refused() { expect 2 exitlab sweep exit.pio --device /nonexistent "${@:2}"; has err "$1"; }
    refused 'nothing to vary'
    refused KEY=VALUE --vary smp
    refused banana --vary smp=1 --vary smp=banana
    refused "did you mean 'delay'" --vary dellay=1
    refused 'one value at a time' --vary smp=1,2,4
    refused 'one value at a time' --vary delay=0,1us
    refused seed --vary smp=1 --seed x
    refused '10100 points.*10000' --vary=delay={1..101} --vary=samples={1..100}
}

test_sweep_measures_the_cross_product() {
    needs_kvm
    expect 0 exitlab sweep exit.pio --vary smp=1 --vary delay=0 --vary smp=2 --vary delay=1us \
        --runs 2 --samples 10 --seed 7 -o sweep.json
    holds sweep.json '[.results[] | [.label, .config.vcpus, .config.delay, (.runs | length)]] ==
        [["smp=1 delay=0", 1, 0, 2], ["smp=1 delay=1us", 1, 1000, 2],
         ["smp=2 delay=0", 2, 0, 2], ["smp=2 delay=1us", 2, 1000, 2]]'
    holds sweep.json '.seed == 7 and [.comparisons[].baseline] == [range(3) | "smp=1 delay=0"]'
    expect 0 exitlab show sweep.json --format markdown
    has out '^\| exit.pio smp=2 delay=1us .*inconclusive'
    has out 'it needs 5 runs a side'
}

test_sweep_keeps_finished_runs_when_interrupted() {
    needs_kvm
    interrupt_after_runs 5 sweep exit.pio --vary delay=0 --vary delay=1us --runs 100000 --samples 10 -o sweep.json
    holds sweep.json '[.results[].runs | length] | length == 2 and add >= 5 and max - min <= 1'
}

test_matrix_measures_every_pair() {
    needs_kvm
    expect 0 exitlab matrix ipi.halted --smp 2x1x2 --runs 1 --samples 5 -o pairs.json
    holds pairs.json '[.results[].config | [.sender, .target]] == [range(4) as $s | range(4) | select(. != $s) | [$s, .]]'
    jq '.results[] |= (.p50 = 100 * (.pair.sender + 1) + .pair.target | .config.host_relation = "same-socket"
        | del(.config.host_shares))' \
        pairs.json | expect 0 exitlab show -
    has out '^ +0 +101 +102 +103 *$'
    has out '^ +3 +400# +401# +402# *$'
    has out 'smt-sibling +same-socket +4 +101 +252 +402'
    has out 'other-socket +same-socket +8 '
    expect 2 exitlab matrix exit.pio
    expect 2 exitlab matrix --smp 1
    expect 2 exitlab matrix --smp 101
}

# Any host of two CPUs has one of the three relations, and explains the lack of the others.
test_pin_mirror_matches_the_host_or_says_why_not() {
    needs_kvm
    (($(nproc) > 1)) || skip "one CPU"
    expect 0 exitlab sweep ipi.halted --pin mirror --vary=smp={1x1x2,1x2x1,2x1x1} --runs 1 --samples 5 \
        --format json
    holds out 'any(.results[]; .status == "ok") and all(.results[];
        if .status == "ok" then .config.host_relation == .config.guest_relation
        else .reason | test("--pin mirror: ") end)'
}
