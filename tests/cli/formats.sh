# shellcheck shell=bash
# Reading saved files, and every format. tests/data/exitlab-1.json must open for ever: never edit it.

SAVED=$ROOT/tests/data/exitlab-1.json
ALL_FORMATS=(table json csv markdown mail ministat prometheus)

needs_program() { command -v "$1" >/dev/null || skip "no $1"; }
show_all() { for format in "${ALL_FORMATS[@]}"; do exitlab show "$1" --format "$format"; done; }
# unreadable FILE CAUSE
unreadable() { expect 2 exitlab show "$1"; has err "'$1'.*$2"; lacks out .; }
# Two results alike in every setting, under a label that is markup in each format.
awkward_file() {
    jq '.results = [.results[2, 2] | .label = "=1+1,\"a\"|<b>*\\\n\u001b[2Jé" | .config["le"] = "@x"]' \
        "$SAVED" >"$1"
}

test_show_opens_the_first_format() {
    expect 0 exitlab show "$SAVED"
    has out "^exit.pio smp=1 +kernel +100 +[0-9]+ +$(jq '.results[2].p50 | round' "$SAVED") "
    has out '^- hlt.wake smp=1: skipped: needs at least 2 vCPUs'
    has out '^against the first'
    exitlab show - --format json <"$SAVED" >again.json
    jq -s . again.json "$SAVED" >both.json
    # shellcheck disable=SC2016 # the variables are jq's
    holds both.json '.[1] as $old | .[0] as $new | all($old | paths(scalars); . as $at | ($new | getpath($at)) == ($old | getpath($at)))'
}

test_show_reads_every_spelling_alike() {
    awkward_file plain.json
    show_all plain.json >wanted
    { printf '\xef\xbb\xbf'; sed 's/$/\r/' plain.json; } >windows.json
    iconv -f UTF-8 -t UTF-16 plain.json >marked16.json
    { printf '\xfe\xff'; iconv -f UTF-8 -t UTF-16BE plain.json; } >big16.json
    jq -a 'walk(if type == "object" then to_entries | reverse | from_entries else . end)' \
        plain.json >reversed.json
    sed -E 's/^( *"[a-z_]+": [0-9]+)(,?)$/\1.0\2/' plain.json >reals.json
    for file in windows marked16 big16 reversed reals; do
        show_all $file.json >found
        cmp found wanted || fail "$file.json reads differently"
    done
    jq '.later = [1] | .results[0].later = {}' plain.json >unknown.json
    cmp <(exitlab show unknown.json) <(exitlab show plain.json)
}

test_show_names_the_file_and_the_cause() {
    unreadable absent.json 'No such file'
    unreadable . 'Is a directory'
    : >empty.json; unreadable empty.json empty
    for size in 1 15 700 701 702 703 5000; do
        head -c $size "$SAVED" >cut.json; unreadable cut.json truncated
    done
    echo '{"results": []}' >foreign.json; unreadable foreign.json 'not an exitlab result file'
    exitlab show "$SAVED" -o table.csv; unreadable table.csv 'not an exitlab result file'
    cat "$SAVED" "$SAVED" >twice.json; unreadable twice.json 'more follows'
    { echo 'exitlab: warning: a'; echo '```json'; cat "$SAVED"; } >log.json
    unreadable log.json 'start only at line 3.*standard error'
    truncate -s 257M huge.json; unreadable huge.json '256 MiB'
    while IFS=';' read -r change cause; do
        jq "$change" "$SAVED" >changed.json; unreadable changed.json "$cause"
    done <<'EOF'
.format = "exitlab/2";exitlab/2.*newer
.results[2].p50 = "12";results\[2\].p50 must be a number
.results[2].runs[1] = null;runs\[1\] is missing
.results[2].runs[1] = -1;runs\[1\] must be a number of 0 or more
.results[2].counters.exits = [];counters.exits must be a number
.results[2].unit = "us";must be in ns
.results[2].status = "fine";not ok, skipped or failed
del(.results);results is missing
.host.cpu = "a\u0000";holds .u0000; remove
EOF
}

