# shellcheck shell=bash
# A small stack, and an output that takes nothing.

# cramped_ends_at_second_signal COMMAND...: it must be blocked by the FIFO `stuck`.
cramped_ends_at_second_signal() {
    local pid status=0
    "$EXITLAB" "$@" 2>err &
    pid=$!
    sleep 0.7
    kill -TERM "$pid"
    sleep 0.2
    kill -TERM "$pid" || fail "it was not blocked: $(cat err)"
    timeout 10 tail --sleep-interval=0.05 --pid="$pid" -f /dev/null || kill -KILL "$pid"
    wait "$pid" || status=$?
    ((status == 130)) || fail "'$*' ended with status $status"
}

test_cramped_output_a_second_signal_ends_a_blocked_command() {
    needs_kvm
    mkfifo stuck
    cramped_ends_at_second_signal run control.empty --runs 1 --samples 3 -o stuck
    exec 3<>stuck # a reader that never reads
    cramped_ends_at_second_signal trace exit.mmio --samples 100000 >stuck
}
