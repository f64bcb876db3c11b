# shellcheck shell=bash disable=SC2016 # the quoted text is jq's
# The user's own command in a guest. in_lab is in guests.sh.

# exitlab itself is the dynamic program at hand on both architectures.
test_linux_runs_a_script_with_its_files_and_without_dev_mem() {
    in_lab <<'END'
mkdir data; echo 42 >data/count
printf '%s\n' '#!/bin/sh' './exitlab --version' 'read n <data/count' 'echo "$n$UNIT ops"' >bench; chmod +x bench
quick="$quick lockdown=integrity"
guest locked run --put data --put exitlab --env UNIT=0 --score '([0-9]+) ops' -- ./bench
guest behind run --put data -- ./bench
END
    measured locked '.metrics.score == 420 and (.output | startswith("exitlab "))'
    measured locked '.metrics | .exits_per_second > 0 and .unnamed_exits_per_second >= 0 and
        (.msr_write_exits_per_second // .sysreg_exits_per_second) >= 0 and .host_cores > 0'
    measured locked '.kernel_settings | test("clocksource: ")'
    failed behind 1 'add --put ./exitlab'
}
