# shellcheck shell=bash disable=SC2016 # jq has variables of its own
# What a reader sees on a terminal. tests/cli/frozen.sh holds what a pipe gets.

# on_terminal ARGUMENT...: exitlab's output on a pseudo-terminal without colour, in ./out.
on_terminal() {
    NO_COLOR=1 script -qec "$(printf '%q ' "$EXITLAB" "$@")" /dev/null | tr -d '\r' >out
}

terminal_saved() { gzip -dc "$ROOT/tests/frozen/saved/$1.json.gz" >"$1.json"; }

# terminal_file FILTER: three results, two of which have a warning that differs only in a number.
terminal_file() {
    jq -n 'def r($probe; $ns): {probe: $probe, status: "ok", min: $ns, p50: $ns, p99: (16 * $ns),
            histogram: {values: [$ns, 16 * $ns, 1000 * $ns], counts: [80, 19, 1]},
            config: {mode: "kernel"}, series: {slept: {p50: 7}}};
        {format: "exitlab/1", host: {cpu: "Model 9"}, results: [
            r("tlb.page"; 476029) + {warnings: ["off by 3 steps"]}, r("exit.pio"; 20),
            r("tlbi.send"; 999.7) + {warnings: ["off by 12 steps"]},
            {probe: "ipi.pv", status: "skipped", reason: "no hypercall"}]}' | jq "$1" >in.json
}

test_terminal_groups_results_with_units_and_plots() {
    terminal_file .
    on_terminal show in.json
    [[ $(grep -oE '^(Exits|IPIs|TLB|Model|  [a-z]+\.[a-z]+)' out | xargs) == \
        'Exits exit.pio IPIs ipi.pv TLB tlb.page tlbi.send Model' ]] || fail "$(cat out)"
    has out 'tlb.page +kernel +476 µs +476 µs +█ {14}▂ +7.62 ms'
    has out 'exit.pio +kernel +20.0 ns'
    has out 'tlbi.send +kernel +1.00 µs .* !$'
    has out '^! ipi.pv: skipped: no hypercall'
    has out '^! tlb.page: off by 3 steps$'
    has out '^! tlbi.send: off by 12 steps$'
    lacks out 'slept'
    on_terminal show in.json -v
    has out 'slept .* 7.00 ns'
    has out 'off by 12'
}

test_terminal_leaves_other_formats_as_they_are() {
    local format
    terminal_saved run
    for format in json csv markdown mail ministat prometheus; do
        NO_COLOR=1 script -qec "${EXITLAB@Q} show run.json --format $format 2>err" /dev/null | tr -d '\r' >out
        exitlab show run.json --format "$format" | cmp - out
    done
}

test_terminal_stays_within_100_columns() {
    local name detail
    for name in run sweep matrix breakdown vms failed topology pv-flush ple tlbi fleet; do
        terminal_saved "$name"
        for detail in --ticks -v; do
            on_terminal show "$name.json" "$detail"
            LC_ALL=C.UTF-8 lacks out '.{101}'
        done
    done
    terminal_file '.results[0].label = "x" * 300'
    on_terminal show in.json
    LC_ALL=C.UTF-8 lacks out '.{101}'
    has out '476 µs'
}

test_terminal_puts_a_study_s_conclusion_first() {
    terminal_file '.study = {title: "Why?", differences: ["a caveat"], conclusion: [
        "A sentence stays as it is: 1140666 ns."],
        tables: [{title: "other", columns: ["a"], rows: [["b"]]},
                 {title: "lead", columns: ["row", "p50 ns", "time"], chart: {kind: "bars", values: ["p50 ns"]},
                  rows: [["one", 1500, "-"], ["two", 3000, "2.3× slower"]]}]}'
    on_terminal show in.json
    diff - <(head -n 7 out) <<'END'
Why?
- A sentence stays as it is: 1140666 ns.

lead
  row      p50  time
  one  1.50 µs  -            ██████
  two  3.00 µs  2.3× slower  ████████████
END
    has out '^-v adds 1 more table'
    lacks out '^other|a caveat'
    on_terminal show in.json -v
    has out '^other'
    has out 'a caveat'
    jq '.study.name = "overhead"' in.json | expect 0 exitlab show -
    has out '^Limits$'
}

test_terminal_gets_no_control_code_from_a_file() {
    local format
    terminal_file '"\u001b[2J\u009b2J" as $code | .host.cpu = $code | .results[0] |= (.["label"] = $code
        | .warnings = [$code] | .config[$code] = $code | .counters[$code] = 1 | .operations = 1)'
    for format in table json csv markdown mail ministat prometheus; do
        on_terminal show in.json --format "$format"
        LC_ALL=C lacks out $'\033|\xc2\x9b'
    done
}

