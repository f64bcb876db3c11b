# shellcheck shell=bash
# A Linux boot beside that of QEMU's microvm, both in the svm lab, with the lab's kernel and QEMU.
"$ROOT/tests/lab/lab" --prepare svm
kernel=$("$ROOT/tests/lab/lab" --kernel-image svm)
qemu=${kernel%/*/boot/*}/qemu/usr
mkdir firmware
cp "$qemu"/share/{seabios/bios-microvm.bin,qemu/linuxboot_dma.bin} firmware

# The command, which is QEMU's /init, says that it runs by a write to a port.
x86_64-linux-gnu-gcc -static -s -O2 -o init -x c - <<'END'
#include <sys/io.h>
#include <unistd.h>
int main(void)
{
    if (ioperm(0xf4, 1, 1) == 0)
        outb(0, 0xf4);
    return pause();
}
END
echo init | cpio --quiet -o -H newc >initramfs

LAB_TREE=${qemu%/usr} "$ROOT/tests/lab/lab" --timeout 900 --memory 4096 --put init --put "$qemu/bin/qemu-system-x86_64" --put firmware --put initramfs \
    --put "$kernel:/work/kernel" --put "$EXITLAB" --put "$ROOT/tests/perf/peer/boots" svm "boots ${BOOTS:-5}" >lines

boot() { awk -v tool="$1" -v field="$2" '$1 == tool { print $field }' lines | median; }
their_s=$(boot qemu 2) their_kib=$(boot qemu 3) our_s=$(boot exitlab 2) our_kib=$(boot exitlab 3)
goal "launch to the command, ours / microvm (under emulation)" "$(calc "$our_s / $their_s")" '<=' 0.5 "$our_s / $their_s s"
goal "MiB beyond guest RAM" "$(calc "$our_kib / 1024")" '<=' 16 "microvm has $(calc "$their_kib / 1024")"
goal "the same with 500 MiB put in" "$(calc "$(boot large 3) / 1024")" '<=' 16
