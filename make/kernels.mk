# Each .cu file becomes an image: its PTX at three feature levels, ptxas's report and machine code
# for each architecture, and a C file that embeds them.

KERNEL_BUILD ?= $(BUILD)/kernels
LEVELS := 75 80 90
# Those of the emulated cards. Machine code also runs on later GPUs of the same major version.
# A first `make bench` with no GPU needs only its own card's: the emulator assembles others on demand.
ifeq ($(MAKECMDGOALS)$(shell command -v nvidia-smi),bench)
ARCHS ?= $(or $(file <$(KERNEL_BUILD)/archs.txt),90)
endif
ARCHS ?= 75 80 86 89 90 100 120

# Images by name: patterns/life for kernels/patterns/life.cu. Other files in make/ may add to these.
IMAGES := $(patsubst kernels/%.cu,%,$(wildcard kernels/*/*.cu))
TEST_IMAGES := $(patsubst tests/kernels/%.cu,tests/%,$(wildcard tests/kernels/*.cu))
image_objects = $(patsubst %,$(KERNEL_BUILD)/%.image.o,$(1))

$(KERNEL_BUILD)/compiler.txt: FORCE | $(BUILD)/dependencies.ok
	$(call record,$(shell "$(NVCC)" --version 2>/dev/null | tail -n 1) $(NVCC_FLAGS))

$(KERNEL_BUILD)/archs.txt: FORCE
	$(call record,$(ARCHS))

compile_ptx = $(NVCC) $(NVCC_FLAGS) $(KERNEL_DEFINES) -I. -arch=compute_$(1) -MMD -MP -MF $@.d -ptx -o $@ $<

# $(1) is the level, $(2) the images' prefix and $(3) the sources' folder.
define ptx_rule
$(KERNEL_BUILD)/$(2)%.$(1).ptx: $(3)/%.cu $(KERNEL_BUILD)/compiler.txt
	$$(call say,NVCC,$$@)
	mkdir -p $$(@D)
	$$(call compile_ptx,$(1))
endef
$(eval $(call ptx_rule,75,,kernels))
$(foreach level,$(LEVELS),$(eval $(call ptx_rule,$(level),tests/,tests/kernels)))

# The PTX of level $(2) serves level $(1) too, unless a line of the kernel's files matches $(3).
define later_ptx_rule
$(KERNEL_BUILD)/%.$(1).ptx: kernels/%.cu $(KERNEL_BUILD)/%.$(2).ptx
	$$(call say,NVCC,$$@)
	files=$$$$(grep -oE '\<kernels/[^ :]*\.(cu|cuh|h)\>' $(KERNEL_BUILD)/$$*.75.ptx.d); \
	if grep -q __CUDA_ARCH_FEAT_SM$(1)_ALL $$$$files; then $$(call compile_ptx,$(1)a); \
	elif grep -qP '$(3)' $$$$files; then $$(call compile_ptx,$(1)); \
	else sed 's/^\.target sm_$(2)/.target sm_$(1)/' $$(word 2,$$^) >$$@; fi
endef
$(eval $(call later_ptx_rule,80,75,__CUDA_ARCH))
$(eval $(call later_ptx_rule,90,80,__CUDA_ARCH(?!__ >= 800)))

$(KERNEL_BUILD)/%.image.o: $(foreach level,$(LEVELS),$(KERNEL_BUILD)/%.$(level).ptx) \
        $(KERNEL_BUILD)/archs.txt make/make-image.sh harness/compile/image.h
	$(call say,PTXAS,$@)
	make/make-image.sh $(CUDA_BIN) $(KERNEL_BUILD) $* "$(LEVELS)" "$(ARCHS)" >$(@:.o=.c)
	$(CC) -Iharness -fPIC -c -o $@ $(@:.o=.c)

# For `make dist`. It follows the usual image, whose machine code it reuses.
EVERY_ARCH = $(shell "$(NVCC)" --list-gpu-code | sed -n 's/^sm_\(7[5-9]\|[89].\|1..\)$$/\1/p')
$(KERNEL_BUILD)/%.every-arch.o: $(KERNEL_BUILD)/%.image.o
	$(call say,PTXAS,$@)
	make/make-image.sh $(CUDA_BIN) $(KERNEL_BUILD) $* "$(LEVELS)" "$(EVERY_ARCH)" >$(@:.o=.c)
	$(CC) -Iharness -fPIC -c -o $@ $(@:.o=.c)

# The tests' kernels run on two cards only.
$(KERNEL_BUILD)/tests/%.image.o: private ARCHS := 75 90

-include $(shell find $(KERNEL_BUILD) -name '*.d' 2>/dev/null)
