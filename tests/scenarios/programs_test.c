/* What the runtime's calls do, and what is kept of a program's outputs. */
#include "tests/support/scenario.h"

TEST_SCENARIOS("tests/scenarios/programs");
