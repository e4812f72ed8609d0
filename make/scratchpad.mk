# The scratchpad pass, run on our own kernels: kernels/scratchpad/NAME.cu gives the three images
# scratchpad/NAME.separate, .coloured and .packed.

PIPELINES := $(filter scratchpad/%,$(IMAGES))
LAYOUTS := separate coloured packed
IMAGES := $(filter-out $(PIPELINES),$(IMAGES)) \
    $(foreach layout,$(LAYOUTS),$(addsuffix .$(layout),$(PIPELINES)))

# A build that borrows another's kernels borrows its tool too, and has no rule for it.
PLAN_KERNELS := $(or $(TOOL_BUILD),$(BUILD))/tools/plan-kernels
PLAN_KERNELS_SOURCES := harness/tools/plan_kernels.c harness/input/csv.c \
    $(filter-out %/source.c,$(shell find $(addprefix harness/,scratchpad ptx card base) -name "*.c"))

$(BUILD)/tools/plan-kernels: $$(call objects,$(PLAN_KERNELS_SOURCES))
	$(call say,LINK,$@)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# $(1) is the layout and $(2) the level. A new tool that gives the same PTX assembles nothing again.
define layout_rule
$(PIPELINES:%=$(KERNEL_BUILD)/%.$(1).$(2).ptx): %.$(1).$(2).ptx: %.$(2).ptx $(PLAN_KERNELS)
	$(PLAN_KERNELS) $(1) $$< $$@.new $$(if $$(filter volume,$$(notdir $$*)),dynamic)
	if cmp -s $$@.new $$@; then rm $$@.new; else mv $$@.new $$@; fi
endef
$(foreach layout,$(LAYOUTS),$(foreach level,$(LEVELS),$(eval $(call layout_rule,$(layout),$(level)))))
