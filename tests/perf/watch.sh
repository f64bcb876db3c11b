# shellcheck shell=bash
# How much a watch slows a guest that does nothing but exit, beside perf kvm stat. The vmx lab's
# clock counts instructions, so the host's noise cannot hide 1%.
perf=$(type -P perf) || { echo "needs perf, from linux-perf"; return 1; }
counted --put "$perf:/usr/bin/perf" <<'END'
# rate NAME OBSERVER...: the observer is given the VM's PID, and outlasts its timed second.
rate() {
    name=$1
    shift
    exitlab run exit.hypercall --runs 1 --pin 1 --warm-up 1.5 --time 1 --format json >>"$name" &
    sleep 0.2
    taskset -c 0 "$@" $! >/dev/null 2>&1 || true
    wait
}
for round in 1 2 3; do
    rate alone true
    rate watched exitlab watch --time 5
    rate recorded /usr/bin/perf kvm stat record -o /dev/null -p
done
exitlab run exit.hypercall --runs 1 --pin 1 --time 8 >/dev/null &
sleep 0.2
timed exitlab watch $! --time 6 >memory
END

rate() { jq '.results[0].metrics.ops_per_second' "$1" | median; }
slowdown() { calc "100 * ($(rate alone) / $(rate "$1") - 1)"; }
goal "a watch slows a guest that only exits, %" "$(slowdown watched)" '<=' 2
goal "that over what perf kvm stat record does" "$(calc "$(slowdown watched) / $(slowdown recorded)")" '<=' 0.2 "$(slowdown recorded)%"
goal "a watch's peak MiB" "$(calc "$(column 2 memory) / 1024")" '<=' 16
