#include "tests/support/project.h"

static const char source[] =
    "#include \"f.h\"\n"
    "#define I (blockIdx.x * blockDim.x + threadIdx.x)\n"
    "__global__ void map(float *o, const float *a) { o[I] = f(a[I], I); }\n"
    "template <int N> __global__ void same(float *o, const float *a) { o[I] = f(a[I], I); }\n"
    "__global__ void refused(float *o, const float *a) { o[I] = surf1Dread<float>(0, 0); }\n";

static const char config[] =
    "{'benchmarks': [{'workload': 't/map', 'source': 'k.cu', 'params': {'n': 65536},\n"
    "'buffers': {'a': {'type': 'f32', 'count': 'n', 'fill': 'random'},\n"
    "'o': {'type': 'f32', 'count': 'n', 'role': 'out'}}, 'variants': [\n"
    "{'name': 'v', 'kernel': 'map', 'grid': 'n/128', 'block': 128, 'args': ['o', 'a']}\n]}]}\n";

static const char helpers[] =
    "export GIT_CONFIG_GLOBAL=/dev/null WARPMARK_CACHE=$PWD/cache top=$PWD\n"
    "git() { command git -c user.name=test -c user.email=test@example.invalid -c "
    "protocol.file.allow=always \"$@\"; }\n"
    "formula() { echo \"__device__ inline float f(float a, int i) { return $1; }\" >\"${2:-f.h}\"; "
    "}\n"
    "flags() { sed -i \"s|\\\"params\\\"|\\\"nvcc_flags\\\": [$1], &|\" c.json; }\n"
    "commit() { git add -A; git commit -qm change; }\n"
    "run() { \"$W\" run c.json --device emu:h100 --out \"$top/out.json\" \"$@\"; }\n"
    "gate() { \"$W\" gate c.json --base HEAD --device emu:h100 \"$@\"; }\n"
    "mkdir project; mv k.cu c.json project; cd project; git init -q; formula '2 * a'; commit\n";

wm_process_result test_in_project(const char *script) {
    test_write("k.cu", source);
    test_write("c.json", test_quoted(config));
    return test_script(test_format("%s%s", helpers, script));
}
