# shellcheck shell=bash disable=SC2016 # jq has variables of its own
# exitlab report. The files are made up, so that each figure on the page is known in advance.

# report_file [FILTER]: a file with one of everything, changed by a jq filter.
report_file() {
    jq -n 'def point($name; $ns): {probe: "hlt.wake", "label": $name, status: "ok", figure: "one_way",
            samples: 100, min: $ns, p50: $ns, p99: (10 * $ns), max: (100 * $ns),
            runs: [range(8) + $ns], warnings: ["a warning"],
            histogram: {values: [$ns, 10 * $ns, 100 * $ns], counts: [90, 9, 1]},
            config: {vcpus: 8, sockets: 2, cores: 2, threads: 2, mode: "kernel", host_cpus: [5, null]},
            vcpus: [{index: 0, role: "sender"}, {index: 4, role: "target"}],
            series: {slept: {p50: $ns}}, counters: {halt_exits: 100},
            evidence: [{source: "kvm.halt_exits", per_op: 1, min: 0.9, verdict: "confirmed"}],
            timeline: {overhead: {untraced_p50: $ns}}, tails: {slowest: [{ns: 9, longest_part: "entry"}]},
            exit_reasons: [{reason: "HLT", count: 100, per_op: 1}],
            breakdown: {ns: 400, unseen: ["kick"], parts: [{name: "entry", meaning: "m", ns: 100},
                {name: "remainder", ns: 300}]}};
        def pair($from; $to; $ns): {probe: "ipi.running", "label": "\($from) to \($to)", status: "ok",
            p50: $ns, pair: {sender: $from, target: $to}, config: {guest_relation: "smt-sibling"}};
        {format: "exitlab/1", command: ["sweep"], host: {cpu: "Model 9", nested: true, smt: "on"},
         results: [point("first"; 1000), point("second"; 2000), pair(0; 1; 700), pair(1; 0; 900),
            {probe: "ipi.pv", status: "skipped", reason: "needs a hypercall"},
            {probe: "tlb.page", status: "failed", reason: "a stale translation"}]}' | jq "${1:-.}"
}

readonly REPORT_STUDY='.study = {title: "A study", conclusion: ["So it is."], differences: ["d"],
    notes: ["n"], tables: [{title: "t", columns: ["shape", "ns", "gap"], rows: [["flat", 12.5, null]],
        chart: {kind: "bars", values: ["ns"], unit: "u"}}]}'

# report_of FILTER: the page of that file, in ./out.
report_of() {
    report_file "$1" >in.json
    expect 0 exitlab report in.json
    lacks out "[ '>MVHh-](nan|inf)[ '<MVHhz%]"
}

test_report_draws_every_part() {
    report_of .
    local part
    for part in histogram tail breakdown 'the median of each run'; do
        has out "<svg role='img' aria-label='$part'"
    done
    has out "<li>This host is itself a VM"
    has out '<dt>smt</dt><dd>on</dd>'
    has out '<li>a warning</li>'
    has out 'ipi.pv.*skipped.*needs a hypercall'
    has out 'tlb.page.*failed.*a stale translation'
    has out 'kvm.halt_exits.*at least 0.9.*confirmed'
    has out "title='ipi.running 0 to 1: 700 ns, proof none' style='background:hsl.52,"
    has out '1 to 0: 900 ns'
    has out "aria-label='topology'.*socket 1</p><div class='core'><p>core 0</p><div class='vcpu target'>4<"
    has out "x='0.0' width='260.0'.*x='260.0' width='780.0'" # a quarter and three quarters
    lacks out '<script|https?:|src=|url\('
    report_of "$REPORT_STUDY"
    has out 'So it is'
    has out ">flat</td><td class='n'>12.50</td><td>-<"
}

# All, a tenth and a hundredth of the samples took at least 1, 10 and 100 us: the steps of the
# curve must meet the grid lines of just those values.
test_report_puts_the_tail_on_its_axes() {
    report_of '.results |= .[:1]'
    grep -o "aria-label='tail'.*" out >plot
    across() { sed -E "s/.* x='([0-9.]+)' y='[0-9.]+'>$1<.*/\1/" plot; }
    down() { sed -E "s/.* y='([0-9.]+)'>$1<.*/\1/" plot | awk '{ printf "%.1f", $1 - 4 }'; }
    has plot "d='M$(across '100 µs') [0-9.]+V$(down 1%)H$(across '10 µs')V$(down 10%)H$(across '1 µs')V$(down 100%)'"
}

