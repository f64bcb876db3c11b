# shellcheck shell=bash disable=SC2016 # the dollars are the assembler's
# disasm, explain, the narrated trace and the insn probe, as a user meets them.

# Each line: a probe, then what its timed code must hold on x86 and on arm64, or - where it is absent.
timed_claims() {
    cat <<'END'
control.token@mov qword ptr \[@stlr
exit.cpuid@cpuid@-
exit.sysreg@-@mrs .*id_aa64pfr0_el1
exit.hypercall@vmcall;vmmcall@hvc
exit.pio@out 0xe0@-
exit.pio-read@in eax@-
exit.pm-timer@in eax@-
exit.pio-kernel@out dx, al@-
exit.pio-kernel-read@in al, dx@-
exit.mmio@mov dword ptr \[r..?\], 0@str wzr
exit.mmio-read@-@ldr w
exit.mmio-kernel@mov e.., dword ptr \[@ldr w
exit.first-touch@mov qword ptr \[.*\], 1@str x
exit.eoi@0x80b;wrmsr@msr icc_eoir1_el1
exit.eoi-pv@btr;wrmsr@-
exit.eventfd@mov dword ptr \[r..?\], 0x42;out 0xe0@str w
exit.fastpath@wrmsr@-
exit.dirty@mov qword ptr \[.*\], 1@str x
ipi.multicast@wrmsr;vmcall;vmmcall@msr icc_sgi1r_el1
ipi.nmi@wrmsr@-
ipi.timer-oneshot@wrmsr@-
ipi.lpi@-@str w
tlb.host-flush@mov qword ptr \[.*\], 1@str x
exit.eoi-spurious@-@msr icc_eoir1_el1
exit.msr@rdmsr@-
exit.msr-monitor@rdmsr@-
exit.msr-write@wrmsr@-
exit.msr-gs-base@wrmsr@-
exit.msr-tsx-ctrl@wrmsr@-
exit.msr-ibrs@wrmsr@-
exit.msr-ibpb@wrmsr@-
exit.cr0@mov cr0,@-
exit.cr4@mov cr4,@-
exit.cr8-read@mov r.*, cr8@-
exit.cr8-write@mov cr8,@-
exit.debug-register@mov dr7,@-
exit.wbinvd@wbinvd@-
exit.invd@invd@-
flush.shootdown@wrmsr;invlpg@msr icc_sgi1r_el1;tlbi vale1,
hlt.user@hlt@-
hlt.timer@wrmsr;hlt@msr cntv_cval_el0;wfi
hlt.wake@wrmsr@msr icc_sgi1r_el1
hlt.wfe@-@stlr
insn@int3@brk
io.roundtrip@mov dword ptr \[.*\], 1;hlt@str w;wfi
ipi.self@wrmsr@msr icc_sgi1r_el1
ipi.running@wrmsr@msr icc_sgi1r_el1
ipi.halted@wrmsr@msr icc_sgi1r_el1
ipi.broadcast@wrmsr@msr icc_sgi1r_el1
ipi.pv@vmcall;vmmcall@-
ipi.self-masked@wrmsr;cli;sti@-
ipi.timer@wrmsr@-
ipi.timer-lateness@-@msr cntv_cval_el0
lock.round-robin@pause@wfe
lock.spin@lock ;pause@ldaxr;wfe
mem.chase@mov r.*, qword ptr \[r@ldr x
sched.pingpong@wrmsr;hlt@msr icc_sgi1r_el1;wfi
tlb.page@invlpg;invpcid@tlbi vale1,;tlbi vale1is,
tlb.range@invlpg;invpcid@tlbi vale1,;tlbi vale1is,
tlb.asid@mov cr3,;invpcid@tlbi aside1,;tlbi aside1is,
tlb.all@mov cr4,;invpcid@tlbi vmalle1$;tlbi vmalle1is
tlb.refill@mov (r..?), qword ptr \[\2\]@ldr (x[0-9]+), \[\2\]
tlb.shootdown@wrmsr;invlpg@msr icc_sgi1r_el1;tlbi vale1,
tlb.broadcast@-@tlbi vale1is,
tlbi.send@invlpg@tlbi vale1,;tlbi vale1is,
tlbi.bystander@mov r.*, qword ptr \[r@ldr x
tlbi.switch@mov cr3,@msr ttbr0_el1
END
}

# check_claims ARCH COLUMN
check_claims() {
    local row wanted patterns
    exitlab disasm --arch "$1" '*' >all 2>err || { has err 'built without'; skip "$(cat err)"; }
    lacks all 'no marked region|\(unknown\)'
    while IFS=@ read -ra row; do
        [[ ${row[$2]} != - ]] || continue
        expect 0 exitlab disasm --arch "$1" "${row[0]}"
        sed -En 's/^ +[0-9a-f]+  [0-9a-f]+ +//p' out >"${row[0]}"
        IFS=';' read -ra patterns <<<"${row[$2]}"
        for wanted in "${patterns[@]}"; do has "${row[0]}" "(^| )$wanted"; done
    done < <(timed_claims)
    # The controls hold nothing but reads of the counter, and the loop that repeats them.
    exitlab disasm --arch "$1" control.empty control.kernel | sed -En 's/^ +[0-9a-f]+  [0-9a-f]+ +//p' >control
    has control .
    matches -vE '^(shl|x?or|subs?|nop|j.*|b|b\...|lfence|rdtsc|dsb|isb)( |$)|^movz? [^[]*$|cntvct' control >work
    lacks work .
}

test_disasm_x86_regions_hold_what_they_claim() { check_claims x86_64 1; }
test_disasm_arm64_regions_hold_what_they_claim() { check_claims arm64 2; }

test_disasm_shows_only_the_timed_code() {
    expect 0 exitlab disasm exit.mmio
    has out '^region 1 of 2, at payload_exit_mmio\+0x'
    lacks out 'rdtsc|cntvct|sampling'
    [[ $(grep -o 'runs .*' out | sort | xargs) == 'runs by default: runs when repeated:' ]] ||
        fail "the variants are not told apart"
    expect 0 exitlab disasm hlt.timer
    has out '^halt_until_interrupt, called above'
    has out '^guest_interrupt, '
    refused "did you mean 'exit.mmio'" disasm exit.mmoi
    refused "name a probe" disasm
    refused "arm64" disasm exit.mmio --arch riscv
}

test_explain_covers_every_probe() {
    local probe
    for probe in $(exitlab list --format names); do
        expect 0 exitlab explain "$probe"
        if grep -q 'its counterpart on' out; then continue; fi
        has out '^guest hardware +KVM +monitor$'
        grep -A1 '^What proves it' out >proof
        has proof ' counts '
        lacks out '\(null\)|[0-9]e-[0-9]'
        has out '^  --set sender=0 '
        lacks out '^.{101}'
    done
    refused "name a probe" explain
}

# path_is PROBE TITLES: the first lines of its diagrams, joined by |.
path_is() {
    exitlab explain "$1" | grep -B1 '^guest hardware' | grep -vE '^(guest hardware|--)' | paste -sd'|' >titles
    has titles "^$2\$"
}

test_explain_takes_the_path_from_the_row() {
    path_is control.empty 'Inside the guest'
    path_is exit.mmio 'An exit to the monitor'
    path_is exit.hypercall 'An exit that KVM answers'
    path_is hlt.timer "A halt\|A timer's interrupt"
    path_is ipi.running 'An interrupt for another vCPU'
    path_is tlb.shootdown 'A TLB flush\|A halt[^|]*\|An interrupt for another vCPU'
    path_is flush.shootdown 'A TLB flush\|An interrupt for another vCPU\|A flush that is left to KVM'
    path_is tlbi.switch 'A switch of address space'
    path_is io.roundtrip 'A halt[^|]*\|A request to a device'
    path_is tlbi.bystander 'A TLB flush.*'
    path_is lock.spin 'A word in shared memory'
}

test_explain_names_the_setting_of_each_conditional_claim() {
    exitlab explain tlb.shootdown | tr -s ' \n' ' ' >prose
    has prose 'stale_translations the guest counts exactly 0 per operation'
    has prose 'stale_translations with flush=off [^.]*at least one in all'
    has prose 'with --disable-exits hlt, KVM counts exactly 0'
}

test_trace_lists_the_ioctls_that_strace_sees() {
    local probe
    needs_kvm
    strace -o /dev/null true 2>/dev/null || skip "strace cannot run here"
    for probe in exit.mmio exit.mmio-kernel io.roundtrip 'ipi.halted --halt-poll 0'; do
        # shellcheck disable=SC2086 # a probe and its options
        ASAN_OPTIONS=detect_leaks=0 expect 0 strace -f -qq -e trace=ioctl -o calls "$EXITLAB" trace $probe
        # All but KVM_RUN, and the tracer's own looks at a vCPU.
        grep -oE 'ioctl\([0-9]+, KVM_[A-Z0-9_]+' calls |
            grep -vE 'KVM_(RUN|GET_REGS|GET_MP_STATE|GET_ONE_REG)$' >seen
        grep -oE 'ioctl\([0-9]+, KVM_[A-Z0-9_]+' out >listed
        has listed KVM_CREATE_VCPU
        diff seen listed || fail "$probe: strace (<) and the trace (>) differ"
        awk -F', ' '/^  ioctl/ && !told[$2]++ { name = $2; getline; if (!/^ +# /) print name }' out >bare
        lacks bare .
    done
}

test_trace_is_text_by_default() {
    needs_kvm
    expect 0 exitlab trace exit.mmio --samples 2 -o story
    has story 'KVM_SET_USER_MEMORY_REGION, slot=0 guest=0x200000'
    has story 'KVM_CHECK_EXTENSION, KVM_CAP_MAX_VCPUS'
    has story 'KVM_CREATE_VM, [0-9a-fx]+\) = [0-9]+ <[1-9][0-9]*\.[0-9] us>$'
    has story '== sample 2 ends'
    lacks story '== sample 3'
    refused "leave out --format" trace exit.mmio --step --format perfetto
    refused "kernel mode" trace exit.mmio --step --mode user
    expect 3 exitlab trace exit.mmio --device /nonexistent
    lacks out .
}

test_insn_is_only_run_when_named() {
    expect 0 exitlab list '*' --format names
    lacks out '^insn$'
    expect 0 exitlab list insn --format json
    holds out '.probes[0] | .name == "insn" and .default == false'
}

test_insn_refuses_bad_hex() {
    needs_kvm
    refused "not pairs of hexadecimal" run insn --set bytes=0fa
    refused "without 0x" run insn --set bytes=0x90
    refused "not pairs of hexadecimal" run insn --set 'bytes=9 0'
    refused "at least one" run insn --set 'bytes= '
    refused "at most 240" run insn --set "bytes=$(printf '90%.0s' {1..244})"
}

test_only_disassembly_loads_capstone() {
    LD_DEBUG=files exitlab --version >out 2>err
    has err libc
    lacks err capstone
}

teach_assemble() {
    printf '%s\n' "$2" >"$1.s"
    as "$1.s" -o "$1.o"
    objcopy -O binary -j .text "$1.o" "$1.bin"
}

# `check` traps unless the registers are as `setup` left them, two of which a timestamp overwrites.
teach_assemble_all() {
    if [[ $(uname -m) == x86_64 ]]; then
        teach_assemble setup 'mov $7, %eax; mov $8, %edx; mov $9, %r12d'
        teach_assemble check 'add %rdx, %rax; add %r12, %rax; cmp $24, %rax; je 1f; ud2; 1: nop'
        teach_assemble forever 'nop; nop; nop; nop; 1: jmp 1b'
        teach_assemble long '.rept 238; nop; .endr; mov $0x1234, %eax'
    else
        teach_assemble setup 'mov x0, #7; mov x1, #8; mov x12, #9'
        teach_assemble check 'add x0, x0, x1; add x0, x0, x12; cmp x0, #24; b.eq 1f; udf #0; 1: nop'
        teach_assemble forever 'nop; 1: b 1b'
        teach_assemble long '.rept 60; nop; .endr; mov x0, #0x1234'
    fi
}

test_insn_says_what_is_wrong_with_a_file() {
    on_host teach_assemble_all
    needs_kvm
    refused "does not fit is at 0x(ee|f0): mov.* .*0x1234" run insn --set bytes=@long.bin
    refused "setup: check.o is an ELF file.*objcopy" run insn --set setup=@check.o
    lacks err 'does not fit'
    refused "bytes: check.s is text.*assemble" run insn --set bytes=@check.s
    refused "cannot read absent" run insn --set bytes=@absent
    refused "at most 240" run insn --set bytes=@/dev/zero
}

test_insn_times_a_file_after_its_setup() {
    on_host teach_assemble_all
    needs_kvm
    expect 0 exitlab run insn --runs 1 --set bytes=@check.bin --set setup=@setup.bin -o result.json
    holds result.json '.results[0] | .status == "ok" and (.config.setup | test("^[0-9a-f]{20,}$"))'
    expect 1 exitlab run insn --runs 1 --set bytes=@check.bin
    has err 'at 0x(c|10) of your bytes'
    expect 1 exitlab run insn --runs 1 --set setup=@forever.bin --timeout 2
    has err 'timed out'
    has err 'at 0x4 of your setup'
    has err '^=>.* (jmp|b) '
}
