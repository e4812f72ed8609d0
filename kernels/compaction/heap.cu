// The heap's own kernels, which serve every workload of the suite.
//
//   none        leaves the heap as it is
//   compactgpu  repeats list, copy, forward, rewrite and update
//   deferred    leaves the rewrite out of the passes, and does it once at the end
#include "kernels/compaction/heap/compact.cuh"
#include "kernels/compaction/heap/upkeep.cuh"