test_show_invents_no_figure_for_a_minimal_file() {
    echo '{"format": "exitlab/1", "results": [{"probe": "a.b", "status": "ok", "runs": [7, 8]}]}' >min.json
    show_all min.json >all
    has all '^a.b +- +- +- +- +- '
    has all '^a.b,,ok,,,,,,,,,,2,'
    lacks all '^exitlab_latency|nan'
}

test_formats_keep_text_as_text() {
    awkward_file awkward.json
    for format in "${ALL_FORMATS[@]}"; do
        exitlab show awkward.json --format "$format" -o "$format"
        lacks "$format" $'\033'
    done
    grep -qF "exit.pio,\"'=1+1,\"\"a\"\"|" csv
    has csv ",'@x,"
    grep -qF '"a"\|&lt;b\>\*' markdown
    LC_ALL=C lacks mail '.{73}|[^ -~]' # ASCII in 72 columns
}

test_formats_line_up_a_label_that_is_not_ascii() {
    sed 's/smp=2/smp=µ/g' "$SAVED" >micro.json
    exitlab show micro.json | sed 's/smp=µ/smp=2/g' | cmp - <(exitlab show "$SAVED")
}

test_formats_agree_with_ministat() {
    needs_program ministat
    jq '.results[2].runs = [10, 12, 11] | .results[3].runs = [20, 24, 21, 23, 22]' "$SAVED" >uneven.json
    exitlab show uneven.json -o runs.dat
    has runs.dat '^# column 3, ns: exit.pio smp=1'
    ministat -n -C 3 runs.dat >short
    has short '^x +3 +10 +12 +11 +11 +1$'

    printf '%s\n' 10 12 11 >a
    printf '%s\n' 20 24 21 23 22 >b
    ministat -A a b >theirs
    exitlab show uneven.json --format mail >ours
    for file in ours theirs; do
        has $file '^\+ +5 +20 +24 +22 +22 +1\.58113'
    done
}

test_formats_prometheus_passes_promtool() {
    needs_program promtool
    awkward_file awkward.json
    for file in "$SAVED" awkward.json; do
        exitlab show "$file" -o metrics.prom
        promtool check metrics <metrics.prom
        grep -v '^#' metrics.prom | sed 's/ [^ ]*$//' | sort | uniq -d >repeated
        lacks repeated .
    done
}

# The exporter picks its own port, and logs it once it listens.
exporter_listens() {
    kill -0 "$exporter" || fail "the exporter ended: $(cat exporter.log)"
    address=$(sed -nE 's/.*"Listening on".* address=(127\.0\.0\.1:[0-9]+).*/\1/p' exporter.log)
    [[ $address ]]
}

test_formats_prometheus_is_scraped_from_node_exporter() {
    needs_program prometheus-node-exporter
    needs_program curl
    awkward_file awkward.json
    jq '.results[0].p50 = 1500' awkward.json | exitlab show - -o awkward.prom
    exitlab show "$SAVED" -o saved.prom
    : >exporter.log # It is read at once, perhaps before the child has opened it.
    prometheus-node-exporter --web.listen-address=127.0.0.1:0 --collector.disable-defaults \
        --collector.textfile --collector.textfile.directory=. 2>exporter.log &
    exporter=$!
    trap 'kill "$exporter"' EXIT
    eventually exporter_listens
    curl -sSf --noproxy '*' "http://$address/metrics" >scraped
    has scraped '^node_textfile_scrape_error 0'
    has scraped '^exitlab_latency_seconds\{.*probe="exit.pio".*quantile="0.5"\} 1.5e-06'
    [[ $(grep -c ^exitlab_ scraped) == $(cat ./*.prom | grep -c ^exitlab_) ]] || fail "series were dropped"
}
