# shellcheck shell=bash disable=SC2016 # the quoted text is jq's
# The Linux workloads on the host, and all that is refused before a boot. tests/linux/ has the boots.

linux_image() { "$ROOT/tests/linux/make-image" "$@"; }

# Makes the stand-in kernels ours, ours.elf and theirs. They hold no Linux.
linux_stand_ins() {
    needs_program python3
    if [[ $(uname -m) == x86_64 ]]; then set -- bzimage x86-elf image; else set -- image arm64-elf bzimage; fi
    linux_image "$1" >ours
    linux_image "$2" >ours.elf
    linux_image "$3" >theirs
}

linux_on_host() { exitlab run --set on=host --device /nonexistent --runs 2 --format json "$@"; }

# Makes the program ./echo-args, which prints its arguments and ends as the first one says.
linux_program() {
    cc -o echo-args -x c - <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    for (int i = 0; i < argc; i++)
        fprintf(i % 2 ? stdout : stderr, "[%s]", argv[i]), fflush(stdout);
    for (int i = 0; !strcmp(argv[1], "flood") && i < 20000; i++)
        printf("%d\n", i);
    if (!strcmp(argv[1], "abort"))
        abort();
    return !strcmp(argv[1], "hang") ? pause() : atoi(argv[1]);
}
END
}

test_linux_workloads_run_on_the_host_without_kvm() {
    expect 0 linux_on_host linux --samples 50 --set chain=1M
    holds out '[.results[] | select(.status == "ok")] | length == 8'
    holds out '.results[] | select(.probe != "linux.exec") | .samples == 100 and .p50 > 0 and
        .config.on == "host" and .config.guest_kernel == null and .metrics.exits_per_op == null and
        .metrics.ipis_per_op >= 0 and all(.evidence[] | select(.required); .verdict == "confirmed")'
    holds out '.results[] | select(.probe == "linux.chase") | .guest.links_checked == 100 * 1024'
}

test_linux_parameters_reach_the_workload() {
    expect 0 linux_on_host linux.pipe linux.yield linux.shootdown linux.sleep --samples 20 \
        --set tasks=together --set yielders=5 --set unmap=mprotect --set idle=2ms
    holds out '.results[0].metrics | .same_cpu_share == 1 and .switches_per_op >= 1.8'
    holds out '.results[1].metrics.switches_per_op >= 5'
    holds out '.results[2] | .guest.pages_revoked == .operations'
    holds out '.results[3].metrics.ops_per_second <= 500'
    (($(nproc) > 1)) || return 0
    expect 0 linux_on_host linux.pipe --samples 20 --set tasks=apart
    holds out '.results[0].metrics.same_cpu_share == 0'
}

test_linux_host_runs_groups_and_names_unused_settings() {
    expect 0 linux_on_host linux.pipe --vms 2 --time 20ms --halt-poll 0 --breakdown --kernel absent
    holds out '.results[0] | .status == "ok" and (.crowd[0].vm_operations | length == 2 and min > 0)'
    has err 'halt-poll is not used'
    has err 'breakdown is not used'
    has err 'kernel is not used'
}

test_linux_host_leaves_no_process_when_killed() {
    local pid
    linux_program
    exitlab_in_background run linux.exec --set on=host --set program=echo-args --set "args=hang killed-$$"
    eventually process_exists "^echo-args hang killed-$$"
    kill -KILL "$pid"
    ends_with 137
    eventually process_is_gone "^echo-args hang killed-$$"
}

# linux_refused PATTERN OPTION...
linux_refused() {
    expect 2 exitlab run linux.pipe "${@:2}"
    has err "$1"
}

linux_packed_stand_ins() {
    needs_program zstd
    linux_stand_ins
    gzip -k ours
    zstd -q ours
    linux_image zboot ours.gz >ours.gz.efi
    linux_image zboot ours.zst >ours.zst.efi
}

test_linux_kernels_that_cannot_boot_are_refused() {
    on_host linux_packed_stand_ins
    needs_kvm
    linux_refused 'the kernel absent does not exist' --kernel absent
    linux_refused 'not a regular file' --kernel .
    linux_refused 'is not a Linux kernel' --kernel "$ROOT/README.md"
    linux_refused 'is an ELF file but not a kernel' --kernel "$EXITLAB"
    linux_refused 'the kernel theirs is for (arm64|x86-64); name a kernel for' --kernel theirs
    cp ours huge
    truncate -s $((4 << 30 | 1)) huge
    linux_refused 'the kernel huge is over the limit of 4 GiB' --kernel huge
    local file
    for file in ours ours.elf ours.gz ours.zst ours.gz.efi ours.zst.efi; do
        linux_refused "$file is too big for 64 MiB of memory; use --memory 10[0-9]M" --kernel "$file" --memory 64M
        head -c "$(($(stat -c %s "$file") * 3 / 4 - 20))" "$file" >short
        linux_refused 'the kernel short is truncated' --kernel short
    done
}

