/* Work is judged at its real size. */
#include "tests/support/scenario.h"

TEST_SCENARIOS("tests/scenarios/size");
