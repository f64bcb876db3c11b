# The one build. Output goes to build/; docs/development.md lists the targets and variables.
VERSION := 0.1.0
SOVERSION := 0

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
MAKEFLAGS += --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))

# Architectures go by their folder in arch/.
TRIPLET_x86 := x86_64-linux-gnu
TRIPLET_arm64 := aarch64-linux-gnu
NATIVE := $(if $(filter aarch64,$(shell uname -m)),arm64,x86)
ARCH ?= $(NATIVE)
override ARCH := $(patsubst x86_64,x86,$(patsubst aarch64,arm64,$(ARCH)))
tool_prefix = $(if $(filter $(NATIVE),$1),,$(TRIPLET_$1)-)

comma := ,
BUILD ?= build$(if $(filter-out $(NATIVE),$(ARCH)),/$(ARCH))$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
GUEST_IMAGE := $(BUILD)/guest/$(ARCH).elf
WORKLOAD_PROGRAM := $(BUILD)/guest/workload.elf
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
DEFINES := -std=gnu11 -D_GNU_SOURCE -DEXITLAB_VERSION='"$(VERSION)"' \
	-DGUEST_IMAGE='"$(GUEST_IMAGE)"' -DWORKLOAD_PROGRAM='"$(WORKLOAD_PROGRAM)"' \
	-I. -Iarch/$(ARCH) -Ibench/include -I$(BUILD)/lists
HOST_CFLAGS = $(DEFINES) $(WARNINGS) -pthread -fPIC -fvisibility=hidden -ffile-prefix-map=$(CURDIR)=.
HOST_LDFLAGS = -pthread -Wl,--as-needed
LIBRARY_LIBS := -ljansson -lfdt -luring -lm
# Loading these takes over a tenth of a short run, so the command contains those it finds as archives.
prefer_archive = $(if $(filter /%,$(shell $(CC) -print-file-name=lib$1.a)),-l:lib$1.a,-l$1)
COMMAND_LIBS = $(foreach name,jansson fdt uring z zstd,$(call prefer_archive,$(name))) -lm

ifneq ($(ARCH),$(NATIVE))
CC := $(call tool_prefix,$(ARCH))gcc
AR := $(call tool_prefix,$(ARCH))ar
SYSROOT := $(shell tests/lab/lab --sysroot $(ARCH))
HOST_CFLAGS += -idirafter $(SYSROOT)/usr/include
HOST_LDFLAGS += -L$(SYSROOT)/usr/lib/$(TRIPLET_$(ARCH))
endif
ifneq ($(SANITIZE),)
HOST_CFLAGS += -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
HOST_LDFLAGS += -fsanitize=$(SANITIZE)
endif

