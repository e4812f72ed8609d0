# `make help` lists the targets. The rules are in make/, a file for each concern.
VERSION := 0.2.0
BUILD ?= build
JOBS ?= $(shell nproc)
# A make that another has started shares that one's jobs.
MAKEFLAGS += $(if $(findstring jobserver,$(shell printenv MAKEFLAGS)),,--jobs=$(JOBS)) --no-builtin-rules --no-print-directory
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:
SHELL := bash

# `setup` and `clean` change what later goals depend on, so with them each goal gets a make of its
# own, in the order given.
ifneq ($(and $(filter setup clean,$(MAKECMDGOALS)),$(word 2,$(MAKECMDGOALS))),)
.PHONY: $(MAKECMDGOALS) in-order
$(MAKECMDGOALS): in-order
	@:
in-order:
	@for goal in $(MAKECMDGOALS); do $(MAKE) "$$goal" || exit; done
else

include make/toolchain.mk make/kernels.mk
include $(filter-out make/toolchain.mk make/kernels.mk make/program.mk,$(wildcard make/*.mk))
include make/program.mk

.PHONY: all setup clean help
all: $(BUILD)/warpmark ## build build/warpmark

setup: ## install what is missing to build and test
	@ci/setup.sh

clean: ## remove everything that was built
	rm -rf $(BUILD)

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1 \2/p' Makefile make/*.mk | sort | \
	    while read -r name text; do printf '  %-16s %s\n' "$$name" "$$text"; done

endif
