/* How KVM's halt polling bears on a run. */
#pragma once

#include "bench/measure/run.h"

/* How many halts a new vCPU needs before KVM polls for as long as it is going to. */
uint64_t polling_settling_halts(const struct job *job);

/*
 * An emulator's host can hold up a vCPU on its way into a halt for longer than the idle time, and
 * the wake-up then comes first. So there, a waker asks the monitor to wait until its targets sleep.
 * Returns the idle time above which it does, or zero for never.
 */
uint64_t polling_sleep_ns(const struct run *run);

/* Answers CALL_AWAIT_SLEEP on the waker's thread. It gives up when the VM is stopped. */
int polling_await_sleep(const struct run *run, struct vcpu *waker);
