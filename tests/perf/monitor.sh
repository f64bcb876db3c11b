# shellcheck shell=bash
# The monitor against a bare KVM_RUN loop, in instructions. Both guests run `out; jmp` in the same
# control state and without an irqchip, on the same host CPU, so KVM does the same work for both.
counted <<'END'
same='exit.pio --set guest-state=bare --pin 1 --runs 1'
for round in 1 2 3 4 5 6 7 8 9; do
    taskset -c 1 bare 10000 >>trips
    taskset -c 1 bare 10000 threaded >>threaded
    exitlab run $same --clock monitor --samples 10000 --format json >>trips
done
for round in $(seq 21); do
    timed bare 1 >>started
    timed exitlab run exit.pio --runs 1 --samples 1 >>as-table
    timed exitlab run exit.pio --runs 1 --samples 1 --format json >>as-json
done
timed exitlab run --runs 2 >default
timed exitlab run control.empty --runs 1 --samples 50000 >few
timed exitlab run control.empty --runs 1 --samples 500000 >many
for vcpus in 1 64 256; do timed exitlab run control.empty --runs 1 --samples 1 --smp $vcpus >smp-$vcpus; done
END

# Ours is the whole timed phase over its exits, so it includes emptying the log into histograms.
jq -r '. as $bare | input | "\(1e8 / .results[0].metrics.ops_per_second) \($bare / 10)"' trips >pairs
ratio_goal "exit round trip, recorded / bare" pairs 1.03 instructions
echo "       the bare loop in a process with a second thread: $(calc "$(median <threaded) / 10") instructions"

for format in table json; do
    paste -d' ' <(cut -d' ' -f1 "as-$format") started >starts
    ratio_goal "start to first result / bare program; $format" starts 2 "lab ms"
done

goal "default set, peak MiB" "$(calc "$(column 2 default) / 1024")" '<=' 8
goal "memory, ten times the samples" "$(calc "$(column 2 many) / $(column 2 few)")" '<=' 1.05

# Linear growth: a vCPU between 64 and 256 costs about what one between 1 and 64 does.
slope() { calc "($(column "$1" "smp-$3") - $(column "$1" "smp-$2")) / ($3 - $2)"; }
goal "start-up for each vCPU, 64-256 / 1-64" "$(calc "$(slope 1 64 256) / $(slope 1 1 64)")" '<=' 1.5 \
    "$(slope 1 64 256) / $(slope 1 1 64) lab ms"
goal "memory for each vCPU, 64-256 / 1-64" "$(calc "$(slope 2 64 256) / $(slope 2 1 64)")" '<=' 1.5 \
    "$(slope 2 64 256) / $(slope 2 1 64) KiB"
