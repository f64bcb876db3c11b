# shellcheck shell=bash
# Debian packages, unpacked into the cache through a private apt state that needs no root.

readonly SUITE=bookworm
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

apt_sources() {
	local main security prefix="deb [signed-by=$KEYRING]"
	# Other vendors name their suites after the release too, but only Debian has -updates.
	main=$(mirror_of "$SUITE-updates" "$SUITE") || return
	echo "$prefix $main $SUITE main"
	echo "$prefix $main $SUITE-backports main"
	if security=$(mirror_of "$SUITE-security"); then
		echo "$prefix $security $SUITE-security main"
	fi
}

# Brings the private package lists up to date, once in a run.
open_apt() {
	local state=$CACHE/apt
	[[ ! -e $RUN/apt.conf ]] || return 0
	need_program apt-get apt
	mkdir -p "$state"/{lists/partial,cache,empty}
	: >"$state/status"
	apt_sources >"$state/sources.list" || cannot_start "apt has no source for Debian $SUITE"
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
	note "downloading $*"
	downloads=$(mktemp -d "$RUN/debs.XXXXXX")
	(cd "$downloads" && apt-get -c "$RUN/apt.conf" -qq download "$@" >&2) ||
		cannot_start "could not download $*"
	for deb in "$downloads"/*.deb; do
		dpkg-deb --extract "$deb" "$folder" || cannot_start "could not unpack ${deb##*/}"
	done
}

# fetch NAME BUILDER [ARGUMENT]...: makes $CACHE/packages/NAME, as cached does.
fetch() {
	local entry=$CACHE/packages/$1
	shift
	[[ ! -d $entry ]] || return 0
	take_lock apt "waiting for another download"
	[[ -d $entry ]] || open_apt
	cached "$entry" "$@"
	release_lock apt
}

unpack_kernel() {
	local meta=linux-image-$kernel-cloud-$ARCH package
	[[ $kernel != 6.1 ]] || meta=linux-image-cloud-$ARCH # the release's own kernel
	package=$(dependencies '^linux-image-' "$meta:$ARCH") || true
	[[ -n $package ]] || cannot_start "apt does not know $meta; add the suite $SUITE-security to its sources"
	unpack "$1" "$package"
}

# Sets KERNEL_TREE and KERNEL_IMAGE.
fetch_kernel() {
	fetch "linux-$kernel-$ARCH" unpack_kernel
	KERNEL_TREE=$CACHE/packages/linux-$kernel-$ARCH
	KERNEL_IMAGE=$(echo "$KERNEL_TREE"/boot/vmlinuz-*)
}

# Sets BUSYBOX.
fetch_busybox() {
	fetch "busybox-$ARCH" unpack "busybox-static:$ARCH"
	BUSYBOX=$CACHE/packages/busybox-$ARCH/bin/busybox
}

unpack_sysroot() {
	local folder=$1 arch=$2 runtime link
	local development=("${SYSROOT_PACKAGES[@]/%/:$arch}")
	mapfile -t runtime < <(dependencies '^z?lib' "${development[@]}" | grep -Ev -- '-dev|^libc6')
	unpack "$folder" "${development[@]}" "${runtime[@]}" "libc6:$arch" "libgcc-s1:$arch"
	# An absolute link would lead out of the sysroot.
	find "$folder" -type l -lname '/*' | while read -r link; do
		ln -sfnr "$folder$(readlink "$link")" "$link"
	done
}

# fetch_sysroot ARCH: sets SYSROOT. It has no libc headers: those come with the cross compiler.
fetch_sysroot() {
	local name
	name=sysroot-$1-$(cksum <<<"${SYSROOT_PACKAGES[*]}" | cut -d ' ' -f 1)
	fetch "$name" unpack_sysroot "$1"
	SYSROOT=$CACHE/packages/$name
}
