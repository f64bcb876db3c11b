# shellcheck shell=bash
# What the QEMU labs share. A lab sets CPUS and the arrays QEMU_MACHINE and KERNEL_OPTIONS.

readonly DEFAULT_MEMORY_MIB=1024
readonly LAB_DISK=/dev/vda LAB_PORTS='/dev/vport0p1 /dev/vport0p2'
readonly WRITE_STDOUT='cat >/dev/vport0p1' WRITE_STDERR='cat >/dev/vport0p2'

# fetch_qemu PROGRAM. Labs are unsteady under the release's QEMU: see docs/development.md.
fetch_qemu() {
	fetch_emulator qemu "$1" {qemu-system-{arm,common,data,x86},seabios}/"$LAB_RELEASE-backports"
}

# start_qemu IMAGE [OPTION]...
start_qemu() {
	local image=$1
	shift
	ln -sf "$image/initrd" "$RUN/initrd"
	start_emulator "${LOADER[@]}" "$EMULATOR" -accel tcg "${QEMU_MACHINE[@]}" \
		-smp "$CPUS" -m "$memory" -L "$EMULATOR_TREE/usr/share/qemu" -L "$EMULATOR_TREE/usr/share/seabios" \
		-nodefaults -no-user-config -nic none -display none -no-reboot -serial file:console \
		-device virtio-serial-pci \
		-chardev file,id=stdout,path=stdout -device virtserialport,chardev=stdout,nr=1 \
		-chardev file,id=stderr,path=stderr -device virtserialport,chardev=stderr,nr=2 \
		-drive if=none,id=job,file=disk,format=raw,cache=unsafe \
		-device virtio-blk-pci,drive=job \
		-kernel "$KERNEL_IMAGE" -initrd initrd \
		-append "$COMMON_KERNEL_OPTIONS ${KERNEL_OPTIONS[*]}" "$@"
}
