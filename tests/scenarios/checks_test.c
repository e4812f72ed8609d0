/* What each check finds, and what it must let pass. */
#include "tests/support/scenario.h"

TEST_SCENARIOS("tests/scenarios/checks");
