# make fuzz: a short, seeded run of each libFuzzer target. FUZZ_OPTIONS replaces its limits.
FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_OPTIONS ?= -seed=1 -runs=100000 -max_total_time=10
SAVED_RESULTS := $(sort $(dir $(wildcard tests/*/*.json tests/*/*/*.json)))

$(FUZZ_TARGETS:%=$(BUILD)/fuzzers/%): $(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/cli.a $(BUILD)/internal.a
	$(link) -fsanitize=fuzzer $(COMMAND_LIBS)

.PHONY: fuzz run-fuzzers
fuzz:
	@$(MAKE) CC=clang BUILD=build/fuzz SANITIZE=address,undefined,fuzzer-no-link WERROR= CFLAGS='-O1 -g' run-fuzzers

run-fuzzers: $(FUZZ_TARGETS:%=run-fuzzer/%)
run-fuzzer/%: $(BUILD)/fuzzers/%
	@rm -rf $<.corpus && mkdir $<.corpus && $< $(FUZZ_OPTIONS) -artifact_prefix=$<. $<.corpus \
		$(wildcard tests/fuzz/seeds/$*) $(if $(filter result_file,$*),$(SAVED_RESULTS)) >$<.log 2>&1 || \
		{ tail -n 40 $<.log; exit 1; }
	@echo "fuzz $*: $$(tail -n 1 $<.log)"
