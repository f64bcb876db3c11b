#!/bin/sh
# Judges one commit against five or more boots of the good kernel. See docs/howto/regression.md.
# usage: git bisect run bisect.sh BOOT BASELINE_FOLDER ARGUMENT...
#
# BOOT builds and boots the current commit, runs its arguments there, and passes on their output
# and status. It exits with 125 if the kernel does not build or boot. The ARGUMENTs are those of
# `exitlab run`. git takes most statuses to mean "bad", so none is passed on to it unseen.
GOOD=0 BAD=1 SKIP=125 ABORT=255
[ $# -ge 2 ] || exit $ABORT
boot=$1 baseline=$2
shift 2
now=$(mktemp -d) || exit $ABORT
trap 'rm -rf "$now"' EXIT

for count in 1 2 3; do
    "$boot" exitlab run "$@" --format json >"$now/$count.json"
    case $? in
    0) ;;
    2 | 126 | 127 | 130) exit $ABORT ;; # a mistyped name, a missing program, or Ctrl-C
    *) exit $SKIP ;;                    # no /dev/kvm, a probe that failed, or no kernel
    esac

    exitlab compare --before "$baseline"/*.json --after "$now"/*.json \
        ${METRIC:+--metric "$METRIC"} --fail-above "${LIMIT:-5}"
    case $? in
    0) exit $GOOD ;;
    4) [ $count = 1 ] || exit $BAD ;; # one slow boot may be the host's doing
    125) ;;
    *) exit $ABORT ;;
    esac
done
exit $SKIP
