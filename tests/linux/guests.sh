# shellcheck shell=bash disable=SC2016 # the quoted text is jq's, or the lab's shell's
# Linux guests inside the lab $LAB, with the lab's own kernel. `make test-linux` runs these.
# A boot takes seconds there, so each one tests a workload and a feature together.

is_x86() { [[ $LAB == svm* ]]; }
lab() { "$ROOT/tests/lab/lab" ${KERNEL:+--kernel "$KERNEL"} "$@"; }
make_image() { "$ROOT/tests/linux/make-image" "$@"; }

# Half of an emulated boot goes on cryptography, tracing and BPF, which no workload uses.
QUICK_BOOT='mitigations=off rodata=off initcall_blacklist=jent_mod_init,init_encrypted,crypto_algapi_init'
QUICK_BOOT+=,load_system_certificate_list,bpf_tcp_ca_kfunc_init,tracer_init_tracefs,trace_eval_init

# unpacked KERNEL: the vmlinux inside a bzImage, which spares the lab its unpacking at every boot.
unpacked() {
    make_image payload "$1" >inner
    head -c -4 inner | if [[ $(head -c 1 inner) == '(' ]]; then zstd -d; else lz4 -d; fi
}

# in_lab [LAB OPTION]... <SCRIPT: there, `guest NAME COMMAND [OPTION]...` leaves NAME.json here.
# The kernel is where `exitlab` looks by default. A busy machine makes a boot ten times as long.
in_lab() {
    local kernel script
    kernel=$(lab --kernel-image "$LAB")
    script=$(cat)
    if is_x86; then unpacked "$kernel" >default; else cp "$kernel" default; fi
    lab ${ALONGSIDE:+--alongside} --timeout 1200 --out . --put "$EXITLAB" --put "default:/boot/${kernel##*/}" "$@" "$LAB" "
        quick='$QUICK_BOOT'"'
        guest() {
            name=$1 command=$2
            shift 2
            exitlab "$command" --runs 1 --timeout 500 --append "$quick" -o "$name.json" "$@" >"$name.log" 2>&1
            echo $? >"$name.status"
        }
        '"$script"
}

# measured NAME FILTER: every result of NAME has figures, and passes the filter.
measured() {
    [[ $(cat "$1.status") == 0 ]] || fail "$1 exited with $(cat "$1.status"): $(cat "$1.log")"
    jq '.host.kernel as $release | .results[] | del(.histogram) | .release = $release' "$1.json" >"$1.results"
    holds "$1.results" '.status == "ok" and .config.on == "guest" and .config.guest_kernel == .release'
    holds "$1.results" "$2"
}

# failed NAME STATUS PATTERN
failed() {
    has "$1.status" "^$2\$"
    has "$1.log" "$3"
}

test_linux_sees_the_topology_that_was_asked_for() {
    in_lab <<'END'
guest pipe run linux.pipe --smp 2x3x2 --set tasks=apart --samples 50
guest many run linux.exec --smp 17 --set program=/bin/busybox \
    --set 'args=cat /sys/devices/system/cpu/online /sys/devices/system/cpu/cpu16/topology/core_siblings_list'
guest fewer run linux.yield --smp 2 --append "$quick maxcpus=1"
END
    measured pipe '.config.vcpus == 12 and .metrics.same_cpu_share == 0 and .metrics.ipis_per_op > 0.5'
    measured many '.output == "0-16\n0-16\n" and .proof == "ok"'
    failed fewer 1 'does not see the topology.*socket of CPU 0 has CPUs 0 in sysfs, not 0-1'
}

test_linux_halts_and_wakes_with_each_setting() {
    in_lab <<'END'
guest futex run linux.futex --samples 40 --set idle=5ms --breakdown
guest sleep sweep linux.sleep --samples 40 --set idle=5ms --vary halt-poll=0 --vary halt-poll=20ms
[ "$EXITLAB_LAB" != svm ] || guest stays run linux.sleep --samples 40 --disable-exits hlt
END
    measured futex '.guest.handovers == .operations and .metrics.ipis_per_op > 0.5 and
        .metrics.halt_exits_per_op > 0.5 and (.exit_reasons | length > 1) and .breakdown.samples > 0'
    measured sleep '.metrics.timer_interrupts_per_op > 0.5 and .metrics.halt_exits_per_op > 0.5'
    holds sleep.json '.results[0].counters.halt_attempted_poll == 0 and .results[1].counters.halt_attempted_poll > 0'
    if is_x86; then measured stays '.counters.halt_exits == 0'; fi
}

