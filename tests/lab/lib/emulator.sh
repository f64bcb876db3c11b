# shellcheck shell=bash
# The emulator's process: starting it, watching its console, and making sure that it ends.

readonly READY_MESSAGE='lab: ready for a job' START_MESSAGE='lab: job started' DONE_MESSAGE='lab: job finished'
readonly BOOT_LIMIT_SECONDS=300 POLL_SECONDS=0.05 CONSOLE_TAIL_LINES=60
# An oops must not pass unnoticed; after a panic the machine stays as it is until it is stopped.
readonly COMMON_KERNEL_OPTIONS='quiet oops=panic panic=0 mitigations=off cryptomgr.notests nokaslr'

emulator_pid=''

# start_emulator PROGRAM [ARGUMENT]...: it dies with this script, even if that is killed.
start_emulator() {
	env --chdir "$RUN" setpriv --pdeathsig KILL "$@" </dev/null &>"$RUN/emulator.log" &
	emulator_pid=$!
}

emulator_runs() {
	kill -0 "$emulator_pid" 2>/dev/null
}

stop_emulator() {
	[[ -n $emulator_pid ]] || return 0
	{ kill -KILL "$emulator_pid" && wait "$emulator_pid"; } 2>/dev/null || true
	emulator_pid=''
}

# For an emulator that has been told to save its state and quit.
await_exit() {
	local deadline=$((SECONDS + BOOT_LIMIT_SECONDS))
	while emulator_runs; do
		((SECONDS <= deadline)) || cannot_start "the emulator did not save the machine"
		sleep "$POLL_SECONDS"
	done
	emulator_pid=''
}

# watch_console MESSAGE SECONDS: sets outcome to seen, panic, exit or timeout.
watch_console() {
	local deadline=$((SECONDS + $2)) piece line=''
	outcome=''
	while [[ -z $outcome ]]; do
		sleep "$POLL_SECONDS"
		((SECONDS <= deadline)) || outcome=timeout
		emulator_runs || outcome='exit'
		while IFS= read -r piece; do
			case $line$piece in
			*"$1"*) outcome=seen ;;
			*'end Kernel panic'*) outcome=panic ;;
			esac
			line=''
			[[ -z $outcome || $outcome == exit ]] || break
		done
		line+=$piece
	done <"$RUN/console"
}

show_tail() {
	[[ -s $RUN/$1 ]] || return 0
	note "the end of $1:"
	tail -n "$CONSOLE_TAIL_LINES" "$RUN/$1" | tr -d '\r\0' >&2
}

save_log() {
	[[ -e $RUN/emulator.log ]] || return 0
	cat "$RUN"/{console,emulator.log} | tr -d '\r' >"$log" || note "could not write $log"
}

# lab_failed STATUS REASON
lab_failed() {
	show_tail console
	[[ $outcome != exit ]] || show_tail emulator.log
	note "$2"
	((attempts == 1)) || grep -qF "$START_MESSAGE" "$RUN/console" || start_afresh
	exit "$1"
}

# check_outcome SECONDS
check_outcome() {
	case $outcome in
	timeout) lab_failed "$STATUS_TIMEOUT" "timed out after $1 s" ;;
	panic) lab_failed "$STATUS_CRASH" "the lab's kernel panicked" ;;
	exit) lab_failed "$STATUS_CRASH" "the emulator stopped early" ;;
	esac
}

await_boot() {
	watch_console "$READY_MESSAGE" "$BOOT_LIMIT_SECONDS"
	if [[ $outcome == exit && ! -s $RUN/console ]]; then
		show_tail emulator.log
		cannot_start "$EMULATOR does not run"
	fi
	check_outcome "$BOOT_LIMIT_SECONDS"
}

# Passes a stream on as it grows, until the emulator has ended. Run it in the background.
follow() {
	exec setpriv --pdeathsig KILL \
		tail --follow --bytes +1 --sleep-interval "$POLL_SECONDS" --pid "$emulator_pid" "$RUN/$1"
}

await_job() {
	local followers=()
	follow stdout &
	followers+=($!)
	follow stderr >&2 &
	followers+=($!)
	watch_console "$DONE_MESSAGE" "$timeout"
	stop_emulator
	release_lock "$queue" # a slow reader of the output must not hold up other labs
	wait "${followers[@]}" || true
	check_outcome "$timeout"
}
