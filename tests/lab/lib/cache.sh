# shellcheck shell=bash
# The cache: entries that appear whole or not at all, locks, and this run's scratch folder.

readonly UNUSED_IMAGE_DAYS=7 ABANDONED_RUN_DAYS=1

# Sets CACHE and RUN. RUN is inside the cache so that a finished entry moves in by one rename.
open_cache() {
	CACHE=$(realpath -m "${EXITLAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/exitlab}")
	mkdir -p "$CACHE"/{images,locks,packages,runs} || cannot_start "cannot create $CACHE"
	RUN=$(mktemp -d "$CACHE/runs/XXXXXX") || cannot_start "cannot write to $CACHE"
}

declare -A lock_fds

# take_lock NAME MESSAGE: shows the message if it has to wait.
take_lock() {
	local fd
	exec {fd}>"$CACHE/locks/$1"
	lock_fds[$1]=$fd
	flock --nonblock "$fd" && return
	note "$2"
	setpriv --pdeathsig KILL flock "$fd" &
	wait $! # unlike a foreground command, this lets a signal end the script at once
}

release_lock() {
	local name
	for name; do
		flock --unlock "${lock_fds[$name]}"
	done
}

# cached ENTRY BUILDER [ARGUMENT]...: unless ENTRY exists, has BUILDER fill the folder that it
# gets as its first argument. The caller holds the lock that covers ENTRY.
cached() {
	local entry=$1 builder=$2 draft
	shift 2
	[[ ! -d $entry ]] || return 0
	draft=$(mktemp -d "$RUN/draft.XXXXXX")
	chmod a+rx "$draft"
	"$builder" "$draft" "$@"
	mv -T "$draft" "$entry"
}

# Changes with anything that a saved machine depends on, apart from the run's options.
image_fingerprint() {
	{
		cat "$LAB_SOURCE"/{lib/{initramfs,emulator,job}.sh,machines/*}
		find "$LAB_SOURCE/rootfs" -type f -print0 | LC_ALL=C sort -z | xargs -0 cat
		stat -L -c '%s %Y' "$EMULATOR" "$KERNEL_IMAGE" "$BUSYBOX"
	} | cksum | cut -d ' ' -f 1
}

drop_unused_images() {
	find "$CACHE/images" -mindepth 1 -maxdepth 1 -mtime "+$UNUSED_IMAGE_DAYS" -exec rm -rf {} +
	find "$CACHE/runs" -mindepth 1 -maxdepth 1 -mtime "+$ABANDONED_RUN_DAYS" -exec rm -rf {} +
}
