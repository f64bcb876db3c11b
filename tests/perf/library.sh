# shellcheck shell=bash
# What the library costs the process that embeds it.
# With the monitor's clock the guest's loop is the bare program's, and its samples leave no gaps.
counted <<'END'
for round in $(seq 15); do
    timed bare 100 >>started
    for clock in monitor guest; do
        timed library once 100 exit.pio clock=$clock guest-state=bare >>$clock
    done
done
library warm 100 exit.pio clock=monitor >warm
library cycles 500 exit.pio >gained
END

for clock in monitor guest; do
    paste -d' ' <(cut -d' ' -f1 "$clock") started >pairs
    ratio_goal "open, 100 samples, close / bare program; $clock clock" pairs 2 "lab ms"
done
echo "a warm call and its percentile add $(calc "$(median <warm) * 100") instructions to the samples"

read -r bytes mappings descriptors threads <gained
gained() { calc "($1 > 0 ? $1 : 0)"; }
# The allocator's caches waver by a few blocks; a leak would be 32 bytes a cycle at the least.
goal "500 cycles: heap bytes gained by each" "$(gained "$bytes / 500")" '<=' 8 "$bytes in all"
goal "500 cycles: mappings gained" "$(gained "$mappings")" '<=' 0
goal "500 cycles: descriptors gained" "$(gained "$descriptors")" '<=' 0
goal "500 cycles: threads gained" "$(gained "$threads")" '<=' 0
