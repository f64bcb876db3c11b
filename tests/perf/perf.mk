# make bench; B=GLOB picks parts. Each C file here is a program that a part uses.
PERF_PROGRAMS := $(patsubst tests/perf/%.c,$(BUILD)/perf/%,$(wildcard tests/perf/*.c))
DEFINES += -DBARE_GUEST='"tests/perf/$(ARCH)/bare_guest.h"'

$(PERF_PROGRAMS): $(BUILD)/perf/%: $(BUILD)/obj/tests/perf/%.o $(BUILD)/cli.a $(BUILD)/internal.a
	$(link) $(LIBRARY_LIBS)

.PHONY: bench
bench: LAB := vmx
bench: all $(PERF_PROGRAMS)
	@$(SAY_IF_PVM)
	@$(MAKE) lab-programs LAB=vmx PROGRAMS='exitlab perf/bare perf/library perf/timed'
	@X86_BUILD=$(LAB_BUILD) tests/perf/run $(BUILD) $(if $B,'$B')
