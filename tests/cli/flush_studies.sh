# shellcheck shell=bash
# shellcheck disable=SC2016 # jq's variables
# The two studies of TLB flushes: pv-flush and tlbi.

readonly TABLES_ARE_RECTANGLES='all(.study.tables[]; (.columns | length) as $width
    | all(.rows[]; length == $width))'

test_study_pv_flush_has_both_halves() {
    needs_kvm
    expect 0 exitlab study pv-flush --runs 1 --samples 2 --format json
    holds out "$TABLES_ARE_RECTANGLES"
    holds out '[.study.tables[].rows | length] == [14, 14, 9, 9]'
    holds out '[.study.tables[1].rows[] | select(.[1] != "control")[0]] ==
        ["inl_from_pmtimer x1", "inl_from_pmtimer x4"]'
    holds out '[.results[] | select(.label | startswith("inl_from_pmtimer x4")) | select(.status == "ok")
        | .config.senders == 4 and (.guest.published_exits > 0) == (.config["vcpu-state"] == "registered")]
        | length >= 3 and all'
    holds out '[.results[] | select(.config.vms).label] ==
        ["overcommitted ipi", "overcommitted mail"] + [.results[-1] | select(.config.vms).label]'
    holds out '(.results[-1].guest.flushes_deferred > 0) or
        (.study.conclusion[-1] | test("upstream form.*not tested"))'
    # A row whose proof is NO gets no verdict.
    holds out '[.results[] | select(.status == "ok" and .proof == "no").label] as $disproven
        | all(.study.tables[1].rows[] | select("\(.[0]) registered" | IN($disproven[])); .[2] == "not tested")'
    holds out 'any(.study.differences[]; test("flush on entry is a model"))'
}

test_study_pv_flush_fails_with_a_broken_protocol() {
    needs_kvm
    expect 1 exitlab study pv-flush --runs 1 --samples 2 --set vcpus=2 --format json \
        --set race=enters-before-flag --set flaw=no-recheck
    holds out 'any(.study.notes[]; test("a flush was lost"))'
    holds out 'any(.study.conclusion[]; test("Dadhania.s protocol.* was not measured"))'
}

test_study_tlbi_scales_its_senders_and_concludes_only_what_it_can() {
    needs_kvm
    expect 0 exitlab study tlbi --smp 4 --runs 1 --samples 3 --set laps=100 --format json
    holds out "$TABLES_ARE_RECTANGLES"
    holds out '[.results[] | select(.label | startswith("send ipi")).config.senders] == [1, 2, 3]'
    holds out '.study.tables[2].rows[1][1] == .results[-1].runs[0]'
    holds out '.study.conclusion[-1] | test("No break-even")'
}

test_study_tlbi_concludes_nothing_from_vcpus_that_share_a_cpu() {
    needs_kvm
    local cpu
    cpu=$(awk -F'[^0-9]+' '/^Cpus_allowed_list/ {print $2}' /proc/self/status)
    expect 0 exitlab study tlbi --smp 3 --pin "$cpu" --runs 1 --samples 2 --set laps=100 --format json
    holds out '.study.conclusion[0] | test("senders could not be tested")'
    holds out '.study.conclusion[1] | test("against a local one: not tested: its vCPUs share")'
}

test_study_tlbi_gives_no_break_even_from_interpreted_code() {
    needs_kvm
    expect 0 exitlab study tlbi --smp 2 --runs 6 --samples 3 --set laps=100 --format json
    holds out '(.host.backend != "pvm" and (.host.emulated | not)) or
        (.study.conclusion[-1] | test("^No break-even is given(: this host interprets|. KVM sets)"))'
}

test_study_flushes_need_two_vcpus() {
    needs_kvm
    refused 'at least 2 vCPUs' study pv-flush --smp 1
    refused 'at least 2 vCPUs' study tlbi --smp 1
}
