# shellcheck shell=bash
# kvm-intel on Bochs's emulated VT-x.

source "$LAB_SOURCE/machines/pvh-disk.sh"

ARCH=amd64
MODULES=(ata_piix sd_mod kvm_intel)
readonly DEFAULT_MEMORY_MIB=512 BOCHS_MAX_MEMORY_MIB=2048
readonly LAB_DISK=/dev/sda LAB_PORTS='' WRITE_STDOUT=parport1 WRITE_STDERR=parport2
readonly PARPORT1_ADDRESS=0x378 PARPORT2_ADDRESS=0x278
readonly SAVED_BOOT_DISK=hard_drive.0.drive0.image SAVED_JOB_DISK=hard_drive.1.drive0.image

# Start-up work that takes seconds in Bochs and that no test needs.
readonly SKIPPED_INITCALLS=(
	ftrace_check_for_weak_functions load_system_certificate_list init_blk_tracer
	bpf_tcp_ca_kfunc_init bpf_dummy_struct_ops_init btf_module_init slab_sysfs_init
)
readonly KERNEL_OPTIONS=(
	'console=ttyS0,115200'
	idle=halt                  # two CPUs stall in MWAIT
	'clearcpuid=xsaves,xsavec' # keeps Linux off Bochs's compacted XSAVE format
	tsc=reliable no_timer_check
	rodata=off init_on_alloc=0 # speed
	libata.force=1.00:disable  # hides the boot disk
	"initcall_blacklist=$(IFS=, && echo "${SKIPPED_INITCALLS[*]}")"
)

machine_fetch() {
	((memory <= BOCHS_MAX_MEMORY_MIB)) || usage_error "vmx has $BOCHS_MAX_MEMORY_MIB MiB at most"
	[[ $kernel != newest ]] || usage_error "vmx runs Linux 6.1 and 6.12 only"
	need_program "$BINUTILS-as" binutils-x86-64-linux-gnu
	need_program cc gcc
	need_program lz4 lz4
	need_program zstd zstd
	fetch_emulator bochs bochs-bin bochs bochs-term bochsbios vgabios
}

# A restored Bochs loads only the plug-ins that are named here.
bochs_configuration() {
	cat <<-EOF
		plugin_ctrl: serial=1, unmapped=1, biosdev=1, iodebug=1, extfpuirq=1, parallel=1, gameport=1
		display_library: term
		romimage: file=roms/BIOS-bochs-latest, options=fastboot
		vgaromimage: file=roms/VGABIOS-lgpl-latest
		memory: guest=$memory, host=$memory
		cpu: model=corei7_haswell_4770, count=2, ips=100000000, reset_on_triple_fault=0
		clock: sync=none
		ata0-master: type=disk, path=boot-disk, mode=flat
		ata1-master: type=disk, path=disk, mode=flat
		boot: disk
		com1: enabled=1, mode=file, dev=console
		parport1: enabled=1, file=stdout
		parport2: enabled=1, file=stderr
		sound: driver=dummy
		speaker: enabled=0
		panic: action=fatal
	EOF
}

# start_bochs PRELOAD [OPTION]...: Debian's Bochs starts in its debugger, which must let it run.
start_bochs() {
	echo continue >"$RUN/debugger-commands"
	ln -sfn "$EMULATOR_TREE/usr/share/bochs" "$RUN/roms"
	start_emulator env TERM=dumb LTDL_LIBRARY_PATH="$EMULATOR_TREE/usr/lib/$HOSTTYPE-linux-gnu/bochs/plugins" \
		"${LOADER[@]}" --preload "$1" "$EMULATOR" -q -rc debugger-commands "${@:2}"
}

# build_parport FILE ADDRESS
build_parport() {
	"$BINUTILS-as" --defsym PORT="$2" -o "$1.o" "$LAB_SOURCE/machines/parport.s"
	"$BINUTILS-ld" -o "$1" "$1.o"
}

machine_build() {
	build_parport "$RUN/parport1" "$PARPORT1_ADDRESS"
	build_parport "$RUN/parport2" "$PARPORT2_ADDRESS"
	build_initramfs "$1/initrd" "$RUN"/parport{1,2}
	build_boot_disk "$RUN/boot-disk" "$1/initrd" "$COMMON_KERNEL_OPTIONS ${KERNEL_OPTIONS[*]}"
	cc -shared -fPIC -o "$RUN/bochs-save.so" "$LAB_SOURCE/machines/bochs-save.c"
	bochs_configuration >"$RUN/bochsrc"
	mkdir "$RUN/state"
	clear_channels
	start_bochs ./bochs-save.so -f bochsrc
	await_boot
	kill -INT "$emulator_pid" # enters the debugger
	await_exit
	[[ -e $RUN/state/cpu0 ]] || cannot_start "Bochs could not save the machine"
	rm -f "$RUN"/state/{"$SAVED_BOOT_DISK","$SAVED_JOB_DISK"} "$RUN"/*.lock
	# The configuration that Bochs saves loads the devices in another order, and they would then
	# be restored with each other's timers.
	cp "$RUN/bochsrc" "$RUN/state/config"
	mv "$RUN/state" "$1/state"
}

# Bochs copies the saved disks over the real ones, so the job goes in as a saved disk.
machine_start() {
	cp -Rs "$1/state" "$RUN/state"
	mv "$RUN/disk" "$RUN/state/$SAVED_JOB_DISK"
	truncate --size "${DISK_MIB}M" "$RUN/disk"
	truncate --size "${BOOT_DISK_MIB}M" "$RUN"/{boot-disk,state/"$SAVED_BOOT_DISK"}
	start_bochs '' -r state
}
