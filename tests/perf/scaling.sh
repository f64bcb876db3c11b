# shellcheck shell=bash
# Below each limit, ten times the input may cost about ten times the instructions, and no more.
counted <<'END'
one='--runs 1 --samples 1'
for scale in 1 10; do
    timed exitlab run control.empty --runs 1 --samples $((50000 * scale)) >>samples
    timed exitlab topo --smp $((400 * scale)) --format json >>vCPUs_in_topo
    timed exitlab run control.empty $one --smp $((20 * scale)) >>running_vCPUs
    timed exitlab run control.empty $one --vms $((5 * scale)) >>VMs
    timed exitlab sweep exit.mmio $one $(seq $((20 * scale)) | sed 's/^/--vary=delay=/') >>sweep_points
done
END

for file in samples vCPUs_in_topo running_vCPUs VMs sweep_points; do
    goal "ten times the ${file//_/ }" "$(awk 'NR == 1 { few = $1 } NR == 2 { print $1 / few }' "$file")" '<=' 13
done
