/* wgmma, clusters, tensor maps and other compilers' PTX. */
#include "tests/support/scenario.h"

TEST_SCENARIOS("tests/scenarios/hopper");
