# shellcheck shell=bash
# The libraries as files, and what `make install` puts beside them.
library_folder=$(dirname "$EXITLAB")

declared_functions() { grep -oE '^[a-z].*\bexitlab_[a-z_]+\(' "$ROOT/bench/include/exitlab.h" | grep -oE 'exitlab_[a-z_]+\($' | tr -d '(' | sort; }

# make_here TARGET: into ./stage, from the build under test as it stands.
make_here() {
    [[ $(readelf -d "$EXITLAB") != *san.so* ]] || skip "a sanitised build is not for installing"
    expect 0 env -u MAKEFLAGS make -C "$ROOT" -o all -o "$EXITLAB" "$1" BUILD="$library_folder" \
        DESTDIR="$PWD/stage" PREFIX=/opt/lab
}

test_library_exports_the_header_and_nothing_else() {
    declared_functions >declared
    has declared '^exitlab_open$'
    nm -g --defined-only "$library_folder/libexitlab.a" | awk 'NF == 3 { print $3 }' | sort | diff declared -
    nm -D --defined-only "$library_folder/libexitlab.so" | awk '$2 != "A" { print $3 }' |
        sed -n 's/@@EXITLAB_[0-9.]*$//p; t; s/$/ has no version/p' | sort | diff declared -
    readelf -d "$library_folder/libexitlab.so" >dynamic
    has dynamic 'SONAME.*\[libexitlab\.so\.0\]'
    lacks dynamic capstone
    nm -u "$library_folder/libexitlab.a" >needed
    has needed ' ioctl$'
    lacks needed ' (cs_[a-z_]+|_?exit|errx?|warnx?|perror|puts|(__)?printf(_chk)?|stderr|setrlimit)$'
}

# Embedders open handles on any thread, so no variable outlives a call unless a handle holds it.
test_library_keeps_no_global_state() {
    needs_plain_build
    objdump -t "$library_folder/internal.a" >symbols
    has symbols ' O \.rodata'
    matches -E ' O \.(bss|data(\.rel(\.local)?)?)\s' symbols >variables
    lacks variables .
}

test_library_abi_is_that_of_the_baseline() {
    command -v abidiff >/dev/null || skip "abidiff is not installed"
    abidiff --no-architecture --exported-interfaces-only "$ROOT/bench/api/exitlab.abi" \
        "$library_folder/libexitlab.so" ||
        fail "only additions are allowed; record them with 'make abi-baseline'"
    lacks "$ROOT/bench/api/exitlab.abi" "path='/"
}

test_library_can_be_unloaded() {
    on_host cp "$library_folder"/{tests/unload,libexitlab.so} .
    needs_kvm
    expect 0 ./unload ./libexitlab.so
}

test_library_examples_work_once_installed_and_uninstall_leaves_nothing() {
    make_here install
    "$ROOT/tests/package/examples" "$PWD/stage" /opt/lab
    make_here uninstall
    find stage ! -type d >left
    lacks left .
}

test_library_man_pages_match_the_help_and_the_header() {
    local page command option prototype
    make_here install
    for page in man1/exitlab.1 man3/exitlab_open.3; do
        expect 0 groff -man -ww -Tascii -P-cbou -rLL=200n "stage/opt/lab/share/man/$page"
        [[ ! -s err ]] || fail "$page: $(cat err)"
        lacks out '@[A-Z]+@'
        mv out "${page%/*}"
    done
    for command in $(exitlab --help | awk '/^  [a-z]+ / { print $1 }'); do
        awk -v name="$command" '/^   exitlab |^[A-Z]/ { inside = $2 == name } inside' man1 >section
        has section "exitlab $command "
        for option in $(exitlab "$command" --help | sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p'); do
            has section "$option\\b"
        done
    done
    tr -s ' \n' ' ' <man3 >joined
    while read -r prototype; do
        grep -qF "$prototype" joined || fail "libexitlab(3) lacks $prototype"
    done < <(grep -E '^[a-z].*\);$' "$ROOT/bench/include/exitlab.h")
}

# completes WORD...: what the last one can become, in ./out.
completes() {
    local COMP_WORDS=("$EXITLAB" "$@") COMP_CWORD=$# COMPREPLY
    (
        trap - ERR # as in a user's shell, where finding no word is no error
        set +e
        _exitlab "$EXITLAB"
        echo "${COMPREPLY[*]}" >out
    )
}

test_completion_knows_commands_options_values_and_probes() {
    # shellcheck source=/dev/null
    . "$ROOT/bench/package/completion.bash"
    completes doc; has out '^doctor$'
    completes run --halt; has out '^--halt-poll$'
    completes run hlt.w; has out '^hlt\.wake$'
    completes run --verbose ip; has out ' ipi '
    completes run --mode ''; has out '^kernel user auto$'
    completes run --mode = u; has out '^user$'
    completes run --format js; has out '^json$'
    completes study top; has out '^topology$'
    completes run -o ''; has out '^$'
    completes nonsense ''; has out '^$'
}
