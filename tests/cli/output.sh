# shellcheck shell=bash
# -o never destroys more than the file that it was asked to replace.

# output_to PATH: writes a known text there, which is also left in ./wanted.
output_to() {
    exitlab list --format names >wanted
    exitlab list --format names -o "$1"
}

test_output_to_a_descriptor_appends() {
    echo before >log
    {
        output_to /dev/stderr
        output_to /dev/fd/1
        output_to /proc/self/fd/5
    } >>log 2>&1 5>&1
    cmp log <(echo before; cat wanted wanted wanted)
    { echo before >&2; output_to /dev/stderr; echo after >&2; } 2>log
    cmp log <(echo before; cat wanted; echo after)
}

test_output_goes_through_links() {
    mkdir folder
    ln -s new folder/inner
    ln -s folder/inner outer
    output_to outer
    [[ -L outer && -L folder/inner ]] || fail "a link was replaced"
    cmp wanted folder/new
    seq 100000 >first
    ln first second
    output_to first
    cmp wanted second
    ln -s loop loop
    expect 2 exitlab show "$ROOT/tests/data/exitlab-1.json" -o loop
    has err 'cannot write .loop'
}

test_output_keeps_the_owner_group_and_mode() {
    ((EUID == 0)) || skip "only root can give a file away"
    install -m 640 -o 1234 -g 4321 /dev/null theirs
    output_to theirs
    [[ $(stat -c '%u %g %a' theirs) == '1234 4321 640' ]] || fail "$(ls -ln theirs)"
    cmp wanted theirs
    echo old >theirs
    setpriv --bounding-set=-chown "$EXITLAB" list --format names -o theirs
    [[ $(stat -c '%u %g %a' theirs) == '1234 4321 640' ]] || fail "without CAP_CHOWN: $(ls -ln theirs)"
    cmp wanted theirs
    [[ $(find . -name '*.tmp') == '' ]] || fail "a temporary file is left"
}

test_output_writes_a_file_that_is_a_mount_point() {
    unshare -rm true 2>/dev/null || skip "no mount namespaces"
    seq 100000 >outside
    touch inside
    # shellcheck disable=SC2016 # expanded by the inner shell
    unshare -rm sh -c 'mount --bind outside inside && "$EXITLAB" list --format names -o inside'
    exitlab list --format names | cmp - outside
}

test_output_keeps_a_good_file_if_interrupted_before_any_figure() {
    needs_kvm
    echo good >keep.json
    exitlab_in_background run exit.mmio --time 20 -o keep.json
    interrupt_when has_vcpu
    has err 'nothing was written'
    has keep.json '^good$'
}

test_output_never_overwrites_an_input() {
    local command
    cp "$ROOT/tests/data/exitlab-1.json" a.json
    cp a.json b.json
    ln -s a.json link.json
    for command in 'compare a.json b.json' 'compare b.json a.json' 'show a.json' 'report b.json a.json --format html'; do
        # shellcheck disable=SC2086 # several words
        expect 2 exitlab $command -o link.json
        has err "would overwrite the input 'a.json'"
    done
    cmp a.json b.json
}
