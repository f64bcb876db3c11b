/*
 * A health check: how slow is the slowest hundredth of this host's exits?
 *
 *     cc health.c $(pkg-config --cflags --libs exitlab)
 */
#include <exitlab.h>
#include <stdio.h>

int main(void)
{
    struct exitlab *lab;
    const char *proof;
    double p99;
    int failed = exitlab_open(&lab, NULL) || exitlab_select(lab, "exit.mmio") ||
                 exitlab_sample(lab, 1000) || exitlab_percentile(lab, 0, 99, &p99) ||
                 exitlab_text(lab, 0, "proof", &proof);

    if (failed)
        fprintf(stderr, "%s\n", exitlab_error(lab));
    else
        printf("exit.mmio p99: %.0f ns, proof %s\n", p99, proof);
    exitlab_close(lab);
    return failed;
}
