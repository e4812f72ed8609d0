# CUB's DeviceSelect, for the `vendor` row of compaction/select. Without it that row is skipped.

# CUB picks its tuning by the PTX's architecture, so each gets PTX of its own, and machine code.
VENDOR_ARCHS ?= $(filter $(ARCHS),$(EVERY_ARCH))
VENDOR_FLAGS = -std=c++17 -O3 $(foreach arch,$(VENDOR_ARCHS), \
    -gencode=arch=compute_$(arch),code=sm_$(arch) -gencode=arch=compute_$(arch),code=compute_$(arch))

.PHONY: vendor
vendor: $(BUILD)/libwarpmark-cub.so ## build the optional CUB library for compaction/select

$(BUILD)/vendor-flags.txt: FORCE | $(BUILD)/dependencies.ok
	$(call record,$(shell "$(NVCC)" --version 2>/dev/null | tail -n 1) $(VENDOR_FLAGS))

# The static C++ and CUDA runtimes leave it needing only libc and the driver.
$(BUILD)/libwarpmark-cub.so: kernels/compaction/vendor/cub_select.cu \
        kernels/compaction/vendor/cub_select.h kernels/compaction/select.h $(BUILD)/vendor-flags.txt
	$(call say,NVCC,$@)
	$(NVCC) $(VENDOR_FLAGS) --threads=$(JOBS) -I. -shared --cudart=static -Xlinker=--exclude-libs=ALL \
	    -Xcompiler=-fPIC,-fvisibility=hidden,-static-libstdc++,-static-libgcc -o $@ $<
