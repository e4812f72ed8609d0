# The tests: a Check suite in each tests/**/*_test.c, all in one program.

TEST_SOURCES := $(sort $(shell find tests -name '*_test.c'))
TEST_SUPPORT := $(filter-out %_test.c tests/instructions/main.c,$(wildcard tests/support/*.c tests/instructions/*.c))
# ONLY=TEXT runs the suites whose path holds TEXT. EXCEPT lists starts of paths to leave out.
SUITES := $(foreach suite,$(TEST_SOURCES),$(if $(findstring $(or $(ONLY),/),$(suite)),$(suite)))
SUITES := $(filter-out $(addsuffix %,$(EXCEPT)),$(SUITES))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

$(BUILD)/tests/run: $$(call objects,$(TEST_SOURCES) $(TEST_SUPPORT)) \
        $$(call image_objects,$$(IMAGES) $$(TEST_IMAGES)) $(BUILD)/libwarpmark.a
	$(call say,LINK,$@)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=calloc -o $@ $^ $$(pkg-config --libs check) $(LDLIBS)

.PHONY: test test-sanitized test-programs
test-programs: $(BUILD)/tests/run $(BUILD)/warpmark

test: test-programs ## run the tests; ONLY=TEXT picks suites by path
	WARPMARK_BUILD=$(abspath $(BUILD)) NVCC=$(NVCC) tests/run-suites.sh $(JOBS) $(SUITES)

test-sanitized: $$(call image_objects,$$(IMAGES) $$(TEST_IMAGES)) ## run the tests under ASan and UBSan
	@# What nvcc has made serves both runs.
	mkdir -p $(BUILD)/tests/cache $(BUILD)/sanitized/tests
	rm -rf $(BUILD)/sanitized/tests/cache && ln -s ../../tests/cache $(BUILD)/sanitized/tests/cache
	$(MAKE) test BUILD=$(BUILD)/sanitized KERNEL_BUILD=$(KERNEL_BUILD) TOOL_BUILD=$(BUILD) \
	    CFLAGS='-O1 -g1 -DWM_DEBUG $(SANITIZERS)'
