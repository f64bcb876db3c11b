# shellcheck shell=bash
# kvm-amd on QEMU's emulated SVM.

source "$LAB_SOURCE/machines/qemu.sh"

ARCH=amd64
MODULES=(virtio_pci virtio_console virtio_blk kvm_amd)
# The watchdog would drop the TSC, which KVM needs to be stable, when the emulator is preempted.
KERNEL_OPTIONS=(console=ttyS0 tsc=reliable no_timer_check)

# No VM may run on CPU 0. Whenever any CPU loads its x87 state, QEMU rewrites a word of CPU 0's
# flags without a lock (cpu_clear_ignne), and the same word says whether that CPU is paging for a
# guest. An update lost around VMRUN triple-faults the guest or corrupts the lab's kernel.
CPUS=3
KERNEL_OPTIONS+=(isolcpus=0)

machine_fetch() {
	need_program x86_64-linux-gnu-gcc gcc-x86-64-linux-gnu
	fetch_qemu qemu-system-x86_64
	QEMU_MACHINE=(-M pc -cpu max)
	[[ $lab == svm-numa ]] || return 0

	# QEMU's "max" describes no AMD topology, so this is a named model.
	local node
	CPUS=sockets=2,cores=2,threads=2
	QEMU_MACHINE=(-M pc -cpu 'EPYC,+svm,+npt,+x2apic,+tsc-deadline,+topoext')
	for node in 0 1; do
		QEMU_MACHINE+=(-object "memory-backend-ram,id=ram$node,size=$((memory / 2))M"
			-numa "node,nodeid=$node,memdev=ram$node" -numa "cpu,node-id=$node,socket-id=$node")
	done
}

# The CPUs are stopped so that memory is written once; with store-global-state off, the resumed
# machine runs all the same. The monitor takes no further command until the migration has ended.
machine_build() {
	x86_64-linux-gnu-gcc -static -O2 -o "$RUN/hold-keys" "$LAB_SOURCE/machines/hold-keys.c"
	build_initramfs "$1/initrd" "$RUN/hold-keys"
	mkfifo "$RUN/monitor.in"
	: >"$RUN/monitor.out"
	clear_channels
	start_qemu "$1" -monitor pipe:monitor -global migration.store-global-state=off
	await_boot
	printf '%s\n' stop 'migrate_set_parameter max-bandwidth 100G' \
		'migrate "exec:cat >state.part && mv state.part state"' quit 1<>"$RUN/monitor.in"
	await_exit
	mv "$RUN/state" "$1/state" || cannot_start "QEMU could not save the machine"
}

machine_start() {
	local state
	exec {state}<"$1/state"
	start_qemu "$1" -incoming "fd:$state" -global migration.store-global-state=off
}
