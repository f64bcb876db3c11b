# shellcheck shell=bash
# Everything that the release gave is still there, with the same value. See tests/frozen/frozen.

frozen() { "$ROOT/tests/frozen/frozen" "$@"; }

test_frozen_saved_files_give_the_released_outputs() {
    frozen outputs "$EXITLAB"
}

test_frozen_commands_options_probes_and_aliases_remain() {
    frozen interface "$EXITLAB"
}

test_frozen_fresh_results_have_the_released_fields() {
    [[ $(uname -m) == x86_64 ]] || skip "the released fields are those of x86-64"
    sed -nE 's/^([a-z-]+) +(.*)/exitlab \2 -o \1.json || echo \1 >>ended-badly/p' "$ROOT/tests/frozen/commands" >script
    with_kvm "$(cat script)"
    [[ $(cat ended-badly) == failed ]] || fail "these failed: $(cat ended-badly)"
    frozen fields .
}

# frozen_altered SED_SCRIPT: makes ./altered, which is exitlab with its output edited.
frozen_altered() {
    # shellcheck disable=SC2016 # the script's own variables
    printf '#!/bin/bash\nset -o pipefail\n"$EXITLAB" "$@" | sed -E %q\n' "$1" >altered
    chmod +x altered
}

test_frozen_check_notices_a_change_in_each_format() {
    local format
    frozen_altered 's/([0-9])[0-9]{2}/\1/; /--ticks/d; s/inl_from_qemu/renamed/'
    expect 1 frozen outputs altered
    for format in json csv ministat prometheus; do
        has err "^exitlab show run.json --format $format$"
    done
    has err '^exitlab compare run.json again.json --format csv$'
    lacks err 'format (table|markdown|mail)$'
    expect 1 frozen interface altered
    has err '^gone: option run --ticks$'
}
