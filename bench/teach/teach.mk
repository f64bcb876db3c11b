# What the teaching commands embed: the other architecture's guest, and the names of KVM's capabilities.
OTHER_ARCH := $(filter-out $(ARCH),x86 arm64)
OTHER_COMPILER := $(shell command -v $(call tool_prefix,$(OTHER_ARCH))gcc)
OTHER_IMAGE := $(if $(OTHER_COMPILER),$(BUILD)/guest/$(OTHER_ARCH).elf)

$(BUILD)/obj/bench/cli/commands/disasm.o: $(OTHER_IMAGE)
$(BUILD)/obj/bench/cli/commands/disasm.o: HOST_CFLAGS += $(if $(OTHER_IMAGE),-DOTHER_IMAGE='"$(OTHER_IMAGE)"')

$(LISTS): | $(BUILD)/lists/capabilities.def
$(BUILD)/lists/capabilities.def: | $(filter setup,$(MAKECMDGOALS))
	@mkdir -p $(@D); echo '#include <linux/kvm.h>' | $(CC) -dM -E - | \
	sed -n 's/^#define \(KVM_CAP_[A-Z0-9_]*\) [0-9].*/ENTRY(\1)/p' | LC_ALL=C sort >$@ && [ -s $@ ]

# A static command links this in place of decoder.o, and -lcapstone.
$(BUILD)/obj/bench/teach/decoder-static.o: bench/teach/decoder.c | $(LISTS)
	$(compile) -DCAPSTONE_IS_LINKED
