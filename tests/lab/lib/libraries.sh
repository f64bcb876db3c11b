# shellcheck shell=bash
# Adds to the staged job the loader and shared libraries that its programs need.

# Sets LIBRARY_FOLDERS and ELF_MACHINE (as readelf names it) for the lab's architecture.
find_library_folders() {
	local cpu root=''
	case $ARCH in
	amd64) cpu=x86_64 ELF_MACHINE=X86-64 ;;
	arm64) cpu=aarch64 ELF_MACHINE=AArch64 ;;
	esac
	if [[ $cpu != "$HOSTTYPE" ]]; then
		fetch_sysroot "$ARCH"
		root=$SYSROOT
	fi
	# The last one is the cross compiler's, with libatomic and the sanitizers.
	LIBRARY_FOLDERS=("$root"{,/usr}"/lib/$cpu-linux-gnu" "/usr/$cpu-linux-gnu/lib")
	# For a program that comes from an unpacked tree, such as the cache's QEMU.
	[[ -z ${LAB_TREE-} ]] || LIBRARY_FOLDERS+=("$LAB_TREE"{,/usr}"/lib/$cpu-linux-gnu")
}

# Prints "loader PATH", "search PATH:..." and "library NAME" lines, in that order.
# Prints nothing for anything but a dynamic ELF file of the lab's architecture.
elf_needs() {
	{ LC_ALL=C readelf --wide --file-header --segments --dynamic "$1" 2>/dev/null || true; } |
		awk -F '[][]' -v machine="$ELF_MACHINE" '
			/^ *Machine:/         { ours = index($0, machine) }
			!ours                 { next }
			/program interpreter/ { sub(/^[^:]*: /, "", $2); print "loader", $2 }
			/\((RPATH|RUNPATH)\)/ { print "search", $2 }
			/\(NEEDED\)/          { libraries = libraries "library " $2 "\n" }
			END                   { printf "%s", libraries }'
}

# stage_library LABPATH [FOLDER]...: looks in the folders first, then in LIBRARY_FOLDERS.
stage_library() {
	local target=$STAGE$1 name=${1##*/} folder
	shift
	[[ ! -e $target ]] || return 0
	for folder in "$@" "${LIBRARY_FOLDERS[@]}"; do
		[[ -f $folder/$name ]] || continue
		install -D "$folder/$name" "$target"
		stage_needs_of "$folder/$name"
		return
	done
	[[ -n $(find "$STAGE" -name "$name" -print -quit) ]] || note "warning: found no $name for $ARCH"
}

stage_needs_of() {
	local origin kind value search=()
	origin=$(dirname "$1")
	while read -r kind value; do
		case $kind in
		loader)
			stage_library "$value"
			stage_library /lib/libgcc_s.so.1 # glibc opens it to cancel or exit a thread
			;;
		search) IFS=: read -ra search <<<"${value//\$ORIGIN/"$origin"}" ;;
		library) stage_library "/lib/$value" "${search[@]}" ;;
		esac
	done < <(elf_needs "$1")
}

stage_libraries() {
	local file name
	((${#put_sources[@]})) || return 0
	find_library_folders
	while IFS= read -rd '' file; do
		stage_needs_of "$file"
		# exitlab opens this one by name, when it disassembles.
		name=$(grep -aoE 'libcapstone\.so\.[0-9]+' "$file" | sed -n 1p) || true
		[[ -z $name ]] || stage_library "/lib/$name"
	done < <(find "${put_sources[@]}" -type f \( -perm /a+x -o -name '*.so*' \) -print0)
}
