# shellcheck shell=bash
# What the library costs the process that embeds it.
# KVM does more at each exit of a guest in Linux's state, and the yardstick's guest is bare.
probe=exit.mmio same_guest=()
[[ $(uname -m) == x86_64 ]] && probe=exit.pio same_guest=(guest-state=bare)
library() { "$BUILD/perf/library" "$@"; }
milliseconds() { "$BUILD/perf/timed" "$@" | cut -d' ' -f1; }

# With the monitor's clock the guest's loop is the bare program's, and its samples leave no gaps.
for _ in {1..101}; do
    milliseconds "$BUILD/perf/bare" 100 >>bare
    milliseconds "$BUILD/perf/library" once 100 "$probe" clock=monitor "${same_guest[@]}" >>monitor
    milliseconds "$BUILD/perf/library" once 100 "$probe" clock=guest "${same_guest[@]}" >>guest
done
for clock in monitor guest; do
    paste -d' ' "$clock" bare >pairs
    ratio_goal "open, 100 samples, close / bare program; $clock clock" pairs 2 ms
done

# From the call to having read a percentile, less the samples themselves.
goal "us added by a warm call" "$(library warm 100 "$probe" clock=monitor | median)" '<=' 100
goal "us added by a warm call after 2 ms asleep" "$(library rested 100 "$probe" clock=monitor | median)" '<=' 100

library cycles 10000 "$probe" >gained
read -r bytes mappings descriptors threads <gained
gained() { calc "($1 > 0 ? $1 : 0)"; }
# The allocator's caches waver by a few blocks; a leak would be 32 bytes a cycle at the least.
goal "10,000 cycles: heap bytes gained by each" "$(gained "$bytes / 10000")" '<=' 1 "$bytes in all"
goal "10,000 cycles: mappings gained" "$(gained "$mappings")" '<=' 0
goal "10,000 cycles: descriptors gained" "$(gained "$descriptors")" '<=' 0
goal "10,000 cycles: threads gained" "$(gained "$threads")" '<=' 0
