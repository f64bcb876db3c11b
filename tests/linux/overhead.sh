# shellcheck shell=bash disable=SC2016 # the quoted text is jq's
# exitlab overhead with a real guest. in_lab is in guests.sh.

test_linux_overhead_holds_the_guest_against_the_host() {
    in_lab <<'END'
guest both overhead linux.futex --samples 40 --set idle=5ms
END
    has both.status '^0$'
    holds both.json '[.results[] | [.config.on, .status]] == [["host", "ok"], ["guest", "ok"], ["guest", "ok"]]'
    holds both.json '[.results[1:][].config.halt_poll_ns] == [null, 0]'
    holds both.json '.results | .[0].config.host_cpus == .[1].config.host_cpus'
    holds both.json '.results[0].warning_codes | all(. != "setting-unused")'
    holds both.json '.study.conclusion | all(test("The kernels differ|Only the host") | not)'
    # Where a side's proof is not ok, its time and the ratio must be left out.
    holds both.json '.study.tables[0].rows[0] as [$name, $host, $guest, $added, $ratio] |
        if all(.results[]; .proof != "no")
        then [$host, $guest] == [.results[:2][].runs[0]] and ($added - $guest + $host | fabs) < 0.01 and
            ($ratio - $guest / $host | fabs) < 0.01
        else $added == null and $ratio == null end'
    holds both.json '.study.tables[1].rows[0] | .[3] >= 1 and (.[5] | test("exit"))'
}
