# Formatting, the linters and the static analyser. A stamp records each file that has passed.

# Make has a LINT of its own, which would match no file.
LINT :=
C_FILES := $(shell find harness suites tests -name '*.c')
SOURCE_C_FILES := $(filter-out tests/%,$(C_FILES))
FORMATTED := $(shell find harness suites kernels tests configs -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
SCRIPTS := $(shell grep -rIl '^\#!.*bash' .ci ci make tests 2>/dev/null)

$(BUILD)/lint/%.tidy: %.c .clang-tidy $(BUILD)/obj/%.o
	$(call say,TIDY,$<)
	mkdir -p $(@D)
	clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) $(INCLUDES) 2>$@.log || { cat $@.log; exit 1; }
	touch $@

$(BUILD)/lint/%.analysed: %.c $(BUILD)/obj/%.o
	$(call say,ANALYSE,$<)
	mkdir -p $(@D)
	gcc $(LANGUAGE) $(WARNINGS) $(INCLUDES) -Wdouble-promotion -Werror -fanalyzer -c -o /dev/null $<
	touch $@

.PHONY: lint lint-api lint-format lint-includes lint-scripts format
# LINT=PATH limits the slow checks to the files below PATH.
lint: lint-api lint-format lint-includes lint-scripts \
        $(patsubst %.c,$(BUILD)/lint/%.tidy,$(filter $(LINT)%,$(C_FILES))) \
        $(patsubst %.c,$(BUILD)/lint/%.analysed,$(filter $(LINT)%,$(SOURCE_C_FILES)))
lint: ## check the format and the order of includes, and run clang-tidy, the static analyser and shellcheck

lint-format:
	clang-format --dry-run --Werror $(FORMATTED)

lint-api: $(patsubst %.c,$(BUILD)/obj/%.o,$(filter harness/runtime/%,$(C_FILES)))
	make/check-api.sh $^

lint-includes:
	make/check-includes.sh

lint-scripts:
	shellcheck -x $(SCRIPTS)

format: ## format the C and CUDA sources
	clang-format -i $(FORMATTED)
