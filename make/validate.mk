# The estimate, beside published timings.

ROWS ?= 100
VALIDATION := $(BUILD)/validation

# What an earlier model made is of no use to a new one; otherwise a run resumes.
$(BUILD)/validate: $$(call objects,$(wildcard tests/validation/*.c)) $(wildcard tests/validation/*.cu) \
        $(KERNEL_BUILD)/common/timing.image.o $(BUILD)/libwarpmark.a
	$(call say,LINK,$@)
	rm -rf $(VALIDATION)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter-out %.cu,$^) $(LDLIBS)

.PHONY: validate
validate: $(BUILD)/validate ## check the estimate on ROWS of each published space in WARPMARK_CORPUS
	seq 0 $$(($(JOBS) - 1)) | NVCC=$(NVCC) xargs -P $(JOBS) -I {} $< $(VALIDATION) $(ROWS) {} $(JOBS)
	NVCC=$(NVCC) $< $(VALIDATION) $(ROWS)
