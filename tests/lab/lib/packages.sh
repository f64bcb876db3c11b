# shellcheck shell=bash
# Debian packages, unpacked into the cache through a private apt state that needs no root.
# A lab is made of the same release on every Debian host, so it behaves alike on all of them.

readonly LAB_RELEASE=bookworm NEWEST_KERNEL_SUITE=trixie-backports
readonly KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg
readonly SYSROOT_PACKAGES=(libfdt-dev liburing-dev libcapstone-dev libjansson-dev libcmocka-dev
	zlib1g-dev libzstd-dev)

# Prints the address from which this machine gets the first of the given suites that it uses.
mirror_of() {
	local suite
	for suite; do
		# shellcheck disable=SC2016 # apt expands the field
		apt-get indextargets --no-release-info --format '$(REPO_URI)' \
			"Release: $suite" 'Component: main' | sed -n 1p | grep . && return
	done
	return 1
}

# Prints the code name of this machine's release, if that is Debian.
host_release() {
	# shellcheck source=/dev/null
	(source "${OS_RELEASE:-/etc/os-release}"; [[ $ID == debian ]] && echo "${VERSION_CODENAME:-sid}")
}

need_debian() {
	host_release >/dev/null || cannot_start "this is not Debian, whose packages the labs are made of"
}

main_mirror() {
	local release
	release=$(host_release)
	# Other vendors name their suites after the release too, but only Debian has -updates.
	mirror_of "$release-updates" "$release" {,old}stable testing unstable sid
}

# apt_sources SUITE
apt_sources() {
	local main security prefix="deb [signed-by=$KEYRING]"
	main=$(main_mirror) || return
	echo "$prefix $main $1 main"
	[[ $1 == "$LAB_RELEASE" ]] || return 0
	security=$(mirror_of "$(host_release)-security") || security=${main%/}-security
	echo "$prefix $main $1-backports main"
	echo "$prefix $security $1-security main"
}

# open_apt SUITE: points $RUN/apt.conf at its package lists, and updates them once in a run.
open_apt() {
	local state=$CACHE/apt/$1
	need_debian
	mkdir -p "$state"/{lists/partial,cache,empty}
	: >"$state/status"
	apt_sources "$1" >"$state/sources.list" || cannot_start "apt has no source for Debian"
	cat >"$RUN/apt.conf" <<-EOF
		Dir::State "$state";
		Dir::State::lists "$state/lists";
		Dir::State::status "$state/status";
		Dir::Cache "$state/cache";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Etc::sourcelist "$state/sources.list";
		Dir::Etc::sourceparts "$state/empty";
		Dir::Etc::preferencesparts "$state/empty";
		#clear APT::Update;
		#clear APT::Architectures;
		APT::Architectures { "amd64"; "arm64"; };
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
	EOF
	[[ ! -e $RUN/updated-$1 ]] || return 0
	: >"$RUN/updated-$1"
	# A suite that fails matters only if a package is then missing, which the download reports.
	apt-get -c "$RUN/apt.conf" -qq update >&2 || true
}

# dependencies PATTERN PACKAGE...: prints the direct dependencies whose names match.
dependencies() {
	local pattern=$1
	shift
	LC_ALL=C apt-cache -c "$RUN/apt.conf" depends "$@" |
		awk -v pattern="$pattern" '$1 == "Depends:" && $2 ~ pattern { print $2 }' | sort -u
}

# unpack FOLDER PACKAGE...
unpack() {
	local folder=$1 downloads deb
	shift
	note "downloading ${*:1:3}${4:+ and $(($# - 3)) more}"
	downloads=$(mktemp -d "$RUN/debs.XXXXXX")
	(cd "$downloads" && apt-get -c "$RUN/apt.conf" -qq download "$@" >&2) ||
		cannot_start "could not download $*"
	for deb in "$downloads"/*.deb; do
		dpkg-deb --extract "$deb" "$folder" || cannot_start "could not unpack ${deb##*/}"
	done
}

