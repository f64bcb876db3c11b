# shellcheck shell=bash
# exitlab overhead, as far as it needs no Linux guest. tests/linux has the rest.

test_overhead_refuses_what_has_no_native_side() {
    refused 'ipi.halted is a bare payload' overhead linux.futex ipi.halted --device /nonexistent
    refused 'both sides' overhead --set on=host --device /nonexistent
    refused "no selected probe has the parameter 'chain'" overhead linux.futex --set chain=1M --device /nonexistent
}

test_overhead_without_kvm_gives_the_host_alone() {
    expect 0 exitlab overhead linux.yield linux.chase --set chain=1M --device /nonexistent --runs 2 --time 5ms -o alone.json
    holds alone.json '[.results[] | [.probe, .config.on, .status]] == [["linux.yield", "host", "ok"], ["linux.chase", "host", "ok"]]'
    holds alone.json '.study.tables[0].rows | length == 2 and all(.[1] > 0 and .[2:5] == [null, null, null])'
    holds alone.json '.study.conclusion | length == 1 and (.[0] | test("Only the host was measured.*/nonexistent"))'
    expect 0 exitlab show alone.json
    has out '^ *linux.yield +[0-9]'
}

# linux.pipe's labels have a variant, so linux.exec's "on=host" is unique, and still says too little.
test_overhead_notes_name_the_workload() {
    local other
    for other in linux.pipe linux.sleep; do
        expect 0 exitlab overhead linux.exec "$other" --device /nonexistent --runs 1 --time 5ms -o notes.json
        holds notes.json 'any(.study.notes[]; startswith("linux.exec on=host: skipped: needs a command"))'
    done
}
