# shellcheck shell=bash
# How much a watch slows a guest that does nothing but exit, beside perf kvm stat. The vmx lab's
# clock counts instructions, so the host's noise cannot hide 1%.
perf=$(type -P perf) || { echo "skipped: needs perf, from linux-perf" && return; }
counted --put "$perf:/usr/bin/perf" <<'END'
vm='exitlab run exit.hypercall --runs 1 --pin 1 --warm-up 0.7 --time 1 --format json -o'
$vm alone
taskset -c 0 /usr/bin/perf kvm stat record -o /tmp/recording $vm recorded >/dev/null
# The same tracepoints, switched on for another process.
/usr/bin/perf stat -e kvm:kvm_entry,kvm:kvm_exit -o /dev/null -p 1 $vm bystander
$vm watched &
sleep 0.2
timed taskset -c 0 exitlab watch $! --time 60 -o watch.json >memory
wait
END

jq -e '.watch.exits[0].traced > 0' watch.json >/dev/null
rate() { jq '.results[0].metrics.ops_per_second' "$1"; }
slowdown() { calc "100 * ($(rate alone) / $(rate "$1") - 1)"; }
goal "a watch slows a guest that only exits, %" "$(slowdown watched)" '<=' 2 "any VM: $(slowdown bystander)%"
goal "that over what perf kvm stat record does" "$(calc "$(slowdown watched) / $(slowdown recorded)")" '<=' 0.2 "$(slowdown recorded)%"
goal "a watch's peak MiB" "$(calc "$(column 2 memory) / 1024")" '<=' 16
