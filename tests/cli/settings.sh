# shellcheck shell=bash
# No setting is overridden or ignored in silence.

test_settings_an_alias_does_not_override_the_user() {
    needs_kvm
    exitlab list --format names >probes
    grep -qx ipi.self-masked probes || skip "these aliases are x86's"
    refused 'self_ipi_sti_hlt sets halt=on.*leave it out' sweep self_ipi_sti_hlt --vary halt=on --vary halt=off
    refused 'tscdeadline_immed sets ahead=0' run tscdeadline_immed --set ahead=1ms
    expect 0 exitlab run self_ipi_sti_hlt --set halt=ON --runs 1 --samples 2
}

test_settings_a_sweep_does_not_override_the_user() {
    local -a sweep=(sweep exit.mmio --device /nonexistent)
    refused 'vary time would change nothing.*--samples' "${sweep[@]}" --samples 5 --vary time=1ms --vary time=2ms
    refused 'vary sets runs=3.*leave it out' "${sweep[@]}" --runs 2 --vary runs=2 --vary runs=3
    refused 'vary sets delay=1us' "${sweep[@]}" --set delay=0 --vary delay=1us
}

test_settings_given_twice_are_named() {
    expect 3 exitlab run exit.mmio --device /nonexistent --runs 2 --runs 3 --set delay=0 --set delay=1us
    has err 'warning: --runs 2 is not used: --runs 3 comes after it'
    has err 'warning: --set delay=0 is not used'
    expect 3 exitlab run exit.mmio --device /nonexistent --runs 2 --runs 2 --set delay=0 --set senders=1
    lacks err warning
}

test_settings_that_have_no_effect_are_named_in_the_result() {
    needs_kvm
    local -a once=(--runs 1 --samples 2 --format json)
    expect 0 exitlab run exit.mmio --time 1 "${once[@]}"
    holds out '.results[0].warnings[0] | test("--time is not used")'
    expect 0 exitlab run ipi.halted ipi.broadcast --set state=running "${once[@]}"
    holds out '[.results[].warning_codes | any(. == "setting-unused")] == [true, false]'
    expect 0 exitlab run flush.shootdown --set vcpu-state=off "${once[@]}"
    holds out '.results[0].warnings[0] | test("vcpu-state=off is not used")'
}

test_settings_disabled_exits_add_up() {
    needs_kvm
    local -a run=(run control.empty --runs 1 --samples 2 --format json --disable-exits hlt)
    expect 0 exitlab "${run[@]}" --disable-exits pause
    holds out '.results[0].config.disable_exits == "hlt,pause"'
    expect 0 exitlab "${run[@]}" --disable-exits none
    holds out '.results[0].config.disable_exits == "none"'
}
