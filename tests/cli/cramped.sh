# shellcheck shell=bash
# A small stack, and an output that takes nothing.

# cramped_ends_at_second_signal COMMAND...: it must be blocked by the FIFO `stuck`.
cramped_ends_at_second_signal() {
    local pid
    "$EXITLAB" "$@" 2>err &
    pid=$!
    eventually sleeps_in 'pipe_write|wait_for_partner'
    kill -TERM "$pid"
    eventually has_taken_its_signals
    eventually sleeps_in 'pipe_write|wait_for_partner'
    kill -TERM "$pid"
    ends_with 130
}

test_cramped_output_a_second_signal_ends_a_blocked_command() {
    needs_kvm
    mkfifo stuck
    cramped_ends_at_second_signal run control.empty --runs 1 --samples 3 -o stuck
    exec 3<>stuck # a reader that never reads
    cramped_ends_at_second_signal trace exit.mmio --samples 100000 >stuck
}

test_cramped_commands_run_on_a_small_stack() {
    needs_kvm
    needs_plain_build
    local small=(prlimit --stack=$((64 << 10)) "$EXITLAB") once=(--runs 1 --samples 2)
    expect 0 "${small[@]}" sweep exit.mmio --vary smp=1 --vary smp=2 "${once[@]}" -o sweep.json
    expect 0 "${small[@]}" study halt-poll --set ceilings=1us "${once[@]}" -o study.json
    expect 0 "${small[@]}" matrix ipi.halted --smp 2 "${once[@]}"
    expect 0 "${small[@]}" overhead linux.yield --device /nonexistent "${once[@]}"
    expect 0 "${small[@]}" trace exit.mmio --format perfetto "${once[@]}" -o trace.json
    expect 0 "${small[@]}" compare sweep.json sweep.json
    expect 0 "${small[@]}" report study.json sweep.json -o page.html
}
