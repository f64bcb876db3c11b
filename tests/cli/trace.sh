# shellcheck shell=bash
# shellcheck disable=SC2016 # jq's variables
# exitlab trace and run --breakdown, as a user meets them.

test_trace_has_a_track_for_each_vcpu_and_an_arrow_for_each_ipi() {
    needs_kvm
    expect 0 exitlab trace ipi.broadcast --smp 3 --set state=halted --samples 5 --format perfetto
    holds out '[.traceEvents[] | select(.name == "thread_name") | .args.name]
        == ["vCPU 0", "vCPU 1", "vCPU 2"]'
    holds out '[.traceEvents[] | select(.ph == "s" or .ph == "f")] | group_by(.id)
        | length == 10 and all(map(.ph) == ["s", "f"] and .[0].ts < .[1].ts and .[0].tid != .[1].tid)'
    holds out '.otherData | .probe == "ipi.broadcast" and .lost_events == 0'
}

test_trace_shows_every_exit_inside_its_sample() {
    needs_kvm
    expect 0 exitlab trace exit.mmio --set delay=100us --samples 150 --runs 2 --format perfetto -o t.json
    holds t.json '[.traceEvents[] | select(.args.exit == "mmio")] as $exits
        | [.traceEvents[] | select(.cat == "sample")] as $ends
        | ($exits | length) == 300 and all(range(300); $exits[.] as $exit
            | $exit.dur >= 99 and $ends[2 * .].ts < $exit.ts and $exit.ts + $exit.dur < $ends[2 * . + 1].ts)'
}

test_trace_is_complete_json_after_an_interruption() {
    needs_kvm
    exitlab_in_background trace hlt.wake --set idle=1ms --time 100 --format perfetto
    interrupt_when test -s out
    holds out 'any(.traceEvents[]; .ph == "f") and .otherData.probe == "hlt.wake"'
}

test_trace_stops_when_it_cannot_write() {
    needs_kvm
    expect 1 timeout 60 "$EXITLAB" trace exit.mmio --time 1000 --format perfetto -o /dev/full
    has err 'cannot write the trace.*No space'
}

test_trace_bad_input_is_named() {
    local trace=(trace --device /nonexistent)
    refused "name one probe" "${trace[@]}"
    refused "name one probe" "${trace[@]}" ipi
    refused "perfetto" "${trace[@]}" exit.mmio --format xml
    refused "run --breakdown" "${trace[@]}" exit.mmio --breakdown
    refused "cannot write" "${trace[@]}" exit.mmio -o /nonexistent/trace.json
    refused "not one of off, on" run --set breakdown=maybe
}

test_breakdown_is_shown_under_the_row() {
    needs_kvm
    expect 0 exitlab run exit.mmio --breakdown --set delay=2ms --samples 20 --runs 1
    has out '^ +monitor +[0-9.]+ ms +[0-9]+% #+'
    has out '^ +remainder '
    has out 'slowest samples'
    has out 'tracing: .* p50 of [0-9.]+ ms untraced'
    expect 0 exitlab run exit.mmio --breakdown --clock monitor --set delay=100us --runs 1 --format json
    holds out '.results[0] | .config.breakdown == "on" and .breakdown.samples == .samples
        and (.breakdown.parts[] | select(.name == "monitor").ns) >= 99000'
}
