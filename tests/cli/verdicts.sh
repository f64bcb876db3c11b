# shellcheck shell=bash
# shellcheck disable=SC2016 # jq has variables of its own
# Proof, metrics and boots in comparisons; kvm-unit-tests' output; the recipes. made_up() is in
# experiments.sh.

# boots PREFIX MEDIAN...: a file for each.
boots() {
    local prefix=$1 count=0 median
    shift
    for median; do made_up "$prefix$((count += 1)).json" "r(\"p\"; $median)"; done
}

test_verdicts_gate_never_passes_another_path() {
    local claim='evidence: [{source: "exits", verdict: "confirmed"}]'
    made_up a.json "r(\"p\"; 1000) + {$claim, metrics: {exits_per_op: 1}}"
    jq '.results[0] |= (.runs[] *= 0.69 | .evidence[0].verdict = "contradicted")' a.json >disproven.json
    jq '.results[0].proof = "unproven"' a.json >unproven.json
    jq '.results[0].metrics.exits_per_op = 2' a.json >doubled.json
    expect 0 exitlab compare a.json a.json --fail-above 5
    has out 'One file a side cannot show'
    expect 125 exitlab compare a.json disproven.json --fail-above 5
    has out ' 1.00 -> 1.00  ok -> NO '
    has err 'proof changed'
    expect 125 exitlab compare disproven.json a.json --fail-above 50
    expect 125 exitlab compare disproven.json disproven.json --fail-above 5
    expect 125 exitlab compare a.json unproven.json --fail-above 5
    expect 125 exitlab compare a.json doubled.json --fail-above 5
    has err 'more exits'
    expect 4 exitlab compare a.json doubled.json --fail-above 5 --metric exits
    expect 0 exitlab compare a.json a.json --fail-above 5 --metric exits
    expect 125 exitlab compare --before a.json a.json disproven.json a.json a.json --after disproven.json \
        --fail-above 50
}

test_verdicts_proof_is_in_every_format() {
    made_up a.json 'r("yes"; 1) + {evidence: [{verdict: "confirmed"}]}, r("silent"; 1),
        r("other"; 1) + {evidence: [{verdict: "unavailable"}, {verdict: "contradicted"}]}'
    expect 0 exitlab show a.json --format json
    holds out '[.results[].proof] == ["ok", "unproven", "no"]'
    expect 0 exitlab show a.json --format prometheus
    has out '^exitlab_probe_proven\{probe="yes"\} 1$'
    has out '^exitlab_probe_proven\{probe="other"\} 0$'
    has out '^exitlab_probe_proven\{probe="silent"\} 0$'
    expect 0 exitlab show a.json --format ministat
    has err 'other: proof NO'
    lacks err yes
    expect 0 exitlab compare a.json a.json --format ministat
    has err 'other: proof NO'
}

test_verdicts_each_metric_reads_its_own_figures() {
    local metric
    made_up a.json 'r("p"; 1000) | .run_figures = {p99: .runs, mean: .runs, cpu: .runs, exits: [.runs[] | 30]}
        | . + {p99: 1000, mean: 1000}'
    for metric in p99 mean cpu; do
        jq ".results[0].run_figures.${metric}[] *= 1.2" a.json >b.json
        expect 0 exitlab compare a.json b.json --metric "$metric" --format json
        holds out '.comparisons[0] | .verdict == "slower" and .change_pct == 20'
        expect 0 exitlab compare a.json b.json --fail-above 5
    done
    # One more exit counts among thirty and among none; a stray interrupt does not.
    exits() {
        jq ".results[0].run_figures.exits[] = $1" a.json >before.json
        jq ".results[0].run_figures.exits[] = $2" a.json >after.json
        expect 0 exitlab compare before.json after.json --metric exits --format json
        holds out ".comparisons[0] | .verdict == \"$3\" and (.change_pct | round) == $4"
    }
    exits 30 31 slower 3
    exits 0 1 slower 100
    exits 0.001 0.003 same 0
    exits 1 0 faster -100

    made_up old.json 'r("p"; 1000) + {p99: 1500}'
    expect 125 exitlab compare a.json old.json --metric p99 --fail-above 5 --format json
    holds out '.comparisons[0] | (.change_pct | round) == 49 and .doubt == "noise"'
    expect 125 exitlab compare a.json old.json --metric cpu --fail-above 5
    has out 'no figure for cpu'
    lacks out 'more runs'
    expect 2 exitlab compare a.json a.json --metric p90
}