# The paravirtual flush is withheld, since it sends no IPI to a vCPU that the lab has preempted.
test_linux_interrupts_and_contends_with_running_threads() {
    in_lab <<'END'
[ "$EXITLAB_LAB" != svm ] || set -- --set pv-flush=off
guest running run linux.membarrier linux.shootdown --samples 100 --warm-up 2 "$@"
guest lock run linux.lock --vms 2 --overcommit 2 --time 0.5
END
    measured running '.operations == 101'
    if is_x86; then holds running.results '.config["pv-flush"] == "off"'; fi
    jq 'select(.probe == "linux.membarrier")' running.results >membarrier
    jq 'select(.probe == "linux.shootdown")' running.results >shootdown
    # No IPI is needed while a kernel thread has the spinning thread's CPU, which takes a switch.
    holds membarrier '.guest.call_ipis > 0 and .counters.exits >= .guest.call_ipis and
        (.proof == "ok" or .guest.context_switches > 0)'
    holds shootdown '.guest.pages_revoked == 101'
    if is_x86; then
        holds shootdown '.guest.tlb_shootdowns > 0 and (.proof == "ok" or .guest.context_switches > 0)'
    else
        holds shootdown '.proof == "ok" and .metrics.shootdowns_per_op == 0'
    fi
    measured lock '.config.overcommit == 2 and (.crowd[0].vm_operations | length == 2 and min > 0) and
        .guest.lock_acquisitions > .operations'
}

test_linux_is_offered_the_paravirtual_features() {
    in_lab <<'END'
guest offered run linux.exec --set program=/bin/busybox --set args=dmesg --append mitigations=off
guest withheld run linux.exec --set program=/bin/busybox --set args=dmesg --set pv-flush=off --set pv-spinlocks=off
END
    measured offered '.metrics.exit_status == 0 and .metrics.exits_per_op > 0'
    jq -r '.results[0].output' offered.json >offered.dmesg
    lacks offered.dmesg 'ACPI.*(Error|Warning)|Firmware Bug|WARNING:'
    if ! is_x86; then
        has offered.dmesg 'using stolen time PV'
        has withheld.json 'KVM has no pv-flush to withhold'
        return
    fi
    has offered.dmesg 'kvm-clock'
    has offered.dmesg 'setup PV IPIs'
    has offered.dmesg 'setup pv remote TLB flush'
    has offered.dmesg 'PV spinlocks enabled'
    measured withheld '.output | test("setup PV IPIs") and (test("remote TLB flush|PV spinlocks enabled") | not)'
}

# The other tests boot a vmlinux on x86 and an Image on arm64.
test_linux_boots_from_each_kind_of_file() {
    local kernel
    kernel=$(lab --kernel-image "$LAB")
    if is_x86; then
        cp "$kernel" other
        make_image opaque "$kernel" | gzip -1 >packed
    else
        make_image wrap "$kernel" >other
        zstd -1 <"$kernel" >Image.zst
        make_image zboot Image.zst >packed
    fi
    in_lab --put other --put packed <<'END'
guest other run linux.chase --kernel other --memory 3200M --set chain=4M --set chain-page=huge --samples 20
guest packed run linux.yield --kernel packed --set yielders=3 --samples 20
END
    measured other '.proof == "ok" and .config.kernel_image == "other" and .config.memory == 3200 * 1048576'
    measured packed '.proof == "ok" and .metrics.switches_per_op >= 3'
}

test_linux_that_panics_or_hangs_ends_with_its_console() {
    in_lab <<'END'
guest panic run linux.yield --append "$quick rdinit=/absent"
guest hang run linux.yield --append "$quick rdinit=/absent root=/dev/absent rootwait debug" --timeout 15
chmod go= /boot/*
su user -c 'exitlab run linux.yield' >secret.log 2>&1
END
    failed panic 1 'Linux panicked.*Kernel panic - not syncing: VFS: Unable to mount root.*the console ends: '
    failed hang 1 'timed out.*the console ends: \[ *[0-9]'
    has secret.log 'skipped: needs --kernel: no permission to read the kernel /boot/vmlinuz-'
}