# report_chart CHART: the page of a study whose one table has that chart.
report_chart() {
    report_of "$REPORT_STUDY"' | .study.tables[0] |= (.chart = '"$1"'
        | .columns = ["row", "load", "a ns", "b ns", "least", "most"]
        | .rows = [["one", 1, 1000, 3000, 500, 2000], ["two", 2, 2000, 6000, null, null], ["gap", 3, null, -1]])'
}

# report_length CLASS N: how long the Nth stroke of that class is, in pixels.
report_length() {
    grep -oE "class='$1' d='M[0-9.]+ [0-9.]+H[0-9.]+" out | sed -n "$2p" |
        awk -F"[M H]" '{ printf "%.0f", $NF - $(NF - 2) }'
}

# report_twice LONG SHORT: the first length is twice the second, give or take rounding.
report_twice() { (($2 > 20 && $1 >= 2 * $2 - 2 && $1 <= 2 * $2 + 2)) || fail "$1 is not twice $2"; }

test_report_leads_with_the_question_the_conclusion_and_a_chart() {
    report_chart '{kind: "bars", values: ["a ns"], low: ["least"], high: ["most"], unit: "ns"}'
    tr -d '\n' <out >page
    has page "<title>A study</title>.*<h1>A study</h1>.*So it is.*class='chart'.*<details>.*aria-label='histogram'"
    lacks page '<details[^>]* open|>least<'
    has out '>two</td><td[^>]*>2.00 µs<'
    has out '</span>a&ensp; Intervals: least to most'
    report_twice "$(report_length 'bar c0' 2)" "$(report_length 'bar c0' 1)"
    report_twice "$((4 * $(report_length interval 1) / 3))" "$(report_length 'bar c0' 1)"
    [[ $(grep -o "class='bar " out | wc -l) == 2 ]] || fail "a missing figure got a bar"
}

test_report_draws_each_kind_of_chart() {
    report_chart '{kind: "stacked", values: ["a ns", "b ns"], unit: "ns"}'
    has out '>two</td><td[^>]*>8.00 µs<'
    has out '>gap</td><td[^>]*>-<'
    report_twice "$(report_length 'bar c1' 2)" "$(report_length 'bar c1' 1)"
    report_chart '{kind: "lines", x: "load", values: ["a ns", "b ns"], unit: "ns", log: true}'
    [[ $(grep -o "class='curve' d" out | wc -l) == 2 ]] || fail "a line runs to a missing figure"
    has out '<title>two: 6.00 µs</title>'
    report_chart '{kind: "points", x: "load", values: ["a ns"]}'
    lacks out "class='curve' d"
    has out '<title>two: 2k</title>'
    local chart
    for chart in 7 '{}' '{values: ["absent", 3]}' '{kind: "lines", x: 1, group: "row", values: ["row"]}'; do
        report_chart "$chart"
        lacks out "class='(bar |curve' )"
    done
}

test_report_draws_a_sweep_over_the_setting_with_most_values() {
    report_of '.results = [.results[0] | (1, 2) as $a | (10, 20, 30) as $b | .["label"] = "a=\($a) b=\($b)" | .p50 = $a * $b]'
    has out '<h1>How does the cost of hlt.wake change'
    has out 'from <b>10.0 ns</b> \(hlt.wake a=1 b=10\) to <b>60.0 ns</b>'
    has out ">b</text>.*>10</text>.*>20</text>.*>30</text>.*</span>a=1 .*</span>a=2 "
    [[ $(grep -o "class='curve' d" out | wc -l) == 4 ]] || fail "not two lines of three points"
}

test_report_compares_files_as_compare_does() {
    report_file >before.json
    report_file '.results[0].runs[] *= 1.5 | .host.smt = "off"' >after.json
    expect 0 exitlab report before.json after.json -o page.html
    has page.html "hlt.wake first.*>\+50.0%<.*class='band slower'"
    has page.html "hlt.wake second.*class='band same'"
    has page.html '<h1>What changed from before.json to after.json'
    has page.html '1 slower: hlt.wake first \(\+50.0%\)'
    has page.html 'smt: on, but off in after.json'
}

