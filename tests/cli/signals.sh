# shellcheck shell=bash
# For tests that signal a running command. They wait for its state, since a lab is slow to get there.

exitlab_in_background() {
    "$EXITLAB" "$@" >out 2>err &
    pid=$!
}

# These take a pattern for the command line. The first leaves the ids in ./pids.
process_exists() { pgrep -f "$1" >pids; }
process_is_gone() { if process_exists "$1"; then false; fi; }

has_vcpu() { grep -qs kvm-vcpu "/proc/$pid/maps"; }
sleeps_in() { grep -qsE "$1" "/proc/$pid"/task/*/wchan; }
has_taken_its_signals() { [[ $(matches -cE '^(Sig|Shd)Pnd:.*[1-9a-f]' "/proc/$pid/status") == 0 ]]; }
cpu_ticks() { awk '{ print $14 + $15 }' "/proc/$pid/stat"; }
has_used_ticks() { (($(cpu_ticks) >= $1)); }

# ends_with STATUS
ends_with() {
    local status=0
    wait "$pid" || status=$?
    ((status == $1)) || fail "it ended with status $status, not $1: $(cat err)"
}

# interrupt_when CONDITION...
interrupt_when() {
    eventually "$@"
    kill -INT "$pid"
    ends_with 130
}

# The progress line names the run that is next, so all before it have finished.
has_finished_runs() {
    [[ $(<err) =~ .*run\ ([0-9]+)\ of\  ]] || return
    ((BASH_REMATCH[1] > $1))
}

# interrupt_after_runs COUNT ARGUMENT...: runs exitlab on a terminal, where it shows its progress.
interrupt_after_runs() {
    local count=$1
    shift
    : >err
    TERM=xterm script -qec "echo \$\$ >pid; exec $(printf '%q ' "$EXITLAB" "$@") >out" /dev/null >err &
    pid=$!
    eventually has_finished_runs "$count"
    kill -INT "$(<pid)"
    ends_with 130
}
