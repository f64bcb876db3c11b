/* The narrated trace, single steps and the insn probe, on every back end. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/measure.h"
#include "vmm/text.h"

static const char *on_x86(const char *x86, const char *arm64)
{
    return strcmp(test_host()->kind.arch, "x86_64") ? arm64 : x86;
}

/* The command's output and errors. Outside a lab, the command lies one folder above this program.
 */
static const char *exitlab(const char *arguments, int status)
{
    static char output[65536];
    char line[1024] = "";

    test_host();
    text_append(line, sizeof(line), "%s %s 2>&1",
                getenv("EXITLAB_LAB") ? "exitlab"
                                      : "\"$(dirname \"$(readlink /proc/$PPID/exe)\")/../exitlab\"",
                arguments);

    FILE *pipe = popen(line, "r");
    require(pipe, "cannot run %s", line);

    size_t length = fread(output, 1, sizeof(output) - 1, pipe);
    output[length] = '\0';
    require(pclose(pipe) == status << 8, "%s: %s", arguments, output);
    return output;
}

/* Requires a line that holds both parts, in this order. */
static void assert_line(const char *text, const char *first, const char *second)
{
    for (const char *at = text; (at = strstr(at, first)); at++)
        if (memmem(at, strcspn(at, "\n"), second, strlen(second)))
            return;
    fail_msg("no line has \"%s\" and then \"%s\" in:\n%s", first, second, text);
}

TEST(teach_an_exit_is_blamed_on_its_instruction)
{
    const char *story = exitlab("trace exit.mmio --samples 1", 0);
    const char *sample = strstr(story, "sample 1 begins");

    require(sample, "%s", story);
    assert_line(sample, "KVM_RUN returns: mmio (KVM_EXIT_MMIO), payload_exit_mmio+",
                on_x86(": mov dword ptr [", ": str wzr, ["));
    assert_line(sample, on_x86("doorbell (KVM_EXIT_IO), ", "doorbell (KVM_EXIT_MMIO), "),
                on_x86(": out 0xe4", ": str wzr, ["));
}

TEST(teach_exits_that_stay_in_the_kernel_are_shown)
{
    only_in_lab();

    const char *story = exitlab("trace exit.hypercall --samples 1", 0);
    if (strstr(story, "are not shown"))
        skip();
    assert_line(story, "VM exit: ", on_x86("call", ": hvc #0 (the saved PC is past it)"));
    assert_line(story, "VM exit: ", on_x86(": vm", "payload_exit_hypercall+"));
}

TEST(teach_steps_show_the_region_and_its_registers)
{
    const char *steps =
        exitlab(on_x86("trace exit.cpuid --step", "trace exit.hypercall --step"), 0);

    assert_line(steps, on_x86("  cpuid", "  hvc #0"), on_x86(" rax=", " x0=ffffffffffffffff"));
    assert_contains(steps, "-- second timestamp");
    assert_contains(exitlab("trace exit.mmio --step", 0),
                    "[KVM_RUN returns: mmio (KVM_EXIT_MMIO)]");
    assert_contains(exitlab("trace exit.eoi --step", 0), "\ntime_end_of_interrupt:\n");
}

/* On arm64 an atomic is a loop of several instructions, which a step would restart for ever. */
TEST(teach_steps_get_past_atomic_operations)
{
    static const char *const commands[] = {
        "trace lock.spin --step --set senders=1 --set hold=0",
        "trace lock.spin --step --set senders=1 --set hold=0 --set lock=test-and-set",
    };

    if (strcmp(test_host()->kind.arch, "arm64") != 0)
        skip();
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const char *steps = exitlab(commands[i], 0);

        assert_line(steps, "  ld", "xr x");
        assert_contains(steps, "-- second timestamp");
    }
}

TEST(teach_insn_runs_the_given_bytes)
{
    const char *steps = exitlab(on_x86("trace insn --step --set bytes='90 b834120000'",
                                       "trace insn --step --set bytes='1f2003d5 804682d2'"),
                                0);

    assert_line(steps, "0x1234", on_x86("rax=1234", "x0=1234"));
    assert_contains(steps, "-- second timestamp");
}

TEST(teach_insn_says_whether_the_bytes_exited)
{
    needs_counter("exits");

    const char *output = exitlab("run insn --runs 1 --samples 1000", 0);

    assert_line(output, on_x86(" 90 ", " 1f2003d5 "), "nop");
    assert_contains(output, "They do not exit");
    only_in_lab();
    assert_string_equal(
        text_at(measure_ok("insn", on_x86("bytes=0fa2", "bytes=000438d5")), "insn/exited"),
        "kernel");
    assert_string_equal(
        text_at(measure_ok("insn", on_x86("bytes=e6e0", "bytes=0000bed2000000b9")), "insn/exited"),
        "monitor");
}

TEST(teach_a_crash_shows_its_symbol_code_and_registers)
{
    only_in_lab();

    const char *fault = exitlab(on_x86("run insn --runs 1 --set bytes=b834120000488b00",
                                       "run insn --runs 1 --set bytes=004682d2000040f9"),
                                1);
    assert_line(fault, "for address 0x123", "at payload_insn+");
    assert_line(fault, "=>", on_x86("mov rax, qword ptr [rax]", "ldr x0, [x0]"));
    assert_line(fault, on_x86(" rax  ", " x0  "), " 123");

    const char *wild = exitlab(on_x86("run insn --runs 1 --set bytes=b8000800f08b00",
                                      "run insn --runs 1 --set bytes=0000bed2010048b9"),
                               1);
    assert_line(wild, "read from 0xf0000800", "at payload_insn+");
    assert_line(wild, "=>", on_x86("mov eax, dword ptr [rax]", "ldr w1, [x0, #0x800]"));
    assert_line(wild, on_x86(" rax  ", " x0  "), " f0000");
}