# A folder of bench/ keeps what belongs to one architecture in a subfolder of that name.
sources_in = $(wildcard $(foreach folder,$1,bench/$(folder)/*.c bench/$(folder)/$(ARCH)/*.c))
LIBRARY_SOURCES := $(wildcard vmm/*.c vmm/linux/*.c arch/$(ARCH)/host/*.c arch/*/topology/*.c) \
	$(call sources_in,util command host stats measure probes probes/linux trace result api)
COMMAND_SOURCES := $(call sources_in,document compare report report/html teach watch cli cli/* studies studies/*)
objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $1))
LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES))
COMMAND_OBJECTS := $(call objects,$(COMMAND_SOURCES))

quiet = $(if $V,,@printf '  %-4s %s\n' $1 $@;)
compile = $(call quiet,CC) mkdir -p $(@D) && $(CC) $(HOST_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<
link = $(call quiet,LD) mkdir -p $(@D) && $(CC) $(CFLAGS) $(HOST_LDFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^)

.PHONY: all monitor setup run clean FORCE
all: $(BUILD)/exitlab $(BUILD)/lab/exitlab

# A command, probe family or study is one file; these lists name the files for the C tables.
LISTS := $(addprefix $(BUILD)/lists/,commands.def families.def studies.def)
$(BUILD)/lists/commands.def: LISTED := $(wildcard bench/cli/commands/*.c)
$(BUILD)/lists/families.def: LISTED := $(filter-out %/catalogue.c %/rows.c,$(wildcard bench/probes/*.c))
$(BUILD)/lists/studies.def: LISTED := $(wildcard bench/studies/*.c)
$(LISTS): FORCE
	@mkdir -p $(@D); list=$$(for name in $(sort $(basename $(notdir $(LISTED)))); do echo "ENTRY($$name)"; done); \
	[ -f $@ ] && [ "$$list" = "$$(cat $@)" ] || echo "$$list" >$@

$(LISTS): | $(BUILD)/lists/libc.checked
$(BUILD)/lists/libc.checked: bench/package/libc.h | $(filter setup,$(MAKECMDGOALS))
	@mkdir -p $(@D) && $(CC) -E -o $@ $<

$(BUILD)/obj/%.o: %.c | $(LISTS)
	$(compile)

# The guest is freestanding, and takes none of the user's flags: they are meant for the host.
# A control must repeat in the same loop as a probe, so no loop is unrolled.
GUEST_CFLAGS = -std=gnu11 -O2 $(WARNINGS) -I. -ffreestanding -fno-pie -fno-stack-protector \
	-fno-asynchronous-unwind-tables -fno-unroll-loops -mgeneral-regs-only
GUEST_CFLAGS_x86 := -mno-red-zone -fcf-protection=none
GUEST_CFLAGS_arm64 := -mno-outline-atomics -mbranch-protection=none
guest_sources = $(wildcard guest/*.c guest/payloads/*.c arch/$1/guest/*.[cS] arch/$1/guest/payloads/*.c)

guest_objects = $(patsubst %,$(BUILD)/guest/$1/%.o,$(call guest_sources,$1))

define guest_rules
$(BUILD)/guest/$1/%.o: %
	$$(call quiet,CC) mkdir -p $$(@D) && \
	$(call tool_prefix,$1)gcc $$(GUEST_CFLAGS) $$(GUEST_CFLAGS_$1) -Iarch/$1 -MMD -MP -c -o $$@ $$<
$(BUILD)/guest/$1.elf: $(call guest_objects,$1) guest/guest.ld
	$$(call quiet,LD) $(call tool_prefix,$1)ld -T guest/guest.ld -n -z noexecstack -o $$@ $$(filter %.o,$$^)
endef
$(foreach arch,x86 arm64,$(eval $(call guest_rules,$(arch))))
$(BUILD)/obj/vmm/image.o: $(GUEST_IMAGE)

# The Linux workloads are one static program, which needs nothing of a guest but its kernel.
WORKLOAD_OBJECTS := $(patsubst %,$(BUILD)/guest/workload/%.o,$(wildcard guest/linux/*.c))
$(WORKLOAD_OBJECTS): $(BUILD)/guest/workload/%.o: %
	$(call quiet,CC) mkdir -p $(@D) && $(call tool_prefix,$(ARCH))gcc -std=gnu11 -D_GNU_SOURCE -O2 \
		$(WARNINGS) -I. -Iarch/$(ARCH) -MMD -MP -c -o $@ $<
$(WORKLOAD_PROGRAM): $(WORKLOAD_OBJECTS)
	$(call quiet,LD) $(call tool_prefix,$(ARCH))gcc -static -s -pthread -Wl,--gc-sections -o $@ $^
$(BUILD)/obj/bench/measure/workload.o: $(WORKLOAD_PROGRAM)

$(BUILD)/obj/bench/report/html/page.o: bench/report/html/style.css

# Every function of the library, for the command and the tests.
$(BUILD)/internal.a: $(LIBRARY_OBJECTS)
	$(call quiet,AR) rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/exitlab: $(COMMAND_OBJECTS) $(BUILD)/internal.a
	$(link) $(COMMAND_LIBS)

# The monitor by itself: of the archive, only what the example needs is linked.
monitor: $(BUILD)/monitor
$(BUILD)/vmm.a: $(call objects,$(filter-out bench/%,$(LIBRARY_SOURCES)))
	$(call quiet,AR) rm -f $@ && $(AR) rcs $@ $^
$(BUILD)/monitor: $(call objects,docs/examples/monitor.c) $(BUILD)/vmm.a
	$(link) -lfdt

# With this folder first on PATH, exitlab runs in a lab.
$(BUILD)/lab/exitlab: Makefile | $(BUILD)/exitlab
	@mkdir -p $(@D) && printf '%s\n' '#!/bin/sh' 'here=$$(dirname "$$(readlink -f "$$0")")' \
		"exec \"\$$here/$$(realpath --relative-to=$(@D) tests/lab/exitlab)\" $(if $(filter arm64,$(ARCH)),arm64,svm) \"\$$here/../exitlab\" \"\$$@\"" >$@
	@chmod +x $@

# `make setup run` must install before it builds, whatever -j says.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
$(LISTS) $(call guest_objects,x86) $(call guest_objects,arm64) $(WORKLOAD_OBJECTS): | setup
endif
# `make setup run` needs only the compiler and libraries, and the labs if there is no KVM.
KVM_DEVICE ?= /dev/kvm
ONLY_RUN = $(if $(filter run,$(MAKECMDGOALS)),$(if $(filter-out setup run,$(MAKECMDGOALS)),,yes))
setup:
	@tests/setup packages.txt $(if $(ONLY_RUN),,tests/packages.txt) \
		$(if $(and $(ONLY_RUN),$(wildcard $(KVM_DEVICE))),,tests/lab/packages.txt)

run: $(BUILD)/exitlab
	@if [ -e $(KVM_DEVICE) ]; then $(SAY_IF_PVM) >&2; $< run --device $(KVM_DEVICE); else \
	echo "There is no $(KVM_DEVICE) here, so this runs in an emulated lab: behaviour, not speed." >&2; \
	tests/lab/lab --timeout 300 --attempts 3 --put $< $(NATIVE_LAB) 'exitlab run --runs 3'; fi

clean:
	rm -rf build

include bench/api/library.mk bench/teach/teach.mk tests/tests.mk tests/perf/perf.mk
-include $(shell find $(BUILD)/obj $(BUILD)/guest -name '*.d' 2>/dev/null)
