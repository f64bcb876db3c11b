# shellcheck shell=bash disable=SC2016 # the backquotes are Markdown's
# The docs tell the truth: their commands run, and what they name exists.

docs_pages() { find "$ROOT/README.md" "$ROOT/docs" -name '*.md' | sort; }

# docs_blocks LANGUAGE PAGE: the lines of its code blocks, with continued lines joined.
docs_blocks() {
    awk -v fence="\`\`\`$1" '/^```/ { inside = $0 == fence; next } inside' "$2" |
        sed -e ':more' -e '/\\$/{N;s/\\\n//;b more' -e '}'
}

docs_prose() { awk '/^```/ { inside = !inside; next } !inside' "$1"; }

# docs_run PAGE EXITLAB: runs the page's commands here. One that ends in "# fails" must exit with 1,
# and one that ends in "# x86" is left out elsewhere. Lines that build, install or end in "# minutes"
# are not run.
docs_run() {
    local line wanted status ran=0
    mkdir -p build
    [[ build/exitlab -ef $2 ]] || ln -sf "$2" build/exitlab
    while IFS= read -r line; do
        [[ $line =~ ^((\./)?build/)?exitlab\ |^\./monitor && $line != *'# minutes' ]] || continue
        if [[ $(uname -m) != x86_64 ]]; then
            [[ $line != *'# x86' ]] || continue
            line=${line/lessons\/x86/lessons\/arm64}
        fi
        case $line in
        *'# fails') wanted=1 ;;
        *--fail-above*) wanted='0|4|125' ;; # that depends on the host's noise
        *) wanted=0 ;;
        esac
        status=0
        PATH=$PWD/build:$PATH bash -c "$line" >out 2>err </dev/null || status=$?
        [[ $status =~ ^($wanted)$ ]] || fail "${1#"$ROOT"/}: '$line' exited with $status: $(cat err)"
        ran=$((ran + 1))
    done < <(docs_blocks sh "$1")
    ((ran > 0)) || fail "$1 has no commands"
}

docs_compile_first_lesson() {
    ln -s "$ROOT/docs" docs
    docs_blocks sh docs/lessons/1-monitor.md | grep '^cc ' | sed "s/x86/$(uname -m | sed 's/_64//; s/aarch/arm/')/" >compile
    bash compile
    rm docs
}

test_docs_commands_of_the_lessons_run() {
    on_host docs_compile_first_lesson
    needs_kvm
    local page
    for page in "$ROOT"/docs/lessons/*.md; do
        [[ $page == */8-probe.md ]] || docs_run "$page" "$EXITLAB"
    done
}

test_docs_commands_of_the_readme_run() {
    needs_kvm
    docs_run "$ROOT/README.md" "$EXITLAB"
}

docs_make() { env -u MAKEFLAGS -u MAKELEVEL -u SANITIZE -u BUILD -u ARCH make "$@"; }

# docs_build_own_probe PAGE: leaves ./right, with the page's probe, and ./wrong, with a false claim.
docs_build_own_probe() {
    mkdir -p tree/build
    # The objects come along, so that only what is new gets compiled.
    find "$ROOT" -mindepth 1 -maxdepth 1 ! -name '.*' ! -name build -exec cp -a -t tree {} +
    cp -a "$ROOT"/build/{obj,guest,lists} tree/build 2>/dev/null || true
    awk -F'`' '/ goes in `/ { file = "tree/" $2 } /^```/ { inside = $0 == "```c"; next }
        inside { print >file; print file }' "$1" >written
    (($(wc -l <written) <= 30 && $(sort -u written | wc -l) == 2)) || fail "not 30 lines in two files"
    expect 0 docs_make -C tree WERROR=1 CFLAGS=-O0 build/exitlab
    mv tree/build/exitlab right
    sed -i 's/"monitor.mmio", 2/"monitor.mmio", 1/' tree/bench/probes/mine.c
    expect 0 docs_make -C tree CFLAGS=-O0 build/exitlab
    mv tree/build/exitlab wrong
    rm -r tree
}

test_docs_the_lessons_own_probe_builds_and_runs() {
    local page=$ROOT/docs/lessons/8-probe.md
    on_host docs_build_own_probe "$page"
    needs_kvm
    docs_run "$page" "$PWD/right"
    has out 'monitor.mmio: 2.000 an operation, confirmed'
    expect 1 ./wrong run mine --runs 1
    has err 'the prediction was wrong'
}

test_docs_make_targets_of_the_readme_exist() {
    local target
    docs_blocks sh "$ROOT/README.md" | sed 's/#.*//' | matches -oE '\bmake [^&|;]*' |
        sed -E "s/'[^']*'|\"[^\"]*\"//g" | tr ' ' '\n' | grep -E '^[a-z][a-z-]*$' | grep -vx make >named
    # With no such goal, make lists its rules and runs none.
    docs_make -C "$ROOT" -pq no-such-goal >rules 2>/dev/null || true
    while read -r target; do
        grep -q "^$target:" rules || fail "README.md names 'make $target'"
    done <named
}

