# The tests' stand-in driver. It is never installed.

STANDIN := $(BUILD)/tests/standin
STANDIN_SOURCES := $(filter-out %/nvml.c %/stub.c,$(wildcard tests/standin/*.c))

$(BUILD)/obj/tests/standin/%.o: private EXTRA_CFLAGS := -fvisibility=hidden

$(STANDIN)/libcuda.so.1: $$(call objects,$(STANDIN_SOURCES)) $(BUILD)/libwarpmark.a
$(STANDIN)/libnvidia-ml.so.1: $(BUILD)/obj/tests/standin/nvml.o
$(STANDIN)/stub/libcuda.so.1: $(BUILD)/obj/tests/standin/stub.o

STANDIN_LIBRARIES := $(addprefix $(STANDIN)/,libcuda.so.1 libnvidia-ml.so.1 stub/libcuda.so.1)
$(STANDIN_LIBRARIES):
	$(call say,LINK,$@)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-Bsymbolic -o $@ $^ -lzstd -llz4 -l:libstdc++.a -lm

test-programs: $(STANDIN_LIBRARIES)
