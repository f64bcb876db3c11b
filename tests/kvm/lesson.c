/* The one-file monitor does what its lesson says, on every back end. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/host/host.h"
#include "tests/support/test.h"

#define PATIENCE_S 30

int lesson_main(void);

TEST(lesson_monitor_sees_only_the_exits_that_kvm_cannot_answer)
{
    char buffer[256] = "", *printed = buffer;
    int status;

    if (access(host_default_device(), R_OK | W_OK) != 0)
        skip();

    FILE *out = tmpfile();
    require(out, "no temporary file");
    fflush(stdout);

    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_S);
        status = dup2(fileno(out), STDOUT_FILENO) < 0 ? EXIT_FAILURE : lesson_main();
        fflush(stdout);
        _exit(status);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(pread(fileno(out), buffer, sizeof(buffer) - 1, 0) > 0);
    fclose(out);
    assert_contains(printed, "Hello, KVM\nKVM_RUN returned 1012 times\n1000 timed exits, ");
}
