# shellcheck shell=bash
# Senders share no lock and no cache line of ours, so each drains a batch as fast as one alone.
if [[ ! -w $EXITLAB_DEVICE ]]; then
    echo "skipped: needs this host's KVM, since an emulator has no cache lines to contend for"
    return
fi
for _ in {1..5}; do
    "$BUILD/perf/drain" 1 >>one
    "$BUILD/perf/drain" 64 >>many
done
goal "draining a batch: each of 64 senders / 1 sender" "$(calc "$(median <many) / $(median <one)")" \
    '<=' 1.25 "$(median <many) / $(median <one) ns"