test_verdicts_boots_are_the_unit_of_evidence() {
    boots a 1000 1080 950 1040 930
    boots b 1070 960 1010 1090 990
    boots calm 1000 1010 990 1005 995
    boots slow 1100 1110 1090 1105 1095
    expect 4 exitlab compare a1.json b1.json --fail-above 5
    expect 125 exitlab compare --before a?.json --after b1.json --fail-above 5
    expect 125 exitlab compare --fail-above 5 --after b?.json --format json --before a?.json
    holds out '.design == "boots" and (.comparisons[0] | .verdict == "inconclusive" and .boots_after == 5
        and (.noise_pct | round) == 6 and .boots_needed > 15 and (.change_pct * 10 | round) == 24)'
    has err 'take [0-9]+ boots a side'
    expect 4 exitlab compare --before calm?.json --after slow?.json --fail-above 5
    has out '^p .* \+10\.0% .* 0\.8% +10 .* slower'
    lacks err 'one file a side'
    expect 4 exitlab compare --before calm?.json --after slow1.json --fail-above 5
    expect 0 exitlab compare --before calm?.json --after b3.json --fail-above 5
    expect 125 exitlab compare --before calm[1-4].json --after slow1.json --fail-above 5
    expect 4 exitlab compare --before calm1.json --after slow1.json --fail-above 5

    made_up skipped.json '{probe: "p", status: "skipped", reason: "needs luck"}'
    expect 125 exitlab compare --before calm?.json --after b3.json skipped.json --fail-above 5
    expect 0 exitlab compare --before calm?.json --after calm1.json
    has out 'calm1.json is a copy of calm1.json'
    expect 2 exitlab compare --before a?.json
    expect 2 exitlab compare --before --after a?.json
    expect 2 exitlab compare a1.json --before a2.json --after b1.json
    expect 2 exitlab compare --before a1.json --format json a2.json --after b1.json
    cp a2.json kept
    expect 2 exitlab compare --before a?.json --after b?.json -o ./a2.json
    cmp a2.json kept
}

test_verdicts_coarse_counter_gets_advice_that_helps() {
    made_up made.json 'r("p"; 0) | .runs[] = 760 | .run_figures.mean = .runs'
    jq '.host.counter_hz = 25e6' made.json >a.json
    expect 125 exitlab compare a.json a.json --fail-above 5
    has err 'steps of 5.3%.*--metric mean'
    lacks out 'more (--)?runs'
    expect 0 exitlab compare a.json a.json --fail-above 5 --metric mean
}

test_verdicts_import_vmexit() {
    local sample=$ROOT/tests/fuzz/seeds/import/vmexit
    made_up made.json 'r("exit.cpuid"; 1000), r("exit.hypercall"; 1000), r("ipi.halted"; 1000),
        r("ipi.self-masked"; 1000), r("ipi.self-masked"; 1000) + {config: {alias: "self_ipi_sti_hlt", halt: "on"}}'
    jq '.host.counter_hz = 2e9' made.json >ours.json
    expect 0 exitlab compare "$sample" ours.json --format json
    holds out '[.comparisons[] | [.title, .before]] == [["exit.cpuid", 1000], ["exit.hypercall", 900],
        ["ipi.self-masked", 2500], ["self_ipi_sti_hlt", 3500], ["ipi.halted", 4500]]'
    holds out '[.comparisons[] | has("note")] == [false, true, false, false, true] and .differences == []'
    holds out '[.unmatched[].title] == ["inl_from_kernel", "tscdeadline", "some_newer_test"]'
    jq .comparisons out >wanted

    sed 's/^/> > /; s/$/\r/' "$sample" >mailed
    sed 's/ /\xc2\xa0/g; s/^/[  12.5] \x1b[32m/; s/$/\x1b[0m/' "$sample" | iconv -t UTF-16 -f UTF-8 >logged
    sed 's/^vmcall/\x00&/' "$sample" | tr '\n' '\r' >serial
    for file in mailed logged serial; do
        exitlab compare "$file" ours.json --format json | jq .comparisons | cmp - wanted
    done

    cat "$sample"{,,,,,} >six
    sed 's/^cpuid 2000/cpuid 3000/' six >slower
    expect 4 exitlab compare six slower --fail-above 5
    has out '^cpuid +2000 cycles +3000 cycles +\+50\.0% .* slower'
    expect 0 exitlab compare six slower --format mail
    has out 'mean, in cycles'
    expect 2 exitlab compare "$sample" made.json
    has err "TSC's rate"
    for row in 'cpuid 1,932' 'cpuid 1932 1800' 'cpuid 1.932' 'cpuid -5' 'hvc 306 290'; do
        printf 'vmcall 5\n%s\n' "$row" | expect 2 exitlab compare - ours.json
        has err 'line 2'
    done
    head -c 1100000 /dev/zero | tr '\0' '\n' | cat "$sample" - >long
    expect 2 exitlab compare long ours.json
    has err '1 MiB'
}

