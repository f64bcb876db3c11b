// An agent that keeps its VMs warm, samples them now and then, and counts their exits.
//
//     c++ agent.cpp $(pkg-config --cflags --libs exitlab)
#include <chrono>
#include <exitlab.h>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <thread>

using Handle = std::unique_ptr<exitlab, decltype(&exitlab_close)>;

static void check(const Handle &lab, int status)
{
    if (status < 0)
        throw std::runtime_error(exitlab_error(lab.get()));
}

static Handle open_counting(unsigned long *exits)
{
    exitlab_options options{};
    exitlab *opened;

    options.size = sizeof(options);
    options.context = exits;
    options.on_exit = [](void *context, const exitlab_exit *record) {
        *static_cast<unsigned long *>(context) += record->timed;
    };

    int status = exitlab_open(&opened, &options);
    Handle lab(opened, exitlab_close);
    check(lab, status);
    return lab;
}

static void report(const Handle &lab)
{
    for (size_t i = 0; i < exitlab_results(lab.get()); i++) {
        const char *probe, *proof;
        double p50;

        check(lab, exitlab_text(lab.get(), i, "probe", &probe));
        check(lab, exitlab_text(lab.get(), i, "proof", &proof));
        if (exitlab_percentile(lab.get(), i, 50, &p50) == 0)
            std::cout << probe << " p50: " << p50 << " ns, proof " << proof << '\n';
        else // skipped or failed, with the reason
            std::cout << exitlab_error(lab.get()) << '\n';
    }
}

int main()
{
    try {
        unsigned long exits = 0;
        Handle lab = open_counting(&exits);

        check(lab, exitlab_select(lab.get(), "exit.mmio"));
        check(lab, exitlab_select(lab.get(), "hlt.wake"));
        for (int round = 0; round < 3; round++) {
            check(lab, exitlab_sample(lab.get(), 100));
            report(lab);
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
        }
        std::cout << exits << " exits reached the monitor\n";
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
