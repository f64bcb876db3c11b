/* The user's own code, which the monitor writes into the architecture's slots. */
#include "guest/runtime.h"
#include "guest/slots.h"

PARAMETER(setup);

PAYLOAD(insn)
{
    while (sampling(cpu)) {
        if (param_setup) {
            uint64_t start = run_after_setup();

            record(cpu, start, timed_end() - start);
        } else {
            TIME(cpu, run_slot());
        }
    }
}
