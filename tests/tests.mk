# Test programs, and the targets that run them. T=GLOB picks tests by name.
test_objects = $(call objects,$(wildcard tests/$1/*.c tests/$1/$(ARCH)/*.c tests/support/*.c))
only = $(if $T,'$T')
WHEN_IDLE := nice -n 19

$(BUILD)/cli.a: $(filter-out %/main.o,$(COMMAND_OBJECTS))
	$(call quiet,AR) rm -f $@ && $(AR) rcs $@ $^

# tests/unit/conclusions.c plans studies without KVM.
$(BUILD)/tests/unit: $(call test_objects,unit) $(BUILD)/cli.a $(BUILD)/internal.a
	$(link) -Wl,--wrap=plan_add_one -lcmocka $(LIBRARY_LIBS)

$(BUILD)/tests/kvm: $(call test_objects,kvm) $(BUILD)/cli.a $(BUILD)/internal.a
	$(link) -lcmocka $(LIBRARY_LIBS)

.PHONY: test test-quick test-unit test-kvm test-faults test-cli test-in-real-time test-lab test-linux \
	test-release lab lab-programs lint format

# A host's own KVM is used unless it is PVM. Without one, whatever needs KVM runs in a lab.
export EXITLAB_DEVICE := $(shell tests/device)
HAS_KVM := $(shell [ -r $(EXITLAB_DEVICE) ] && [ -w $(EXITLAB_DEVICE) ] && echo yes)
LAB_UNAVAILABLE := 77
SAY_IF_PVM = [ ! -d /sys/module/kvm_pvm ] || \
	echo "== This host's KVM is PVM. It gets one default run, by 'make run'; all else uses the labs."

test-unit: $(BUILD)/tests/unit
	$< $(only)

test-cli: all
	tests/cli/run $(BUILD)/exitlab $(only)

ifeq ($(HAS_KVM),yes)
test-kvm test-faults: test-%: $(BUILD)/tests/% $(BUILD)/exitlab
	$< $(only)
else
test-kvm: $(BUILD)/tests/kvm $(BUILD)/exitlab
	@echo "== the KVM tests, in the $(NATIVE_LAB) lab"
	@tests/lab/suite '$(or $T,*)' --timeout 1500 $(addprefix --put ,$^) $(NATIVE_LAB) || [ $$? = $(LAB_UNAVAILABLE) ]

test-faults: $(BUILD)/tests/faults
	@echo "== the fault tests, in the $(NATIVE_LAB) lab"
	@tests/lab/with-tools --timeout 1500 --put $< \
		"cd '$(CURDIR)' && $(if $(EVERY_CALL),EVERY_CALL=1) faults $(only)" || [ $$? = $(LAB_UNAVAILABLE) ]
endif

# One suite at a time: they would disturb each other's measurements.
test-quick: all $(addprefix $(BUILD)/tests/,unit kvm faults)
	@for suite in unit kvm faults cli; do $(MAKE) test-$$suite || exit; done

# Bochs counts instructions and keeps one core busy, so its tests run beside all the others.
test: all $(addprefix $(BUILD)/tests/,unit kvm faults)
	@$(SAY_IF_PVM)
	@$(MAKE) test-lab LAB=vmx ALONGSIDE=yes >$(BUILD)/vmx.log 2>&1 & \
	$(MAKE) test-in-real-time; status=$$?; wait $$! || status=1; cat $(BUILD)/vmx.log; exit $$status

test-in-real-time:
	@$(MAKE) test-quick
	@for lab in $(filter-out $(if $(HAS_KVM),,$(NATIVE_LAB)),svm arm64); do $(MAKE) test-lab LAB=$$lab || exit; done

test-release:
	tests/release

NATIVE_LAB := $(if $(filter arm64,$(NATIVE)),arm64,svm)
LAB ?= $(NATIVE_LAB)
LAB_ARCH = $(if $(filter arm64%,$(LAB)),arm64,x86)
LAB_BUILD = build$(if $(filter-out $(NATIVE),$(LAB_ARCH)),/$(LAB_ARCH))
LAB_OPTIONS = $(if $(ALONGSIDE),--alongside) $(if $(KERNEL),--kernel $(KERNEL)) $(if $(OUT),--out $(OUT)) --put $(LAB_BUILD)/exitlab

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
	tests/lab/suite '$(or $T,$(if $(filter svm-numa,$(LAB)),numa*,*))' $(LAB_OPTIONS) --timeout 1500 \
		--put $(LAB_BUILD)/tests/kvm $(LAB) || [ $$? = $(LAB_UNAVAILABLE) ]

test-linux:
	@echo "== Linux guests in the $(LAB) lab"
	@tests/lab/lab $(if $(KERNEL),--kernel $(KERNEL)) --prepare $(LAB) || { [ $$? = $(LAB_UNAVAILABLE) ]; exit; }; \
	$(MAKE) lab-programs PROGRAMS=exitlab && \
	LAB=$(LAB) KERNEL=$(KERNEL) CLI_TESTS=$(CURDIR)/tests/linux tests/cli/run $(LAB_BUILD)/exitlab $(only)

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
	@$(SAY_IF_PVM)
	tests/soak/run $< $(RUNS)

include tests/faults/faults.mk tests/fuzz/fuzz.mk
