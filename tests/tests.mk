# Test programs, and the targets that run them. T=GLOB picks tests by name.
test_objects = $(call objects,$(wildcard tests/$1/*.c tests/$1/$(ARCH)/*.c tests/support/*.c))
only = $(if $T,'$T')
WHEN_IDLE := nice -n 19

$(BUILD)/cli.a: $(filter-out %/main.o,$(COMMAND_OBJECTS))
	$(call quiet,AR) rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/tests/unit: $(call test_objects,unit) $(BUILD)/internal.a
	$(link) -lcmocka $(LIBRARY_LIBS)

$(BUILD)/tests/kvm: $(call test_objects,kvm) $(BUILD)/internal.a
	$(link) -lcmocka $(LIBRARY_LIBS)

.PHONY: test test-quick test-unit test-kvm test-cli test-lab test-linux test-linux-both test-labs warm-labs lab lab-programs lint format
test-unit test-kvm: test-%: $(BUILD)/tests/%
	$< $(only)

test-kvm: $(BUILD)/exitlab expected-kvm

# Without KVM most tests are skipped, which is a failure on a machine that is meant to have it.
export EXITLAB_DEVICE := $(shell tests/device)
EXPECT_KVM ?= $(if $(wildcard $(EXITLAB_DEVICE)),yes,no)
.PHONY: expected-kvm
expected-kvm:
	@[ $(EXPECT_KVM) = no ] || { [ -c /dev/kvm ] && [ -r /dev/kvm ] && [ -w /dev/kvm ]; } || { \
	echo "/dev/kvm is missing or forbidden: see 'exitlab doctor', or set EXPECT_KVM=no." >&2; exit 1; }

test-cli: all expected-kvm
	tests/cli/run $(BUILD)/exitlab $(only)

# One suite at a time: they would disturb each other's measurements.
test-quick: all $(addprefix $(BUILD)/tests/,unit kvm faults)
	@for suite in unit kvm faults cli; do $(MAKE) test-$$suite || exit; done

# Booting Bochs and cross-building measure nothing, so they take the core that the host's tests leave
# idle. If they fail, the lab's own turn says why.
test: all $(addprefix $(BUILD)/tests/,unit kvm faults)
	@$(MAKE) test-kvm
	@$(MAKE) warm-labs >/dev/null 2>&1 & status=0; \
	for suite in unit faults cli; do $(MAKE) test-$$suite || { status=$$?; break; }; done; wait; exit $$status
	@for lab in svm vmx arm64; do $(MAKE) test-lab LAB=$$lab || exit; done

warm-labs:
	@$(WHEN_IDLE) tests/lab/lab vmx true
	@tests/lab/lab --prepare arm64 && $(WHEN_IDLE) $(MAKE) lab-programs LAB=arm64 PROGRAMS='exitlab tests/kvm'

test-labs:
	@$(MAKE) test-lab LAB=svm KERNEL=6.1
	@for lab in vmx arm64; do $(MAKE) test-lab LAB=$$lab KERNEL=6.1 T='every_probe_is*' || exit; done
	@for lab in svm arm64; do $(MAKE) test-lab LAB=$$lab KERNEL=newest || exit; done
	@$(MAKE) test-lab LAB=arm64-nvhe T='every_probe_is*'
	@for lab in svm-numa arm64-gicv2; do $(MAKE) test-lab LAB=$$lab || exit; done
	@$(MAKE) test-linux-both
	@echo "== the faults that need a lab; make run, as on a machine with no KVM"
	@tests/lab/lab --prepare $(NATIVE_LAB) || { [ $$? = $(LAB_UNAVAILABLE) ]; exit; }; \
	$(MAKE) build/tests/faults && tests/lab/lab --attempts 3 --put build/tests/faults $(NATIVE_LAB) \
		"faults '*_dirty_log' '*_by_the_host'" && \
	$(MAKE) run KVM_DEVICE=/nonexistent 2>/dev/null | grep '^exit.mmio .* ok$$'

NATIVE_LAB := $(if $(filter arm64,$(NATIVE)),arm64,svm)
LAB ?= $(NATIVE_LAB)
LAB_ARCH = $(if $(filter arm64%,$(LAB)),arm64,x86)
LAB_BUILD = build$(if $(filter-out $(NATIVE),$(LAB_ARCH)),/$(LAB_ARCH))
LAB_OPTIONS = $(if $(KERNEL),--kernel $(KERNEL)) $(if $(OUT),--out $(OUT)) --put $(LAB_BUILD)/exitlab
LAB_UNAVAILABLE := 77

lab-programs:
	@$(MAKE) ARCH=$(LAB_ARCH) SANITIZE= $(addprefix $(LAB_BUILD)/,$(PROGRAMS)) >&2

# Through the environment, so that neither make nor a shell reads the command before the lab does.
unexport CMD
lab: export LAB_COMMAND := $(or $(value CMD),exitlab run)
lab:
	@$(MAKE) lab-programs PROGRAMS=exitlab
	@tests/lab/lab $(LAB_OPTIONS) $(LAB) "$$LAB_COMMAND"

test-lab:
	@echo "== $(LAB) lab$(if $(KERNEL), on Linux $(KERNEL))"
	@tests/lab/lab $(if $(KERNEL),--kernel $(KERNEL)) --prepare $(LAB) || { [ $$? = $(LAB_UNAVAILABLE) ]; exit; }; \
	$(MAKE) lab-programs PROGRAMS='exitlab tests/kvm' && \
	tests/lab/suite '$(or $T,$(if $(filter svm-numa,$(LAB)),numa*,*))' $(LAB_OPTIONS) --timeout $(if $(filter vmx,$(LAB)),600,300) \
		--put $(LAB_BUILD)/tests/kvm $(LAB) || [ $$? = $(LAB_UNAVAILABLE) ]

test-linux:
	@echo "== Linux guests in the $(LAB) lab"
	@tests/lab/lab $(if $(KERNEL),--kernel $(KERNEL)) --prepare $(LAB) || { [ $$? = $(LAB_UNAVAILABLE) ]; exit; }; \
	$(MAKE) lab-programs PROGRAMS=exitlab && \
	LAB=$(LAB) KERNEL=$(KERNEL) CLI_TESTS=$(CURDIR)/tests/linux tests/cli/run $(LAB_BUILD)/exitlab $(only)

# A boot keeps only one core busy, so the two labs run at once.
test-linux-both:
	@ALONGSIDE=yes $(MAKE) test-linux LAB=arm64 & $(MAKE) test-linux LAB=svm; status=$$?; wait $$! && exit $$status

# FILES narrows both targets. Each C file is checked as the build that it belongs to sees it.
FILES ?= $(shell find vmm guest arch bench tests docs .ci -type f)
C_FILES = $(filter %.c %.h %.cpp,$(FILES))
SHELL_FILES = $(sort $(filter %.sh %.bash,$(FILES)) $(shell grep -lsE '^#!.*(/| )(ba)?sh$$' $(FILES) /dev/null))
SHELL_TESTS := tests/cli/% tests/linux/%.sh tests/package/% tests/soak/% tests/lab/selftest tests/lab/suite
tidy_arch = $(if $(findstring /arm64/,$1),arm64,$(if $(findstring /x86/,$1),x86,$(ARCH)))
tidy_flags = --target=$(TRIPLET_$(call tidy_arch,$1)) -Iarch/$(call tidy_arch,$1) \
	$(if $(findstring guest/,$(filter-out guest/linux/%,$1)),-std=gnu11 -I. -ffreestanding,$(DEFINES) -idirafter /usr/include)

format:
	@clang-format -i $(C_FILES)

lint: $(addprefix tidy/,$(filter %.c,$(FILES)))
	@clang-format --dry-run -Werror $(C_FILES) </dev/null
	@$(if $(SHELL_FILES),shellcheck -x $(SHELL_FILES))
	@tests/shell-lint $(filter $(SHELL_TESTS),$(SHELL_FILES))

tidy/%: FORCE | $(LISTS)
	@out=$$(clang-tidy --quiet $* -- $(call tidy_flags,$*) 2>&1) || { echo "$$out"; exit 1; }

.PHONY: soak
soak: $(BUILD)/exitlab
	tests/soak/run $< $(RUNS)

include tests/faults/faults.mk tests/fuzz/fuzz.mk