# fetch NAME SUITE BUILDER [ARGUMENT]...: makes $CACHE/packages/NAME, as cached does.
fetch() {
	local entry=$CACHE/packages/$1 suite=$2
	shift 2
	[[ ! -d $entry ]] || return 0
	take_lock apt "waiting for another download"
	[[ -d $entry ]] || open_apt "$suite"
	cached "$entry" "$@"
	release_lock apt
}

unpack_kernel() {
	local meta=linux-image-cloud-$ARCH package parts # the suite's own kernel
	[[ $kernel != 6.12 ]] || meta=linux-image-$kernel-cloud-$ARCH
	package=$(dependencies '^linux-image-' "$meta:$ARCH") || true
	[[ -n $package ]] || cannot_start "the mirror has no $meta for Linux $kernel"
	mapfile -t parts < <(dependencies '^linux-(binary|modules)-' "$package")
	unpack "$1" "$package" "${parts[@]}"
}

# Sets KERNEL_TREE and KERNEL_IMAGE.
fetch_kernel() {
	local suite=$LAB_RELEASE
	[[ $kernel != newest ]] || suite=$NEWEST_KERNEL_SUITE
	fetch "linux-$kernel-$ARCH" "$suite" unpack_kernel
	KERNEL_TREE=$CACHE/packages/linux-$kernel-$ARCH
	KERNEL_IMAGE=$(find "$KERNEL_TREE" -type f -name 'vmlinuz*' -print -quit)
}

# Sets BUSYBOX.
fetch_busybox() {
	fetch "busybox-$ARCH" "$LAB_RELEASE" unpack "busybox-static:$ARCH"
	BUSYBOX=$CACHE/packages/busybox-$ARCH/bin/busybox
}

# An absolute link would lead out of the folder.
make_links_relative() {
	local link
	find "$1" -type l -lname '/*' | while read -r link; do
		ln -sfnr "$1$(readlink "$link")" "$link"
	done
}

# unpack_with_libraries FOLDER PACKAGE[/SUITE]...: with each library that apt would install for them.
unpack_with_libraries() {
	local folder=$1 libraries
	shift
	mapfile -t libraries < <(
		LC_ALL=C apt-get -c "$RUN/apt.conf" --simulate --no-install-recommends install "$@" |
			awk '$1 == "Inst" && $2 ~ /^z?lib/ { print $2 "=" substr($3, 2) }')
	((${#libraries[@]})) || cannot_start "apt cannot resolve the dependencies of $*"
	unpack "$folder" "$@" "${libraries[@]}"
	make_links_relative "$folder"
}

# fetch_emulator NAME PROGRAM PACKAGE...: sets EMULATOR_TREE, EMULATOR, and LOADER, the words that
# run it with the tree's libraries alone. The host's own emulators and libraries play no part.
fetch_emulator() {
	fetch "$1" "$LAB_RELEASE" unpack_with_libraries "${@:3}"
	EMULATOR_TREE=$CACHE/packages/$1
	EMULATOR=$EMULATOR_TREE/usr/bin/$2
	local lib=lib/$HOSTTYPE-linux-gnu
	LOADER=("$EMULATOR_TREE/$lib"/ld-linux* --library-path "$EMULATOR_TREE/$lib:$EMULATOR_TREE/usr/$lib")
}

unpack_sysroot() {
	local folder=$1 arch=$2 runtime
	local development=("${SYSROOT_PACKAGES[@]/%/:$arch}")
	mapfile -t runtime < <(dependencies '^z?lib' "${development[@]}" | grep -Ev -- '-dev|^libc6')
	unpack "$folder" "${development[@]}" "${runtime[@]}" "libc6:$arch" "libgcc-s1:$arch"
	make_links_relative "$folder"
}

# fetch_sysroot ARCH: sets SYSROOT. It is of the host's release, to match the cross compiler, which
# brings the libc headers.
fetch_sysroot() {
	local name release
	need_debian
	release=$(host_release)
	name=sysroot-$release-$1-$(cksum <<<"${SYSROOT_PACKAGES[*]}" | cut -d ' ' -f 1)
	fetch "$name" "$release" unpack_sysroot "$1"
	SYSROOT=$CACHE/packages/$name
}