test_verdicts_import_micro_bench() {
    made_up ours.json 'r("exit.hypercall"; 300) + {config: {alias: "hyp_call"}}, r("exit.mmio-read"; 1000),
        r("ipi.running"; 1000)'
    expect 0 exitlab compare "$ROOT/tests/fuzz/seeds/import/micro-bench" ours.json --format json
    holds out '[.comparisons[] | [.probe, .before]] ==
        [["exit.hypercall", 306], ["exit.mmio-read", 1683], ["ipi.running", 3000]]'
    holds out '[.unmatched[].title] == ["eoi", "ipi_hw"]'
}

test_verdicts_sweep_decides() {
    needs_kvm
    expect 0 exitlab sweep exit.mmio --vary=delay={0,2ms} --decide 10 --runs 2 -o sweep.json
    holds sweep.json '.design == "rounds" and .criteria.min_effect_pct == 10 and
        (.comparisons[0] | .verdict == "slower" and .runs_before == .runs_after and .runs_after >= 9)'
    holds sweep.json '.results[0].config.time_ns == 3e6'
    expect 0 exitlab sweep exit.mmio --vary=delay={0,0} --decide 2 --budget 1ns --runs 2 --samples 4
    has out 'raise --budget'
    for options in '--budget 5' '--decide 0' '--decide 2 --min-effect 3' '--decide 2 --budget x' '--against smp'; do
        # shellcheck disable=SC2086 # several words
        expect 2 exitlab sweep exit.mmio --vary=delay={0,1us} --device /nonexistent $options
    done
}

test_verdicts_sweep_against_a_key() {
    needs_kvm
    expect 0 exitlab sweep exit.mmio --vary=delay={0,1us,2us} --vary=smp={1,2} --against delay --runs 1 \
        --samples 4 -o sweep.json
    holds sweep.json '[.comparisons[] | [.baseline, .label]] == [("1", "2") as $smp
        | ("1us", "2us") | ["delay=0 smp=\($smp)", "delay=\(.) smp=\($smp)"]]'
    jq 'del(.comparisons[0]) | .comparisons[] |= (.before = 500 | .change_pct = .column_after)' sweep.json |
        expect 0 exitlab show -
    has out '^each row against its first +delay=0 +delay=1us +delay=2us$'
    has out '^exit.mmio smp=1 +500 ns +- +\+2\.0% inconclusive$'
    has out '^exit.mmio smp=2 +500 ns +\+1\.0% inconclusive +\+2\.0% inconclusive$'
}

# A "kernel" is a file with the bytes of an operation, and is judged by its exits.
test_verdicts_recipes_find_the_commit_and_blame_no_other() {
    needs_kvm
    [[ $(uname -m) == x86_64 ]] || skip "the operations are x86 code"
    local kernel measure=(insn --runs 2 --samples 200)
    mkdir bin
    ln -s "$EXITLAB" bin/exitlab
    export PATH=$PWD/bin:$PATH METRIC=exits GIT_CONFIG_GLOBAL=/dev/null
    printf '#!/bin/sh\nexec "$@" %s\n' '--set bytes=e6e0' >old
    printf '#!/bin/sh\nexec "$@" %s\n' '--set bytes=e6e0e6e0' >new
    printf '#!/bin/sh\nexec "$@" %s\n' '$(cat kernel)' >current
    chmod +x old new current
    expect 0 "$ROOT/docs/examples/ab.sh" ./old ./new "${measure[@]}"
    has out '^insn .* slower'

    git init -q --template= history
    cd history || return
    for kernel in e6e0 e6e0 e6e0 'e6e0 --device /nonexistent' e6e0 e6e0e6e0 e6e0e6e0 e6e0e6e0; do
        echo "--set bytes=$kernel" >kernel
        git add kernel
        git -c user.name=test -c user.email=test@example.org commit -q --allow-empty -m "$kernel"
    done
    git tag guilty HEAD~2
    git bisect start HEAD HEAD~7
    expect 255 "$ROOT/docs/examples/bisect.sh" ../current ../before isnn
    expect 255 "$ROOT/docs/examples/bisect.sh" ../old ../befor "${measure[@]}"
    expect 255 "$ROOT/docs/examples/bisect.sh" ../curent ../before "${measure[@]}"
    expect 125 "$ROOT/docs/examples/bisect.sh" ../new ../before "${measure[@]}" --device /nonexistent
    LIMIT=20 expect 0 git bisect run "$ROOT/docs/examples/bisect.sh" ../current ../before "${measure[@]}"
    git bisect log >steps
    has steps "first bad commit: .$(git rev-parse guilty)"
}