# A heading's anchor is its words in lower case, joined by hyphens.
docs_anchors() { docs_prose "$1" | sed -nE 's/^#+ //p' | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

test_docs_pages_named_in_the_source_exist() {
    local page
    grep -rhoIE '\bdocs/[a-z0-9/-]+\.md' "$ROOT"/{Makefile,vmm,guest,arch,bench,tests,docs/examples,docs/man} |
        sort -u >named
    while read -r page; do
        [[ -e $ROOT/$page ]] || fail "the source names $page"
    done <named
}

test_docs_links_lead_somewhere() {
    local page link file
    while read -r page; do
        while read -r link; do
            file=$(dirname "$page")/${link%%#*}
            [[ $link != '#'* ]] || file=$page
            [[ -e $file ]] && { [[ $link != *'#'* ]] || grep -qxF -- "${link#*#}" <<<"$(docs_anchors "$file")"; } ||
                echo "${page#"$ROOT"/}: $link"
        done < <(docs_prose "$page" | matches -oP '\]\(\K[^):]+(?=\))')
    done < <(docs_pages) >broken
    lacks broken .
}

# Capitals in a path, as in NAME.c, stand for any name. Linux's paths start with linux/.
test_docs_paths_exist() {
    local page path
    while read -r page; do
        while read -r path; do
            [[ -e $ROOT/$path || $path == */mine.c ]] ||
                compgen -G "$ROOT/$(sed -E 's/[A-Z]{3,}|<[a-z]+>|\{[^}]*\}/*/g' <<<"$path")" >/dev/null ||
                echo "${page#"$ROOT"/}: $path"
        done < <(docs_prose "$page" | matches -oP '`\K(vmm|guest|arch|bench|tests|docs|\.ci)/[^` ]*')
    done < <(docs_pages) >missing
    lacks missing .
}

# A function is written `name()`. In a table's row it must be in each file that the row names.
test_docs_functions_exist() {
    local page line name path foreign='^(rate|guest_exit)$' # Prometheus's, and a quoted mail's
    while read -r page; do
        while read -r line; do
            while read -r name; do
                [[ ! $name =~ $foreign ]] || continue
                grep -rqE --include='*.[chS]' "\b$name\(" "$ROOT"/{vmm,guest,arch,bench,tests,docs} ||
                    echo "${page#"$ROOT"/}: $name"
                [[ $line == "| \`$name()\` |"* ]] || continue
                while read -r path; do
                    grep -qE "^[a-zA-Z_].*\b$name\(" "$ROOT/$path" || echo "${page#"$ROOT"/}: $name in $path"
                done < <(matches -oP '`\K(vmm|guest|arch|bench)/[^`]*\.[ch](?=`)' <<<"$line")
            done < <(matches -oP '`\K\w+(?=\(\)`)' <<<"$line")
        done < <(docs_prose "$page" | matches -F '()`' | matches -vF '`linux/')
    done < <(docs_pages) >missing
    lacks missing .
}

# Without KVM an example gets as far as opening it, and without its files as far as reading them.
test_docs_examples_in_the_help_are_understood() {
    local command line status
    ln -s "$EXITLAB" exitlab
    for command in $(exitlab --help | sed -nE 's/^  ([a-z]+) .*/\1/p'); do
        exitlab "$command" --help | sed -nE 's/^  exitlab /.\/exitlab /p'
    done >examples
    (($(wc -l <examples) > 30)) || fail "too few examples: $(cat examples)"
    while IFS= read -r line; do
        [[ $line != *overhead* ]] || line=${line/overhead/overhead --runs 1 --time 1ms}
        status=0
        EXITLAB_DEVICE=/nonexistent bash -c "$line" >out 2>err </dev/null || status=$?
        ((status != 2)) || has err 'No such file|does not exist|not found|no process'
    done <examples
}

test_docs_the_monitor_stands_alone_and_is_small() {
    expect 0 docs_make -C "$ROOT" monitor
    (($(wc -l <"$ROOT/docs/examples/monitor.c") <= 100)) || fail "the example has over 100 lines"
    strip -o monitor "$ROOT/build/monitor"
    (($(stat -c %s monitor) < 200000)) || fail "the monitor has $(stat -c %s monitor) bytes"
    grep -aoE '\b(vmm|bench)/[a-z/]+\.c' "$ROOT/build/monitor" | sort -u >sources
    has sources '^vmm/run.c$'
    lacks sources '^bench/'
}

test_docs_the_third_lesson_shows_halts_that_poll_and_halts_that_sleep() {
    local line polled=()
    needs_kvm
    while read -ra line; do
        expect 0 "${line[@]}" --format json
        polled+=("$(jq '.results[1].metrics.polled_per_op' out)")
    done < <(docs_blocks sh "$ROOT/docs/lessons/3-halt.md" | grep '^exitlab sweep')
    echo "[${polled[0]}, ${polled[1]}]" >shares
    holds shares '.[0] > 0.25 and .[1] < 0.1'
}
