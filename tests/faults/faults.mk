# The tests that fail each call in turn need a program of their own, linked with wrappers.
WRAPPED := ioctl mmap malloc calloc realloc reallocarray aligned_alloc strdup eventfd pread pthread_create \
	socketpair pipe2 memfd_create ftruncate posix_spawn open_memstream

$(BUILD)/tests/faults: $(call test_objects,faults) $(call objects,bench/cli/unpack.c) $(BUILD)/cli.a $(BUILD)/internal.a
	$(link) $(addprefix -Wl$(comma)--wrap=,$(WRAPPED)) -lcmocka $(COMMAND_LIBS)