test_report_draws_no_false_figure() {
    report_of '{format, results: [{probe: "p", status: "ok", runs: [5]}]}'
    has out 'not drawn: the file has no histogram'
    lacks out "<circle|>0(.0| ns)?<|aria-label='topology'"
    report_of '.results = []'
    has out 'no results'
    report_of '.comparisons = [{probe: "p", verdict: "same"}]'
    lacks out "[+]inf|class='band same'"
    local flaw
    for flaw in '.counts = [90, 10]' '.values |= reverse' '.counts[0] = 5' '.counts[] = 1e308' '.values[] = 0'; do
        report_of ".results |= .[:1] | .results[0].histogram |= ($flaw)"
        has out 'distribution is not drawn'
        lacks out "aria-label='tail'"
    done
    report_of '.results |= .[:1] | .results[0] |= (.breakdown.ns = 900 | .config.vcpus = 7)'
    lacks out "aria-label='(breakdown|topology)'"
    report_of '.results[0] |= (.histogram.counts[] *= 1e30 | .samples *= 1e30 | .histogram.values[2] = 1e308
        | .max = 1e308 | .min = 0 | .runs[0] = 0 | .config = {sockets: 64, cores: 32, threads: 2})
        | .results[2].p50 = 0'
    lacks out 'distribution is not drawn'
    has out 'first 256 of 4096 vCPUs'
    report_of '.results[0] |= (.runs[0] = 1e308 | .warnings = ["9" * 400 + " ns"])'
}

test_report_refuses_wrong_types() {
    local field
    for field in '.study.tables[0].rows[0][1]' '.study.conclusion[0]' '.results[0].breakdown.parts[0].ns' \
        '.results[0].exit_reasons[0].count' '.results[0].tails.slowest[0].ns' \
        '.results[0].timeline.overhead.untraced_p50'; do
        report_file "$REPORT_STUDY | $field = true" >bad.json
        expect 2 exitlab report bad.json -o page.html
        grep -qF "$field must be" err || fail "$field: $(cat err)"
    done
    [[ ! -e page.html ]] || fail "a page was written"
}

test_report_gives_other_formats_as_show_does() {
    report_file >in.json
    local format
    for format in table json csv markdown mail ministat prometheus; do
        expect 0 exitlab report in.json --format "$format"
        exitlab show in.json --format "$format" | cmp - out
    done
    exitlab report in.json -o in.csv
    exitlab show in.json --format csv | cmp - in.csv
    expect 2 exitlab report in.json in.json --format csv
    expect 2 exitlab report
}

# report_in_browser PAGE: the document as Chromium built it, in ./out.
report_in_browser() {
    local browser=${CHROMIUM:-chromium} as_root=()
    if ! command -v "$browser" >/dev/null; then
        [[ ${CI:-} != true ]] || fail "CI needs $browser"
        skip "no $browser; install it, or set CHROMIUM"
    fi
    ((EUID != 0)) || as_root=(--no-sandbox)
    expect 0 timeout 180 "$browser" "${as_root[@]}" --headless --disable-gpu --disable-quic --no-first-run \
        --disable-background-networking --disable-component-update --disable-sync \
        --user-data-dir="$PWD/profile" --enable-logging=stderr --dump-dom "file://$PWD/$1"
    lacks err ':CONSOLE' # where a malformed drawing or a refused load is reported
}

test_report_keeps_text_as_text_in_a_browser() {
    local marked='walk(if type == "string" and (IN("exitlab/1", "ok", "skipped", "failed") | not)
        then "\(.)\"\u0027></svg></title><em id=x>&lt;%s" else . end) | .host["<em>"] = {"<em>": 1}'
    report_file >plain.json
    report_file "$marked" >'<em>.json'
    report_file "$REPORT_STUDY | $marked" >study.json
    exitlab report '<em>.json' plain.json study.json -o page.html
    report_in_browser page.html
    lacks out '<em[ >]'
    has out 'Model 9.*&lt;em id=x&gt;&amp;lt;%s'
    [[ $(grep -o '<svg' out | wc -l) == $(grep -o '<svg' page.html | wc -l) ]] || fail "plots were lost"
}

test_report_of_a_real_sweep() {
    needs_kvm
    expect 0 exitlab sweep hlt.wake --vary halt-poll=0 --vary halt-poll=200us --breakdown --runs 2 -o sweep.json
    expect 0 exitlab report sweep.json
    has out "aria-label='the change and its interval'"
    has out "aria-label='breakdown'"
    lacks out 'is not drawn'
}

test_report_puts_a_comparisons_axis_under_its_plots() {
    local columns
    report_file >a.json
    report_file '.results[0].runs |= map(. + 1)' >b.json
    expect 0 exitlab report a.json b.json -o page.html
    tr -d '\n' <page.html | sed 's/<tr/\n&/g' >rows
    columns=$(grep -m1 "^<tr>.*class='strip'" rows | sed "s/<td[^>]*class='strip'.*//" | grep -o '<t[dh]' | wc -l)
    grep -m1 "^<tr class='axis'" rows >axis
    has axis "colspan='$columns'"
}
