# The tests that fail each call in turn need a program of their own, linked with wrappers.
WRAPPED := ioctl mmap malloc calloc realloc reallocarray aligned_alloc strdup eventfd pread pthread_create

$(BUILD)/tests/faults: $(call test_objects,faults) $(BUILD)/internal.a
	$(link) $(addprefix -Wl$(comma)--wrap=,$(WRAPPED)) -lcmocka $(LIBRARY_LIBS)

.PHONY: test-faults
test-faults: $(BUILD)/tests/faults
	$< $(only)
