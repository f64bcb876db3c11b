# shellcheck shell=bash
# arm64 KVM on QEMU's emulated EL2.

source "$LAB_SOURCE/machines/qemu.sh"

ARCH=arm64
CPUS=2
MODULES=(virtio_pci virtio_console virtio_blk)
KERNEL_OPTIONS=(console=ttyAMA0)

machine_fetch() {
	local cpu=neoverse-n1 gic=3
	case $lab in
	arm64-nvhe) cpu=cortex-a57 ;; # Armv8.0 has no VHE
	arm64-gicv2) gic=2 ;;
	esac
	fetch_qemu qemu-system-aarch64
	QEMU_MACHINE=(-M "virt,virtualization=on,gic-version=$gic" -cpu "$cpu")
}

# QEMU does not save the EL2 timer, so a resumed VHE kernel never wakes. Every run boots.
machine_build() {
	build_initramfs "$1/initrd"
}

machine_start() {
	start_qemu "$1"
	await_boot
}
