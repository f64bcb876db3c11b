/*
 * The values of the parameters that are a choice, with the words that --set takes. One list gives
 * both the enum that a payload compares with and the CHOICES() of the probe's row.
 */
#pragma once

#define ABI_ENUMERATOR(enumerator, name) enumerator,
#define ABI_NAME(enumerator, name) name,
#define ABI_ENUM(tag, list)  \
    enum tag {               \
        list(ABI_ENUMERATOR) \
    }

#define ABI_TARGET_STATES(X) X(TARGET_RUNNING, "running") X(TARGET_HALTED, "halted")
ABI_ENUM(abi_target_state, ABI_TARGET_STATES);

#define ABI_PLACEMENTS(X) \
    X(PLACE_BY_MODEL, "model") X(PLACE_TOGETHER, "together") X(PLACE_APART, "apart")
ABI_ENUM(abi_placement, ABI_PLACEMENTS);

#define ABI_IDLES(X) X(IDLE_HALT, "halt") X(IDLE_POLL, "poll")
ABI_ENUM(abi_idle, ABI_IDLES);

#define ABI_LOCKS(X) \
    X(LOCK_TICKET, "ticket") X(LOCK_TEST_AND_SET, "test-and-set") X(LOCK_NONE, "none")
ABI_ENUM(abi_lock, ABI_LOCKS);

#define ABI_WAITS(X) \
    X(WAIT_HINT, "hint") X(WAIT_BUSY, "busy") X(WAIT_YIELD, "yield") X(WAIT_KICK, "kick")
ABI_ENUM(abi_wait, ABI_WAITS);

#define ABI_STRATEGIES(X) \
    X(STRATEGY_IPI, "ipi") X(STRATEGY_FLUSH_ON_ENTER, "mail") X(STRATEGY_UPSTREAM, "upstream")
ABI_ENUM(abi_strategy, ABI_STRATEGIES);

#define ABI_RACES(X)                                 \
    X(RACE_NONE, "none")                             \
    X(RACE_STAYS_AWAY, "stays-away")                 \
    X(RACE_ENTERS_BEFORE_FLAG, "enters-before-flag") \
    X(RACE_ENTERS_AFTER_FLAG, "enters-after-flag")   \
    X(RACE_LEAVES_BEFORE_IPI, "leaves-before-ipi")   \
    X(RACE_ENTERS_AND_LEAVES, "enters-and-leaves")
ABI_ENUM(abi_race, ABI_RACES);

#define ABI_FLAWS(X) \
    X(FLAW_NONE, "none") X(FLAW_NO_RECHECK, "no-recheck") X(FLAW_CLEAR_ON_EXIT, "clear-on-exit")
ABI_ENUM(abi_flaw, ABI_FLAWS);

#define ABI_FORMS(X) \
    X(FORM_NONE, "none") X(FORM_LOCAL, "local") X(FORM_BROADCAST, "broadcast") X(FORM_IPI, "ipi")
ABI_ENUM(abi_form, ABI_FORMS);

#define ABI_METHODS(X)     \
    X(METHOD_EACH, "each") \
    X(METHOD_CLUSTER, "cluster") X(METHOD_SHORTHAND, "shorthand") X(METHOD_HYPERCALL, "hypercall")
ABI_ENUM(abi_method, ABI_METHODS);

#define ABI_BUSES(X) X(BUS_MMIO, "mmio") X(BUS_PORT, "port")
ABI_ENUM(abi_bus, ABI_BUSES);

#define ABI_HOST_CALLS(X) X(HOST_UNMAP, "unmap") X(HOST_PROTECT, "protect") X(HOST_AGE, "age")
ABI_ENUM(abi_host_call, ABI_HOST_CALLS);

#define ABI_APICS(X) X(APIC_AUTO, "auto") X(APIC_XAPIC, "xapic") X(APIC_X2APIC, "x2apic")
ABI_ENUM(abi_apic, ABI_APICS);

#define ABI_GUEST_STATES(X) X(GUEST_STATE_LINUX, "linux") X(GUEST_STATE_BARE, "bare")
ABI_ENUM(abi_guest_state, ABI_GUEST_STATES);

#define ABI_PCIDS(X) X(PCID_OFF, "off") X(PCID_ON, "on") X(PCID_INVPCID, "invpcid")
ABI_ENUM(abi_pcid, ABI_PCIDS);