test_verdicts_newer_fields_keep_old_files_comparable() {
    made_up old.json '(1, 2) as $idle | r("p"; 1000) + {config: {idle: $idle}}'
    jq '.results[].config |= . + {host_shares: "\(.idle)", "guest-state": "linux"}' old.json >new.json
    expect 0 exitlab compare old.json new.json --fail-above 5 --format json
    holds out '[.differences[].key] | unique == ["config.guest-state", "config.host_shares"]'
    expect 0 exitlab show new.json --format prometheus
    has out 'guest_state="linux"'
}

test_verdicts_and_warnings_are_the_same_in_every_format() {
    local format
    made_up a.json 'r("p"; 1000) + {warnings: ["it wobbled"], max: 10, ticks: {max: 30}, run_figures: {exits: [1]}}'
    jq '.results[0].runs |= [.[:3][] * 2]' a.json >b.json
    for format in table markdown mail csv json ministat; do
        expect 0 exitlab compare a.json b.json --format "$format"
        cat out err >all
        has all 'it wobbled'
        has all 'One file a side'
        lacks all confidence
        [[ $format == ministat ]] || has out slower
    done
    expect 0 exitlab compare a.json b.json --format ministat --metric exits
    has out '^# column 1, exits'
    expect 0 exitlab compare a.json b.json --format mail --ticks
    has out '^x +10 +3000 '
    expect 0 exitlab show a.json --format mail --ticks
    has out 'in ticks'
    expect 0 exitlab show a.json -o page.html
    has page.html '<li>p: it wobbled'
}

test_verdicts_import_takes_rows_from_logs_and_mails() {
    printf '%s\n' '2026-05-01T12:00:01.1234567Z cpuid 1200' 'job-7 | #12 3.4 vmcall 1100' >stamped
    printf '%s\n' 'cpuid 1210' '> cpuid 1210' '> > cpuid 1210' 'vmcall 1100' >thread
    expect 0 exitlab compare thread stamped --format json
    holds out '[.comparisons[] | [.before, .after, .runs_before]] == [[1210, 1200, 1], [1100, 1100, 1]]'
    printf '%s\n' '> hvc      87727475.0' '> 1338.0' >wrapped
    echo 'hvc 758' >column
    expect 0 exitlab compare wrapped column --format json
    holds out '.comparisons[0] | .before == 1338 and .after == 758'
    printf '%s\n' 'Before:' 'cpuid 1210' 'After:' 'cpuid 900' >both
    expect 2 exitlab compare both stamped
    has err 'before and one of after'
    echo ' VM-EXIT   Samples  Samples%   Time%' >listing
    expect 2 exitlab show listing
    has err 'perf kvm stat.*exitlab watch'
}

test_verdicts_unreadable_files_name_the_cause() {
    made_up a.json 'range(40000) | r("p"; .)'
    gzip -k a.json
    printf '\xfd7zXZ\0\0' >a.xz
    expect 2 exitlab compare a.json.gz a.json
    has err "'gzip -d'"
    expect 2 exitlab show a.xz
    has err "'xz -d'"
    (ulimit -v 50000; exitlab --version) >/dev/null 2>&1 || skip "this build needs more address space"
    expect 1 bash -c 'ulimit -v 50000; exec "$EXITLAB" show a.json'
    has err 'out of memory'
}
