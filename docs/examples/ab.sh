#!/bin/sh
# Compares two kernels over several boots of each. See docs/howto/regression.md.
# usage: ab.sh BOOT_BEFORE BOOT_AFTER ARGUMENT...
#
# A BOOT program boots its kernel, runs its arguments there, and passes on their output and status.
# The ARGUMENTs are those of `exitlab run`. The results stay in before/ and after/.
set -eu
before=$1 after=$2
shift 2
mkdir before after

for boot in $(seq "${BOOTS:-5}"); do
    # The kernels take turns to go first, so that a slow drift of the host hits both alike.
    if [ $((boot % 2)) = 1 ]; then
        "$before" exitlab run "$@" --format json >"before/$boot.json"
        "$after" exitlab run "$@" --format json >"after/$boot.json"
    else
        "$after" exitlab run "$@" --format json >"after/$boot.json"
        "$before" exitlab run "$@" --format json >"before/$boot.json"
    fi
done
exitlab compare --before before/*.json --after after/*.json ${METRIC:+--metric "$METRIC"}