test_terminal_matrix_marks_only_what_exceeds_the_noise() {
    terminal_file '.results = [[0, 1, 1000], [1, 0, 1300], [0, 2, 1400], [2, 0, 3000] | .[2] as $ns
        | {probe: "p", status: "ok", p50: $ns, pair: {sender: .[0], target: .[1]},
           runs: [range(8) | $ns * (0.8 + 0.4 * . / 7)]}]'
    expect 0 exitlab show in.json
    has out '^ +0 +1000 +1400 $'
    has out '^ +1 +1300 +$'
    has out '^ +2 +3000#'
    has out '^Pairs within the noise between runs, \+50%, are not marked'
    jq '.results[].runs |= .[:1]' in.json | expect 0 exitlab show -
    has out '^With one run a pair, differences may be noise'
}

test_terminal_quotes_a_program_s_output_unchanged() {
    terminal_file '.results[0] += {output: "took 123456 ns\n+500%\n", metrics: {exit_status: 3}}'
    on_terminal show in.json
    has out '^    exit status 3; output:$'
    has out '^    > took 123456 ns$'
    has out '^    > \+500%$'
}

test_terminal_gets_each_warning_once_beside_a_file() {
    needs_kvm
    on_terminal run exit.mmio control.empty --samples 5 --time 1 --runs 1 -o saved.json
    [[ $(grep -c 'time is not used' out) == 1 ]] || fail "$(cat out)"
    holds saved.json 'all(.results[]; any(.warnings[]; test("time is not used")))'
}

test_terminal_names_a_path_that_the_proof_does_not_tell() {
    terminal_file '.results[0] += {path: "virtualised, no exit", guest: {interrupts: 1}} | .results[1].path = "1 exit"'
    on_terminal show in.json
    has out '^    path: virtualised, no exit$'
    lacks out '1 exit'
    on_terminal show in.json -v
    has out '^    path: 1 exit$'
}

test_terminal_puts_the_verdicts_first() {
    made_up a.json 'r("up"; 1000), r("flat"; 1000), (range(9) | r("gone\(.)"; 1))'
    made_up b.json 'r("up"; 2300), r("flat"; 1000)'
    on_terminal compare a.json b.json
    [[ $(head -n 1 out) == 'Against the first: 1 slower: up (2.3×). 1 same.' ]] || fail "$(cat out)"
    has out '^! gone0 and 8 more: not compared in a.json: nothing matches it in b.json$'
    on_terminal compare a.json b.json -v
    has out 'gone7, gone8: not compared in a.json'
    jq '.results[].runs |= .[:1]' a.json >once.json
    on_terminal compare once.json once.json
    has out '^! up and 10 more: it needs [0-9]+ runs a side$'
    lacks out 'inconclusive: needs'
    terminal_saved sweep
    on_terminal show sweep.json
    [[ $(grep -oE '^Against the first|verdict$|proof$' out | xargs) == 'Against the first verdict proof' ]] ||
        fail "$(cat out)"
}

test_terminal_groups_verdicts_by_subject() {
    made_up a.json 'r("tlb.page"; 1000), r("exit.pio"; 1000), r("tlbi.send"; 1000)'
    on_terminal compare a.json a.json
    [[ $(grep -oE '^(Exits|TLB|(exit|tlbi?)\.[a-z]+)' out | xargs) == 'Exits exit.pio TLB tlb.page tlbi.send' ]] ||
        fail "$(cat out)"
    expect 0 exitlab compare a.json a.json
    lacks out '^(Exits|TLB)'
    terminal_saved run
    terminal_saved again
    on_terminal compare run.json again.json
    has out '95% interval' # it only just fits
}

test_terminal_gives_a_study_s_notes_once_and_its_times_a_unit() {
    terminal_file '.study = {title: "Why?", 
        tables: [{title: "t", columns: ["row", "p99", "guest ns", "mean"], rows: [["one", 1234567, null, 1500]],
                  chart: {kind: "bars", values: ["mean"], unit: "ns"}}]}
        | .results[1].warnings = ["it halted (exits: 4 in 2 operations)"]'
    on_terminal show in.json
    has out '^  one  1.23 ms  1.50 µs'
    has out '^! ipi.pv: skipped: no hypercall$'
    has out '^! exit.pio: it halted'
}
