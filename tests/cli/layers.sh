# shellcheck shell=bash
# Dependencies point one way, as docs/architecture.md draws them.

# From the top. A layer may include those on later lines, but not one on its own line.
LAYERS='bench/cli
bench/api bench/studies bench/teach
bench/report
bench/result
bench/probes
bench/trace
bench/measure
bench/host bench/stats
bench/util
vmm guest
shared'

# Prints each include under the current folder that goes sideways, upwards, or into or out of the VM.
layers_violations() {
    grep -rE --include='*.[chS]' '^#include "(vmm|guest|arch|bench|tests)/' vmm guest arch bench |
        awk -F'[:"]' -v layers="$LAYERS" '
        function layer(path, part) {
            split(path, part, "/")
            if (path ~ /^(guest\/(abi|choices)|arch\/[^\/]*\/(abi|bits))\.h$/) return "shared"
            if (part[1] == "arch") return arch[part[3]]
            return part[1] == "bench" ? "bench/" part[2] : part[1]
        }
        BEGIN {
            arch["host"] = arch["topology"] = "vmm"
            arch["guest"] = "guest"
            for (row = split(layers, rows, "\n"); row > 0; row--)
                for (i = split(rows[row], names, " "); i > 0; i--) depth[names[i]] = row
        }
        { from = layer($1); to = layer($3) }
        !(from in depth && to in depth) { print $1 " includes " $3 ", and LAYERS lacks one"; next }
        from != to && (depth[to] <= depth[from] || to == "guest") { print $1 " includes " $3 }'
}

test_layers_include_only_what_lies_below_them() {
    (cd "$ROOT" || exit; layers_violations) >violations
    lacks violations .
}

test_layers_check_notices_each_kind_of_violation() {
    mkdir -p vmm guest arch/x86/host bench/{cli,new,stats}
    printf '#include "%s"\n' bench/util/json.h vmm/vm.h >arch/x86/host/up.c
    printf '#include "%s"\n' bench/host/host.h bench/util/json.h >bench/stats/sideways.c
    printf '#include "%s"\n' guest/runtime.h guest/abi.h >bench/cli/into.c
    printf '#include "%s"\n' vmm/util.h arch/x86/bits.h >guest/out.c
    printf '#include "%s"\n' vmm/vm.h >bench/new/unlisted.c
    layers_violations | cut -d' ' -f3 | LC_ALL=C sort | xargs >found
    has found '^bench/host/host.h bench/util/json.h guest/runtime.h vmm/util.h vmm/vm.h,$'
}
