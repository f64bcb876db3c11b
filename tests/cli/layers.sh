# shellcheck shell=bash
# Dependencies point one way, as docs/architecture.md draws them.

# From the top. A layer may include those on later lines, but not one on its own line.
LAYERS='bench/cli
bench/api bench/studies bench/teach bench/watch
bench/report
bench/compare
bench/document
bench/result
bench/probes
bench/trace
bench/measure
bench/command bench/host bench/stats
bench/util
vmm guest
shared'

# Prints "FILE HEADER" for each include of a project header under the current folder. A name is
# relative to the top or, as the build has it, to the folder of each architecture.
layers_includes() {
    local file header found
    grep -rE --include='*.[chS]' '^#include "' vmm guest arch bench | awk -F'[:"]' '{ print $1, $3 }' |
        while read -r file header; do
            for found in "$header" arch/*/"$header"; do
                [[ ! -e $found ]] || echo "$file $found"
            done
        done
}

# Prints each include that goes sideways, upwards, or into or out of the VM.
layers_violations() {
    layers_includes | awk -v layers="$LAYERS" '
        function layer(path, part) {
            split(path, part, "/")
            if (path ~ /^(guest\/(abi|choices|linux\/abi)|arch\/[^\/]*\/(abi|bits))\.h$/) return "shared"
            if (part[1] == "arch") return arch[part[3]]
            return part[1] == "bench" ? "bench/" part[2] : part[1]
        }
        BEGIN {
            arch["host"] = arch["topology"] = "vmm"
            arch["guest"] = "guest"
            for (row = split(layers, rows, "\n"); row > 0; row--)
                for (i = split(rows[row], names, " "); i > 0; i--) depth[names[i]] = row
        }
        { from = layer($1); to = layer($2) }
        !(from in depth && to in depth) { print $1 " includes " $2 " and LAYERS lacks one"; next }
        from != to && (depth[to] <= depth[from] || to == "guest") { print $1 " includes " $2 }'
}

# Reads "USER USED REASON" lines, and prints those that lie on a cycle.
layers_cycles() {
    awk '$1 != $2 { if (!(($1, $2) in why)) used[$1] = used[$1] " " $2; why[$1, $2] = why[$1, $2] " " $3 }
        function visit(start, node, next_nodes, i) {
            if ((start, node) in reaches) return
            reaches[start, node]
            for (i = split(node in used ? used[node] : "", next_nodes, " "); i > 0; i--) visit(start, next_nodes[i])
        }
        END {
            for (node in used) visit(node, node)
            for (edge in why) {
                split(edge, end, SUBSEP)
                if ((end[2], end[1]) in reaches) print end[1] " needs " end[2] ":" why[edge]
            }
        }' | LC_ALL=C sort
}

# A source file and its header count as one.
layers_include_cycles() {
    layers_includes | sed -E 's/^(.*)\.[chS] (.*)\.h$/\1 \2 \2.h/' | layers_cycles
}

# layers_symbol_cycles OBJECT...: those of one program. A table that lists commands, probe families
# or studies needs each of them, so it belongs in a file that none of them needs.
layers_symbol_cycles() {
    nm --portability --print-file-name --extern-only "$@" | tr -d : | awk '
        $3 == "U" { needs[$1, $2]; next }
        $2 !~ /^_/ { home[$2] = $1 }
        END { for (pair in needs) { split(pair, p, SUBSEP); if (p[2] in home) print p[1], home[p[2]], p[2] } }' |
        layers_cycles
}

# layers_built FOLDER: its cycles. Objects whose source is gone are left out.
layers_built() {
    local object objects=()
    cd "$1" || return
    while read -r object; do
        [[ ! -e $ROOT/${object%.o}.c && ! -e $ROOT/${object%.o} ]] || objects+=("$object")
    done < <(find . -name '*.o' ! -path './tests/*' -printf '%P\n')
    ((${#objects[@]})) || fail "$1 has no objects"
    layers_symbol_cycles "${objects[@]}"
}

layers_report() { [[ ! -s $1 ]] || fail "$(cat "$1")"; }

test_layers_include_only_what_lies_below_them() {
    (cd "$ROOT" || exit; layers_violations) >violations
    layers_report violations
}

test_layers_no_files_include_each_other() {
    (cd "$ROOT" || exit; layers_include_cycles) >cycles
    layers_report cycles
}

test_layers_no_files_call_each_other() {
    local folder
    for folder in "${EXITLAB%/*}"/{obj,guest/*/}; do (layers_built "$folder"); done >cycles
    layers_report cycles
}

test_layers_the_monitor_names_no_probe_or_study() {
    exitlab list --format names | grep -F . >words
    printf '%s\n' study studies pv-flush fleet guest/choices.h >>words
    (cd "$ROOT" || exit; matches -rnwiFf "$OLDPWD/words" vmm arch/*/host arch/*/topology) >named
    layers_report named
}

test_layers_check_notices_each_kind_of_violation() {
    mkdir -p vmm guest arch/x86/host bench/{cli,host,new,stats,util}
    touch bench/{util/json,host/host}.h vmm/{vm,util}.h guest/{runtime,abi}.h arch/x86/{bits,host/inline}.h
    printf '#include "%s"\n' bench/util/json.h vmm/vm.h >arch/x86/host/up.c
    printf '#include "%s"\n' bench/host/host.h bench/util/json.h >bench/stats/sideways.c
    printf '#include "%s"\n' guest/runtime.h guest/abi.h >bench/cli/into.c
    printf '#include "%s"\n' host/inline.h arch/x86/bits.h >guest/out.c
    printf '#include "%s"\n' vmm/vm.h >bench/new/unlisted.c
    layers_violations | cut -d' ' -f3 | LC_ALL=C sort | xargs >found
    has found '^arch/x86/host/inline.h bench/host/host.h bench/util/json.h guest/runtime.h vmm/vm.h$'

    echo '#include "vmm/util.h"' >vmm/vm.c
    echo '#include "vmm/vm.h"' >vmm/util.c
    layers_include_cycles | cut -d: -f1 | xargs >found
    has found '^vmm/util needs vmm/vm vmm/vm needs vmm/util$'

    local name next
    for name in a:b b:c c:a d:a; do
        next=${name#*:} name=${name%:*}
        cc -c -x c -o "$name.o" - <<<"void $next(void); void $name(void) { $next(); }"
    done
    layers_symbol_cycles ./?.o | cut -d: -f2 | xargs >found
    has found '^b c a$'
}
