# shellcheck shell=bash
# The lab's root file system: rootfs/, busybox and a few kernel modules.

# copy_modules FOLDER NAME...: copies modules with their dependencies, and prints those that
# FOLDER did not have yet in loading order. What has no file is built into the kernel.
copy_modules() {
	local folder=$1 name file needs
	shift
	for name; do
		name=${name//-/_}
		[[ ! -e $folder/$name.ko ]] || continue
		file=$(find "$KERNEL_TREE" -name "${name//_/[-_]}.ko*" -print -quit)
		[[ -n $file ]] || continue
		xz --decompress --stdout --force "$file" >"$folder/$name.ko" # copies plain files too
		IFS=, read -ra needs < <(readelf -p .modinfo "$folder/$name.ko" | sed -n 's/.* depends=//p')
		copy_modules "$folder" "${needs[@]}"
		echo "$name"
	done
}

# build_initramfs FILE [PROGRAM]...
build_initramfs() {
	local root=$RUN/rootfs
	need_program xz xz-utils
	cp -R "$LAB_SOURCE/rootfs" "$root"
	mkdir -p "$root"/{dev,etc/lab,lib/modules,proc,root,run,sys,tmp,usr/bin,work}
	cp "$BUSYBOX" "${@:2}" "$root/bin"
	copy_modules "$root/lib/modules" "${MODULES[@]}" >"$root/etc/lab/boot-modules"
	# Linux 6.1 compresses with lzo_rle, which zram does not name as a dependency.
	copy_modules "$root/lib/modules" lzo_rle zram >"$root/etc/lab/zram-modules"
	cat >"$root/etc/lab/machine" <<-EOF
		export EXITLAB_EMULATED=1 EXITLAB_LAB=$lab
		disk=$LAB_DISK block_bytes=$BLOCK_BYTES ports='$LAB_PORTS'
		write_stdout='$WRITE_STDOUT' write_stderr='$WRITE_STDERR'
		ready_message='$READY_MESSAGE' start_message='$START_MESSAGE' done_message='$DONE_MESSAGE'
	EOF
	chmod -R a+rX "$root"
	(cd "$root" && find . | cpio --quiet --create --format newc --owner 0:0) >"$1"
}
